"""Which rows train, and which are scored."""

from fraudsel.folds.fold import ALL_HISTORY, Fold
from fraudsel.folds.plan import Plan, dated_plan, history_days, make_plan, resolve_cv
from fraudsel.folds.prequential import PrequentialSplit
from fraudsel.folds.rows import FINAL, TEST, VALIDATION, Dates, Rows
from fraudsel.folds.timeline import Timeline

__all__ = [
    "ALL_HISTORY", "FINAL", "TEST", "VALIDATION", "Dates", "Fold", "Plan", "PrequentialSplit", "Rows", "Timeline",
    "dated_plan", "history_days", "make_plan", "resolve_cv",
]  # fmt: skip
