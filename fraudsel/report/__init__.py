"""A run as HTML."""

from fraudsel.results import Results


def notebook_html(results: Results) -> str:
    return str(results.leaderboard().to_html())


def render(results: Results) -> str:
    return f"<!doctype html><meta charset=utf-8><title>fraudsel</title>{notebook_html(results)}"
