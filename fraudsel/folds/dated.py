"""Dated folds cut from the data, and what the user should know of their labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import LABEL_TIME
from fraudsel.core.words import percent
from fraudsel.folds.fold import Fold
from fraudsel.folds.lateness import lateness
from fraudsel.folds.layout import Layout, Stages
from fraudsel.folds.offers import offer
from fraudsel.folds.timeline import Timeline

DELAY_SHOWN = "delay_shown"


def delay_shown[Split: Layout](
    tx: pd.DataFrame, cv: Split, *, stated: bool
) -> tuple[Timeline, Split, Finding | None]:
    """Take the longer delay that immature labels show, unless the user ``stated`` one."""
    timeline = Timeline(tx, cv.delay_days)
    if not (late := lateness(timeline, cv.moment(timeline))):
        return timeline, cv, None
    seen = (
        f"Labels {'seem to' if late.sure else 'may'} take about {late.days} days, not {cv.delay_days}: days just over "
        f"{cv.delay_days} days old show about {percent(round(late.reported, 2))} of the earlier fraud rate."
    )
    if stated or not late.sure:
        text = f"{seen} Unless fraud really fell, the model learns frauds as genuine and its probabilities are too low."
        mend = f"Pass --delay-days {late.days} (delay_days=), or give the labels' times."
        return timeline, cv, Finding("labels_immature", "problem" if late.sure else "warning", text, mend)
    mend = f"Give the labels' times, or state the delay with --delay-days ({cv.delay_days} if fraud really fell)."
    shown = Finding(DELAY_SHOWN, "warning", f"{seen} A delay of {late.days} days is used.", mend)
    return Timeline(tx, late.days), replace(cv, delay_days=late.days), shown


def mend(timeline: Timeline, cv: Layout, stages: Stages, shown: Finding | None) -> str:
    """Settings that work, after the reason for a delay that the user did not ask for."""
    if shown is None or shown.code != DELAY_SHOWN:
        return offer(timeline, cv, stages)
    return f"{shown} {offer(timeline, cv, stages, assumed=Layout.delay_days)}"


def stage_folds[Split: Layout](
    timeline: Timeline, asked: Split, stages: Stages, shown: Finding | None, window: int = 0
) -> tuple[Split, list[Fold]]:
    """The settled split, and for each stage the folds of a layout. They never shrink or shift to fit the data."""
    as_of, cv = asked.moment(timeline), asked.settled(timeline, stages, window)
    maturity = timeline.maturity(as_of)
    spans = {stage: cv.dates(layout, as_of, maturity) for stage, layout in stages.items()}
    every = [dates for stage in spans.values() for dates in stage]
    first, last = every[0].train_start, every[-1].test_end - DAY
    if last > timeline.last_day:
        raise InputError(
            f"As of {as_of} the folds run to {last}, but the data ends on {timeline.last_day}. "
            f"Add the missing days, or use --as-of {timeline.last_day + DAY}."
        )
    if first < timeline.first_day:
        have = max(int((as_of - timeline.first_day) / DAY), 0)
        late = f" Labels take {maturity} days to mature." if maturity != cv.delay_days else ""
        raise InputError(
            f"These folds need {int((as_of - first) / DAY)} days of history before {as_of}, and the data has "
            f"{have} (from {timeline.first_day}).{late} {mend(timeline, asked, stages, shown)}"
        )
    timeline = timeline.blocking(bool(cv.block_cards))
    return cv, [
        Fold.cut(timeline, stage, i, dates) for stage in spans for i, dates in enumerate(spans[stage])
    ]


def label_findings(
    timeline: Timeline, cv: Layout, as_of: np.datetime64, unreported: float | None
) -> list[Finding]:
    """What was assumed of the labels' lag. ``unreported`` is the share of frauds that the latest folds lack."""
    frauds, delay = timeline.frauds, cv.delay_days
    if LABEL_TIME not in frauds:
        return [
            Finding("delay_assumed", "note", f"Assumed: a label is known {delay} days after its transaction.")
        ]
    text = f"A fraud counts as known from its label time. Training ends {cv.gap} days before testing starts."
    found = [Finding("label_times", "note", text)]
    if count := int((clock.known_frauds(frauds, as_of, delay) & ~clock.has_label_time(frauds)).sum()):
        text = (
            f"{count} frauds have a label time that is missing, or at or before the transaction, "
            f"which cannot be true: the delay of {delay} days applies to them."
        )
        found.append(Finding("label_times_untrue", "note", text))
    if unreported is None:
        return found
    maturity = timeline.maturity(as_of)
    text = (
        f"Days are scored once {maturity} days old. About {unreported:.1%} of the frauds "
        "of the latest folds are probably still unreported."
    )
    found.append(Finding("maturity", "note", text))
    if (unseen := timeline.unreported(as_of, cv.gap, cv.train_days)) > 0.1:
        text = (
            f"About {percent(unseen)} of the frauds of the last {cv.train_days} training days are not reported yet. "
            "The figures and the probabilities allow for that, but the model has fewer frauds to learn from."
        )
        advice = f"A gap of {maturity} days would train on mature days: add earlier days, or use a smaller --n-folds."
        found.append(Finding("training_immature", "warning", text, advice))
    return found
