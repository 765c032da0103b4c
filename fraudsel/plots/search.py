"""Plots of a search: its candidates and its folds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fraudsel.core.errors import InputError
from fraudsel.plots import candidates
from fraudsel.plots.calendars import timeline_charts
from fraudsel.plots.canvas import Drawn, draw, legend, new_figure, panel, plain, show, show_bars
from fraudsel.plots.chart import BLUE, PALE, Axis
from fraudsel.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS, _MOST_BARS = 3, 30


def overview(results: Results, grid: str | None = None) -> Figure:
    """Each metric against each parameter of a family; with several families and no ``grid``, them side by side.

    Ranges are one standard deviation over the folds. A family that varies nothing is shown fold by fold.
    """
    entries, names = results.family(grid), candidates.family_names(results)
    grid, keys = entries[0].grid if len(names) == 1 else grid, candidates.varied(entries)
    if grid is None:
        charts = [candidates.families_chart(results, metric) for metric in results.titles]
    elif keys:
        charts = [
            candidates.parameter_chart(results, grid, key, metric)
            for key in keys
            for metric in results.titles
        ]
    else:
        charts = [candidates.fold_chart(results, entries[0], metric) for metric in results.titles]
    count = len(results.titles)
    columns = 2 if count == 4 else min(count, _COLUMNS)
    rows = -(-len(charts) // columns)
    height = 3.2 if grid is not None else 0.8 + 0.55 * len(names)
    figure = new_figure(3.6 * columns + (2.6 if grid is None or columns == 1 else 0), height * rows + 0.6)
    for i, chart in enumerate(charts):
        ax = figure.add_subplot(rows, columns, i + 1)
        draw(chart, ax, sideways=grid is None, key=False)
        ax.tick_params(labelleft=grid is not None or i % columns == 0)
    if grid is not None:
        lone = len(entries) == 1 and entries[0].status != "scored"
        figure.suptitle(plain(grid + f", {entries[0].status}" * lone, 100))
    legend(figure.axes, figure, loc="outside lower center", ncols=6)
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
    return show(candidates.parameter_chart(results, grid, name, metric), ax)


def families(results: Results, metric: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Each family's chosen candidate, with one standard deviation over the folds."""
    chart = candidates.families_chart(results, metric)
    ax, drawn = panel(ax, 8, 1.4 + 0.55 * len(chart.x.names))
    draw(chart, ax, sideways=True, key=False)
    legend([ax], loc="upper left", bbox_to_anchor=(1, 1))
    return drawn


def fit_times(results: Results, grid: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Seconds per fold, slowest first. The winner's bar is the dark one."""
    timed = sorted(
        (e for e in results.family(grid) if e.seconds is not None), key=lambda e: -(e.seconds or 0)
    )
    if not timed:
        raise InputError(f"No candidate of {grid!r} was fitted. See the column Status of run.table().")
    shown = [e for place, e in enumerate(timed) if place < _MOST_BARS or e.name == results.info["best"]]
    title = "Fit times" + f": {len(shown)} of {len(timed):,} candidates" * (len(shown) < len(timed))
    colors = [BLUE if entry.name == results.info["best"] else PALE for entry in shown]
    return show_bars(
        title, Axis("Seconds per fold"), [e.label for e in shown], [e.seconds for e in shown], ax, colors
    )


def folds(results: Results) -> Figure:
    """The folds on a timeline, with the winner's training window, under the frauds of each day."""
    frauds, spans = timeline_charts(results)
    height = 0.4 + 0.25 * len(spans.y.names)
    figure = new_figure(9.5, 2.8 + height)
    axes = figure.subplots(2, sharex=True, height_ratios=[1.7, height])
    for chart, ax in zip((frauds, spans), axes, strict=True):
        draw(chart, ax, key=False)
    legend(figure.axes, figure, loc="outside lower center", ncols=6)
    return figure
