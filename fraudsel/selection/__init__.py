"""`select`, and the run that it returns."""

from fraudsel.selection.job import select
from fraudsel.selection.run import Run, load_run

__all__ = ["Run", "load_run", "select"]
