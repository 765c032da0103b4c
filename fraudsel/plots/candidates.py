"""The numbers behind the plots that compare candidates."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError, nearest
from fraudsel.folds import VALIDATION
from fraudsel.plots.chart import GREY, INK, RED, STAGE_COLORS, Axis, Chart, Series, named_axis, number_axis
from fraudsel.results import Entry, Results


def family_names(results: Results) -> list[str]:
    return list(dict.fromkeys(entry.grid for entry in results.candidates))


def varied(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(key for entry in entries for key in entry.varied))


def leaders(results: Results, groups: Sequence[Sequence[Entry]]) -> list[Entry]:
    """Each group's best on validation. The run's own choice leads its group, as a champion may not be first."""
    order = {name: place for place, name in enumerate(results.leaderboard()["candidate"])}
    order[results.info["best"]] = -1
    return [
        min(group, key=lambda entry: (order[entry.name] >= 0 and bool(entry.failure), order[entry.name]))
        for group in groups
    ]


def _stages(results: Results, metric: str, entries: Sequence[Entry], x: Any, style: Any) -> list[Series]:
    """Each stage's mean and spread. A candidate that lacks some folds gets a grey dot for those it has."""
    series = []
    for stage in results.stages[::-1]:
        mean, std = results.means(stage, metric, entries).to_numpy().T
        if not np.isnan(mean).all():
            series.append(Series(stage, x, mean, STAGE_COLORS[stage], style, mean - std, mean + std))
    wide = results.by_fold(VALIDATION, metric)
    # Some folds are easier than others: a plain mean of those it has could put a loser above the winner.
    ease = wide.loc[results.info["best"]] - wide.loc[results.info["best"]].mean()
    partial = (wide - ease).mean(axis=1)[[entry.name for entry in entries]].to_numpy()
    dropped = np.array([bool(entry.dropped_after) for entry in entries])
    if dropped.any():
        series.append(
            Series("dropped: estimated from fewer folds", x[dropped], partial[dropped], GREY, "dots")
        )
    return series


def _parameter(entries: Sequence[Entry], name: str | None) -> str:
    keys = varied(entries)
    names = {key.removeprefix("clf__"): key for key in keys} | {key: key for key in keys}
    if not keys or (name is not None and name not in names):
        mend = nearest(str(name), keys) if keys else "Use plots.overview, which shows its folds."
        raise InputError(
            f"The grid {entries[0].grid!r} does not vary {repr(name) if name else 'a parameter'}. {mend}"
        )
    return keys[0] if name is None else names[name]


def parameter_chart(results: Results, grid: str, name: str | None, metric: str | None) -> Chart:
    """Where other parameters vary too, each value is shown with the others at their best on validation."""
    entries, metric = results.family(grid), results.metric(metric)
    key = _parameter(entries, name)
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(str(entry.params.get(key, "not set")), []).append(entry)
    *shown, chosen = leaders(results, [*groups.values(), entries])
    title = key.removeprefix("clf__") + " (others at their best)" * (len(varied(entries)) > 1)
    values: list[Any] = [entry.params.get(key) for entry in shown]
    if all(isinstance(one, Real) and not isinstance(one, bool) and np.isfinite(float(one)) for one in values):
        shown, x = [shown[i] for i in np.argsort(values)], np.sort(values).astype(float)
        axis = number_axis(title, x)
    else:
        x, axis = np.arange(len(shown), dtype=float), named_axis(list(groups), title)
    series = _stages(results, metric, shown, x, "marked")
    heights = np.concatenate(
        [[np.nan], *(part for s in series for part in (s.y, s.low, s.high) if part is not None)]
    )
    low, high = pd.Series(heights).agg(["min", "max"]).fillna(0)
    if not chosen.failure:
        at = x[shown.index(chosen)]
        series.append(
            Series(
                "best of these" if chosen.dropped_after else "chosen", [at, at], [low, high], INK, "dashed"
            )
        )
    if failed := [at for at, entry in zip(x, shown, strict=True) if entry.failure]:
        series.append(Series("failed", failed, [low] * len(failed), RED, "dots"))
    return Chart(results.titles[metric], axis, Axis(), series)


def fold_chart(results: Results, entry: Entry, metric: str) -> Chart:
    """One candidate, fold by fold."""
    series = []
    for stage in results.stages[::-1]:
        values = results.by_fold(stage, metric).loc[entry.name].dropna()
        if len(values):
            series.append(
                Series(stage, values.index.to_numpy(), values.to_numpy(), STAGE_COLORS[stage], "marked")
            )
    return Chart(results.titles[metric], Axis("Fold"), Axis(), series)


def families_chart(results: Results, metric: str | None) -> Chart:
    """Each family's chosen candidate. x counts the families, so it is drawn on its side."""
    metric = results.metric(metric)
    shown = leaders(results, [results.family(grid) for grid in family_names(results)])
    marks = (
        " [chosen]" if entry.name == results.info["best"] else " [failed]" * bool(entry.failure)
        for entry in shown
    )
    names = [entry.label + mark for entry, mark in zip(shown, marks, strict=True)]
    series = _stages(results, metric, shown, np.arange(len(shown), dtype=float), "dots")
    return Chart(results.titles[metric], named_axis(names, downwards=True), Axis(), series)
