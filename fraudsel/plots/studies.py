"""Plots of the studies that repeat a selection over resampling ratios."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from fraudsel.plots import canvas
from fraudsel.plots.canvas import BLUE, DASHED, INK, MARKED, RED, Drawn


def _by_ratio(ax: Axes, title: str, frame: pd.DataFrame, lines: dict[Any, tuple[str, str]]) -> None:
    frame = frame.sort_index() if pd.api.types.is_numeric_dtype(frame.index) else frame.rename(index=str)
    x = canvas.across(ax, list(frame.index))
    for column, (label, color) in lines.items():
        ax.plot(x, frame[column], color=color, label=canvas.plain(label), **MARKED)
    canvas.finish(ax, title, "Resampling ratio", "Score")
    canvas.legend(ax, [ax], fontsize="small")


def sweep(frame: pd.DataFrame, meet: float | None = None, *, ax: Axes | None = None) -> Drawn:
    """Each column of a frame indexed by ratio, and the ratio at which they ``meet``."""
    canvas.need_columns(frame, [], "ratio_sweep")
    ax, drawn = canvas.panel(ax)
    if meet is not None:
        ax.axvline(meet, color=INK, label=f"they meet at {meet:.3g}", **DASHED)
    colored = zip(frame.select_dtypes("number"), cycle(canvas.PALETTE))
    _by_ratio(ax, "Scores by resampling ratio", frame, {name: (str(name), color) for name, color in colored})
    return drawn


def leak(frame: pd.DataFrame, *, ax: Axes | None = None) -> Drawn:
    """The score with resampling inside the folds ("honest"), and before the split ("flattered")."""
    canvas.need_columns(frame, ["honest", "flattered"], "resampling_leak")
    lines = {
        "flattered": ("flattered: resampled before the split", RED),
        "honest": ("honest: resampled inside each fold", BLUE),
    }
    ax, drawn = canvas.panel(ax)
    _by_ratio(ax, "What resampling before the split adds", frame, lines)
    return drawn
