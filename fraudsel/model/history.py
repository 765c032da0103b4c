"""Are these rows enough to give a model the features that it was trained on?"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import AMOUNT, LABEL, ROLES, TIME
from fraudsel.data import conform, require_roles
from fraudsel.folds.health import check_days_delivered
from fraudsel.model.spec import ModelSpec
from fraudsel.search.columns import matching

# Days that are missing further back than this, and the delay, hardly move a feature.
MONTH_DAYS = 30


def transactions(spec: ModelSpec, frame: Any, labels: Any = None) -> pd.DataFrame:
    tx = conform(frame, spec.data_schema, labels)
    if tx.empty:
        raise InputError("There are no rows to score. Check the files.")
    needed = [*spec.features.columns, *[AMOUNT] * spec.policy.needs_amount]
    require_roles(tx, *(role for role, name in ROLES.items() if name in needed), purpose="This model")
    spelt = {name: matching(tx, name) for name in needed if name not in tx}
    if missing := [name for name, found in spelt.items() if not found]:
        raise InputError(
            f"The model needs the column {missing[0]!r}, and these rows lack it. Add it to the export."
        )
    tx = tx.rename(columns={found[0]: name for name, found in spelt.items()})
    return tx if LABEL in tx else tx.assign(**{LABEL: np.nan})


def check(
    spec: ModelSpec, tx: pd.DataFrame, start: np.datetime64, accept_days: Iterable[Day]
) -> list[Finding]:
    """Refuse a history before ``start`` that is too short, lacks a day, or lacks the labels that features use."""
    features, time = spec.features, clock.times(tx)
    if not (days := features.lookback_days):
        return []
    since = start - days * DAY
    if spec.history_from and start >= clock.midnight(spec.trained_on.train_first or spec.history_from):
        # A model whose own training rows had less history asks for no more than they had.
        since = max(since, clock.midnight(spec.history_from))
    first = time[0].astype("datetime64[D]")
    if first > since + spec.longest_gap_days * DAY:
        raise InputError(
            f"The features look back {days} days, so scoring from {start} needs history from {since}, and the rows "
            f"begin on {first}. Add the earlier days, or score from {first + days * DAY} with --start."
        )
    recent = max(since, start - (MONTH_DAYS + features.delay_days) * DAY)
    findings = check_days_delivered(time, recent, time[-1].astype("datetime64[D]"), accept_days, strict=False)
    due = slice(
        *np.searchsorted(time, np.array([since, start - features.delay_days * DAY], dtype=time.dtype))
    )
    if features.uses_labels and due.stop > due.start and tx[LABEL].iloc[due].isna().all():
        raise InputError(
            f"The model's features use the labels of earlier rows, and the history from {since} has none. "
            "Keep the label column in the history, or give --labels; the rows to score need no label."
        )
    return findings


def first_to_score(
    spec: ModelSpec, tx: pd.DataFrame, start: Day | None, accept_days: Iterable[Day]
) -> tuple[int, list[Finding]]:
    """The position of the first row on or after ``start``, and what is odd about the history before it."""
    if start is None or TIME not in tx:
        return 0, []
    day, time = clock.midnight(start, "start"), clock.times(tx)
    if (first := int(np.searchsorted(time, day.astype(time.dtype)))) == len(tx):
        raise InputError(
            f"There is no row to score from {day} on: the rows end on {time[-1].astype('datetime64[D]')}. "
            "Add newer rows, or give an earlier --start (start=)."
        )
    return first, check(spec, tx, max(day, time[0].astype("datetime64[D]")), accept_days)
