"""Stop when a day, or its labels, did not arrive. An unattended job would otherwise learn from the hole."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints
from fraudsel.core.clock import DAY, Day, Times
from fraudsel.core.errors import InputError

# A day is thin below this share of the usual rows for its weekday.
_THIN = 0.65
_WEEKS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])


def daily_counts(time: Times, start: np.datetime64, end: np.datetime64) -> Ints:
    """The number of ascending times on each day from ``start`` up to ``end``."""
    return np.diff(np.searchsorted(time, np.arange(start, end + DAY).astype(time.dtype)))


def accepted_days(days: Day | Iterable[Day]) -> list[np.datetime64]:
    return [
        clock.midnight(day, "accept_days")
        for day in (days if isinstance(days, Iterable) and not isinstance(days, str) else [days])
    ]


def check_days_delivered(
    time: Times, start: np.datetime64, end: np.datetime64, accept: Iterable[Day] = ()
) -> None:
    """Refuse a day with far fewer rows than the same weekday has in the weeks around it."""
    first = time[0].astype("datetime64[D]")
    counts, accepted = daily_counts(time, first, end), accepted_days(accept)
    delivered = int((time[-1].astype("datetime64[D]") - first) / DAY) + 1
    # The first day of an export is often a part of one.
    for at in range(max(int((start - first) / DAY), 1), len(counts)):
        peers = at + 7 * _WEEKS
        peers = peers[(peers >= 0) & (peers < min(len(counts), delivered))]
        earlier, later = counts[peers[peers < at]], counts[peers[peers > at]]
        # A lasting change of volume lifts only one side, so the lower side is the measure.
        usual = min((np.median(side) for side in (earlier, later) if len(side)), default=0)
        day, rows = first + at * DAY, counts[at]
        if rows < _THIN * usual and usual - rows > 4.5 * np.sqrt(usual) and day not in accepted:
            state = f"looks half-delivered: it has {rows:,} rows" if rows else "is missing: it has no rows"
            raise InputError(
                f"The day {day} {state}, where about {usual:,.0f} are usual. Deliver it and run again or, "
                f"if the day really was that quiet, pass --accept-day {day} (accept_days=)."
            )


def check_labels_arrive(
    tx: pd.DataFrame, as_of: np.datetime64, delay_days: int, accept: Iterable[Day] = ()
) -> None:
    """Refuse when far fewer frauds became known in the last days than in the weeks before."""
    frauds = tx.loc[clock.is_fraud(tx), [name for name in clock.COLUMNS if name in tx]]
    opened = clock.times(tx)[0].astype("datetime64[D]") + delay_days * DAY
    counts = daily_counts(np.sort(clock.known_at(frauds, delay_days)), max(as_of - 84 * DAY, opened), as_of)
    if as_of - DAY in accepted_days(accept):
        return
    for days in range(min(42, len(counts) - 14), 0, -1):
        before, seen = counts[:-days][-42:], counts[-days:].sum()
        expected = before.mean() * days
        # Frauds come in bursts and chargebacks in batches, so the days' own variance sets the bar.
        spread = np.sqrt(max(before.var(), before.mean()) * days)
        if seen <= 0.1 * expected and expected - seen > 3.5 * spread:
            raise InputError(
                f"Labels seem to have stopped arriving: {seen} frauds became known in the {days} days before {as_of}, "
                f"where about {expected:,.0f} are usual. Mend the label feed and run again or, if fraud really "
                f"fell, pass --accept-day {as_of - DAY} (accept_days=)."
            )
