"""Columns that were filled in after the fraud was known."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Flags, is_text, spaced
from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CARD, TERMINAL
from fraudsel.core.words import some
from fraudsel.features import FeatureSet
from fraudsel.folds import TEST, VALIDATION, Plan, Rows, Timeline
from fraudsel.search import signs
from fraudsel.search.columns import matching
from fraudsel.search.hindsight import hindsight

_SAMPLED_FRAUDS, _SAMPLED_GENUINE = 2000, 10_000


def _judged_rows(tx: pd.DataFrame, plan: Plan) -> tuple[Rows, list[Flags]]:
    """The mature rows, and which are in each dated stage: a column may be filled in for only part of the history."""
    stages = [
        [fold.dates for fold in plan.folds if fold.stage == stage and fold.dates]
        for stage in (VALIDATION, TEST)
    ]
    if plan.timeline is None or not stages[0]:
        return plan.final.train, [np.ones(len(plan.final.train), dtype=bool)]
    spans = [(days[0].train_start, days[-1].test_end) for days in stages if days]
    # Such a column was written at export time, so it is held against the file's own labels.
    mature = np.flatnonzero(plan.timeline.labelled[: plan.timeline.row_at(spans[-1][1])])
    inside = [
        (mature >= plan.timeline.row_at(start)) & (mature < plan.timeline.row_at(end)) for start, end in spans
    ]
    return Rows(mature, clock.ever_reported(tx)[mature]), inside


def _sample(rows: Rows) -> Rows:
    """Fewer genuine rows per fraud only make a sign look purer, so a column that passes here passes on all."""
    frauds = spaced(np.flatnonzero(rows.label), _SAMPLED_FRAUDS)
    genuine = np.flatnonzero(~rows.label)
    fewer = min(_SAMPLED_GENUINE, max(len(genuine) * len(frauds) // max(rows.frauds, 1), 1))
    return rows.take(np.sort(np.append(frauds, spaced(genuine, fewer))))


def _row_sign(
    tx: pd.DataFrame, name: str, rows: Rows, timeline: Timeline | None, *, is_id: bool
) -> str | None:
    column = tx[name].take(rows.positions)
    if name == AMOUNT:
        return signs.by_refund(signs.numbers(column), rows.label)
    if is_id and (name in (CARD, TERMINAL) or column.nunique() > signs.STATUSES):
        # One terminal or device may honestly have nothing but frauds.
        return signs.by_blanks(signs.numbers(column), rows.label)
    days = None if timeline is None else (timeline.time[rows.positions] - timeline.first_day) / clock.DAY
    return signs.by_anything(column, rows.label, days)


def _suspects(
    tx: pd.DataFrame,
    columns: Sequence[str],
    ids: Collection[str],
    entities: Sequence[Sequence[str]],
    plan: Plan,
) -> dict[str, str]:
    """The ``ids`` only tell entities apart: none of their values reaches the model."""
    found: dict[str, str] = {}
    every, stages = _judged_rows(tx, plan)
    for inside in stages:
        sample = _sample(every.take(inside))
        for name in columns:
            sign = partial(_row_sign, tx, name, timeline=plan.timeline, is_id=name in ids)
            if name in found or not sign(sample):
                continue
            # An honest category can go unused for weeks, so a text is held against every genuine row.
            if why := sign(every.take(inside | ~every.label if is_text(tx[name]) else inside)):
                found[name] = why
    if rest := [name for name in columns if name not in (*found, AMOUNT, CARD, TERMINAL)]:
        found |= dict(hindsight(tx, rest, entities, plan.delay_days))
    return found


def suspects(tx: pd.DataFrame, columns: Sequence[str], plan: Plan) -> dict[str, str]:
    """Those of the columns that look filled in after the fraud was known, each with the reason."""
    return _suspects(tx, [name for name in columns if tx[name].dtype.kind not in "Mm"], [], [], plan)


def refuse_leaks(tx: pd.DataFrame, features: FeatureSet, allow: Sequence[str], plan: Plan) -> None:
    """Refuse the features' columns that look filled in after the fraud was known."""
    skip = {name for pattern in allow for name in matching(tx, pattern)}
    columns = [name for name in features.columns if name in tx and name not in (*skip, *clock.COLUMNS)]
    ids = set(features.id_columns) - set(features.named)
    if leaks := _suspects(tx, columns, ids, list(features.entity_columns.values()), plan):
        first, listed = next(iter(leaks)), some([f"{name!r} ({why})" for name, why in leaks.items()], 20)
        leave = f"Leave them out (--exclude {first}, exclude=)"
        if first not in features.named:
            leave = f"Export {first!r} as it was at payment time, or use nothing that is built from it,"
        raise InputError(
            f"These columns give the label away, so they were probably filled in afterwards: {listed}. "
            f"{leave} or, if they are known at payment time, allow them (--allow {first}, allow=)."
        )
