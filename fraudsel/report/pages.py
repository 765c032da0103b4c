"""Fill the templates. They escape every value, and hide whatever looks like a card number."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fraudsel.core import __version__, words
from fraudsel.core.privacy import masked
from fraudsel.features import describe
from fraudsel.model.drift import LARGE_SHIFT
from fraudsel.plots.calendars import backtest_charts
from fraudsel.plots.chart import need_columns
from fraudsel.report import sections, svg
from fraudsel.report.verdict import verdict
from fraudsel.results import Results
from fraudsel.results.headline import why_optimistic

_REPORT_ROWS, _NOTEBOOK_ROWS = 20, 5


def _safe(value: Any) -> Any:
    return value if isinstance(value, Markup) else masked(value)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fraudsel.report"),
        autoescape=True,
        finalize=_safe,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    spellings = (
        words.amount,
        words.count,
        words.day,
        words.number,
        words.percent,
        words.rate,
        words.some,
        words.span,
    )
    environment.filters |= {spell.__name__: spell for spell in (*spellings, describe, svg.layout)}
    environment.globals |= {"version": __version__, "large_shift": LARGE_SHIFT}
    return environment


def _top(results: Results, rows: int) -> dict[str, Any]:
    board = results.leaderboard()
    return {
        "info": results.info,
        "title": results.titles[results.metric()],
        "stages": results.stages[::-1],
        "verdict": verdict(results, board),
        "board": sections.leaderboard(results, board, rows),
    }


def render(results: Results) -> str:
    """A run's report: one HTML page that needs no other file, no script and no network."""
    return (
        _environment()
        .get_template("run.html")
        .render(
            _top(results, _REPORT_ROWS),
            metric=results.metric(),
            stage=results.judged_on,
            optimistic=why_optimistic(results),
            weekly=results.info.get("weekly"),
            deployed_chart=sections.deployed_chart(results),
            scores=sections.scores(results),
            folds=sections.folds(results),
            performance=sections.performance(results),
            failures=sections.failures(results),
        )
    )


def notebook_html(results: Results) -> str:
    """The verdict, the top of the leaderboard and the notes, in the notebook's own font and colours."""
    return _environment().get_template("notebook.html").render(_top(results, _NOTEBOOK_ROWS))


def render_backtest(weeks: pd.DataFrame, summary: pd.DataFrame, metric_title: str) -> str:
    """A backtest's report. ``weeks`` has a row per week and rule, and ``summary`` one per rule."""
    need_columns(weeks, ["as_of", "rule", "candidate", "score", "regret", "switched"], "backtest")
    need_columns(summary, ["score", "regret", "switches"], "a backtest's summary")
    rules = summary.rename_axis("rule").reset_index().sort_values(["regret", "switches"], kind="stable")
    regrets = weeks.pivot(index="as_of", columns="rule", values="regret")
    behind = regrets.sub(regrets[rules["rule"].iloc[0]], axis=0)
    rules["tied"] = rules["rule"].map(behind.mean() <= sections.noise(behind))
    weeks = weeks.sort_values("as_of", kind="stable")
    return (
        _environment()
        .get_template("backtest.html")
        .render(
            title=metric_title,
            rules=rules.to_dict("records"),
            weeks=regrets.index.tolist(),
            charts=backtest_charts(weeks, metric_title),
            choices=weeks[weeks["switched"] | ~weeks["rule"].duplicated()].to_dict("records"),
        )
    )
