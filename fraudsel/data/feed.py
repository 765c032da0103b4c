"""Labels that arrive apart from the transactions, such as a list of chargebacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import ID, LABEL, LABEL_TIME, REVERSED_TIME, ROLES, TABLE, TIME
from fraudsel.core.schema import ReadOptions
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data import feed_columns, frames, sources, typed
from fraudsel.data.cells import Cells, Intake, Origin
from fraudsel.data.naming import Wanted, joined
from fraudsel.data.record import Reading
from fraudsel.data.stack import read_stack

_NAT = np.datetime64("NaT", "ns")
_FEWEST_MATCHES = 0.05
# Fewer days of rows may well have no chargeback yet.
_TELLING_DAYS = 28
_FEWEST_LABELS = 10
# A weekly export may be this much older than the delay.
_GRACE_DAYS = 7


def join(
    tx: pd.DataFrame, labels: Any, how: Reading, given: ReadOptions, intake: Intake
) -> tuple[pd.DataFrame, Reading]:
    """Set the label and its times from the feed alone."""
    mapping: dict[str, Any] = {role: name for role, name in how.columns.items() if role in feed_columns.ROLES}
    # The feed comes from another system, so what the transactions showed about dates does not settle its own.
    options, earlier = given.replace(header=[]), intake.schema.feed if intake.schema else None
    if earlier and earlier.day_first is not None:
        options = options.replace(day_first=earlier.day_first)
    columns, origin = _read(
        labels, Wanted(mapping | options.label_columns, optional=feed_columns.ROLES), options, intake
    )
    own = Intake(options, origin, intake.notes, intake.schema and intake.schema.replace(recorded=True))
    outcome = pd.DataFrame({LABEL: 0.0, LABEL_TIME: _NAT, REVERSED_TIME: _NAT}, index=range(len(tx)))
    found: dict[str, list[str]] = {}
    silence: dict[str, Any] = {}
    first = None
    if any(len(cells) for cells in columns.values()):
        known = c.from_series(tx[ID])
        found = feed_columns.roles_of(columns, mapping | (earlier.columns if earlier else {}), known, own)
        # A misspelt name must not quietly turn into a guess, or leave the column that it meant unread.
        spare = len(columns) > sum(map(len, found.values()))
        absent = [r for r in mapping if ROLES[r] not in tx and r not in options.label_columns and not earlier]
        Wanted({role: mapping[role] for role in absent if spare or role in found}).resolve(
            columns, "the labels"
        )
        entries = _entries(columns, found, known, own)
        _check_matches(entries, tx, joined(found["id"]), partial=bool(intake.schema or how.skipped_files))
        latest, silence = _outcomes(entries[entries["row"] >= 0], own), _silence(entries, tx)
        first = _first_day(entries, tx, intake)
        for name in outcome:
            outcome.loc[latest.index, name] = latest[name]
    elif earlier and earlier.columns:
        raise InputError(
            "The labels list no transaction, unlike those that the model learnt from. Export them again."
        )
    else:
        intake.note("The labels list no transaction, so every row is genuine.")
    if LABEL in tx:
        lost = int(((tx[LABEL].to_numpy() == 1) & (outcome[LABEL].to_numpy() != 1)).sum())
        intake.note(f"The labels replace the data's own, of whose frauds they leave out {lost:,}.")
    if not outcome[LABEL].hasnans:
        outcome[LABEL] = outcome[LABEL].astype(np.int64)
    if REVERSED_TIME not in tx and outcome[REVERSED_TIME].isna().all():
        del outcome[REVERSED_TIME]
    intake.settle("day_first", own.options.day_first)
    paths = [] if frames.is_frame(labels) else sources.absolute(labels)
    feed = {"columns": found, "day_first": own.options.day_first, "first_day": first}
    return frames.with_columns(tx, dict(outcome.items())), replace(
        how, labels=paths, feed=feed, silence=silence
    )


def _read(
    labels: Any, wanted: Wanted, options: ReadOptions, intake: Intake
) -> tuple[dict[str, Cells], Origin]:
    if frames.is_frame(labels):
        table = frames.as_pandas(labels)
        series = frames.series_of(table, with_index=True)
        return {str(name): c.from_series(column) for name, column in series.items()}, Origin(
            index=table.index
        )
    stack = read_stack(sources.list_files(labels, intake.notes), wanted, options, intake.notes)
    return stack.columns, stack.origin


def _entries(
    columns: Mapping[str, Cells], found: dict[str, list[str]], known: Cells, intake: Intake
) -> pd.DataFrame:
    """The feed's rows, each with the position of its transaction, or -1."""
    parsed = {
        ROLES[role]: typed.parse(TABLE[role], joined(names), [columns[name] for name in names], intake)
        for role, names in found.items()
    }
    listed = c.from_series(pd.Series(parsed.pop(ID)))
    rows = feed_columns.rows_of(listed, known)
    used = ", ".join(f"{role} from {c.masked(joined(names))}" for role, names in found.items())
    spare = [c.masked(name) for name in columns if not any(name in names for names in found.values())]
    unless = f", unless --label-column label=NAME names one of {c.listing(spare, 5)}" if spare else ""
    every = "" if "label" in found else f" Every listed transaction is a fraud{unless}."
    intake.note(f"The labels gave the {used}.{every} Unlisted rows are genuine.")
    if (unmatched := rows < 0).any():
        intake.note(
            f"Of the labels' {count(len(pc.unique(listed)), 'id')}, {len(pc.unique(listed.filter(unmatched))):,} "
            f"matched no transaction that was read, first in {intake.origin.where(int(unmatched.argmax()))}."
        )
    entries = pd.DataFrame({"row": rows, LABEL: 1.0, LABEL_TIME: _NAT, REVERSED_TIME: _NAT} | parsed)
    return entries.astype({LABEL: np.float64})


def _check_matches(entries: pd.DataFrame, tx: pd.DataFrame, name: str, *, partial: bool) -> None:
    """A feed may reach beyond the rows, so it is judged by the labels that arrived while they ran."""
    matched, due = int((entries["row"] >= 0).sum()), len(entries)
    timed = TIME in tx and not tx.empty and entries[LABEL_TIME].notna().any()
    if timed:
        due = int(entries[LABEL_TIME].between(tx[TIME].min(), tx[TIME].max()).sum())
    if partial:
        long = TIME in tx and tx[TIME].max() - tx[TIME].min() >= _TELLING_DAYS * clock.DAY
        wrong = long and due >= 2 * _FEWEST_LABELS and not matched
    else:
        wrong = not matched or matched < _FEWEST_MATCHES * due
    if wrong:
        raise InputError(
            f"Of the {count(len(entries), 'label')}, {matched:,} match a transaction by the column {c.masked(name)}, "
            "so nearly every row would pass for genuine. Check that both exports cover the same days and write ids "
            f"alike, or name the labels' column that holds the payment's id with {feed_columns.mend('id')}."
        )


def _outcomes(entries: pd.DataFrame, intake: Intake) -> pd.DataFrame:
    """Each transaction's latest label, from when it was first given. A fraud taken back keeps both of its times."""
    if repeats := int(entries["row"].duplicated().sum()):
        intake.note(
            f"The labels repeat an id {count(repeats, 'time')}: its latest label counts, "
            "from when that label was first given."
        )
    entries = entries.sort_values(LABEL_TIME, kind="stable", na_position="first")
    final = entries.groupby("row")[LABEL].transform("last")
    outcomes = entries[(entries[LABEL] == final) | final.isna()].groupby("row").min()
    reported = (
        entries[(entries[LABEL] == 1) & (final == 0)].groupby("row")[LABEL_TIME].agg(["min", "max"]).dropna()
    )
    cleared = entries[(entries[LABEL] == 0) & entries["row"].isin(reported.index)]
    cleared = cleared[cleared[LABEL_TIME].to_numpy() >= reported["max"][cleared["row"]].to_numpy()]
    outcomes.loc[reported.index, REVERSED_TIME] = cleared.groupby("row")[LABEL_TIME].min()
    outcomes.loc[reported.index, LABEL_TIME] = reported["min"]
    return outcomes


def _first_day(entries: pd.DataFrame, tx: pd.DataFrame, intake: Intake) -> str | None:
    """The day of the feed's first label. A feed that was replaced by its latest part has lost the earlier frauds."""
    if pd.isna(first := entries[LABEL_TIME].min()):
        return None
    if intake.schema and intake.schema.feed.first_day and TIME in tx:
        due = max(pd.Timestamp(intake.schema.feed.first_day), tx[TIME].min())
        if first - due > (intake.schema.delay_days + _TELLING_DAYS) * clock.DAY:
            intake.note(
                f"The labels begin on {first.date()}, and the model's own on {intake.schema.feed.first_day}: any "
                "fraud reported between counts as genuine. Keep the earlier labels in the feed too."
            )
    return str(first.date())


def _silence(entries: pd.DataFrame, tx: pd.DataFrame) -> dict[str, Any]:
    """The feed's last day, and how long a silence its own latest gaps would excuse."""
    times = entries[LABEL_TIME].dropna().to_numpy()
    if not len(times) and TIME in tx:
        times = clock.times(tx)[entries["row"][entries["row"] >= 0]]
    days = np.unique(times.astype("datetime64[D]"))[-50:]
    if len(times) < _FEWEST_LABELS:
        return {}
    gap = int(np.diff(days).max() / clock.DAY) if len(days) > 1 else _TELLING_DAYS
    return {"since": str(days[-1]), "excused_days": 2 * gap}


def staleness(tx: pd.DataFrame, how: Reading, delay_days: int) -> Finding | None:
    """Whether the feed ends long before the rows whose labels should be in."""
    if not how.silence or TIME not in tx or tx.empty:
        return None
    last = clock.times(tx).max().astype("datetime64[D]")
    days = int((last - np.datetime64(how.silence["since"])) / clock.DAY)
    if days <= max(delay_days + _GRACE_DAYS, how.silence["excused_days"]):
        return None
    return Finding(
        "stale_labels",
        "warning",
        f"The label feed is stale: it ends on {how.silence['since']}, and the transactions run {days} days longer, "
        f"to {last}. The frauds reported since would pass for genuine.",
        "Export the labels again, or name newer ones with --labels (in Python, labels=).",
    )
