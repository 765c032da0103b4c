"""The numbers behind the plots that compare candidates."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats
from fraudsel.core.errors import InputError, nearest
from fraudsel.folds import VALIDATION
from fraudsel.results import Entry, Results


def varied(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(key for entry in entries for key in entry.varied))


def parameter_key(entries: Sequence[Entry], name: str | None) -> str:
    """A varied parameter's full name; by default, the first."""
    keys = varied(entries)
    names = {key.removeprefix("clf__"): key for key in keys} | {key: key for key in keys}
    if not keys or (name is not None and name not in names):
        mend = nearest(str(name), keys) if keys else "Use plots.overview, which shows its folds."
        what = repr(name) if name else "a parameter"
        raise InputError(f"The grid {entries[0].grid!r} does not vary {what}. {mend}")
    return keys[0] if name is None else names[name]


def ranked(results: Results, grid: str | None = None) -> list[Entry]:
    """Best on validation first, and failures last. The run's own choice leads, as a champion may not be first."""
    order = {name: place for place, name in enumerate(results.leaderboard()["candidate"])}
    best = results.record.best
    return sorted(
        results.family(grid), key=lambda one: (one.name != best, bool(one.failure), order[one.name])
    )


def family_leaders(results: Results) -> list[Entry]:
    leaders = {entry.grid: entry for entry in ranked(results)[::-1]}
    return [leaders[grid] for grid in dict.fromkeys(entry.grid for entry in results.candidates)]


def value_leaders(results: Results, grid: str, key: str) -> tuple[list[Any], list[Entry]]:
    """A parameter's values, as ascending numbers or else as names, and the best candidate with each."""
    leaders = {str(entry.params.get(key, "not set")): entry for entry in ranked(results, grid)[::-1]}
    names = list(dict.fromkeys(str(entry.params.get(key, "not set")) for entry in results.family(grid)))
    values: list[Any] = [leaders[name].params.get(key) for name in names]
    if all(isinstance(one, Real) and not isinstance(one, bool) and np.isfinite(float(one)) for one in values):
        return sorted(values), [leaders[names[i]] for i in np.argsort(values)]
    return names, [leaders[name] for name in names]


def moments(results: Results, metric: str, entries: Sequence[Entry]) -> dict[str, pd.DataFrame]:
    """The mean and spread of each entry, for each stage on which any has them."""
    found = {stage: results.means(stage, metric, entries) for stage in results.stages[::-1]}
    return {stage: table for stage, table in found.items() if table["mean"].notna().any()}


def dropped_estimates(results: Results, metric: str, entries: Sequence[Entry]) -> Floats:
    """What each dropped candidate would have averaged on all validation folds. NaN for the others."""
    wide = results.by_fold(VALIDATION, metric)
    # Some folds are easier than others: a plain mean of those it has could put a loser above the winner.
    ease = wide.loc[results.record.best] - wide.loc[results.record.best].mean()
    means = (wide - ease).mean(axis=1)
    means = means.where(wide.isna().any(axis=1))
    return np.array([means[entry.name] if entry.dropped_after else np.nan for entry in entries])
