"""Stop when a day, or its labels, did not arrive. An unattended job would otherwise learn from the hole."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints
from fraudsel.core.clock import DAY, Day, Times
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.folds.lateness import lateness
from fraudsel.folds.timeline import Timeline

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


def _thin_days(
    time: Times, start: np.datetime64, end: np.datetime64
) -> Iterator[tuple[np.datetime64, int, float]]:
    """The days with far fewer rows than the same weekday has in the weeks around: their rows, and the usual."""
    first = time[0].astype("datetime64[D]")
    counts = daily_counts(time, first, end)
    delivered = int((time[-1].astype("datetime64[D]") - first) / DAY) + 1
    # The first day of an export is often a part of one.
    for at in range(max(int((start - first) / DAY), 1), len(counts)):
        peers = at + 7 * _WEEKS
        peers = peers[(peers >= 0) & (peers < min(len(counts), delivered))]
        earlier, later = counts[peers[peers < at]], counts[peers[peers > at]]
        # A lasting change of volume lifts only one side, so the lower side is the measure.
        usual = min((float(np.median(side)) for side in (earlier, later) if len(side)), default=0.0)
        if counts[at] < _THIN * usual and usual - counts[at] > 4.5 * np.sqrt(usual):
            yield first + at * DAY, int(counts[at]), usual


def _has_a_hole(time: Times, day: np.datetime64) -> bool:
    """Whether some hours are empty that the day's other hours say should be busy. A holiday thins them all."""
    edges = np.searchsorted(time, np.array([day - 28 * DAY, day, day + DAY, day + 8 * DAY], dtype=time.dtype))
    own, around = time[edges[1] : edges[2]], np.append(time[edges[0] : edges[1]], time[edges[2] : edges[3]])
    hours = np.sort(around - around.astype("datetime64[D]"))
    # Between two of its rows, and before the first and after the last: the share of a usual day that passes.
    passed = np.concatenate([[0], np.searchsorted(hours, own - day, "left"), [len(hours)]])
    widest = np.diff(passed).max() / max(len(hours), 1)
    return bool(hours[0] != hours[-1] and widest > 0.2 and widest * len(own) > 12)


def check_days_delivered(
    time: Times, start: np.datetime64, end: np.datetime64, accept: Iterable[Day] = (), *, strict: bool = True
) -> list[Finding]:
    """Refuse a day that is plainly missing, and return a warning for each other thin one.

    When ``strict``, also refuse a day with hours missing, and any thin day of the last week, which may be arriving.
    """
    accepted, found = accepted_days(accept), []
    for day, rows, usual in _thin_days(time, start, end):
        if day in accepted:
            continue
        holed = rows > 0 and _has_a_hole(time, day)
        state = "looks half-delivered" if holed else "is unusually quiet, or half-delivered"
        state = f"{state}: it has {rows:,} rows" if rows else "is missing: it has no rows"
        thin = Finding(
            "day_thin",
            "warning",
            f"The day {day} {state}, where about {usual:,.0f} are usual.",
            f"Deliver it and run again or, if the day really was that quiet, pass --accept-day {day} (accept_days=).",
        )
        if not rows or (strict and (holed or day >= end - 7 * DAY)):
            raise InputError(str(thin))
        found.append(thin)
    return found


def check_labels_arrive(
    tx: pd.DataFrame, as_of: np.datetime64, delay_days: int, accept: Iterable[Day] = ()
) -> None:
    """Refuse when far fewer frauds became known in the last days than in the weeks before."""
    timeline = Timeline(tx[[name for name in clock.COLUMNS if name in tx]], delay_days)
    if (late := lateness(timeline, as_of)) and late.sure and not late.sudden:
        return  # They are slow rather than stopped, which the folds allow for.
    frauds = timeline.frauds
    opened = timeline.first_day + delay_days * DAY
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
                f"where about {expected:,.0f} are usual. Mend the label feed and run again. If labels take "
                f"that long, give a longer --delay-days; if fraud really fell, pass --accept-day {as_of - DAY} "
                "(accept_days=)."
            )
