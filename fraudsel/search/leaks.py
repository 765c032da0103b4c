"""Columns that were filled in after the fraud was known."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, is_text, spaced
from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CARD, TERMINAL, TIME
from fraudsel.core.words import some
from fraudsel.features import FeatureSet
from fraudsel.folds import TEST, VALIDATION, Plan, Rows
from fraudsel.search import signs
from fraudsel.search.columns import matching
from fraudsel.search.hindsight import hindsight

_SAMPLED_FRAUDS, _SAMPLED_GENUINE = 2000, 10_000


def _judged_rows(tx: pd.DataFrame, plan: Plan) -> list[tuple[Rows, Rows]]:
    """The rows of each dated stage, as a column may be filled in for only a part of the history; or else all rows.

    Beside each are its frauds with every genuine row of the mature days: an honest category can go unused for weeks.
    """
    stages = [
        [fold.dates for fold in plan.folds if fold.stage == stage and fold.dates]
        for stage in (VALIDATION, TEST)
    ]
    if plan.timeline is None or not stages[0]:
        return [(plan.final.train, plan.final.train)]
    spans = [(days[0].train_start, days[-1].test_end) for days in stages if days]
    # Such a column was written at export time, so it is held against the file's own labels.
    mature = np.flatnonzero(plan.timeline.labelled[: plan.timeline.row_at(spans[-1][1])])
    every, found = Rows(mature, clock.ever_reported(tx)[mature]), []
    for start, end in spans:
        inside = (mature >= plan.timeline.row_at(start)) & (mature < plan.timeline.row_at(end))
        found.append((every.take(inside), every.take(inside | ~every.label)))
    return found


def _sample(rows: Rows) -> Rows:
    """Fewer genuine rows per fraud only make a sign look purer, so a column that passes here passes on all."""
    frauds = spaced(np.flatnonzero(rows.label), _SAMPLED_FRAUDS)
    genuine = np.flatnonzero(~rows.label)
    fewer = min(_SAMPLED_GENUINE, max(len(genuine) * len(frauds) // max(rows.frauds, 1), 1))
    return rows.take(np.sort(np.append(frauds, spaced(genuine, fewer))))


def _row_sign(tx: pd.DataFrame, name: str, rows: Rows, days: Floats | None, *, is_id: bool) -> str | None:
    column = tx[name].take(rows.positions)
    if name == AMOUNT:
        return signs.by_refund(signs.numbers(column), rows.label)
    if is_id and (name in (CARD, TERMINAL) or column.nunique() > signs.STATUSES):
        # One terminal or device may honestly have nothing but frauds.
        return signs.by_blanks(signs.numbers(column), rows.label)
    return signs.by_anything(column, rows.label, None if days is None else days[rows.positions])


def _suspects(
    tx: pd.DataFrame,
    columns: Sequence[str],
    ids: Collection[str],
    entities: Sequence[Sequence[str]],
    plan: Plan,
) -> dict[str, str]:
    """The ``ids`` only tell entities apart: none of their values reaches the model."""
    found: dict[str, str] = {}
    days = None if plan.timeline is None else (plan.timeline.time - plan.timeline.first_day) / clock.DAY
    for rows, wider in _judged_rows(tx, plan):
        sample = _sample(rows)
        for name in columns:
            sign = partial(_row_sign, tx, name, days=days, is_id=name in ids)
            if name not in found and sign(sample) and (why := sign(wider if is_text(tx[name]) else rows)):
                found[name] = why
    if rest := [name for name in columns if name not in (*found, AMOUNT, CARD, TERMINAL)]:
        waits = (clock.times(tx), clock.known_at(tx, plan.delay_days)) if TIME in tx else None
        found |= dict(hindsight(tx, rest, entities, clock.is_fraud(tx), waits))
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
