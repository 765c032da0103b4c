"""`backtest`: the weeks to replay, what is settled before the first of them, and the result."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_folder, write_table
from fraudsel.core.weekly_settings import BacktestSettings
from fraudsel.engine.engine import Engine
from fraudsel.folds import ALL_HISTORY, TEST, Plan, PrequentialSplit, make_plan
from fraudsel.results.record import FORMAT
from fraudsel.workflows.keywords import takes
from fraudsel.workflows.setup import Grids, Setup, as_grids, dated_inputs, prepare
from fraudsel.workflows.weekly.gate.limits import refuse_bad_limits
from fraudsel.workflows.weekly.replay import Replay
lazy from fraudsel.report import render_backtest

_FEWEST_WEEKS = 4


@dataclass(frozen=True)
class Backtest:
    """``weeks`` has a row per week and rule: its choice, next week's score, and the regret against the best.

    ``held`` and ``reason`` say what the gate did. The choice of a held week is the model that stayed in use.
    """

    weeks: pd.DataFrame
    metric: str
    notes: list[str]
    fits: int

    @property
    def summary(self) -> pd.DataFrame:
        by_rule = self.weeks.groupby("rule", sort=False)
        means = {"score": ("score", "mean"), "regret": ("regret", "mean")}
        return by_rule.agg(**means, switches=("switched", "sum"), holds=("held", "sum"))

    def __repr__(self) -> str:
        return f"{self.metric} over {self.weeks['as_of'].nunique()} weeks\n{self.summary.round(4)}"

    def to_dict(self) -> dict[str, Any]:
        weeks, rules = list(self.weeks["as_of"].unique()), self.summary.to_dict("index")
        return {
            "format": FORMAT,
            "metric": self.metric,
            "weeks": weeks,
            "rules": rules,
            "fits": self.fits,
            "notes": self.notes,
        }

    def save(self, folder: StrPath) -> Path:
        with new_folder(folder) as scratch:
            write_table(self.weeks, scratch / "weeks.csv")
            write_table(self.summary.reset_index(), scratch / "summary.csv")
            (scratch / "report.html").write_text(
                render_backtest(self.weeks, self.summary, self.metric), encoding="utf-8"
            )
            (scratch / "backtest.json").write_text(json.dumps(self.to_dict(), indent=1), encoding="utf-8")
        return Path(folder)


def _all_folds(
    plan: Plan, cv: PrequentialSplit, grids: Grids, weeks: int | None
) -> tuple[PrequentialSplit, list[str]]:
    """A split whose folds cover every week to replay, after those that the first of them looks back on.

    With it come the first days of those weeks.
    """
    timeline, as_of, maturity = plan.timeline, plan.as_of, plan.maturity_days
    assert timeline and as_of and maturity is not None
    asked, cv = cv, replace(cv, delay_days=plan.delay_days)
    lead_in = cv.n_folds + -(-maturity // cv.test_days)
    have = int((as_of - timeline.first_day) / DAY)

    def room(window: int) -> int:
        return (
            have - replace(cv, n_folds=lead_in, train_days=window).days_needed(TEST, maturity)
        ) // cv.test_days

    # The portfolio gets the windows that leave enough weeks. One of all history takes whatever there is.
    windows: list[Any] = [days for days in (28, 56) if room(days) >= (weeks or _FEWEST_WEEKS)]
    if given := as_grids(grids):
        windows = [days for grid in given for days in grid.windows if days not in (None, ALL_HISTORY)]
    window = max([cv.train_days, *windows])
    if (short := (weeks or 1) - room(window)) > 0:
        need = replace(cv, n_folds=lead_in + (weeks or 1), train_days=window).days_needed(TEST, maturity)
        mend = (
            f"--weeks {room(window)}"
            if short < (weeks or 1)
            else "a smaller --n-folds, --train-days or --test-days"
        )
        raise InputError(
            f"This backtest needs {need} days of history, and the data has {have}. Add days, or use {mend}."
        )
    whole = replace(asked, n_folds=lead_in + (weeks or room(window)), as_of=as_of)
    return whole, [str(dates.test_start) for dates in whole.dates(TEST, as_of, maturity)[lead_in:]]


def _first_week(
    tx: pd.DataFrame, grids: Grids, options: BacktestSettings, cv: PrequentialSplit, days: list[str]
) -> Setup:
    """The search as the first week that has frauds to go by would have set it up, with the labels of its day."""
    try:
        then = options.replace(cv=replace(cv, as_of=days[0], anchor=days[0]), as_of=None)
        return prepare(tx, grids, then, latest_only=True)
    except InputError:
        if len(days) == 1:
            raise
    return _first_week(tx, grids, options, cv, days[1:])


def _setup(
    tx: pd.DataFrame, grids: Grids, options: BacktestSettings, cv: PrequentialSplit
) -> tuple[Setup, list[str]]:
    """One table of features for every week, and the weeks' first days. No later label shapes the search."""
    whole, days = _all_folds(make_plan(tx, options, latest_only=True), cv, grids, options.weeks)
    settled = options.replace(cv=whole, n_folds=None, discover=False)
    if grids is not None and not (options.discover and options.build == "extended"):
        return prepare(tx, grids, settled, latest_only=True), days
    first = _first_week(tx, grids, options, cv, days)
    settled = settled.replace(entities=first.dataset.features.entities)
    setup = prepare(tx, grids, settled, latest_only=True, only=first.candidates)
    found = [*setup.findings, *(first.discovery.findings if first.discovery else [])]
    return replace(setup, sizing=first.sizing, findings=found), days[days.index(str(first.plan.as_of)) :]


@takes(BacktestSettings)
def backtest(tx: pd.DataFrame, grids: Grids = None, **settings: Any) -> Backtest:
    """Compare four rules for choosing each week's model, one of which is the weekly job with its gate.

    Each week sees only the labels known by then.
    """
    options = BacktestSettings.of(settings)
    tx, cv = dated_inputs(tx, options, "A backtest")
    setup, days = _setup(tx, grids, options, cv)
    refuse_bad_limits(setup, options)
    limited = [one for one in setup.metrics[1:] if one.name in {*options.floors, *options.ceilings}]
    setup = replace(setup, metrics=[setup.metrics[0], *limited])
    with Engine(setup.dataset, setup.metrics, options) as engine:
        if not (rows := Replay(setup, engine, cv, options).weeks(days)):
            why = next((outcome.failure for outcome in engine.outcomes.values() if outcome.failure), None)
            raise InputError(
                f"No week could be replayed: {why or 'too few folds have frauds'}. Check the grids and folds."
            )
        return Backtest(pd.DataFrame(rows), setup.metrics[0].title, [*map(str, setup.findings)], engine.fits)
