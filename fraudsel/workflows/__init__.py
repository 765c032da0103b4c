"""`select`, and the run that it returns."""

from fraudsel.workflows.run import Run, load_run
from fraudsel.workflows.selection import select

__all__ = ["Run", "load_run", "select"]
