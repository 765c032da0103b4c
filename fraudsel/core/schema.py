"""How the user's rows are read. A model keeps its schema, and reads new rows exactly as it read its own."""

import codecs
import datetime as dt
import math
import os
import zoneinfo
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from fraudsel.core.errors import InputError
from fraudsel.core.options import Flag, Options, Record, listed

_PANEL = "Reading the data"


def _encoding(name: str | None) -> str | None:
    try:
        "".encode(codecs.lookup(name or "utf-8").name)
    except LookupError:
        raise InputError(f"{name!r} is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    return name


def _zone(name: str | None) -> str | None:
    try:
        zoneinfo.ZoneInfo(name or "UTC")
    except KeyError, ValueError, OSError:
        raise InputError(f"{name!r} is not a time zone. Name one such as Europe/Brussels or UTC.") from None
    return name


def _text(value: Any) -> str | None:
    return None if value is None else ",".join(map(str, listed(value)))


def _names(value: Any) -> list[str]:
    return [name.strip() for names in listed(value) for name in str(names).split(",")]


def _singular(unit: Any) -> Any:
    short = {"s": "second", "ms": "millisecond", "min": "minute", "h": "hour", "d": "day"}
    return short.get(unit.lower(), unit.lower().removesuffix("s")) if isinstance(unit, str) else unit


def _origin(value: Any) -> str | None:
    try:
        moment = None if value is None else dt.datetime.fromisoformat(str(value))
    except ValueError:
        moment = dt.datetime.min
    if moment and not 1700 <= moment.year <= 2250:
        raise InputError(f"time_origin is {value!r}. Write it like 2024-01-31 or 2024-01-31T14:05:00.")
    return moment.isoformat() if moment else None


def _rate(currency: Any, value: Any) -> float:
    try:
        if 0 < (rate := float(value)) < math.inf:
            return rate
    except TypeError, ValueError:
        pass
    raise InputError(f"The rate of {currency} is {value!r}. Give what one unit is worth: a number above 0.")


def _rates(value: Any) -> Any:
    if isinstance(value, str) and "=" in value and not os.path.exists(value):  # noqa: PTH110 (any length)
        value = dict(pair.partition("=")[::2] for pair in value.split(","))
    if isinstance(value, str | os.PathLike):
        return os.path.abspath(os.path.expanduser(value))  # noqa: PTH100, PTH111 (links stay links)
    if not isinstance(value, Mapping | None):
        raise InputError(
            f'rates is {value!r}. Give a mapping such as {{"EUR": 1, "JPY": 0.0061}}, or a table.'
        )
    return {
        str(currency): {str(day): _rate(currency, one) for day, one in rate.items()}
        if isinstance(rate, Mapping)
        else _rate(currency, rate)
        for currency, rate in (value or {}).items()
    } or None


Values = Annotated[str | None, BeforeValidator(_text), Flag(_PANEL, metavar="VALUE")]
Unit = Literal["millisecond", "second", "minute", "hour", "day", "week"]
_RATE = Flag(_PANEL, "--rate", "CODE=RATE", help="What one unit of a currency is worth, such as JPY=0.0061.")
_RATES = Flag(_PANEL, "--rates", "FILE", help="A table of exchange rates by day.")


class ReadOptions(Options):
    """Answers to what a file cannot say by itself. ``None`` leaves the answer to the evidence."""

    fraud_value: Values = None
    """The label that means fraud, or several with commas between. Every other one is genuine."""
    unlabelled_value: Values = None
    """The label that means "not known", such as 2 or -1, or several with commas between."""
    blank_labels: Annotated[Literal["unknown", "genuine"], Flag(_PANEL)] = "unknown"
    """What a blank label means. An unknown row is history, and is neither trained on nor scored."""
    declined_value: Values = None
    """The status that means declined, or several with commas between. Every other one went through."""
    rates: Annotated[
        dict[str, float | dict[str, float]] | str | None, BeforeValidator(_rates), _RATE, _RATES
    ] = None
    """What one unit of each currency is worth: a mapping, or a table by day."""
    time_unit: Annotated[Unit | None, BeforeValidator(_singular), Flag(_PANEL)] = None
    """What the time counts, where it is a counter rather than a date."""
    time_origin: Annotated[str | None, BeforeValidator(_origin), Flag(_PANEL, metavar="DATE")] = None
    """The moment from which the time counts. By default, 1970-01-01."""
    day_first: Annotated[bool | None, Flag(_PANEL, "--day-first/--month-first")] = None
    """Whether 01/02/2024 is the first of February, where no other date settles it."""
    decimal: Annotated[Literal[".", ","] | None, Flag(_PANEL)] = None
    """The decimal mark, where no other amount settles it."""
    timezone: Annotated[str | None, AfterValidator(_zone), Flag(_PANEL, metavar="ZONE")] = None
    """The zone into which times with an offset, and epoch times, are put, such as Europe/Brussels. UTC by default."""
    duplicates: Annotated[Literal["earliest", "refuse", "latest"], Flag(_PANEL)] = "refuse"
    """For a repeated id: latest suits overlapping exports, and earliest a payment's captures and refunds."""
    encoding: Annotated[str | None, AfterValidator(_encoding), Flag(_PANEL, metavar="NAME")] = None
    """The files' text encoding."""
    sheet: Annotated[str | None, Flag(_PANEL, metavar="NAME")] = None
    """The sheet to read in a workbook."""
    header: Annotated[list[str], BeforeValidator(_names), Flag(_PANEL, metavar="NAME,NAME")] = []
    """The columns' names, for files with no header row."""
    label_columns: Annotated[dict[str, str], Flag(_PANEL, "--label-column", "ROLE=NAME")] = {}
    """The label feed's own columns, such as id="Charge ID"."""


class Feed(Record):
    """How a label feed was read."""

    columns: dict[str, list[str]] = {}
    day_first: bool | None = None
    first_day: str | None = None
    """The day of its first label."""


class Schema(Record):
    """Which of the user's columns hold which role, how they were read, and the type of each column in use."""

    columns: dict[str, str | list[str]] = {}
    options: ReadOptions = ReadOptions()
    has_id: bool = True
    recorded: bool = True
    """False for a frame that came with no record of its reading, as after a merge: its options are unknown."""
    labels: list[str] | None = None
    """The files of the label feed; empty for a feed in memory, and None with no feed."""
    feed: Feed = Feed()
    delay_days: int = 7
    """How late labels may be before the feed counts as stale."""
    rates: dict[str, dict[str, float]] | None = None
    """The rates that converted the amounts, by currency and day; empty where they are lost, and None with none."""
    currency: str | None = None
    """The one currency of amounts that were not converted."""
    types: dict[str, Literal["number", "text"]] = {}
    spellings: dict[str, dict[str, str]] = {}
    """For each column of text, ids included: the formats that turn 7 or True into "007" or "true" again."""
