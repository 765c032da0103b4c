"""Plots of a run."""

from matplotlib.figure import Figure

from fraudsel.results import Results


def overview(results: Results, grid: str | None = None) -> Figure:
    figure = Figure()
    entries = results.family(grid)
    means = results.means("validation", None, entries)["mean"]
    figure.subplots().barh([entry.label for entry in entries], means)
    return figure
