"""What every plot shares. Nothing here touches pyplot's figures or the user's style."""

import textwrap
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from fraudsel.core import words
from fraudsel.core.errors import InputError
from fraudsel.core.privacy import masked
from fraudsel.folds import TEST, VALIDATION

# The new Figure; or the caller's own Axes, as a notebook would show a returned pyplot figure twice.
type Drawn = Any

# The first five stay apart under the common kinds of colour blindness.
PALETTE = BLUE, ORANGE, GREEN, PURPLE, RED = "#2463b4", "#e08a1e", "#1b8a6b", "#9a62b3", "#c43d32"
INK, GREY, PALE = "#1c2733", "#7b8794", "#c9d1da"
STAGE_COLORS = {VALIDATION: ORANGE, TEST: BLUE, "train": GREEN}

DASHED: dict[str, Any] = {"linewidth": 1.2, "linestyle": "--"}
MARKED: dict[str, Any] = {"marker": "o", "markersize": 4}
DOTS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markersize": 6, "zorder": 3, "clip_on": False}
_MOST_NAMES = 40


class NotebookFigure(Figure):
    """A figure that pyplot does not know, and that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return NotebookFigure(figsize=(width, height), layout="constrained")


def panel(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> tuple[Axes, Drawn]:
    """The axes to draw on, and what the plot should return."""
    if ax is not None:
        return ax, ax
    figure = new_figure(width, height)
    return figure.add_subplot(), figure


def need_columns(frame: Any, columns: Sequence[str], source: str) -> None:
    if not isinstance(frame, pd.DataFrame) or frame.empty or not set(columns) <= set(frame):
        wanted = f" and the columns {', '.join(columns)}" * bool(columns)
        raise InputError(f"This needs a table with at least one row{wanted}, as {source} gives.")


def plain(text: Any, width: int = 60) -> str:
    """The user's text, masked, on three lines at most, and never read as mathematics."""
    lines = textwrap.fill(masked(text), width, max_lines=3, placeholder=" …").replace("$", r"\$")
    # A legend leaves out a label that starts with an underscore.
    return " " * lines.startswith("_") + lines


def legend(on: Any, axes: Sequence[Axes], **options: Any) -> None:
    """One legend, on a figure or an axes, with each label of some axes once."""
    keys = {label: key for ax in axes for key, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if keys:
        on.legend(keys.values(), keys, frameon=False, handlelength=1.4, handletextpad=0.5, **options)


def finish(ax: Axes, title: str, x: str = "", y: str = "", *, grid: Any = "both", key: bool = False) -> None:
    """Titles and a light grid. ``key`` puts a legend of a few short labels in a row under the title."""
    # With y given, Matplotlib does not measure every tick to place the title.
    ax.set_title(plain(title), loc="left", fontsize="medium", fontweight="bold", y=1, pad=24 if key else 6)
    ax.set(xlabel=plain(x), ylabel=plain(y), axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, alpha=0.25)
    if key:
        row = {"ncols": 4, "columnspacing": 1, "borderpad": 0, "borderaxespad": 0.4}
        legend(ax, [ax], loc="lower left", bbox_to_anchor=(-0.02, 1), **row)


def as_shares(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{100 * value:zg}%")


def as_counts(axis: Axis) -> None:
    axis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def as_days(ax: Axes) -> None:
    """Dates across, for values that are days since 1970, as Matplotlib's own dates are."""
    first, last = ax.get_xlim()
    end = None if last - first > 330 else -5
    steps = [1, 1.4, 2, 2.8, 4.2, 7, 10]
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5 if end else 3, integer=True, steps=steps, min_n_ticks=1))
    ax.xaxis.set_major_formatter(lambda day, _: words.day(np.datetime64(round(day), "D"))[:end])


def rows_named(ax: Axes, names: Sequence[str]) -> None:
    """Names at 0, 1, 2... from the top down."""
    ax.set_yticks(range(len(names)), [plain(name, 44) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)


def across(ax: Axes, values: Sequence[Any]) -> Any:
    """Where values lie across: names in their order, and numbers by size, on a log scale if they span much."""
    if isinstance(values[0], str):
        step = -(-len(values) // _MOST_NAMES)
        names = [plain(name, 24) for name in values[::step]]
        crowded = len(names) * max(map(len, names)) > 40
        slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(range(0, len(values), step), names, **slant)
        ax.set_xlim(-0.6, len(values) - 0.4)
        return np.arange(len(values))
    if 0 < min(values) <= max(values) / 50:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    elif not np.mod(values, 1).any():
        as_counts(ax.xaxis)
    return np.asarray(values, dtype=float)


def bars(
    ax: Axes | None, names: Sequence[str], values: Any, color: Any = BLUE, spelt: str = "{:.3f}"
) -> tuple[Axes, Drawn]:
    """A bar for each name, from the top down, with its value at its end."""
    ax, drawn = panel(ax, 7.5, 1.4 + (0.36 if max(map(len, names)) > 44 else 0.28) * len(names))
    drawn_bars = ax.barh(range(len(names)), values, color=color, height=0.7)
    ax.bar_label(drawn_bars, fmt=spelt, padding=3, fontsize="small")
    ax.margins(x=0.12)
    rows_named(ax, names)
    return ax, drawn
