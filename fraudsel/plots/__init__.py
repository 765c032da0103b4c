"""Plots. Each returns a new Matplotlib figure; one that is given ``ax`` draws there and returns it."""

from fraudsel.plots.search import families, fit_times, folds, overview, parameter
from fraudsel.plots.studies import backtest, leak, sweep
from fraudsel.plots.tables import correlations, decision_boundary, resampling, tree
from fraudsel.plots.winner import (
    calibration,
    confusion_matrix,
    daily_card_precision,
    drift,
    importance,
    precision_recall,
    roc,
    threshold,
    threshold_histogram,
)

__all__ = [
    "backtest", "calibration", "confusion_matrix", "correlations", "daily_card_precision",
    "decision_boundary", "drift", "families", "fit_times", "folds", "importance", "leak", "overview",
    "parameter", "precision_recall", "resampling", "roc", "sweep", "threshold", "threshold_histogram", "tree",
]  # fmt: skip
