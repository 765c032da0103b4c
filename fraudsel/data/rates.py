"""Exchange rates as users give them: one rate each, or a table by day, long or wide, in memory or in a file."""

import datetime as dt
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.schema import ReadOptions, Schema
from fraudsel.data import cells as c
from fraudsel.data import frames, numbers, sources, suggest, times
from fraudsel.data.cells import Cells, Intake, Origin
from fraudsel.data.currencies import ALWAYS, Rates, code_of
from fraudsel.data.naming import Wanted
from fraudsel.data.stack import read_stack

_LAYOUTS = (
    "Give it the columns day, currency and rate, or a column of days and one for each currency, "
    "or only currency and rate."
)


def options_of(given: Mapping[str, Any]) -> ReadOptions:
    """The reader's keywords, checked. A table of rates becomes a mapping, which can be stored."""
    rates = given.get("rates")
    if isinstance(rates, pd.Series):
        rates = rates.to_dict() if rates.index.nlevels == 1 else rates.rename("rate").reset_index()
    options = ReadOptions.of({**given, "rates": None if frames.is_frame(rates) else rates})
    if options.time_origin and not options.time_unit:
        raise InputError(
            f"time_origin needs the unit that the time counts: add {c.flag('time_unit', 'hour')}."
        )
    if not frames.is_frame(rates):
        return options
    table = frames.as_pandas(rates)
    origin = Origin(index=table.index)
    table = table if table.index.dtype.kind == "i" else table.reset_index()
    columns = {
        str(name): c.from_series(one) for name, one in frames.series_of(table, with_index=False).items()
    }
    return options.replace(
        rates=_from_table(columns, Intake(ReadOptions(day_first=options.day_first), origin))
    )


def rates_of(options: ReadOptions, schema: Schema | None = None) -> Rates | None:
    """The rates to convert by. A schema's own stay as they were, and its file adds later days and new currencies."""
    given: Any = options.rates
    own = schema.rates if schema and schema.rates and given == schema.options.rates else {}
    if isinstance(given, str):
        given = _from_file(given, options) if sources.exists(given) or not own else {}
    elif given is None:
        return None
    rates: Rates = {}
    for code, rate in (*given.items(), *own.items()):
        by_day = rate if isinstance(rate, Mapping) else {ALWAYS: rate}
        rates.setdefault(code_of(code), {}).update({_day(day): one for day, one in by_day.items()})
    return {code: dict(sorted(by_day.items())) for code, by_day in rates.items() if by_day}


def _day(day: str) -> str:
    try:
        return dt.date.fromisoformat(day).isoformat()  # Tables have thousands, and this is the quick way.
    except ValueError:
        return str(clock.midnight(day, "A rate's day"))


def _from_file(path: str, options: ReadOptions) -> Rates:
    # The rates come from another system than the transactions, so their own dates have the first word.
    plain = ReadOptions(encoding=options.encoding)
    stack = read_stack(sources.list_files(path, []), Wanted({}), plain, [])
    try:
        return _from_table(stack.columns, Intake(plain, stack.origin))
    except InputError:
        told = plain.replace(day_first=options.day_first, decimal=options.decimal)
        return _from_table(stack.columns, Intake(told, stack.origin))


def _from_table(columns: Mapping[str, Cells], intake: Intake) -> Rates:
    rest = dict(columns)
    days: Any = ALWAYS
    if day := next((name for name, cells in rest.items() if suggest.is_dated(name, cells)), None):
        days = times.moments(day, [rest.pop(day)], intake, required=True).astype("datetime64[D]").astype(str)
    named = [name for name in rest if re.search(r"(?i)currency|ccy|code", name)]
    worded = [name for name in rest if name in named or not numbers.looks_numeric(rest[name], intake)]
    figures = [name for name in rest if name not in worded]
    if worded:  # Beside a column of currencies there may be one that names the base.
        figures = figures if len(figures) < 2 else [name for name in figures if "rate" in name.lower()]
        worded.sort(key=lambda name: -len(c.distinct(rest[name])[0]))
    # A wide table may name its base too.
    is_long = bool(worded) and len(figures) == 1 and not re.fullmatch("[A-Z]{3}", figures[0])
    figures = figures if is_long else [name for name in rest if name not in worded]
    if not figures or not (is_long or all(len(name) <= 4 for name in figures)):
        raise InputError(f"The rates' columns are {c.listing([*map(c.masked, columns)], 8)}. {_LAYOUTS}")
    codes = c.filled_text(rest[worded[0]]).to_pylist() if is_long else None
    entries = pd.concat(
        pd.DataFrame({"rate": _figures(name, rest[name], intake), "code": codes or name, "day": days})
        for name in figures
    ).dropna()
    entries = entries.assign(code=entries["code"].map(code_of)).drop_duplicates()
    if (twice := entries.duplicated(["code", "day"])).any():
        _, code, when = entries[twice.to_numpy()].iloc[0]
        raise InputError(
            f"There are two rates for {c.masked(code)}{f' on {when}' * bool(day)}. Keep one. {_LAYOUTS}"
        )
    return {
        str(code): dict(zip(own["day"], own["rate"].tolist(), strict=True))
        for code, own in entries.groupby("code")
    }


def _figures(name: str, cells: Cells, intake: Intake) -> Any:
    mend = "A rate is what one unit of the currency is worth: correct it, or leave it blank."
    values = numbers.numbers(name, cells, intake, mend)
    if (bad := (values <= 0) | np.isinf(values)).any():
        intake.refuse(name, cells, bad, f", which is not a number above 0. {mend}")
    return values
