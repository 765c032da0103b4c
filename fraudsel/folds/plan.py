"""All the folds of one study, dated or not, and what the user should know about them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL, LABEL_TIME, TIME
from fraudsel.folds.fold import FINAL, TEST, VALIDATION, Fold, Rows
from fraudsel.folds.prequential import PrequentialSplit
from fraudsel.folds.timeline import Timeline
from fraudsel.folds.undated import splitter_folds


@dataclass(frozen=True)
class Plan:
    """``final`` holds the latest labelled rows, on which the winner is fitted."""

    folds: list[Fold]
    final: Fold
    timeline: Timeline | None = None
    as_of: np.datetime64 | None = None
    maturity_days: int | None = None
    unreported_share: float | None = None
    optimistic: bool = False
    left_out: dict[Fold, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def stage(self, stage: str) -> list[Fold]:
        return [fold for fold in self.folds if fold.stage == stage and fold not in self.left_out]

    def without_empty_folds(self, days: int | None) -> "Plan":
        """Leave out, for every candidate alike, the folds that lack a class. ``days`` is the shortest window."""
        left_out = {}
        for fold in self.folds:
            for rows, job in ((fold.test, "score"), (fold.training(days), "train on")):
                if not rows.has_both_classes:
                    left_out[fold] = f"no {'genuine row' if rows.frauds else 'fraud'} to {job}"
        notes = [f"Left out for every candidate: {fold.name} has {why}." for fold, why in left_out.items()]
        plan = replace(self, left_out=left_out, notes=self.notes + notes)
        for stage in dict.fromkeys(fold.stage for fold in self.folds):
            if not plan.stage(stage):
                reasons = " or ".join(dict.fromkeys(why for f, why in left_out.items() if f.stage == stage))
                raise InputError(f"Every {stage} fold has {reasons}.")
        return plan


def _label_notes(tx: pd.DataFrame, as_of: np.datetime64, delay: int) -> list[str]:
    if LABEL_TIME not in tx:
        return [f"Assumed: a label is known {delay} days after its transaction."]
    notes = [
        f"A fraud counts as known from its label time. Training ends {delay} days before testing starts."
    ]
    untimed = clock.known_frauds(tx, as_of, delay) & ~clock.has_label_time(tx)
    if count := int(untimed.sum()):
        notes.append(
            f"{count} frauds have a label time that is missing, or at or before the transaction, "
            f"which cannot be true: the delay of {delay} days applies to them."
        )
    return notes


def dated_plan(timeline: Timeline, cv: PrequentialSplit, *, latest_only: bool = False) -> Plan:
    """Both stages; or, with ``latest_only``, the latest folds as the ones to choose on, and no test stage."""
    tx, as_of = timeline.tx, cv.moment(timeline)
    stages = {VALIDATION: TEST} if latest_only else {VALIDATION: VALIDATION, TEST: TEST}
    spans = {stage: cv.dates(timeline, layout, as_of) for stage, layout in stages.items()}
    folds = [timeline.fold(stage, i, dates) for stage in spans for i, dates in enumerate(spans[stage])]
    last = replace(cv.around(as_of, as_of), test_end=as_of)
    notes = _label_notes(tx, as_of, cv.delay_days)
    if cv.as_of is None and as_of <= timeline.last_day:
        notes.append(f"The last day, {as_of}, stops early and does not count as whole.")
    maturity, unreported = clock.maturity_days(tx, as_of, cv.delay_days), None
    if clock.has_label_time(tx).any():
        latest = [*spans.values()][-1]
        unreported = clock.unreported_share(tx, as_of, np.arange(latest[0].test_start, latest[-1].test_end))
        notes.append(
            f"Days are scored once {maturity} days old. About {unreported:.1%} of the frauds "
            "of the latest folds are probably still unreported."
        )
        if (unseen := clock.unreported_share(tx, as_of, np.arange(last.train_start, last.train_end))) > 0.25:
            notes.append(
                f"About {unseen:.0%} of the frauds of the last {cv.train_days} training days still look genuine. "
                "A longer --delay-days trains on older days with fuller labels."
            )
    return Plan(folds, timeline.fold(FINAL, 0, last), timeline, as_of, maturity, unreported, notes=notes)


def longer_folds(timeline: Timeline, cv: PrequentialSplit) -> str:
    """A sentence that offers folds long enough to hold the frauds that these lack."""
    for train, test, count in product((2, 4, 8), (1, 2, 4), range(min(cv.n_folds, 4), 0, -1)):
        with suppress(InputError):
            longer = replace(
                cv, n_folds=count, train_days=cv.train_days * train, test_days=cv.test_days * test
            )
            dated_plan(timeline, longer).without_empty_folds(None)
            return f"These settings would fit: {longer.spelt}."
    return "No longer folds would do either: check the labels, or give an --as-of nearer to the frauds."


def splitter_plan(
    tx: pd.DataFrame,
    cv: Any,
    holdout: Any,
    groups: str | None,
    seed: int,
    as_of: clock.Day | None,
    delay_days: int,
) -> Plan:
    """A splitter's folds over every labelled row; with ``as_of``, over the rows mature by then."""
    rows = Rows(np.arange(len(tx)), clock.is_fraud(tx)).take(tx[LABEL].notna().to_numpy())
    timeline, moment, notes = None, None, []
    if TIME in tx:
        timeline = Timeline(tx, delay_days)
        moment = timeline.last_day + DAY
        if as_of is not None:
            moment = clock.midnight(as_of)
            mature = moment - clock.maturity_days(tx, moment, delay_days) * DAY
            rows = timeline.rows(timeline.first_day, max(mature, timeline.first_day), moment)
        fault = "ignore how late labels arrive" if isinstance(cv, TimeSeriesSplit) else "mix past and future"
        notes.append(
            f"These folds {fault}, though the data has dates, so the estimate is optimistic. "
            "PrequentialSplit gives an honest one."
        )
    elif as_of is not None:
        raise InputError("as_of needs dates, and no time column is named. Name one with --column time=NAME.")
    final = Fold(FINAL, 0, rows, rows.take(np.arange(0)))
    folds = splitter_folds(tx, rows, cv, holdout, groups, seed)
    return Plan(folds, final, timeline, moment, optimistic=timeline is not None, notes=notes)
