"""Plots of a search's candidates. A range is one standard deviation over the folds."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fraudsel.core.errors import InputError
from fraudsel.plots import candidates, canvas
from fraudsel.plots.canvas import BLUE, DASHED, DOTS, GREY, INK, MARKED, PALE, RED, STAGE_COLORS, Drawn
from fraudsel.results import Entry, Results

_COLUMNS, _MOST_BARS = 3, 30
_DROPPED = "dropped: estimated from fewer folds"


def _draw_parameter(results: Results, grid: str, key: str, metric: str, ax: Axes) -> None:
    values, shown = candidates.value_leaders(results, grid, key)
    x, chosen = canvas.across(ax, values), candidates.ranked(results, grid)[0]
    for stage, table in candidates.moments(results, metric, shown).items():
        color, low, high = STAGE_COLORS[stage], table["mean"] - table["std"], table["mean"] + table["std"]
        ax.plot(x, table["mean"], color=color, label=stage, **MARKED)
        ax.vlines(x, low, high, color, alpha=0.5, linewidth=1.2)
        ax.fill_between(x, low, high, color=color, alpha=0.1, linewidth=0)
    if np.isfinite(estimates := candidates.dropped_estimates(results, metric, shown)).any():
        ax.plot(x, estimates, color=GREY, label=_DROPPED, **DOTS)
    if not chosen.failure:
        label = "best of these" if chosen.dropped_after else "chosen"
        ax.axvline(x[shown.index(chosen)], color=INK, label=label, **DASHED)
    if failed := [at for at, entry in zip(x, shown, strict=True) if entry.failure]:
        ax.plot(
            failed, [0] * len(failed), color=RED, label="failed", transform=ax.get_xaxis_transform(), **DOTS
        )
    others = " (others at their best)" * (len(candidates.varied(results.family(grid))) > 1)
    canvas.finish(ax, results.titles[metric], key.removeprefix("clf__") + others)


def _draw_by_fold(results: Results, entry: Entry, metric: str, ax: Axes) -> None:
    for stage in results.stages[::-1]:
        if len(values := results.by_fold(stage, metric).loc[entry.name].dropna()):
            ax.plot(values.index, values, color=STAGE_COLORS[stage], label=stage, **MARKED)
    canvas.as_counts(ax.xaxis)
    canvas.finish(ax, results.titles[metric], "Fold")


def _draw_families(results: Results, shown: list[Entry], metric: str, ax: Axes) -> None:
    stages, place = candidates.moments(results, metric, shown), np.arange(len(shown))
    for i, (stage, table) in enumerate(stages.items()):
        y, color = place + 0.2 * (i - (len(stages) - 1) / 2), STAGE_COLORS[stage]
        ax.plot(table["mean"], y, color=color, label=stage, **DOTS)
        ax.hlines(
            y, table["mean"] - table["std"], table["mean"] + table["std"], color, alpha=0.5, linewidth=1.2
        )
    if np.isfinite(estimates := candidates.dropped_estimates(results, metric, shown)).any():
        ax.plot(estimates, place, color=GREY, label=_DROPPED, **DOTS)
    marks = (
        " [chosen]" if one.name == results.record.best else " [failed]" * bool(one.failure) for one in shown
    )
    canvas.rows_named(ax, [entry.label + mark for entry, mark in zip(shown, marks, strict=True)])
    ax.locator_params(axis="x", nbins=4)
    canvas.finish(ax, results.titles[metric], grid="x")


def _panels(count: int, metrics: int, height: float, names: bool) -> Figure:
    columns = 2 if metrics == 4 else min(metrics, _COLUMNS)
    rows = -(-count // columns)
    figure = canvas.new_figure(3.6 * columns + 2.6 * (names or columns == 1), height * rows + 0.6)
    for i in range(count):
        figure.add_subplot(rows, columns, i + 1).tick_params(labelleft=not names or i % columns == 0)
    return figure


def overview(results: Results, grid: str | None = None) -> Figure:
    """Each metric against each parameter of a family; with several families and no ``grid``, them side by side.

    A family that varies nothing is shown fold by fold.
    """
    entries, leaders, metrics = results.family(grid), candidates.family_leaders(results), list(results.titles)
    if grid is None and len(leaders) > 1:
        figure = _panels(len(metrics), len(metrics), 0.8 + 0.55 * len(leaders), names=True)
        for metric, ax in zip(metrics, figure.axes, strict=True):
            _draw_families(results, leaders, metric, ax)
    else:
        first, keys = entries[0], candidates.varied(entries)
        pairs = [(key, metric) for key in keys or [""] for metric in metrics]
        figure = _panels(len(pairs), len(metrics), 3.2, names=False)
        for (key, metric), ax in zip(pairs, figure.axes, strict=True):
            if key:
                _draw_parameter(results, first.grid, key, metric, ax)
            else:
                _draw_by_fold(results, first, metric, ax)
        lone = len(entries) == 1 and first.status != "scored"
        figure.suptitle(canvas.plain(first.grid + f", {first.status}" * lone, 100))
    canvas.legend(figure, figure.axes, loc="outside lower center", ncols=6, fontsize="small")
    return figure


def parameter(
    results: Results,
    name: str | None = None,
    *,
    grid: str | None = None,
    metric: str | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """One metric against one parameter. The defaults: the winner's family, its first parameter, the first metric."""
    if grid is None:
        having = (
            e.grid for e in (results.best, *results.candidates) if {name, f"clf__{name}"} & set(e.varied)
        )
        grid = next(having, results.best.grid)
    key, metric = candidates.parameter_key(results.family(grid), name), results.metric(metric)
    ax, drawn = canvas.panel(ax)
    _draw_parameter(results, grid, key, metric, ax)
    canvas.legend(ax, [ax], fontsize="small")
    return drawn


def families(results: Results, metric: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Each family's chosen candidate."""
    leaders = candidates.family_leaders(results)
    ax, drawn = canvas.panel(ax, 9, 1.4 + 0.55 * len(leaders))
    _draw_families(results, leaders, results.metric(metric), ax)
    canvas.legend(ax, [ax], loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return drawn


def fit_times(results: Results, grid: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Seconds per fold, slowest first. The winner's bar is the dark one."""
    timed = sorted(
        (e for e in results.family(grid) if e.seconds is not None), key=lambda e: -(e.seconds or 0)
    )
    if not timed:
        raise InputError(f"No candidate of {grid!r} was fitted. See the column Status of run.table().")
    shown = [e for place, e in enumerate(timed) if place < _MOST_BARS or e.name == results.record.best]
    colors = [BLUE if entry.name == results.record.best else PALE for entry in shown]
    ax, drawn = canvas.bars(ax, [e.label for e in shown], [e.seconds for e in shown], colors)
    title = "Fit times" + f": {len(shown)} of {len(timed):,} candidates" * (len(shown) < len(timed))
    canvas.finish(ax, title, "Seconds per fold", grid="x")
    return drawn
