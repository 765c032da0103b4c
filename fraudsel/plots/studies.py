"""Plots of the studies that repeat a selection: over resampling ratios, and over weeks."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from fraudsel.plots.calendars import backtest_charts
from fraudsel.plots.canvas import Drawn, draw, legend, new_figure, show
from fraudsel.plots.chart import (
    BLUE,
    INK,
    PALETTE,
    RED,
    Axis,
    Chart,
    Series,
    named_axis,
    need_columns,
    number_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RATIO = "Resampling ratio"


def _by_ratio(title: str, frame: pd.DataFrame, labels: dict[str, tuple[str, str]], *more: Series) -> Chart:
    if pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.sort_index()
        x, axis = frame.index.to_numpy(float), number_axis(_RATIO, frame.index)
    else:
        x, axis = range(len(frame)), named_axis([*map(str, frame.index)], _RATIO)
    lines = [Series(label, x, frame[column], color, "marked") for column, (label, color) in labels.items()]
    return Chart(title, axis, Axis(), [*lines, *more])


def sweep(frame: pd.DataFrame, meet: float | None = None, *, ax: Axes | None = None) -> Drawn:
    """Each column of a frame indexed by ratio, and the ratio at which they ``meet``."""
    need_columns(frame, [], "ratio_sweep")
    frame = frame.select_dtypes("number")
    labels = {column: (str(column), color) for column, color in zip(frame, cycle(PALETTE))}
    ends = [frame.min().min(), frame.max().max()]
    mark = [] if meet is None else [Series(f"they meet at {meet:.3g}", [meet, meet], ends, INK, "dashed")]
    return show(_by_ratio("Scores by resampling ratio", frame, labels, *mark), ax)


def leak(frame: pd.DataFrame, *, ax: Axes | None = None) -> Drawn:
    """The score with resampling inside the folds ("honest"), and before the split ("flattered")."""
    need_columns(frame, ["honest", "flattered"], "resampling_leak")
    labels = {
        "flattered": ("flattered: resampled before the split", RED),
        "honest": ("honest: resampled inside each fold", BLUE),
    }
    return show(_by_ratio("What resampling before the split adds", frame, labels), ax)


def backtest(weeks: pd.DataFrame, metric: str = "Score") -> Figure:
    """Each rule's score week by week with its switches, over its regret so far. ``metric`` titles the axis."""
    charts, figure = backtest_charts(weeks, metric), new_figure(9, 6.4)
    for chart, ax in zip(charts, figure.subplots(2, sharex=True), strict=True):
        draw(chart, ax, key=False)
    legend(figure.axes, figure, loc="outside lower center", ncols=4)
    return figure
