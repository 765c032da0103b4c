from .case import baselines, segments
from .over_time import backtest, daily_card_precision, folds
from .search import families, fit_times, overview, parameter
from .studies import leak, sweep
from .tables import correlations, decision_boundary, resampling, tree
from .winner import (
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
    "decision_boundary", "drift", "families", "fit_times", "folds", "importance", "leak", "overview", "parameter",
    "precision_recall", "resampling", "roc", "segments", "sweep", "threshold", "threshold_histogram", "tree",
]  # fmt: skip
