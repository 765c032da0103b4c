"""Run a table through `select`, and set its figures beside the published ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL
from fraudsel.data import normalise, require_roles
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators.samplers import resample
from fraudsel.features import most_lookback_days
from fraudsel.handbook.published import CARD_PRECISION, FIRST_FOLD, bound, published, traced_cause
from fraudsel.handbook.tables import ILLUSTRATIVE
from fraudsel.search.grid import Grid, expand
from fraudsel.workflows.run import Run
from fraudsel.workflows.select import select

AS_OF = "2018-09-12"
_FIRST_TRAINING_DAY = np.datetime64("2018-06-20")
_DELAY_DAYS = 7
_FEATURES = ["X1", "X2"]
_STRATIFIED = StratifiedKFold(5, shuffle=True, random_state=0)


def illustrative_data() -> pd.DataFrame:
    """The handbook's toy table: 5,000 rows of two features, a twentieth of them frauds."""
    X, y = make_classification(
        n_samples=5000,
        n_features=2,
        n_informative=2,
        n_redundant=0,
        n_clusters_per_class=1,
        weights=[0.95, 0.05],
        class_sep=0.5,
        random_state=0,
    )
    return pd.DataFrame(X, columns=_FEATURES).assign(**{LABEL: y})


def handbook_days(tx: pd.DataFrame) -> pd.DataFrame:
    """The transactions, if they hold every day that the handbook's folds and their features read."""
    tx = normalise(tx)
    require_roles(tx, "time", "label", "card", "terminal", "amount", purpose="Reproducing the handbook")
    first = _FIRST_TRAINING_DAY - most_lookback_days("handbook", _DELAY_DAYS, False, []) * clock.DAY
    needed = np.arange(first, np.datetime64(AS_OF), dtype="datetime64[D]")
    if len(missing := np.setdiff1d(needed, clock.times(tx).astype("datetime64[D]"))):
        raise InputError(
            f"The handbook's tables need every day from {needed[0]} to {needed[-1]}, and the data lacks "
            f"{len(missing)} of them, the first being {missing[0]}. Give the handbook's raw files for "
            "those days, or give no data to have it simulated."
        )
    return tx


def compute(table: str, grids: Sequence[Grid], tx: pd.DataFrame | None, **options: Any) -> Run:
    """Score grids on a table's folds and metrics. The illustrative table has its own rows."""
    if table == ILLUSTRATIVE:
        tx, third = illustrative_data(), "balanced_accuracy"
        options |= {"cv": _STRATIFIED, "holdout": None, "build": None, "features": _FEATURES}
    else:
        third = CARD_PRECISION
        options |= {"as_of": AS_OF, "delay_days": _DELAY_DAYS, "build": "handbook"}
    metrics = ["average_precision", "roc_auc", third]
    return select(tx, grids, metrics=metrics, search="exhaustive", refit=False, **options)


def compare(table: str, grids: Sequence[Grid], run: Run) -> pd.DataFrame:
    """A row per published figure of the grids' candidates. One that we failed to compute is a miss."""
    return pd.DataFrame([row for one in expand(grids, seed=0) for row in _rows(table, one, run.scores)])


def _rows(table: str, candidate: Candidate, scores: pd.DataFrame) -> Iterator[dict[str, Any]]:
    figures = published(table)
    same = [candidate.params.items() <= params.items() for params in figures["params"]]
    figures = figures[np.array(same) & (figures["family"] == candidate.grid)]
    # A recipe that two families share has its scores listed for each.
    folds = scores[scores["candidate"] == candidate.name].drop_duplicates(["stage", "fold", "metric"])
    ours = {
        key: (values.mean(), values.std(ddof=int(table == ILLUSTRATIVE)))  # Each as the handbook has it.
        for key, values in folds.groupby(["stage", "metric"], observed=True)["value"]
    }
    if table == ILLUSTRATIVE:
        genuine, frauds = _first_fold_counts(candidate)
        ours |= {
            (FIRST_FOLD, "genuine_rows"): (genuine, np.nan),
            (FIRST_FOLD, "fraud_rows"): (frauds, np.nan),
        }
    params = ", ".join(f"{name.rpartition('__')[2]}={value}" for name, value in candidate.params.items())
    for stage, metric, mean, std in figures[["stage", "metric", "mean", "std"]].itertuples(index=False):
        our_mean, our_std = ours.get((stage, metric), (np.nan, np.nan))
        figure, difference = (table, candidate.grid, params, stage, metric), our_mean - mean
        ok = bool(abs(difference) <= bound(table, stage, metric))
        yield {
            **dict(zip(("table", "family", "params", "stage", "metric"), figure, strict=True)),
            "ours": our_mean,
            "ours_std": our_std,
            "published": mean,
            "published_std": std,
            "difference": difference,
            "bound": bound(table, stage, metric),
            "ok": ok,
            "cause": "" if ok else traced_cause(figure, difference),
        }


def _first_fold_counts(candidate: Candidate) -> list[int]:
    """The genuine rows and the frauds that the samplers leave of the first fold's training rows."""
    data = illustrative_data()
    train = data.iloc[next(_STRATIFIED.split(data, data[LABEL]))[0]]
    X, y = train[_FEATURES], train[LABEL].to_numpy()
    for _, sampler in candidate.steps[:-1]:
        X, y, _ = resample(clone(sampler), X, y)
    return list(np.bincount(y))
