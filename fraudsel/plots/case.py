"""Plots of the case for a model: against what is in use today, and for whom. Ranges are 95% intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fraudsel.core.errors import InputError
from fraudsel.plots import canvas
from fraudsel.plots.canvas import BLUE, DASHED, DOTS, INK, Drawn
from fraudsel.results import Results
from fraudsel.results.case import RATES


def _intervals(ax: Axes | None, names: list[str], table: pd.DataFrame) -> tuple[Axes, Drawn]:
    """A row for each name, from a table of values, low ends and high ends."""
    ax, drawn = canvas.panel(ax, 7.5, 1.4 + 0.32 * len(names))
    place, (value, low, high) = np.arange(len(names)), table.to_numpy(float).T
    ax.plot(value, place, color=BLUE, **DOTS)
    ax.hlines(place, low, high, BLUE, alpha=0.5)
    canvas.rows_named(ax, names)
    return ax, drawn


def baselines(results: Results, metric: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The model's value less each baseline's, on the same rows. A range that crosses 0 is no clear difference."""
    metric, table = results.metric(metric), results.baselines
    table = table[table["metric"] == metric]
    if table.empty:
        raise InputError(f"This run compared no baseline on {metric}. Select again with baselines=[COLUMN].")
    gaps = table.assign(gap=table["model"] - table["value"])[["gap", "low", "high"]]
    ax, drawn = _intervals(ax, list(table["baseline"]), gaps)
    ax.axvline(0, color=INK, **DASHED)
    better = "right" if results.sign(metric) > 0 else "left"
    canvas.finish(
        ax, results.titles[metric], f"Model less baseline; the model is better on the {better}", grid="x"
    )
    return drawn


def segments(results: Results, metric: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """A metric, "alert_rate" or "false_alert_rate" in each segment. One that cannot give it has no dot."""
    if not results.record.segments:
        raise InputError("This run has no segments. Select again with segments=[COLUMN].")
    name, table = metric if metric and metric in RATES else results.metric(metric), results.by_segment()
    names = [f"{column}: {value}" for column, value in zip(table["column"], table["value"], strict=True)]
    ax, drawn = _intervals(ax, names, table[[name, f"{name}_low", f"{name}_high"]])
    if name in RATES:
        canvas.as_shares(ax.xaxis)
    canvas.finish(ax, f"{(results.titles | RATES)[name]} by segment, {results.judged_on} folds", grid="x")
    return drawn
