"""A run as a page: first plain data, then Matplotlib's charts, then an escaped template."""

from fraudsel.report.pages import notebook_html, render, render_backtest

__all__ = ["notebook_html", "render", "render_backtest"]
