"""What a run found: a typed record, one long table of scores, and the winner's predictions. The rest are views."""

from fraudsel.results.record import Entry, RunRecord
from fraudsel.results.results import Results, truth_of

__all__ = ["Entry", "Results", "RunRecord", "truth_of"]
