"""The numbers behind the plots of the winner's predictions. ``rows`` are one stage's, all folds together."""

import numpy as np
import pandas as pd
from sklearn import metrics

from fraudsel.core.costs import Costs
from fraudsel.metrics.ranking import condense, confusion
from fraudsel.model.thresholds import threshold_curve
from fraudsel.plots.chart import BLUE, GREEN, GREY, INK, Axis, Chart, Series, thin
from fraudsel.results import truth_of

# Equal counts would put nearly every bin at 0, since nearly every row is genuine.
_BIN_EDGES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
# The fraud rate of a smaller band says nothing.
_FEWEST_ROWS = 10
_RECALL = "Frauds caught (recall)"


def _share(title: str) -> Axis:
    return Axis(title, "share", (0, 1))


def ranking_charts(rows: pd.DataFrame) -> tuple[Chart, Chart]:
    """The precision-recall curve and the ROC curve, each with the point that the threshold picks."""
    label = rows["label"].to_numpy() == 1
    labels, ranks, counts = condense(label, rows["raw_score"].to_numpy())
    passed, false, missed, caught = confusion(label, rows["alert"].to_numpy())

    def series(x: np.ndarray, y: np.ndarray, chance: list[float], at: tuple[float, float]) -> list[Series]:
        keep = thin(x, y)
        point = [Series("alert threshold", [at[0]], [at[1]], INK, "dots")] if caught + false else []
        return [Series("model", x[keep], y[keep]), Series("no skill", [0, 1], chance, GREY, "dashed"), *point]

    precision, recall, _ = metrics.precision_recall_curve(labels, ranks, sample_weight=counts)
    # Steps, as average precision counts them: a slope would promise points that no threshold gives.
    steps = np.repeat(recall, 2)[1:-1], np.repeat(precision[:-1], 2)
    fpr, tpr, _ = metrics.roc_curve(labels, ranks, sample_weight=counts)
    found = caught / (caught + missed)
    return (
        Chart(
            "Precision and recall",
            _share(_RECALL),
            _share("Alerts that are fraud (precision)"),
            series(*steps, [label.mean()] * 2, (found, caught / max(caught + false, 1))),
        ),
        Chart(
            "ROC curve",
            _share("Genuine rows that raise an alert"),
            _share(_RECALL),
            series(fpr, tpr, [0, 1], (false / (false + passed), found)),
        ),
    )


def reliability(rows: pd.DataFrame) -> pd.DataFrame:
    """For each band of scores: its rows, mean score and fraud rate, with the rate's 95% Wilson interval."""
    score = rows["score"].to_numpy()
    band = np.searchsorted(_BIN_EDGES, score, side="right")
    count, total, frauds = (np.bincount(band, weights) for weights in (None, score, rows["label"].to_numpy()))
    count, total, frauds = (one[count > 0] for one in (count, total, frauds))
    z = 1.96
    middle = (frauds + z**2 / 2) / (count + z**2)
    reach = z * np.sqrt(frauds * (count - frauds) / count + z**2 / 4) / (count + z**2)
    found = {"rows": count, "score": total / count, "rate": frauds / count}
    return pd.DataFrame(found | {"low": middle - reach, "high": middle + reach})


def calibration_chart(rows: pd.DataFrame) -> Chart:
    bands = reliability(rows)
    bands = bands[bands["rows"] >= min(_FEWEST_ROWS, bands["rows"].max())]
    series = [
        Series(
            "model, with 95% interval",
            bands["score"],
            bands["rate"],
            BLUE,
            "marked",
            bands["low"],
            bands["high"],
        ),
        Series("perfect", [0, 1], [0, 1], GREY, "dashed"),
    ]
    return Chart("Calibration", _share("Score"), _share("Rows that are fraud"), series)


def threshold_charts(rows: pd.DataFrame, costs: Costs | None) -> list[Chart]:
    """Precision and recall against the threshold; then the cost, if there are costs."""
    curve = threshold_curve(truth_of(rows), rows["score"].to_numpy(), costs)
    curve["precision"] = curve["precision"].where(curve["alerts"] > 0).bfill()
    columns = ["threshold", "precision", "recall", *["cost"] * bool(costs)]
    curve = curve.iloc[thin(*(curve[name].to_numpy() for name in columns), points=1000)]

    def line(name: str, color: str) -> Series:
        # Between two scores, a threshold acts as the higher of them does.
        x, y = (np.repeat(curve[column].to_numpy(), 2) for column in ("threshold", name))
        return Series(name, x[1:], y[:-1], color)

    x = Axis("Threshold on the score", limits=(0, 1))
    charts = [
        Chart(
            "Precision and recall by threshold",
            x,
            _share(""),
            [line("precision", BLUE), line("recall", GREEN)],
        )
    ]
    return charts + ([Chart("Cost by threshold", x, Axis("Cost"), [line("cost", BLUE)])] if costs else [])
