"""What was known when. Features, folds, the final fit and backtests all ask here.

A row at time t sees the labels with ``known_at <= t``. A midnight sees those with ``known_at < midnight``,
so with a delay of 7 days the labels of day D are all known from the start of day D + 8.
"""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fraudsel.core.arrays import Flags, Floats
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL, LABEL_TIME, REVERSED_TIME, TIME

Times = NDArray[np.datetime64]
Day = str | dt.date | np.datetime64

DAY = np.timedelta64(1, "D")
# The lag of labels is measured on this many days before as_of, so older history changes nothing.
LAG_HISTORY_DAYS = 365
MATURE, _FEWEST_WITNESSES = 0.95, 20
COLUMNS = (TIME, LABEL, LABEL_TIME, REVERSED_TIME)
NEVER = np.datetime64("2262-01-01", "ns")


def midnight(day: Day, name: str = "as_of") -> np.datetime64:
    """A user's date as a NumPy day. Text must be year first, since 01/02/2024 has two meanings."""
    try:
        stamp = pd.to_datetime(day, format="ISO8601") if isinstance(day, str) else pd.Timestamp(day)
        if not isinstance(day, int | float) and stamp == stamp.normalize() and 1700 < stamp.year < 2250:
            return np.datetime64(stamp.date(), "D")
    except ValueError, TypeError, AttributeError:
        pass
    raise InputError(f"{name} is {day!r}, which is not a day. Write it as YYYY-MM-DD, with no time of day.")


def times(tx: pd.DataFrame, column: str = TIME) -> Times:
    return np.asarray(tx[column], dtype="datetime64[ns]")


def hours(time: Times) -> Floats:
    """The time of day, from 0 to 24."""
    return np.asarray((time - time.astype("datetime64[D]")) / np.timedelta64(1, "h"))


def reports(
    time: Any, label: Any, label_time: Any, reversed_time: Any, delay_days: int
) -> tuple[Any, Any, Any]:
    """Whether a row was ever reported as fraud, when its label became known, and when a report was withdrawn.

    It takes arrays, or one row's NumPy scalars, with NaT for a time that is absent. A label is always known after
    the row itself, even with no delay: a fraud's at its label time, if that can be true, and any other at the delay.
    """
    delayed = time + (delay_days * DAY if delay_days else np.timedelta64(1, "ns"))
    claimed = np.where(label_time > time, label_time, delayed)
    undone = (label != 1) & (reversed_time > claimed)
    reported = (label == 1) | undone
    return reported, np.where(reported, claimed, delayed), np.where(undone, reversed_time, NEVER)


def _reports(tx: pd.DataFrame, delay_days: int) -> tuple[Flags, Times, Times]:
    later = [times(tx, name) if name in tx else np.datetime64("NaT", "ns") for name in COLUMNS[2:]]
    return reports(
        times(tx), is_fraud(tx) if LABEL in tx else np.zeros(len(tx)), later[0], later[1], delay_days
    )


def known_at(tx: pd.DataFrame, delay_days: int) -> Times:
    """When each row's label becomes known; for a chargeback that was reversed, when it was first reported."""
    return _reports(tx, delay_days)[1]


def withdrawn_at(tx: pd.DataFrame) -> Times:
    """When each reversed chargeback stopped being a known fraud; `NEVER` for every other row."""
    return _reports(tx, 0)[2] if REVERSED_TIME in tx else np.full(len(tx), NEVER)


def is_fraud(tx: pd.DataFrame) -> Flags:
    """The final labels, whenever they arrived. A blank is not a fraud."""
    return np.asarray(tx[LABEL].to_numpy() == 1)


def ever_reported(tx: pd.DataFrame) -> Flags:
    """The frauds, and the rows that passed for frauds until their chargeback was reversed."""
    return _reports(tx, 0)[0] if REVERSED_TIME in tx else is_fraud(tx)


def has_label_time(tx: pd.DataFrame) -> Flags:
    """The reported frauds whose label time can be true."""
    if LABEL_TIME not in tx:
        return np.zeros(len(tx), dtype=bool)
    return ever_reported(tx) & (times(tx, LABEL_TIME) > times(tx))


def known_frauds(tx: pd.DataFrame, moment: np.datetime64, delay_days: int) -> Flags:
    """The rows taken for frauds at a midnight. Until its label arrives, a fraud looks genuine."""
    reported, known, withdrawn = _reports(tx, delay_days)
    return reported & (known < moment) & (withdrawn >= moment)


def reported_rows(tx: pd.DataFrame) -> pd.DataFrame:
    """The rows ever reported as fraud, with the clock's columns alone."""
    return tx.loc[ever_reported(tx), [name for name in COLUMNS if name in tx]]


def default_as_of(time: Times) -> np.datetime64:
    """The midnight after the last whole day, from times in ascending order.

    The last day is not whole when it stops at an hour after which the days before still had many rows.
    """
    last: np.datetime64 = time[-1].astype("datetime64[D]")
    first, split = np.searchsorted(time, np.array([last - 28 * DAY, last], dtype=time.dtype))
    before = time[first:split]
    if not len(before):
        return last + DAY
    later = np.mean(before - before.astype("datetime64[D]") > time[-1] - last)
    usual_rows = len(before) / math.ceil((last - before[0]) / DAY)
    return last if later > 0.02 and later * usual_rows > 12 else last + DAY


def _lags(tx: pd.DataFrame, as_of: np.datetime64, delay_days: int) -> tuple[Floats, Floats]:
    """The lags of the recent frauds in days, ascending, and the share of all frauds reported within each.

    Recent frauds can show only short lags, so the plain distribution of lags is too hopeful.
    Lynden-Bell's estimator allows for that: it judges each lag among the frauds old enough to show it.
    """
    frauds = reported_rows(tx)
    time, arrived = times(frauds), known_at(frauds, delay_days)
    seen = (arrived < as_of) & (time >= as_of - LAG_HISTORY_DAYS * DAY)
    if not has_label_time(frauds)[seen].any():
        return np.array([float(delay_days)]), np.ones(1)
    lags, counts = np.unique((arrived - time)[seen] / DAY, return_counts=True)
    no_slower = np.cumsum(counts)
    could_show = no_slower - np.searchsorted(np.sort((as_of - time[seen]) / DAY), lags)
    # One slow label among a handful of old frauds must not speak for them all.
    enough = np.minimum(no_slower, max(_FEWEST_WITNESSES, math.sqrt(no_slower[-1])))
    sooner = 1 - counts / np.maximum(could_show, enough)
    return lags, np.append(np.cumprod(sooner[:0:-1])[::-1], 1.0)


def maturity_days(tx: pd.DataFrame, as_of: np.datetime64, delay_days: int) -> int:
    """The age at which a day can be scored: the delay, or the lag within which 95% of frauds are reported."""
    if LABEL_TIME not in tx:
        return delay_days
    lags, reported = _lags(tx, as_of, delay_days)
    return math.ceil(float(lags[np.searchsorted(reported, MATURE - 1e-9)]) - 1e-6)


def unreported_share(tx: pd.DataFrame, as_of: np.datetime64, delay_days: int, ages: Sequence[int]) -> float:
    """The share of frauds with no label yet on days that ended so many days ago, by the lags seen at ``as_of``."""
    lags, reported = _lags(tx, as_of, delay_days)
    return float(1 - np.append(0.0, reported)[np.searchsorted(lags, np.add(ages, 0.5), "right")].mean())
