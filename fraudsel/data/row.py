"""One raw row at a time, read as `conform` reads many.

The usual Python values take a short way. Anything else goes through `conform`, so nothing is parsed in two ways.
"""

import datetime as dt
import math
import re
import zoneinfo
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CURRENCY, DECLINED, ID, LABEL, RATE, ROLES, TABLE, TIME, Role
from fraudsel.core.schema import Schema
from fraudsel.data import cells as c
from fraudsel.data import typed
from fraudsel.data.again import check_currency, conform
from fraudsel.data.cells import Intake, Origin
from fraudsel.data.currencies import ALWAYS
from fraudsel.data.formats import flat
from fraudsel.data.naming import Wanted, find, joined
from fraudsel.data.rates import rates_of
from fraudsel.data.spelling import UNTRIMMED, respelt

_ISO = re.compile(
    r"(?:19|20)\d\d-\d\d-\d\d(?:[ T](?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:\d\d)?)?",
    re.A,
)
_DIGITS = re.compile(r"[1-9]\d{0,17}|0", re.A)
_CODE = re.compile(r"(?![-+]?\d+[eE])[\w@.+:/|*-]*[A-Za-z_*][\w@.+:/|*-]*|0\d+", re.A)
_DECIMAL = re.compile(r"-?\d{1,15}(?:\.(?:\d\d?|\d{4,}))?", re.A)
_SCALARS = (str, int, float, np.generic, dt.date, dt.time, dt.timedelta, type(None), type(pd.NA), Decimal)
_LONG_WAY = sentinel("_LONG_WAY")


class RowReader:
    """Turns a raw row into the values of the role columns and of the schema's other columns.

    Times are Timestamps, ids are integers or text, and a blank is None, NaN or NaT. A field that is known only
    after the payment may be absent, and is then absent from the result, as is any that is not ``needed``.
    """

    def __init__(self, schema: Schema, needed: Collection[str] | None = None) -> None:
        self.schema = schema = schema.replace(labels=None)
        roles = [TABLE[role] for role in schema.columns if not TABLE[role].later and role != "currency"]
        self._needed = {*(role.column for role in roles), *schema.types} if needed is None else set(needed)
        self._zone = zoneinfo.ZoneInfo(schema.options.timezone or "UTC")
        self._layout = lru_cache(64)(self._layout_of)
        # Labels, statuses and currencies have few values, so the reader's own parsers can be asked once for each.
        self._parsed = lru_cache(4096, typed=True)(self._parse)
        self._respelt = lru_cache(4096, typed=True)(self._respell)
        self._rates = lru_cache(8)(self._rates_on)

    def __reduce__(self) -> tuple[Any, ...]:
        return RowReader, (self.schema, self._needed)

    def read(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        if not hasattr(row, "keys"):
            raise InputError(
                f"A row must map its fields' names to their values, and this is a {type(row).__name__}."
            )
        row = flat(dict(row))
        roles, others = self._layout(tuple(row))
        values = {role.column: self._role(role, [row[key] for key in keys]) for role, keys in roles}
        for name, key, read in others:
            values[name] = read(name, row[key])
        if any(value is _LONG_WAY for value in values.values()) or not self._convert(values, row):
            return self._by_conform(row, values)
        if values.get(DECLINED) and values.get(LABEL) == 0:
            values[LABEL] = math.nan
        return values

    def read_id(self, value: Any) -> Any:
        """A transaction's id, as `read` gives it."""
        return self._role(TABLE["id"], list(value) if isinstance(value, tuple | list) else [value])

    def read_time(self, value: Any) -> pd.Timestamp:
        return self._role(TABLE["time"], [value])

    def _layout_of(
        self, keys: tuple[Any, ...]
    ) -> tuple[list[tuple[Role, list[Any]]], list[tuple[str, Any, Any]]]:
        own = {str(key): key for key in keys}
        found = Wanted(self.schema.columns, optional=ROLES, again=True).resolve(own, "the row")
        others = {name: key for name in self.schema.types if (key := find(name, own)) is not None}
        absent = [
            joined(name)
            for role, name in self.schema.columns.items()
            if ROLES[role] in self._needed and role not in found
        ]
        if absent := absent + [
            name for name in self.schema.types if name in self._needed and name not in others
        ]:
            raise InputError(
                f"The row has no field {c.listing([repr(c.masked(name)) for name in absent], 8)}, which the model "
                "needs. Add it, with None where it is blank."
            )
        readers: dict[str, Callable[[str, Any], Any]] = {"number": self._number, "text": self._text}
        return (
            [(TABLE[role], [own[name] for name in names]) for role, names in found.items()],
            [(name, own[key], readers[self.schema.types[name]]) for name, key in others.items()],
        )

    def _role(self, role: Role, parts: list[Any]) -> Any:
        value: Any = _LONG_WAY
        if role.kind == "time" and len(parts) == 1:
            value = self._time(parts[0], role)
        elif role.kind == "time" and len(parts) == 2 and all(isinstance(part, str) for part in parts):
            value = self._time(" ".join(parts), role)
        elif role.kind == "id":
            ids = [self._id(part, role, len(parts) > 1) for part in parts]
            plain = not any(one is None or one is _LONG_WAY or "|" in str(one) for one in ids)
            value = ids[0] if len(ids) == 1 else "|".join(map(str, ids)) if plain else _LONG_WAY
        elif role.kind == "amount":
            value = self._number(role.column, parts[0])
            return (
                _LONG_WAY if isinstance(parts[0], bool | np.bool_) else value
            )  # Its sign may name a currency.
        elif role.kind == "weight" and isinstance(parts[0], float | int) and 0 < parts[0] < math.inf:
            value = float(parts[0])
        if value is not _LONG_WAY:
            return value
        _check_scalars(joined(self.schema.columns.get(role.name, role.column)), parts)
        return self._parsed(role, *(None if _is_blank(part) else part for part in parts))

    def _parse(self, role: Role, *parts: Any) -> Any:
        intake = Intake(self.schema.options, Origin(), schema=self.schema)
        name = joined(self.schema.columns.get(role.name, role.column))
        columns = [c.from_series(pd.Series([part])) for part in parts]
        return _plain(pd.Series(typed.parse(role, name, columns, intake)), role.kind == "id")

    def _time(self, value: Any, role: Role) -> Any:
        if isinstance(value, str) and _ISO.fullmatch(value):
            try:
                value = dt.datetime.fromisoformat(value)
            except ValueError:
                return _LONG_WAY
        elif type(value) is int and 1e9 <= value < 4e9 and self.schema.options.time_unit is None:
            value = dt.datetime.fromtimestamp(value, dt.UTC)
        if not isinstance(value, dt.datetime) or value is pd.NaT or not 1900 <= value.year < 2200:
            return pd.NaT if (value is None or value is pd.NaT) and not role.filled else _LONG_WAY
        if value.tzinfo is None:
            return pd.Timestamp(value).as_unit("ns")
        wall = value.astimezone(self._zone).replace(tzinfo=None)
        clock = dt.datetime.combine(wall.date(), wall.time())
        repeated = self._zone.utcoffset(clock.replace(fold=0)) != self._zone.utcoffset(clock.replace(fold=1))
        return _LONG_WAY if repeated or not self.schema.recorded else pd.Timestamp(wall).as_unit("ns")

    def _id(self, value: Any, role: Role, is_part: bool) -> Any:
        spelling = None if is_part else self.schema.spellings.get(role.column)
        if isinstance(value, str):
            if _DIGITS.fullmatch(value):
                return int(value) if spelling is None else value
            return value if _CODE.fullmatch(value) and value.lower() not in c.BLANKS else _LONG_WAY
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e12:
            value = int(value)
        if isinstance(value, int | np.integer) and not isinstance(value, bool) and abs(int(value)) < 2**63:
            return int(value) if spelling is None else _LONG_WAY if spelling else str(value)
        return None if _is_blank(value) and not role.filled else _LONG_WAY

    def _number(self, name: str, value: Any) -> Any:
        if isinstance(value, float | np.floating):
            return _LONG_WAY if name == AMOUNT and math.isinf(value) else float(value)
        if isinstance(value, int | np.integer | np.bool_) and abs(int(value)) < 2**63:
            return float(value) if name == AMOUNT else _number(int(value))
        if isinstance(value, str) and _DECIMAL.fullmatch(value):
            return float(value)
        return math.nan if _is_blank(value) or (isinstance(value, str) and not value) else _LONG_WAY

    def _text(self, name: str, value: Any) -> Any:
        spelling = self.schema.spellings.get(name, {})
        if isinstance(value, str):
            return value if UNTRIMMED in spelling else value.strip(c.SPACES) or spelling.get("")
        if _is_blank(value):
            return spelling.get("")
        return (
            self._respelt(name, value) if isinstance(value, int | float | np.number | np.bool_) else _LONG_WAY
        )

    def _respell(self, name: str, value: Any) -> Any:
        cells, intake = c.from_series(pd.Series([value])), Intake(self.schema.options, Origin())
        return respelt(name, cells, self.schema.spellings.get(name, {}), intake)[0].as_py()

    def _rates_on(self, day: dt.date | None) -> dict[str, float]:
        """The file of rates is read again for each new day."""
        known = rates_of(self.schema.options, self.schema) or {}
        latest = {
            code: [r for start, r in by_day.items() if start <= str(day or ALWAYS)]
            for code, by_day in known.items()
        }
        return {code: rates[-1] for code, rates in latest.items() if rates}

    def _convert(self, values: dict[str, Any], row: Mapping[Any, Any]) -> bool:
        """Convert the amount, or say that this is no usual case."""
        if AMOUNT not in values:
            return True
        if RATE in row:
            return False
        if self.schema.options.rates is None:
            check_currency(self.schema, [values.get(CURRENCY)], converted=False)
            return True
        rate = self._rates(values[TIME].date() if TIME in values else None).get(values.get(CURRENCY, ""))
        if rate is not None:
            values[AMOUNT] *= rate
        return rate is not None

    def _by_conform(self, row: Mapping[Any, Any], values: Mapping[str, Any]) -> dict[str, Any]:
        roles, others = self._layout(tuple(row))
        keys = [
            *(key for _, keys in roles for key in keys),
            *(key for _, key, _ in others),
            *[RATE] * (RATE in row),
        ]
        for key in keys:
            _check_scalars(key, [row[key]])
        tx = conform(pd.DataFrame({key: [row[key]] for key in keys}), self.schema)
        ids = {ID, *(role.column for role, _ in roles if role.kind == "id")}
        read = {name: _plain(tx[name], name in ids) for name in values}
        return read | {name: _number(tx[name].iloc[0]) for name, _, how in others if how == self._number}


def _number(value: Any) -> float:
    """A float, unless that would round a long integer."""
    return int(value) if isinstance(value, int | np.integer) and abs(int(value)) >= 2**53 else float(value)


def _is_blank(value: Any) -> bool:
    return (
        value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value))
    )


def _check_scalars(name: Any, values: list[Any]) -> None:
    if odd := [value for value in values if not isinstance(value, _SCALARS)]:
        raise InputError(
            f"In the row, {c.masked(name)} is a {type(odd[0]).__name__}. Give one number, text or time."
        )


def _plain(column: pd.Series, is_id: bool) -> Any:
    """The one value of a column, in Python's own types."""
    value = column.iloc[0]
    if column.dtype.kind in "iuf" and not is_id:
        return float(value)
    if column.dtype.kind != "M" and pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value
