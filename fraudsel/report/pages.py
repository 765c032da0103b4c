"""Fill the templates. They escape every value, and mask card numbers and e-mail addresses."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fraudsel.core import __version__, words
from fraudsel.core.privacy import masked
from fraudsel.model.drift import LARGE_SHIFT
from fraudsel.report import sections
from fraudsel.report.verdict import Verdict
from fraudsel.results import Results
from fraudsel.results.headline import why_optimistic
from fraudsel.search.compare import tied
lazy from fraudsel.plots.canvas import need_columns
lazy from fraudsel.report import charts

_REPORT_ROWS, _NOTEBOOK_ROWS = 20, 5
_SPELLINGS = ("amount", "count", "day", "number", "percent", "rate", "some", "span")


def _safe(value: Any) -> Any:
    return value if isinstance(value, Markup) else masked(value)


def _short(value: Any, most: int = 300) -> str:
    """Masked first, since a part of a card number or an address would not be known for one."""
    text = masked(value)
    return text if len(text) <= most else f"{text[:most]}…"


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
    environment.filters |= {name: getattr(words, name) for name in _SPELLINGS} | {"short": _short}
    environment.globals |= {"version": __version__, "large_shift": LARGE_SHIFT}
    return environment


def _fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def _top(results: Results, rows: int) -> dict[str, Any]:
    board = results.leaderboard()
    return {
        "record": results.record,
        "title": results.titles[results.metric()],
        "stages": results.stages[::-1],
        "verdict": Verdict.of(results, board),
        "board": sections.leaderboard(results, board, rows),
    }


def render(results: Results) -> str:
    """A run's report: one HTML page that needs no other file, no script and no network."""
    daily = sections.daily(results)
    return _fill(
        "run.html",
        **_top(results, _REPORT_ROWS),
        charts=charts.of_run(results, daily and daily["days"]),
        metric=results.metric(),
        titles=results.titles,
        stage=results.judged_on,
        optimistic=why_optimistic(results),
        weekly=results.record.weekly,
        scores=sections.scores(results),
        folds=sections.folds(results),
        daily=daily,
        mean_score=sections.mean_score(results),
        entities=sections.entities(results),
        failures=sections.failures(results),
    )


def notebook_html(results: Results) -> str:
    """The verdict, the findings and the top of the leaderboard, in the notebook's own font and colours."""
    return _fill("notebook.html", **_top(results, _NOTEBOOK_ROWS))


def render_backtest(weeks: pd.DataFrame, summary: pd.DataFrame, metric_title: str) -> str:
    """A backtest's report. ``weeks`` has a row per week and rule, and ``summary`` one per rule."""
    need_columns(weeks, ["as_of", "rule", "candidate", "score", "regret", "switched"], "backtest")
    need_columns(summary, ["score", "regret", "switches"], "a backtest's summary")
    rules = summary.rename_axis("rule").reset_index().sort_values(["regret", "switches"], kind="stable")
    regrets = weeks.pivot(index="rule", columns="as_of", values="regret").loc[rules["rule"]]
    # One week cannot tell any rules apart.
    rules["tied"] = tied(-regrets.to_numpy(float)) | (regrets.shape[1] == 1)
    weeks = weeks.sort_values("as_of", kind="stable")
    return _fill(
        "backtest.html",
        title=metric_title,
        rules=rules.to_dict("records"),
        weeks=regrets.columns.tolist(),
        chart=charts.of_backtest(weeks, metric_title),
        holds=weeks[weeks["held"]].to_dict("records") if "held" in weeks else None,
        choices=weeks[weeks["switched"] | ~weeks["rule"].duplicated()].to_dict("records"),
    )
