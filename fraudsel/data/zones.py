"""UTC times as the wall clocks of a zone show them, in true order."""

import bisect
import datetime as dt
import zoneinfo
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.clock import DAY, Times


def wall_times(utc: Times, zone: str) -> Times:
    """When the clocks go back, an hour comes twice. Both are squeezed into that hour, so no row passes another.

    >>> utc = np.array(["2024-10-27T00:45", "2024-10-27T01:15", "2024-10-27T02:00"], "datetime64[ns]")
    >>> [str(time)[11:19] for time in wall_times(utc, "Europe/Berlin")]
    ['02:22:30', '02:37:30', '03:00:00']
    """
    wall = _plainly(utc, zone)
    known = utc[~np.isnat(utc)]
    if not len(known):
        return wall
    days = np.arange(known.min().astype("datetime64[D]") - DAY, known.max() + 3 * DAY, DAY).astype(utc.dtype)
    offsets = _plainly(days, zone) - days
    for day in np.flatnonzero(offsets[1:] < offsets[:-1]):
        turn, back = _turn(days[day], zone), offsets[day] - offsets[day + 1]
        twice = (utc >= turn - back) & (utc < turn + back)
        wall[twice] = turn + offsets[day + 1] + (utc[twice] - (turn - back)) // 2
    return wall


def _plainly(utc: Times, zone: str) -> Times:
    return np.array(pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None), dtype=utc.dtype)


def _turn(day: np.datetime64, zone: str) -> np.datetime64:
    """The second of this UTC day at which the clocks change."""
    midnight = pd.Timestamp(day, tz="UTC").to_pydatetime()

    def offset(second: int) -> Any:
        return (midnight + dt.timedelta(seconds=second)).astimezone(zoneinfo.ZoneInfo(zone)).utcoffset()

    return day + np.timedelta64(
        bisect.bisect(range(86_400), False, key=lambda s: offset(s) != offset(0)), "s"
    )
