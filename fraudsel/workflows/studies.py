"""Two standard studies of a sampler's ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL
from fraudsel.core.settings import Settings
from fraudsel.engine.fitting import State, advance
from fraudsel.estimators.prepare import arrange
from fraudsel.folds import VALIDATION, PrequentialSplit
from fraudsel.search.grid import Grid
from fraudsel.workflows.run import Run
from fraudsel.workflows.select import select
from fraudsel.workflows.setup import prepare
lazy from fraudsel.plots import sweep

RATIOS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_MEETING = ["accuracy", "recall", "specificity"]


def _grid(estimator: Any, sampler: Any, ratios: Sequence[float], steps: Sequence[Any] = ()) -> Grid:
    return Grid(
        estimator,
        {"sampler__sampling_strategy": sorted(map(float, ratios))},
        steps=[*steps, ("sampler", sampler)],
    )


def _by_ratio(run: Run) -> pd.DataFrame:
    means = {name: run.means(VALIDATION, name, run.candidates)["mean"].to_numpy() for name in run.titles}
    ratios = pd.Index([entry.params["sampler__sampling_strategy"] for entry in run.candidates], name="ratio")
    return pd.DataFrame(means, index=ratios)


@dataclass(frozen=True)
class Sweep:
    """Validation means by ratio, and the ratio at which accuracy, recall and specificity ``meet``, if they do."""

    table: pd.DataFrame
    meet: float | None
    run: Run

    def plot(self, ax: Any = None) -> Any:
        return sweep(self.table, self.meet, ax=ax)


def meeting_ratio(table: pd.DataFrame) -> float | None:
    """Where recall first reaches specificity. Accuracy is a weighted mean of the two, so it is there too.

    >>> meeting_ratio(pd.DataFrame({"recall": [0.5, 1.0], "specificity": [1.0, 0.5]}, index=[0.25, 0.75]))
    0.5
    """
    gap = (table["recall"] - table["specificity"]).dropna()
    ratios, values = gap.index.to_numpy(), gap.to_numpy()
    for i in np.flatnonzero(values[:-1] * values[1:] <= 0)[:1]:
        share = values[i] / (values[i] - values[i + 1]) if values[i] else 0
        return float(ratios[i] + share * (ratios[i + 1] - ratios[i]))
    return None


def ratio_sweep(
    tx: pd.DataFrame,
    estimator: Any,
    sampler: Any,
    ratios: Sequence[float] = RATIOS,
    *,
    steps: Sequence[Any] = (),
    **settings: Any,
) -> Sweep:
    """Score a classifier at each ratio of frauds to genuine rows. It takes `select`'s other arguments.

    ``steps``, such as a scaler, come before the sampler.
    """
    metrics = list(dict.fromkeys([*(settings.pop("metrics", None) or ["g_mean"]), *_MEETING]))
    run = select(tx, [_grid(estimator, sampler, ratios, steps)], metrics=metrics, **settings)
    return Sweep(table := _by_ratio(run), meeting_ratio(table), run)


def resampling_leak(
    tx: pd.DataFrame,
    estimator: Any,
    sampler: Any,
    ratios: Sequence[float] = (0.05, 0.1, 0.5, 1.0),
    *,
    steps: Sequence[Any] = (),
    **settings: Any,
) -> pd.DataFrame:
    """How much resampling before the split flatters a pipeline, on the first metric, at each ratio.

    "honest" resamples inside each fold. "flattered" makes the mistake on purpose: it resamples the whole
    table, then splits it. Made-up rows have no date or card, so both use stratified folds. No model comes of it.
    """
    settings = {"holdout": None, "refit": False, "discover": False, **settings}
    settings["cv"] = settings.get("cv") or StratifiedKFold(
        settings.pop("n_folds", 5), shuffle=True, random_state=settings.get("seed", 0)
    )
    if isinstance(settings["cv"], PrequentialSplit):
        raise InputError("Resampled rows have no dates, so this study needs stratified folds. Leave cv out.")
    grid = _grid(estimator, sampler, ratios, steps)
    setup = prepare(tx, [grid], Settings.of(settings))
    if (metric := setup.metrics[0]).roles:
        raise InputError(
            f"Made-up rows have no {metric.roles[0]}, which {metric.name} needs. Put another metric first."
        )
    honest = _by_ratio(select(tx, [grid], **settings)).iloc[:, 0].dropna()
    rows, dataset, flattered = setup.plan.final.train, setup.dataset, []
    for candidate in setup.candidates:
        if candidate.params["sampler__sampling_strategy"] not in honest.index:
            continue
        state, chain = (
            State(dataset.matrix(rows.positions), rows.label.astype(int)),
            arrange(candidate.steps, dataset.gappy, dataset.encode),
        )
        for name, step in chain[: [name for name, _ in chain].index("sampler") + 1]:
            state = advance(state, name, step)
        table = pd.DataFrame(state.X).reset_index(drop=True).rename(columns=lambda name: f"x {name}")
        wrong: dict[str, Any] = settings | {
            "build": None,
            "features": ["*"],
            "allow": ["*"],
            "exclude": [],
            "as_of": None,
            "costs": None,
            "metrics": setup.metrics[:1],
            "entities": {},
            "windows": [],
            "baselines": [],
            "segments": [],
        }
        run = select(
            table.assign(**{LABEL: state.y}),
            [Grid(clone(estimator))],
            **wrong,
        )
        flattered.append(next(iter(run.record.validation.values())))
    return pd.DataFrame({"honest": honest, "flattered": flattered})
