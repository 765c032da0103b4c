"""Which rows train, and which are scored."""

from fraudsel.folds.fold import FINAL, TEST, VALIDATION, Dates, Fold, Rows
from fraudsel.folds.plan import Plan, dated_plan, longer_folds, splitter_plan
from fraudsel.folds.prequential import PrequentialSplit
from fraudsel.folds.timeline import Timeline

__all__ = [
    "FINAL", "TEST", "VALIDATION", "Dates", "Fold", "Plan", "PrequentialSplit", "Rows", "Timeline",
    "dated_plan", "longer_folds", "splitter_plan",
]  # fmt: skip
