"""From a command's request to the grids, the settings and the rows of a search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sklearn import model_selection as ms

from fraudsel.cli import config as config_file
from fraudsel.cli.request import Request
from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL, LABEL_TIME, TIME
from fraudsel.core.settings import Settings
from fraudsel.data import read_transactions, reading, sources
from fraudsel.estimators.names import make, setting
from fraudsel.folds import PrequentialSplit, resolve_cv
from fraudsel.search import columns
from fraudsel.search.grid import Grid
from fraudsel.workflows.setup import days_read

# Up to this size, every column is read, so that the run can say what the unused ones would add.
_READ_WHOLE_BYTES, _PACKED_TIMES = 3e9, 6


def estimator(entry: config_file.Estimator) -> Any:
    params = {"name": entry} if isinstance(entry, str) else dict(entry)
    if not isinstance(name := params.pop("name", None), str):
        raise InputError(
            f'The estimator {entry!r} has no name. Write it as {{ name = "tree", max_depth = 5 }}.'
        )
    return make(name, **params)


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
            (value if value == "passthrough" else estimator(value)) if whole_step else setting(key, value)
            for value in listed
        ]
    rest = {"name": section.name, "train_days": section.train_days, "version": section.version}
    return Grid(estimator(section.classifier), params, steps=before, **rest)  # type: ignore[arg-type]


def _splitter(folds: config_file.Folds, count: int | None) -> Any:
    count = count or 5
    makers: dict[str, Callable[[], Any]] = {
        "prequential": PrequentialSplit,
        "stratified": lambda: ms.StratifiedKFold(count, shuffle=True),
        "repeated": lambda: ms.RepeatedStratifiedKFold(n_splits=count, n_repeats=folds.repeats),
        "shuffled": lambda: ms.StratifiedShuffleSplit(count, test_size=folds.test_share),
        "group": lambda: ms.StratifiedGroupKFold(count),
        "time": lambda: ms.TimeSeriesSplit(count),
    }
    try:
        return makers[folds.kind]() if folds.kind else None
    except ValueError as error:
        raise InputError(f"These folds cannot be made: {error}") from error


def _is_small(data: list[str]) -> bool:
    paths = [file.path for file in sources.list_files(data, [])]
    sizes = (path.stat().st_size * (1 if path.suffix.lower() == ".csv" else _PACKED_TIMES) for path in paths)
    return sum(sizes) <= _READ_WHOLE_BYTES


def columns_in_use(settings: Settings) -> list[str]:
    """The names and patterns of the columns that these settings mention."""
    parts = [part for entity in settings.entities.values() for part in entity]
    windows = [name for window in settings.windows for name in (window.entity, window.of) if name]
    return [
        *settings.features,
        *parts,
        *windows,
        *settings.baselines,
        *settings.segments,
        *filter(None, [settings.groups]),
    ]


def _packed(tx: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Whole numbers that no model sees, in the fewest bytes that hold them."""
    used = [name for pattern in columns_in_use(settings) for name in columns.matching(tx, pattern)]
    for name in columns.unused(tx, used):
        if name in tx and tx[name].dtype == "int64":
            tx[name] = pd.to_numeric(tx[name], downcast="integer")
    return tx


@dataclass(frozen=True)
class Search:
    request: Request
    grids: list[Grid] | None
    settings: Settings

    @classmethod
    def of(cls, request: Request, kind: type[Settings] = Settings, *, user_cache: bool = True) -> Self:
        settings = request.settings(kind, user_cache=user_cache)
        if cv := _splitter(request.config.folds, settings.n_folds):
            settings = settings.replace(
                cv=cv, n_folds=settings.n_folds if isinstance(cv, PrequentialSplit) else None
            )
        return cls(request, [_grid(section) for section in request.config.grids] or None, settings)

    def read_all_columns(self, data: list[str]) -> pd.DataFrame:
        """With the columns not in use too, unless the files are too large for that."""
        return _packed(self.read(data, spare_columns=_is_small(data)), self.settings)

    def read(self, data: list[str], *, every_day: bool = False, spare_columns: bool = False) -> pd.DataFrame:
        """Read only the days that the search can reach, and the columns in use unless ``spare_columns``."""
        settings, how = self.settings, self.request.reading
        how["keep"] = None if spare_columns else columns_in_use(settings)
        if settings.as_of is not None:
            how["end"] = str(clock.midnight(settings.as_of) - clock.DAY)
        cv = resolve_cv(settings, dated=True)
        if every_day or not isinstance(cv, PrequentialSplit):
            return read_transactions(data, **how)
        # With label times the folds lie further back, by a lag that only the data can tell.
        timed = bool(how.get("labels") or "label_time" in how.get("columns", ()))
        days = days_read(settings, self.grids) + clock.LAG_HISTORY_DAYS * timed
        tx = read_transactions(data, last_days=days + 1, **how)
        if not reading(tx).skipped_files or not {TIME, LABEL} <= {*tx.columns}:
            return tx
        needed = max(
            days_read(settings, self.grids, tx),
            (days + clock.LAG_HISTORY_DAYS * (not timed)) * (LABEL_TIME in tx),
        )
        return tx if needed <= days else read_transactions(data, last_days=needed + 1, **how)
