"""Fit every candidate on every fold, once."""

from fraudsel.search.grid import Candidate, Grid

__all__ = ["Candidate", "Grid"]
