"""One long table is the result; the rest are views of it."""

from fraudsel.results.results import Results, truth_of
from fraudsel.results.tables import Entry

__all__ = ["Entry", "Results", "truth_of"]
