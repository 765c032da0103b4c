"""Plots of the winner. ``stage`` is by default the one to judge by: the test folds, if there are any."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay

from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.features import describe
from fraudsel.model.drift import LARGE_SHIFT
from fraudsel.plots import calendars, curves
from fraudsel.plots.canvas import Drawn, draw, legend, panel, show, show_bars, show_with
from fraudsel.plots.chart import BLUE, INK, PALE, RED, Axis, Chart, Series, check_count, need_columns
from fraudsel.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _staged(chart: Chart, results: Results, stage: str | None) -> Chart:
    return replace(chart, title=f"{chart.title}, {stage or results.judged_on} folds")


def roc(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The ROC curve of a stage's folds together."""
    chart = _staged(curves.ranking_charts(results.rows(stage))[1], results, stage)
    return show_with(RocCurveDisplay(fpr=chart.series[0].x, tpr=chart.series[0].y), chart, ax, name="model")


def precision_recall(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The precision-recall curve of a stage's folds together."""
    chart = _staged(curves.ranking_charts(results.rows(stage))[0], results, stage)
    return show_with(PrecisionRecallDisplay(chart.series[0].y, chart.series[0].x), chart, ax)


def calibration(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The fraud rate of each band of scores. The calibration was learnt on the validation folds."""
    rows = results.rows(stage)
    chart = _staged(curves.calibration_chart(rows), results, stage)
    return show_with(
        CalibrationDisplay(chart.series[0].y, chart.series[0].x, rows["score"]),
        chart,
        ax,
        ref_line=False,
        name="model",
    )


def threshold(
    results: Results, stage: str | None = None, *, costs: Costs | None = None, ax: Axes | None = None
) -> Drawn:
    """Precision and recall against the threshold; and on a second axis the cost, if the run or the call has costs."""
    rates, *money = curves.threshold_charts(results.rows(stage), costs or results.costs)
    chosen = Series("the run's threshold", [results.info["decision"]["threshold"]] * 2, [0, 1], INK, "dashed")
    ax, drawn = panel(ax)
    draw(_staged(replace(rates, series=[*rates.series, chosen]), results, stage), ax, key=False)
    axes = [ax]
    for chart in money:
        (cost,) = chart.series
        axes.append(twin := ax.twinx())
        twin.plot(cost.x, cost.y, color=RED, gid=cost.label)
        # Alerting on every row can cost a hundred times the least, which would flatten all the rest.
        ceiling = min(cost.y.max(), 1.3 * max(abs(cost.y[0]), abs(cost.y.min())))
        floor = min(cost.y.min(), 0)
        twin.set(ylabel="Cost", ylim=(floor, floor + (1.05 * (ceiling - floor) or 1)))
        twin.spines["top"].set_visible(False)
    legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4)
    return drawn


def threshold_histogram(
    thresholds: pd.DataFrame, *, column: str = "threshold", ax: Axes | None = None
) -> Drawn:
    """How the thresholds of ``run.thresholds(...)`` spread, and how many met the rule."""
    need_columns(thresholds, [column, "met"], "run.thresholds()")
    values, met = thresholds[column].to_numpy(float), thresholds["met"].to_numpy(bool)
    ax, drawn = panel(ax)
    bins = int(np.clip(2 * np.sqrt(len(values)), 5, 30))
    ax.hist([values[met], values[~met]], bins, stacked=True, color=[BLUE, PALE], rwidth=0.92)
    series = [
        Series("rule met", [], [], BLUE, "spans"),
        Series("nearest miss", [], [], PALE, "spans"),
        Series(
            f"mean {values.mean():.3g}", [values.mean()] * 2, [0, np.ceil(ax.get_ylim()[1])], INK, "dashed"
        ),
    ]
    title = f"The rule was met in {met.sum()} of {len(met)} folds"
    draw(Chart(title, Axis(column.capitalize()), Axis("Folds"), series), ax)
    return drawn


def confusion_matrix(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Counts at the run's threshold. The shade is a cell's share of its row, or frauds would not show."""
    counts = results.confusion_matrix(stage)
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    ax, drawn = panel(ax, 4.6, 4.2)
    display = ConfusionMatrixDisplay(shares, display_labels=counts.index)
    display.plot(ax=ax, cmap="Blues", colorbar=False, im_kw={"vmin": 0, "vmax": 1})
    for text, count, share in zip(display.text_.flat, counts.to_numpy().flat, shares.flat, strict=True):
        text.set_text(f"{count:,}\n{share:.2%}")
    ax.set(xticklabels=counts.columns, xlabel="Decision", ylabel="Truth")
    ax.set_title(
        f"Decisions, {stage or results.judged_on} folds", loc="left", fontsize="medium", fontweight="bold"
    )
    return drawn


def daily_card_precision(
    results: Results, k: int | None = None, stage: str | None = None, *, ax: Axes | None = None
) -> Drawn:
    """Card precision@k day by day, beside a perfect model's. ``k`` is by default that of the run's metric."""
    return show(
        calendars.daily_precision_chart(results, calendars.cards_a_day(results) if k is None else k, stage),
        ax,
    )


def _found(results: Results, key: str, top: int, needs: str) -> Any:
    check_count("top", top)
    if not results.info[key]:
        raise InputError(f"This run has no {key}. Select again with {needs}.")
    return results.info[key]


def importance(results: Results, top: int = 15, *, ax: Axes | None = None) -> Drawn:
    """Each feature's share of what pushes up the scores of the most suspect recent rows."""
    shares = dict([*_found(results, "importance", top, "refit=True").items()][:top])
    unit = Axis("Share of the push on the most suspect rows", "share")
    return show_bars("Feature importance", unit, [*map(describe, shares)], [*shares.values()], ax)


def drift(results: Results, top: int = 15, *, ax: Axes | None = None) -> Drawn:
    """How far each feature has moved, between the folds that judged the model and the latest days."""
    moved = pd.DataFrame(
        _found(results, "drift", top, "dated folds (PrequentialSplit) and refit=True")["features"][:top]
    )
    limits = (0, 1.1 * max(moved["index"].max(), LARGE_SHIFT))
    unit = Axis(f"Population stability index; over {LARGE_SHIFT} is a large shift", limits=limits)
    colors = np.where(moved["shifted"], RED, BLUE)
    drawn = show_bars("Drift", unit, [*map(describe, moved["feature"])], moved["index"], ax, colors)
    (ax or drawn.axes[0]).axvline(LARGE_SHIFT, color=INK, linestyle="--", linewidth=1.2)
    return drawn
