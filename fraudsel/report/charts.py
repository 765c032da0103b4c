"""The report's charts, as SVG to put inside a page.

Each is as wide as a phone, so its text stays readable there, and has fixed margins, as a layout pass would
draw it twice.
"""

import re
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from io import StringIO
from typing import Any

import matplotlib as mpl
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from fraudsel.plots import calendars, canvas, over_time, winner
from fraudsel.results import Results

_STYLE: Any = {name: mpl.rcParamsDefault[name] for name in mpl.rcParamsDefault if "backend" not in name} | {
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans"],
    "axes.edgecolor": canvas.PALE,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.size": 0,
    **dict.fromkeys(("xtick.color", "ytick.color", "axes.labelcolor", "legend.labelcolor"), "#5b6875"),
    "text.color": canvas.INK,
}
# Matplotlib reads these only from its global settings, so threads take turns to borrow them.
_BORROWED = threading.Lock()
# In inches.
_WIDTH, _RIGHT, _TITLE, _KEY = 4.8, 0.25, 0.32, 0.26
# What only a file needs, and the ids that every figure would repeat.
_SURPLUS = re.compile(r'<defs>\s*<style.*?</defs>|(?<=<g) id="[\w.]+"|(?<=>)\s+(?=<)', re.S)


def _svg(name: str, draw: Callable[[Figure], Any], height: float) -> Markup:
    """``name`` is for screen readers, and makes the ids of a page's charts differ."""
    text = StringIO()
    with _BORROWED, mpl.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # The browser has the fonts.
        figure = Figure((_WIDTH, height), frameon=False)
        draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    body = _SURPLUS.sub("", text.getvalue().partition("<svg")[2].partition(">")[2]).strip()
    opening = Markup('<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
    return opening.format(72 * _WIDTH, 72 * height, name) + Markup(body)


def _single(name: str, plot: Callable[..., Any], height: float = 3.5, bottom: float = 0.5) -> Markup:
    """A plot of one panel, which has its legend under its title."""
    box = (0.16, bottom / height, 0.84 - _RIGHT / _WIDTH, 1 - (bottom + _TITLE + _KEY) / height)
    return _svg(name, lambda figure: plot(ax=figure.add_axes(box)), height)


def _stacked(
    name: str, plot: Callable[..., Any], panels: Sequence[float], left: float, keys: int, columns: int
) -> Markup:
    """Two panels of these heights over the same days, and under them a legend of so many labels."""
    gap, bottom = _TITLE + 0.1, 0.35 + 0.21 * -(-keys // columns)
    height = _TITLE + sum(panels) + gap + bottom
    margins = {"left": left / _WIDTH, "right": 1 - _RIGHT / _WIDTH, "top": 1 - _TITLE / height}
    margins |= {"bottom": bottom / height, "hspace": 2 * gap / sum(panels)}

    def draw(figure: Figure) -> None:
        plot(*figure.subplots(2, sharex=True, height_ratios=panels, gridspec_kw=margins))
        canvas.legend(
            figure, figure.axes, loc="lower center", ncols=columns, borderaxespad=0, columnspacing=1
        )

    return _svg(name, draw, height)


def of_run(results: Results, daily: pd.DataFrame | None) -> dict[str, Markup]:
    """Each chart that the run has the figures for, by name."""
    charts = {
        "precision_recall": _single("Precision and recall", partial(winner.precision_recall, results)),
        "roc": _single("ROC curve", partial(winner.roc, results)),
        "calibration": _single("Calibration", partial(winner.calibration, results)),
    }
    if results.dated:
        spans, plot = calendars.spans(results), partial(over_time.draw_folds, results)
        keys = 4 + spans["kind"].eq("left out").any()
        charts["folds"] = _stacked("Folds", plot, (0.6, 0.19 * len(spans)), 1.05, keys, columns=4)
    if daily is not None:
        plot = partial(over_time.draw_daily, daily, calendars.cards_a_day(results))
        charts["daily"] = _single("Card precision by day", plot, 2.8, 0.3)
    weekly = results.record.weekly
    if weekly and sum(results.metric() in week.values for week in weekly.deployed) > 1:
        charts["deployed"] = _single("The models in use", partial(over_time.draw_deployed, results), 2.6, 0.3)
    return charts


def of_backtest(weeks: pd.DataFrame, metric: str) -> Markup:
    plot = partial(over_time.draw_backtest, weeks, metric)
    return _stacked(
        "Each rule's score and regret", plot, (1.8, 1.8), 0.85, weeks["rule"].nunique(), columns=2
    )
