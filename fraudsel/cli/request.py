"""From flags and a config file to the arguments of a search."""

from typing import Any

import pandas as pd
import platformdirs
from sklearn import model_selection as ms

from fraudsel.cli import config as config_file
from fraudsel.cli.flags import MachineFlags, SearchFlags
from fraudsel.cli.reading import Source, given
from fraudsel.core import clock
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL_TIME, TIME
from fraudsel.core.settings import Settings
from fraudsel.data import reading
from fraudsel.estimators import names as catalog
from fraudsel.folds import PrequentialSplit
from fraudsel.search.grid import Grid
from fraudsel.workflows.setup import history_days


def estimator(entry: config_file.Estimator) -> Any:
    params = {"name": entry} if isinstance(entry, str) else dict(entry)
    if not isinstance(name := params.pop("name", None), str):
        raise InputError(
            f'The estimator {entry!r} has no name. Write it as {{ name = "tree", max_depth = 5 }}.'
        )
    return catalog.make(name, **params)


def steps(entries: list[config_file.Estimator]) -> list[tuple[str, Any]]:
    """Samplers are the steps "sampler", or "sampler1", "sampler2"; other steps go by their short name."""
    made = [estimator(entry) for entry in entries]
    samplers = [step for step in made if hasattr(step, "fit_resample")]
    names = {id(step): f"sampler{i + 1 if len(samplers) > 1 else ''}" for i, step in enumerate(samplers)}
    short = [entry if isinstance(entry, str) else entry["name"] for entry in entries]
    return [(names.get(id(step), name), step) for name, step in zip(short, made, strict=True)]


def _grid(section: config_file.GridSection) -> Grid:
    before, params = steps(section.steps), {}
    for key, values in section.params.items():
        listed = values if isinstance(values, list) else [values]
        whole_step = key == "clf" or key in dict(before)
        params[key] = [
            (value if value == "passthrough" else estimator(value))
            if whole_step
            else catalog.setting(key, value)
            for value in listed
        ]
    rest = {"name": section.name, "train_days": section.train_days, "version": section.version}
    return Grid(estimator(section.classifier), params, steps=before, **rest)  # type: ignore[arg-type]


def _splitter(folds: config_file.Folds, count: int | None) -> Any:
    count = count or 5
    makers = {
        "stratified": lambda: ms.StratifiedKFold(count, shuffle=True),
        "repeated": lambda: ms.RepeatedStratifiedKFold(n_splits=count, n_repeats=folds.repeats),
        "shuffled": lambda: ms.StratifiedShuffleSplit(count, test_size=folds.test_share),
        "group": lambda: ms.StratifiedGroupKFold(count),
        "time": lambda: ms.TimeSeriesSplit(count),
    }
    try:
        return makers[folds.kind or "stratified"]()
    except ValueError as error:
        raise InputError(f"These folds cannot be made: {error}") from error


def machine_settings(
    flags: MachineFlags, config: config_file.Config, *, user_cache: bool = True
) -> dict[str, Any]:
    found = {"n_jobs": given(flags.jobs, config.jobs), "scheduler": given(flags.scheduler, config.scheduler)}
    cache = given(flags.cache, config.cache, platformdirs.user_cache_dir("fraudsel") if user_cache else None)
    settings = {
        name: value
        for name, value in (found | {"cache": cache, "cache_gb": config.cache_gb}).items()
        if value is not None
    }
    return settings | ({"cache": None} if flags.no_cache or cache == "none" else {})


class Request:
    """The grids and settings of a search. Flags win over the config file."""

    def __init__(
        self, source: Source, flags: SearchFlags, machine: MachineFlags, *, user_cache: bool = True
    ) -> None:
        config, folds = source.config, source.config.folds
        self.source, self.grids = source, [_grid(section) for section in config.grids] or None
        costs = config.costs.model_dump() if config.costs else {}
        costs |= {} if flags.alert_cost is None else {"alert": flags.alert_cost}
        same = ("as_of", "exclude", "allow", "build", "threshold", "search", "seed")
        found = {name: given(getattr(flags, name), getattr(config, name)) for name in same} | {
            "delay_days": given(flags.delay_days, config.delay_days, folds.delay_days),
            "features": given(flags.feature, config.features),
            "metrics": given(flags.metric, config.metrics),
            "costs": Costs(**costs) if costs else None,
            "train_scores": config.train_scores,
            "final": config.final,
            "groups": folds.groups,
        }
        self.settings: dict[str, Any] = {name: value for name, value in found.items() if value is not None}
        self.settings |= machine_settings(machine, config, user_cache=user_cache)
        if "holdout" in folds.model_fields_set:
            self.settings["holdout"] = None if folds.holdout in ("none", 0) else folds.holdout
        if self.settings.get("build") == "none":
            self.settings["build"] = None
        days = {
            name: given(getattr(flags, name), getattr(folds, name))
            for name in ("n_folds", "train_days", "test_days")
        }
        self._days = {name: value for name, value in days.items() if value is not None}
        self._kind = folds.kind or ("prequential" if self._days.keys() - {"n_folds"} else None)
        dated = self._kind in (None, "prequential")
        self.settings["cv"] = PrequentialSplit(**self._days) if dated else _splitter(folds, days["n_folds"])

    def read(self, *, everything: bool = False, dated: bool = True) -> pd.DataFrame:
        """Read only the columns that the search uses and, unless ``everything``, only its days."""
        settings, source = Settings.of(self.settings), self.source
        how: dict[str, Any] = {"keep": [*settings.features, *filter(None, [settings.groups])]}
        if settings.as_of is not None:
            how["end"] = str(clock.midnight(settings.as_of) - clock.DAY)
        if everything or not dated or not isinstance(settings.cv, PrequentialSplit):
            tx = source.read(**how)
        else:
            days = history_days(settings, self.grids, given(settings.delay_days, settings.cv.delay_days)) + 1
            # With label times the folds lie further back, by a lag that only the data can tell.
            timed = bool(source.labels or "label_time" in source.columns)
            tx = source.read(last_days=days + clock.LAG_HISTORY_DAYS * timed, **how)
            if LABEL_TIME in tx and not timed and reading(tx).skipped_files:
                tx = source.read(last_days=days + clock.LAG_HISTORY_DAYS, **how)
        if self._kind is None and not (dated and TIME in tx):
            self.settings["cv"] = _splitter(source.config.folds, self._days.get("n_folds"))
        return tx
