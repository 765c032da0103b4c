"""Plots. Each returns a new Matplotlib figure; one that is given ``ax`` draws there and returns it."""

lazy from fraudsel.plots.case import baselines, segments
lazy from fraudsel.plots.over_time import backtest, daily_card_precision, folds
lazy from fraudsel.plots.search import families, fit_times, overview, parameter
lazy from fraudsel.plots.studies import leak, sweep
lazy from fraudsel.plots.tables import correlations, decision_boundary, resampling, tree
lazy from fraudsel.plots.winner import (
    calibration,
    confusion_matrix,
    drift,
    importance,
    precision_recall,
    roc,
    threshold,
    threshold_histogram,
)

__all__ = [
    "backtest", "baselines", "calibration", "confusion_matrix", "correlations", "daily_card_precision",
    "decision_boundary", "drift", "families", "fit_times", "folds", "importance", "leak", "overview",
    "parameter", "precision_recall", "resampling", "roc", "segments", "sweep", "threshold",
    "threshold_histogram", "tree",
]  # fmt: skip
