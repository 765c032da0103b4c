"""Replay the weekly job over history, and judge selection rules by the week that followed."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.files import StrPath, new_folder, write_table
from fraudsel.core.settings import Settings
from fraudsel.engine.engine import Engine
from fraudsel.folds import TEST, VALIDATION, Fold, PrequentialSplit, Timeline, dated_plan
from fraudsel.results.record import FORMAT
from fraudsel.search.portfolio import LONGEST_DAYS
from fraudsel.search.race import leading_values, rank
from fraudsel.workflows.keywords import takes
from fraudsel.workflows.setup import Grids, Setup, as_grids, dated_inputs, prepare, shortest_window
from fraudsel.workflows.weekly.challenge import challenge, first_test_day

NEVER, OURS = "never re-select", "keep or switch"
# Each sees the scores of the folds known that week (candidates by folds, oldest first), and nothing else.
RULES: dict[str, Callable[[Floats], Any]] = {
    "latest fold": lambda scores: scores[:, -1].argmax(),
    "mean of folds": lambda scores: scores.mean(axis=1).argmax(),
}
_FEWEST_WEEKS = 4


@dataclass(frozen=True)
class Backtest:
    """``weeks`` has a row per week and rule: its choice, next week's score, and the regret against the best."""

    weeks: pd.DataFrame
    metric: str
    notes: list[str]
    fits: int

    @property
    def summary(self) -> pd.DataFrame:
        by_rule = self.weeks.groupby("rule", sort=False)
        return by_rule.agg(score=("score", "mean"), regret=("regret", "mean"), switches=("switched", "sum"))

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
        from fraudsel.report import render_backtest

        with new_folder(folder) as scratch:
            write_table(self.weeks, scratch / "weeks.csv")
            write_table(self.summary.reset_index(), scratch / "summary.csv")
            (scratch / "report.html").write_text(
                render_backtest(self.weeks, self.summary, self.metric), encoding="utf-8"
            )
            (scratch / "backtest.json").write_text(json.dumps(self.to_dict(), indent=1), encoding="utf-8")
        return Path(folder)


def _all_folds(timeline: Timeline, cv: PrequentialSplit, grids: Grids, weeks: int | None) -> PrequentialSplit:
    """A split whose folds cover every week to replay, and the folds that the first of them looks back on."""
    as_of = cv.moment(timeline)
    maturity = clock.maturity_days(timeline.tx, as_of, cv.delay_days)
    lead_in = cv.n_folds + -(-maturity // cv.test_days)
    have = int((as_of - timeline.first_day) / DAY)

    def room(window: int) -> int:
        return (
            have - replace(cv, n_folds=lead_in, train_days=window).days_needed(TEST, maturity)
        ) // cv.test_days

    if given := as_grids(grids):
        window = max(cv.train_days, *(days or 0 for grid in given for days in grid.windows))
    else:
        window = max(
            [
                cv.train_days,
                *(days for days in (28, 56, LONGEST_DAYS) if room(days) >= (weeks or _FEWEST_WEEKS)),
            ]
        )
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
    return replace(cv, n_folds=lead_in + (weeks or room(window)), as_of=as_of)


def _known_then(setup: Setup, cv: PrequentialSplit, outcome: Fold) -> list[Fold]:
    """The folds that the job would have used on the first day of ``outcome``, with the labels of that day."""
    day, first = first_test_day(outcome), first_test_day(setup.plan.folds[0])
    assert setup.plan.timeline
    try:
        plan = dated_plan(setup.plan.timeline, replace(cv, as_of=day, anchor=day), latest_only=True)
        usable = plan.without_empty_folds(shortest_window(setup.candidates, cv)).stage(VALIDATION)
    except InputError:  # Too early in the history, or no fraud to go by: the job would have stopped.
        return []
    return usable if first_test_day(plan.folds[0]) >= first else []


def _replay(setup: Setup, engine: Engine, cv: PrequentialSplit) -> list[dict[str, Any]]:
    rows, held, earlier = [], dict[str, Any](), dict[str, dict[str, float]]()
    engine.evaluate(setup.distinct, setup.plan.stage(VALIDATION))
    for outcome in setup.plan.stage(VALIDATION):
        if not (folds := _known_then(setup, cv, outcome)) or not (
            ranked := rank(engine, setup.distinct, folds)
        ):
            continue
        scores = leading_values(engine, ranked, folds)
        champion = held.get(OURS, ranked[0])
        if champion in ranked:
            champion = challenge(engine, champion, ranked, folds, earlier, explain=False)[0]
        picks = {name: ranked[rule(scores)] for name, rule in RULES.items()}
        picks = {NEVER: held.get(NEVER, ranked[0]), **picks, OURS: champion}
        for fold, column in zip(folds, scores.T, strict=True):
            earlier[first_test_day(fold)] = {
                one.name: value for one, value in zip(ranked, column, strict=True)
            }
        after = rank(engine, setup.distinct, [outcome])
        for rule, pick in picks.items():
            if why := engine.outcomes[pick.name, outcome].failure:
                raise InputError(
                    f"{pick.name} was chosen, then failed on {outcome.name}: {why}. Mend it, or take it out."
                )
            got, best = leading_values(engine, [pick, after[0]], [outcome])[:, 0]
            facts = {
                "score": setup.metrics[0].sign * got,
                "regret": best - got,
                "switched": held.get(rule, pick) is not pick,
            }
            rows.append({"as_of": first_test_day(outcome), "rule": rule, "candidate": pick.name, **facts})
        held = picks
    return rows


@takes(Settings)
def backtest(tx: pd.DataFrame, grids: Grids = None, *, weeks: int | None = None, **settings: Any) -> Backtest:
    """Compare four rules for choosing each week's model, over the latest ``weeks`` or all that the data allows.

    Each week sees only the labels known by then.
    """
    options = Settings.of(settings)
    tx, cv = dated_inputs(tx, options, "A backtest")
    if weeks is not None:
        whole_number("weeks", weeks)
    options = options.replace(cv=_all_folds(Timeline(tx, cv.delay_days), cv, grids, weeks), n_folds=None)
    setup = prepare(tx, grids, options, latest_only=True)
    with Engine(setup.dataset, setup.metrics[:1], options) as engine:
        rows = _replay(setup, engine, cv)
        if not rows:
            why = next((outcome.failure for outcome in engine.outcomes.values() if outcome.failure), None)
            raise InputError(
                f"No week could be replayed: {why or 'too few folds have frauds'}. Check the grids and folds."
            )
        table = pd.DataFrame(rows)
        kept = table[table["as_of"].isin(np.unique(table["as_of"])[-(weeks or 0) :])]
        return Backtest(
            kept.reset_index(drop=True), setup.metrics[0].title, [*map(str, setup.findings)], engine.fits
        )
