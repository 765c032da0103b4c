"""What was known when. Features, folds, the final fit and backtests all ask here.

A row at time t sees the labels with ``known_at <= t``. A midnight sees those with ``known_at < midnight``,
so with a delay of 7 days the labels of day D are all known from the start of day D + 8.
"""

import datetime as dt
import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL, LABEL_TIME, TIME

Times = NDArray[np.datetime64]
Day = str | dt.date | np.datetime64

DAY = np.timedelta64(1, "D")
# The lag of labels is measured on this many days before as_of, so older history changes nothing.
LAG_HISTORY_DAYS = 365
COLUMNS = (TIME, LABEL, LABEL_TIME)


def midnight(day: Day, name: str = "as_of") -> np.datetime64:
    """A user's date as a NumPy day. Text must be year first, since 01/02/2024 has two meanings."""
    try:
        stamp = pd.to_datetime(day, format="ISO8601") if isinstance(day, str) else pd.Timestamp(day)
        if not isinstance(day, int | float) and stamp == stamp.normalize() and 1700 < stamp.year < 2250:
            return np.datetime64(stamp.date(), "D")
    except (ValueError, TypeError, AttributeError):
        pass
    raise InputError(f"{name} is {day!r}, which is not a day. Write it as YYYY-MM-DD, with no time of day.")


def times(tx: pd.DataFrame, column: str = TIME) -> Times:
    return np.asarray(tx[column], dtype="datetime64[ns]")


def known_at(tx: pd.DataFrame, delay_days: int) -> Times:
    """When each row's label becomes known: always after the row itself, even with no delay.

    A fraud with a label time after its transaction is known then. Every other row waits for the delay.
    """
    time = times(tx)
    delayed: Times = time + (delay_days * DAY if delay_days else np.timedelta64(1, "ns"))
    if LABEL_TIME not in tx or LABEL not in tx:
        return delayed
    return np.where(has_label_time(tx), times(tx, LABEL_TIME), delayed)


def is_fraud(tx: pd.DataFrame) -> NDArray[np.bool_]:
    """The final labels, whenever they arrived. A blank is not a fraud."""
    return np.asarray(tx[LABEL].to_numpy() == 1)


def has_label_time(tx: pd.DataFrame) -> NDArray[np.bool_]:
    """The frauds whose label time can be true."""
    if LABEL_TIME not in tx:
        return np.zeros(len(tx), dtype=bool)
    return is_fraud(tx) & (times(tx, LABEL_TIME) > times(tx))


def known_frauds(tx: pd.DataFrame, moment: np.datetime64, delay_days: int) -> NDArray[np.bool_]:
    """The rows known to be frauds at a midnight. Until its label arrives, a fraud looks genuine."""
    return is_fraud(tx) & (known_at(tx, delay_days) < moment)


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


def _lags(tx: pd.DataFrame, as_of: np.datetime64) -> tuple[NDArray[Any], NDArray[Any]]:
    """In days, the lag and the age of each recent fraud whose label time has passed."""
    timed = tx.loc[has_label_time(tx)]
    if timed.empty:
        return np.empty(0), np.empty(0)
    time, arrived = times(timed), times(timed, LABEL_TIME)
    seen = (arrived < as_of) & (time >= as_of - LAG_HISTORY_DAYS * DAY)
    return (arrived - time)[seen] / DAY, (as_of - time)[seen] / DAY


def maturity_days(tx: pd.DataFrame, as_of: np.datetime64, delay_days: int) -> int:
    """The age at which a day can be scored: the delay, or the 95th percentile of the lags seen by then."""
    lag, _ = _lags(tx, as_of)
    if not len(lag):
        return delay_days
    untimed = is_fraud(tx) & ~has_label_time(tx) & (times(tx) < as_of - delay_days * DAY)
    untimed &= times(tx) >= as_of - LAG_HISTORY_DAYS * DAY
    return math.ceil(float(np.percentile(np.append(lag, np.full(untimed.sum(), delay_days)), 95)))


def unreported_share(tx: pd.DataFrame, as_of: np.datetime64, days: Times) -> float:
    """The share of these days' frauds that probably has no label yet at ``as_of``.

    Recent frauds can show only short lags, so the plain distribution of lags is too hopeful.
    Lynden-Bell's estimator allows for that: it judges each lag among the frauds old enough to show it.
    """
    lag, age = (np.sort(np.ceil(values)) for values in _lags(tx, as_of))
    steps, arrived = np.unique(lag, return_counts=True)
    could_show = np.searchsorted(lag, steps, "right") - np.searchsorted(age, steps, "left")
    earlier = 1 - arrived / np.maximum(could_show, arrived)
    reported = [np.prod(earlier[steps > day_age]) for day_age in (as_of - days) / DAY]
    return float(1 - np.mean(reported))
