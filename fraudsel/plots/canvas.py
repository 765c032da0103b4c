"""Draw charts with Matplotlib, leaving pyplot's figures and the user's style alone."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fraudsel.plots.chart import BLUE, Axis, Chart, Series, named_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The new Figure; or the caller's own Axes, as a notebook would show a returned pyplot figure twice.
Drawn: TypeAlias = Any

_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.8},
    "dashed": {"linewidth": 1.2, "linestyle": "--"},
    "marked": {"linewidth": 1.8, "marker": "o", "markersize": 4},
    "dots": {"linestyle": "none", "marker": "o", "markersize": 6, "zorder": 3, "clip_on": False},
    "spans": {"linewidth": 9, "solid_capstyle": "butt"},
}
_MOST_NAMES = 40


def plain(text: Any, width: int = 60) -> str:
    """Text that Matplotlib will not read as mathematics, on three lines at most."""
    return textwrap.fill(str(text), width, max_lines=3, placeholder=" …").replace("$", r"\$")


def new_figure(width: float, height: float) -> Figure:
    from fraudsel.plots.figure import NotebookFigure

    return NotebookFigure(figsize=(width, height), layout="constrained")


def panel(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> tuple[Axes, Drawn]:
    """The axes to draw on, and what the plot should return."""
    if ax is not None:
        return ax, ax
    figure = new_figure(width, height)
    return figure.add_subplot(), figure


def legend(axes: Sequence[Axes], on: Any = None, **options: Any) -> None:
    """One legend for the series of some axes, each label once."""
    lines = {line.get_gid(): line for ax in axes for line in ax.lines if line.get_gid()}
    if lines:
        box = (on or axes[0]).legend(
            lines.values(), ["-"] * len(lines), frameon=False, fontsize="small", **options
        )
        # Set afterwards, because Matplotlib hides a label that starts with an underscore.
        for text, label in zip(box.get_texts(), lines, strict=True):
            text.set_text(plain(label))


def _set_axis(ax: Axes, which: str, axis: Axis, series: Sequence[Any]) -> None:
    from matplotlib import dates, ticker

    target = getattr(ax, f"{which}axis")
    target.set_label_text(plain(axis.title))
    if axis.names:
        step = -(-len(axis.names) // _MOST_NAMES)
        names = [plain(name, 44 if which == "y" else 24) for name in axis.names[::step]]
        crowded = which == "x" and len(names) * max(map(len, names)) > 40
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        target.set_ticks(range(0, len(axis.names), step), names, **slant)
    elif axis.kind == "log":
        ax.set(**{f"{which}scale": "log"})
        target.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        target.set_minor_formatter(ticker.NullFormatter())
    elif axis.kind == "share":
        target.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    elif axis.kind == "date":
        calendar: Any = dates  # Matplotlib ships no types for this module.
        target.set_major_locator(locator := calendar.AutoDateLocator(minticks=3, maxticks=9))
        target.set_major_formatter(calendar.ConciseDateFormatter(locator))
    elif all(np.all(np.mod(values, 1) == 0) for values in series):
        target.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if axis.limits:
        low, high = axis.limits
        room = 0.015 * (high - low) * (axis.kind == "share")
        ax.set(**{f"{which}lim": (low - room, high + room)})
    if not axis.names:
        target.grid(alpha=0.25)


def _draw_series(ax: Axes, one: Series, shift: float, sideways: bool) -> None:
    x, y = np.asarray(one.x, dtype=float) + shift, np.asarray(one.y, dtype=float)
    ax.plot(*((y, x) if sideways else (x, y)), color=one.color, gid=one.label, **_STYLES[one.style])
    if one.low is not None:
        (ax.hlines if sideways else ax.vlines)(
            x, one.low, one.high, color=one.color, alpha=0.5, linewidth=1.2
        )
        if one.style == "marked":
            ax.fill_between(x, one.low, one.high, color=one.color, alpha=0.1, linewidth=0)


def draw(chart: Chart, ax: Axes, *, sideways: bool = False, key: bool = True) -> None:
    """``sideways`` swaps the axes, and sets each series a little apart; ``key`` adds the legend."""
    for i, one in enumerate(chart.series):
        _draw_series(ax, one, sideways * 0.18 * (i - (len(chart.series) - 1) / 2), sideways)
    for which, part in zip("yx" if sideways else "xy", "xy", strict=True):
        _set_axis(ax, which, getattr(chart, part), [getattr(one, part) for one in chart.series] or [0.5])
    ax.set_title(plain(chart.title), loc="left", fontsize="medium", fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    if key:
        legend([ax])


def show(chart: Chart, ax: Axes | None) -> Drawn:
    ax, drawn = panel(ax)
    draw(chart, ax)
    return drawn


def show_with(display: Any, chart: Chart, ax: Axes | None, **options: Any) -> Drawn:
    """Let one of scikit-learn's displays draw the chart's first line, and add the rest."""
    ax, drawn = panel(ax, 5.2, 4.8)
    first, line = chart.series[0], display.plot(ax=ax, **options).line_
    line.set(color=first.color, gid=first.label, **_STYLES[first.style])
    if first.low is not None:
        ax.vlines(first.x, first.low, first.high, color=first.color, alpha=0.5, linewidth=1.2)
    draw(replace(chart, series=chart.series[1:]), ax)
    return drawn


def show_bars(
    title: str, unit: Axis, names: Sequence[str], values: Any, ax: Axes | None, color: Any = BLUE
) -> Drawn:
    """A bar for each name, from the top down."""
    ax, drawn = panel(ax, 7.5, 1.4 + (0.36 if max(map(len, names)) > 44 else 0.28) * len(names))
    bars = ax.barh(range(len(names)), values, color=color, height=0.7)
    ax.bar_label(bars, fmt="{:.1%}" if unit.kind == "share" else "{:.3f}", padding=3, fontsize="small")
    ax.margins(x=0.12)
    draw(Chart(title, unit, named_axis(names, downwards=True), []), ax)
    return drawn
