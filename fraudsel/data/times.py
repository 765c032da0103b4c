"""Moments, however they are written, as naive ``datetime64[ns]``."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fraudsel.core.clock import Times
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake, Mask, flag
from fraudsel.data.zones import wall_times

_NS = "datetime64[ns]"
_NAT = np.datetime64("NaT", "ns")
_UNREADABLE = (
    ", which is not a date between 1700 and 2250. Write it like 2024-01-31 14:05:00, or remove the row."
)
_COUNTER = (
    "If it is a counter, say what it counts and from when, as in --time-unit hour --time-origin 2024-01-01 "
    '(in Python, time_unit="hour", time_origin="2024-01-01").'
)
_MONTH = r"(?:19|20)\d\d[-/.M]?(?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/.](?:19|20)\d\d|[A-Za-z]{3,9}[- ](?:19|20)\d\d"
_ONLY_MONTHS = (
    ", a month, but dated folds and features need the day. Name a column with the day if there is one. "
    "Otherwise leave out the time role, and use undated folds: sort the rows by month, and test on the later ones "
    'with kind = "time" under [folds] (in Python, cv=TimeSeriesSplit()), or hold out whole months with '
    'kind = "group" and groups = "{name}" (in Python, cv=GroupKFold(), groups="{name}").'
)
_PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:[ T,_]+|:)(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AP]M)?\s*(?P<zone>[A-Z]{1,4}|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?)?)?$"
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)|(\d{4})(\d\d)(\d\d)")
_MONTH_NAME = re.compile(
    r"(?i)(?:[a-z]+,? )?(?:\d\d?[a-z]*[-/. ]*[a-z]{3,}|[a-z]{3,}[. ]+\d\d?[a-z]*\b)[-/., ]*\d{2,4}"
)
# CST, BST and IST each name several zones.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_EPOCH_UNITS = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}


def moments(name: str, columns: Sequence[Cells], intake: Intake, *, required: bool) -> Times:
    """The times in one column, or in several that hold their parts."""
    cells = columns[0] if len(columns) == 1 else _joined(name, columns, intake)
    values = _one_column(name, cells, intake)
    if required and (blank := np.isnat(values)).any():
        intake.refuse(
            name, cells, blank, ", but every transaction needs a time. Fill it in, or remove the row."
        )
    return values


def _one_column(name: str, cells: Cells, intake: Intake) -> Times:
    if pa.types.is_timestamp(cells.type) and (typed := c.cast(cells, pa.timestamp("ns"))) is not None:
        return _local(name, c.to_numpy(typed), intake) if cells.type.tz else c.to_numpy(typed)
    if c.is_number(cells):
        return _from_numbers(name, cells, intake)
    strings = c.filled_text(cells)
    if (typed := c.cast(strings, pa.timestamp("ns"))) is not None:
        return c.to_numpy(typed)
    if (typed := c.cast(strings, pa.timestamp("ns", "UTC"))) is not None:
        return _local(name, c.to_numpy(typed), intake)
    numeric = c.matches(strings, r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
    if not numeric.any():
        return _from_text(name, strings, intake)
    digits = pc.replace_substring(pc.if_else(numeric, strings, None), ",", ".")
    numbers = c.cast(digits, pa.int64())
    values = _from_numbers(name, digits.cast(pa.float64()) if numbers is None else numbers, intake)
    return np.where(numeric, values, _from_text(name, pc.if_else(numeric, None, strings), intake))


def _local(name: str, utc: Times, intake: Intake) -> Times:
    zone, intake.zoned = intake.options.timezone, True
    if zone is not None:
        intake.note(f"{name} was put into the time of {zone}.")
        return wall_times(utc, zone)
    if intake.schema is not None and not intake.schema.recorded:
        raise c.unrecorded(f"the zone into which to put {name}")
    intake.note(f"{name} is in UTC, so days end at midnight UTC. --timezone names another zone.")
    return utc


def _from_counter(name: str, cells: Cells, unit: str, intake: Intake) -> Times:
    origin, counted = (
        pd.Timestamp(intake.options.time_origin or "1970-01-01"),
        c.to_numpy(cells).astype(np.float64),
    )
    ns, start = pd.Timedelta(**{f"{unit}s": 1}).value, origin.as_unit("ns").value
    if (far := np.abs(start + counted * ns) > 8.5e18).any() or (far := np.abs(counted * ns) > 9e18).any():
        intake.refuse(
            name, cells, far, f", which is centuries away when counted in {unit}s. Check --time-unit."
        )
    values = np.where(np.isnan(counted), _NAT, (start + _scaled(counted, ns, 1000)).view(_NS))
    made_up = (
        "" if intake.options.time_origin else " --time-origin names the true start, and so the true weekdays."
    )
    intake.note(f"{name} was read as {unit}s since {origin}.{made_up}")
    is_utc = origin.tz is not None or (
        intake.options.time_origin is None and intake.options.timezone is not None
    )
    return _local(name, values, intake) if is_utc else values


def _from_numbers(name: str, cells: Cells, intake: Intake) -> Times:
    """The size of the numbers tells their unit: no two of the ranges overlap."""
    if intake.options.time_unit is not None:
        return _from_counter(name, cells, intake.options.time_unit, intake)
    values = c.to_numpy(cells).astype(np.float64)
    filled = ~np.isnan(values)
    if not filled.any():
        return np.full(len(values), _NAT)
    usual = np.median(values[filled])

    def within(low: float, high: float) -> bool:
        if low <= usual < high and (stray := filled & ~((values >= low) & (values < high))).any():
            intake.refuse(
                name, cells, stray, f", far from the other times. Correct it, or remove the row. {_COUNTER}"
            )
        return bool(low <= usual < high)

    for unit, ns in _EPOCH_UNITS.items():
        if within(3e17 / ns, 4.2e18 / ns):
            intake.note(f"{name} was read as {unit} since 1970.")
            whole = c.to_numpy(pc.fill_null(cells, 0)) if pa.types.is_integer(cells.type) else None
            ticks = _scaled(values, ns, 1000) if whole is None else whole.astype(np.int64) * ns
            return _local(name, np.where(filled, ticks.view(_NS), _NAT), intake)
    if within(25_569, 73_051):
        intake.note(f"{name} was read as a spreadsheet's day numbers.")
        return np.where(filled, _scaled(values - 25_569, 86_400 * 10**9, 10**9).view(_NS), _NAT)
    if not any(within(1.97e7 * shift, 2.1e7 * shift) for shift in (1, 1e4, 1e6)):
        _refuse_months(name, c.text(cells), intake)
        intake.refuse(name, cells, filled, f", neither a date nor seconds since 1970. {_COUNTER}")
    spelled = pc.replace_substring_regex(c.text(cells), r"^(\d{8})(\d\d)(\d\d)", r"\1 \2:\3:")
    return _from_text(name, pc.utf8_rtrim(spelled, ":"), intake)


def _refuse_months(name: str, strings: Cells, intake: Intake) -> None:
    if (months := c.matches(strings, _MONTH)).sum() == len(strings) - strings.null_count:
        intake.refuse(name, strings, months, _ONLY_MONTHS.format(name=name))


def _scaled(values: NDArray[np.float64], ns: int, step: int) -> NDArray[np.int64]:
    return np.asarray(np.round(np.nan_to_num(values) * (ns / step)).astype(np.int64) * step)


def _from_text(name: str, strings: Cells, intake: Intake) -> Times:
    """Days and zones are few, so each is parsed once. The time of day is arithmetic."""
    parts = pc.extract_regex(pc.replace_substring_regex(strings, r"[\s\x{a0}\x{202f}]+", " "), _PARTS)

    def part(key: str) -> Cells:
        return c.text(pc.struct_field(parts, key))

    hour, minute, second = (
        np.nan_to_num(c.to_numpy(pc.replace_substring(part(key), ",", ".").cast(pa.float64())))
        for key in ("hour", "minute", "second")
    )
    halved = c.mask(pc.is_valid(part("half")))
    impossible = (hour > np.where(halved, 12, 23)) | (minute > 59) | (second >= 61)
    hour = np.where(halved, hour % 12 + 12 * c.matches(part("half"), "(?i:PM)"), hour)
    zones, rows = c.distinct(part("zone"))
    offset = np.array([_offset_minutes(zone) for zone in zones.to_pylist()], dtype=np.float64)[rows]
    days = _days(name, strings, part("day"), intake)
    filled = c.mask(pc.is_valid(strings))
    if (bad := filled & (np.isnat(days) | impossible | np.isnan(offset))).any():
        _refuse_months(name, strings, intake)
        intake.refuse(name, strings, bad, _UNREADABLE)
    values: Times = days + _scaled((hour * 60 + minute - offset) * 60 + second, 10**9, 1).view("m8[ns]")
    zoned: Mask = c.mask(pc.is_valid(part("zone")))
    if not zoned.any():
        return values
    if intake.options.timezone is None and (bare := filled & ~zoned).any():
        mend = f"Name the zone of such times with {flag('timezone', 'ZONE')}."
        intake.refuse(name, strings, bare, f", with no time zone, while other rows have one. {mend}")
    return np.where(zoned, _local(name, values, intake), values)


def _offset_minutes(zone: str | None) -> float:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone or ""):
        return int(f"{found[1]}1") * (int(found[2]) * 60 + int(found[3] or 0))
    return _ZONE_HOURS.get((zone or "Z").upper(), np.nan) * 60


def _days(name: str, strings: Cells, days: Cells, intake: Intake) -> Times:
    written, rows = c.distinct(days)
    spellings = [day or "" for day in written.to_pylist()]
    found = [_YEAR_LAST.fullmatch(day) for day in spellings]
    left, right = (np.array([int(m[group]) if m else 0 for m in found], dtype=int) for group in (1, 2))
    short = [m for m in found if m and len(m[3]) == 2]
    if len({m[3] for m in short}) > len({m[1] for m in short}):  # years change less often than days or months
        mend = "Write the years with four digits."
        intake.refuse(name, strings, (left > 0)[rows], f", whose year may be first or last. {mend}")
    day_first = intake.options.day_first
    if day_first is None and (left != right).any():
        for_day, for_month = (
            (one > 12) & (one <= 31) & (other <= 12) for one, other in ((left, right), (right, left))
        )
        if not for_day.any() and not for_month.any():
            mend = "Say which with --day-first or --month-first (in Python, day_first=True or False)."
            intake.refuse(name, strings, (left != right)[rows], f", whose day may be first or second. {mend}")
        day_first = bool(for_day[rows].sum() >= for_month[rows].sum())
        intake.settle("day_first", day_first)
    if day_first is not None and any(found):
        order = "day first" if day_first else "month first"
        if (other_way := ((right if day_first else left) > 12)[rows]).any():
            mend = "Write all dates one way, and check --day-first or --month-first (in Python, day_first=)."
            intake.refuse(name, strings, other_way, f", which is not a date when read {order}. {mend}")
        intake.note(f"{name} was read {order}.")
    result: NDArray[np.datetime64] = np.array([_day(day, bool(day_first)) for day in spellings], dtype=_NS)[
        rows
    ]
    return result


def _day(written: str, day_first: bool) -> Any:
    """A whole date only: the parser would fill in a missing year or day from today's."""
    try:
        if found := _YEAR_FIRST.fullmatch(written):
            stamp = pd.Timestamp(*(int(number) for number in found.groups() if number))
        elif found := _YEAR_LAST.fullmatch(written):
            day, month = (found[1], found[2]) if day_first else (found[2], found[1])
            stamp = pd.Timestamp(int(found[3]) + 2000 * (len(found[3]) == 2), int(month), int(day))
        elif _MONTH_NAME.fullmatch(written):
            stamp = pd.Timestamp(written)
        else:
            return _NAT
    except ValueError, OverflowError:
        return _NAT
    return stamp.to_datetime64() if 1700 <= stamp.year <= 2250 else _NAT


def _joined(name: str, columns: Sequence[Cells], intake: Intake) -> Cells:
    """One text column from a date and a time of day, each in one column or in several."""
    parts = [c.filled_text(column) for column in columns]

    def counts(strings: Cells, digits: int) -> bool:
        return bool(c.matches(strings.drop_null(), rf"\d{{1,{digits}}}").all())

    if len(parts) >= 3 and counts(parts[0], 4):
        day, rest = pc.binary_join_element_wise(*parts[:3], "-"), parts[3:]
    else:
        day, rest = parts[0], parts[1:]
        if counts(day, 5):
            day = c.text(pa.chunked_array([_one_column(name, day, intake)]))
        day = pc.replace_substring_regex(day, r"[ T]00?:00(:00(\.0+)?)?$", "")
    if not rest:
        return day
    clock, *after = rest
    while after and counts(after[0], 2):
        clock = pc.binary_join_element_wise(clock, pc.utf8_lpad(after.pop(0), 2, "0"), ":")
    if counts(clock, 6):  # 14, 1405 or 140500
        width = pc.max(pc.utf8_length(clock)).as_py() or 2
        clock = pc.utf8_rpad(pc.utf8_lpad(clock, width + width % 2, "0"), 6, "0")
        clock = pc.replace_substring_regex(clock, r"(\d\d)(\d\d)(\d\d)", r"\1:\2:\3")
    return pc.binary_join_element_wise(day, clock, *after, " ")
