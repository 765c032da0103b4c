"""Plots of the winner. ``stage`` is by default the one to judge by: the test folds, if there are any."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError, whole_number
from fraudsel.folds import TEST
from fraudsel.model.drift import LARGE_SHIFT
from fraudsel.model.tally import Tally
from fraudsel.plots import canvas, curves
from fraudsel.plots.canvas import BLUE, DASHED, DOTS, GREEN, GREY, INK, MARKED, PALE, RED, Drawn
from fraudsel.results import Results

_RECALL, _WHOLE = "Frauds caught (recall)", (-0.015, 1.015)


def _done(results: Results, stage: str | None) -> Tally:
    decision = results.record.decision
    return decision.test if decision.test and stage in (None, TEST) else decision.validation


def _square(ax: Axes, title: str, stage: str, x: str, y: str) -> None:
    ax.set(xlim=_WHOLE, ylim=_WHOLE)
    canvas.as_shares(ax.xaxis, ax.yaxis)
    canvas.finish(ax, f"{title}, {stage} folds", x, y, key=True)


def roc(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The ROC curve of a stage's folds together, and the point of the model's alerts."""
    curve = curves.by_threshold(results.rows(stage), "raw_score", ["specificity", "recall"])
    ax, drawn = canvas.panel(ax, 5.2, 4.8)
    ax.plot(1 - curve["specificity"], curve["recall"], color=BLUE, label="model")
    ax.plot([0, 1], [0, 1], color=GREY, label="no skill", **DASHED)
    if (done := _done(results, stage)).alerts:
        ax.plot(1 - done.specificity, done.recall, color=INK, label="its alerts", **DOTS)
    _square(ax, "ROC curve", stage or results.judged_on, "Genuine rows that raise an alert", _RECALL)
    return drawn


def precision_recall(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The precision-recall curve of a stage's folds together, and the point of the model's alerts."""
    curve, done = (
        curves.by_threshold(results.rows(stage), "raw_score", ["recall", "precision"]),
        _done(results, stage),
    )
    ax, drawn = canvas.panel(ax, 5.2, 4.8)
    # Steps, as average precision counts them: a slope would promise points that no threshold gives.
    ax.plot(curve["recall"], curve["precision"], color=BLUE, label="model", drawstyle="steps-pre")
    ax.plot([0, 1], [done.frauds / done.rows] * 2, color=GREY, label="no skill", **DASHED)
    if done.alerts:
        ax.plot(done.recall, done.precision, color=INK, label="its alerts", **DOTS)
    _square(
        ax, "Precision and recall", stage or results.judged_on, _RECALL, "Alerts that are fraud (precision)"
    )
    return drawn


def calibration(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """The fraud rate of each band of scores. The calibration was learnt on the validation folds."""
    bands = curves.reliability(results.rows(stage))
    ax, drawn = canvas.panel(ax, 5.2, 4.8)
    ax.plot(bands["score"], bands["rate"], color=BLUE, label="model, with 95% interval", **MARKED)
    ax.vlines(bands["score"], bands["low"], bands["high"], BLUE, alpha=0.5, linewidth=1.2)
    ax.plot([0, 1], [0, 1], color=GREY, label="perfect", **DASHED)
    _square(ax, "Calibration", stage or results.judged_on, "Score", "Rows that are fraud")
    return drawn


def _draw_cost(ax: Axes, curve: pd.DataFrame, policy_cost: float | None) -> None:
    cost = curve["cost"].to_numpy()
    ax.plot(curve["threshold"], cost, color=RED, label="cost", drawstyle="steps-post")
    if policy_cost is not None:
        ax.axhline(policy_cost, color=RED, label="cost of the run's row-by-row choices", **DASHED)
    # Alerting on every row can cost a hundred times the least, which would flatten all the rest.
    floor, ceiling = (
        min(cost.min(), policy_cost or 0, 0),
        min(cost.max(), 1.3 * max(abs(cost[0]), abs(cost.min()))),
    )
    ax.set(ylabel="Cost", ylim=(floor, floor + (1.05 * (ceiling - floor) or 1)))
    ax.spines["top"].set_visible(False)


def threshold(
    results: Results, stage: str | None = None, *, costs: Costs | None = None, ax: Axes | None = None
) -> Drawn:
    """Precision and recall against the threshold; and on a second axis the cost, if the run or the call has costs."""
    decision, costs = results.record.decision, costs or results.costs
    columns = ["threshold", "precision", "recall", *["cost"] * bool(costs)]
    curve = curves.by_threshold(results.rows(stage), "score", columns, costs, points=1000)
    ax, drawn = canvas.panel(ax, 6.4, 4.6)
    for name, color in (("precision", BLUE), ("recall", GREEN)):
        # Between two scores, a threshold acts as the higher of them does.
        ax.plot(curve["threshold"], curve[name], color=color, label=name, drawstyle="steps-post")
    label = "best single threshold" if decision.costs else "the run's threshold"
    ax.axvline(decision.threshold, color=INK, label=label, **DASHED)
    ax.set(xlim=(0, 1), ylim=_WHOLE)
    canvas.as_shares(ax.yaxis)
    title = f"Precision and recall by threshold, {stage or results.judged_on} folds"
    canvas.finish(ax, title, "Threshold on the score")
    axes = [ax]
    if costs:
        axes.append(ax.twinx())
        _draw_cost(axes[1], curve, _done(results, stage).cost if costs == decision.costs else None)
    canvas.legend(ax, axes, loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, fontsize="small")
    return drawn


def threshold_histogram(
    thresholds: pd.DataFrame, *, column: str = "threshold", ax: Axes | None = None
) -> Drawn:
    """How the thresholds of ``run.thresholds(...)`` spread, and how many met the rule."""
    canvas.need_columns(thresholds, [column, "met"], "run.thresholds()")
    values, met = thresholds[column].to_numpy(float), thresholds["met"].to_numpy(bool)
    ax, drawn = canvas.panel(ax)
    bins, labels = int(np.clip(2 * np.sqrt(len(values)), 5, 30)), ["rule met", "nearest miss"]
    ax.hist([values[met], values[~met]], bins, stacked=True, color=[BLUE, PALE], label=labels, rwidth=0.92)
    ax.axvline(values.mean(), color=INK, label=f"mean {values.mean():.3g}", **DASHED)
    canvas.as_counts(ax.yaxis)
    canvas.finish(
        ax, f"The rule was met in {met.sum()} of {len(met)} folds", column.capitalize(), "Folds", key=True
    )
    return drawn


def confusion_matrix(results: Results, stage: str | None = None, *, ax: Axes | None = None) -> Drawn:
    """Counts of the model's alerts. The shade is a cell's share of its row, or frauds would not show."""
    counts = results.confusion_matrix(stage)
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    ax, drawn = canvas.panel(ax, 4.6, 4.2)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text, color = f"{counts.iloc[row, column]:,.0f}\n{share:.2%}", "white" if share > 0.5 else INK
        ax.text(column, row, text, ha="center", va="center", color=color)
    ax.set(xticks=[0, 1], xticklabels=counts.columns, yticks=[0, 1], yticklabels=counts.index)
    canvas.finish(ax, f"Decisions, {stage or results.judged_on} folds", "Decision", "Truth", grid=None)
    return drawn


def importance(results: Results, top: int = 15, *, ax: Axes | None = None) -> Drawn:
    """Each feature's share of what pushes up the scores of the most suspect recent rows."""
    record = results.record
    if not record.importance:
        raise InputError("This run has no importance. Select again with refit=True.")
    shares = dict([*record.importance.items()][: whole_number("top", top)])
    ax, drawn = canvas.bars(
        ax, [*map(record.feature_set.describe, shares)], [*shares.values()], spelt="{:.1%}"
    )
    canvas.as_shares(ax.xaxis)
    canvas.finish(ax, "Feature importance", "Share of the push on the most suspect rows", grid="x")
    return drawn


def drift(results: Results, top: int = 15, *, ax: Axes | None = None) -> Drawn:
    """How far each feature has moved, between the folds that judged the model and the latest days."""
    record = results.record
    if not record.drift:
        raise InputError(
            "This run has no drift. Select again with dated folds (PrequentialSplit) and refit=True."
        )
    moved = record.drift.features[: whole_number("top", top)]
    names = [record.feature_set.describe(one.feature) for one in moved]
    ax, drawn = canvas.bars(
        ax, names, [one.index for one in moved], [RED if one.shifted else BLUE for one in moved]
    )
    ax.axvline(LARGE_SHIFT, color=INK, **DASHED)
    ax.set_xlim(0, 1.12 * max(moved[0].index, LARGE_SHIFT))
    canvas.finish(ax, "Drift", f"Population stability index; over {LARGE_SHIFT} is a large shift", grid="x")
    return drawn
