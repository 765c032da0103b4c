"""Rows as a whole: their order, and the days that they cover.

Frames here are indexed by each row's position as read, which leads back to its file and row.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.roles import ID, TIME
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Intake, Mask, Positions

MAX_SPAN_YEARS = 30
STRAY_GAP_DAYS = 366
_STRAY_SHARE = 0.02


def take(tx: pd.DataFrame, rows: Positions) -> pd.DataFrame:
    """These rows. It empties ``tx`` column by column, so that the table is never in memory twice."""
    index, attrs = tx.index.take(rows), tx.attrs
    taken = pd.DataFrame({name: tx.pop(name).array.take(rows) for name in list(tx)}, index=index, copy=False)
    taken.attrs = attrs
    return taken


def ticks_of(tx: pd.DataFrame) -> Positions:
    return clock.times(tx).view(np.int64)


def tied_of(ticks: Positions) -> Mask:
    """Of sorted times, those that are not alone."""
    tied = np.zeros(len(ticks), dtype=bool)
    tied[1:] = ticks[1:] == ticks[:-1]
    tied[:-1] |= tied[1:]
    return tied


def is_ordered(tx: pd.DataFrame) -> bool:
    ticks = ticks_of(tx)
    if (ticks[1:] < ticks[:-1]).any():
        return False
    if ID not in tx or ascending(tx[ID]):
        return True
    ties = np.flatnonzero(ticks[1:] == ticks[:-1])
    return bool(np.all(tx[ID].array.take(ties) < tx[ID].array.take(ties + 1)))


def ascending(ids: pd.Series) -> bool:
    return ids.dtype == np.int64 and bool((ids.to_numpy()[1:] > ids.to_numpy()[:-1]).all())


def in_time_order(tx: pd.DataFrame) -> pd.DataFrame:
    if is_ordered(tx):
        return tx
    rows = np.argsort(ticks_of(tx), kind="stable")
    if ID in tx:
        tied = tied_of(ticks_of(tx)[rows])
        ties = pa.table({"time": ticks_of(tx)[rows[tied]], "id": c.from_series(tx[ID].take(rows[tied]))})
        by_id = pc.sort_indices(ties, [("time", "ascending"), ("id", "ascending")])
        rows[tied] = rows[tied][by_id.to_numpy()]
    return take(tx, rows)


def _day(time: np.datetime64) -> np.datetime64:
    day: np.datetime64 = time.astype("datetime64[D]")
    return day


def check_span(tx: pd.DataFrame, intake: Intake) -> None:
    """Refuse a few rows far from the rest: folds would count back from them."""
    time = clock.times(tx)
    if not len(time) or (span := _day(time[-1]) - _day(time[0])) <= STRAY_GAP_DAYS * clock.DAY:
        return
    mend = "or set the range with --start and --end (in Python, start= and end=)"
    few = max(1, int(_STRAY_SHARE * len(time))) if len(time) > 2 else 0
    for rows in (np.arange(few + 1), len(time) - 1 - np.arange(few + 1)):
        gaps = np.flatnonzero(
            np.abs(np.diff(time[rows].astype("datetime64[D]"))) > STRAY_GAP_DAYS * clock.DAY
        )
        if len(gaps):
            stray, rest = rows[gaps[-1]], rows[gaps[-1] + 1]
            more = f" (and {count(int(gaps[-1]), 'more row')})" if gaps[-1] else ""
            raise InputError(
                f"In {intake.origin.where(tx.index[stray])}{more}, the date {_day(time[stray])} is over a year "
                f"from the rest, whose nearest is {_day(time[rest])}. Correct it, {mend}."
            )
    if span > MAX_SPAN_YEARS * 366 * clock.DAY:
        raise InputError(
            f"The dates run from {_day(time[0])} ({intake.origin.where(tx.index[0])}) to {_day(time[-1])}, "
            f"over the limit of {MAX_SPAN_YEARS} years. Check the time column, {mend}."
        )


def note_missing_days(tx: pd.DataFrame, intake: Intake) -> None:
    if tx.empty:
        return
    time = clock.times(tx, TIME)
    days = np.arange(_day(time[0]), _day(time[-1]) + 2 * clock.DAY)
    starts = np.searchsorted(time, days.astype(time.dtype))
    missing = np.flatnonzero(np.diff(starts) == 0)
    if not len(missing):
        return
    gaps = []
    for run in np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1):
        gap = str(days[run[0]]) + (f" to {days[run[-1]]}" if len(run) > 1 else "")
        before, after = intake.origin.file_of(tx.index[[starts[run[0]] - 1, starts[run[0]]]])
        files = intake.origin.files
        gaps.append(gap + (f" (between {files[before]} and {files[after]})" if before != after else ""))
    intake.note(f"There are no rows on {count(len(missing), 'day')}: {c.listing(gaps, 3)}.")
