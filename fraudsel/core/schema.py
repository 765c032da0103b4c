"""How the user's rows are read. A model keeps its schema, and reads new rows exactly as it read its own."""

import codecs
import zoneinfo
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from fraudsel.core.errors import InputError
from fraudsel.core.options import Flag, Options, Record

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
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone. Name one such as Europe/Brussels or UTC.") from None
    return name


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


class ReadOptions(Options):
    """Answers to what a file cannot say by itself. ``None`` leaves the answer to the evidence."""

    fraud_value: Annotated[str | None, BeforeValidator(_text), Flag(_PANEL, metavar="VALUE")] = None
    """The label that means fraud, or several with commas between. Every other one is genuine."""
    blank_labels: Annotated[Literal["unknown", "genuine"], Flag(_PANEL)] = "unknown"
    """What a blank label means. An unknown row is history, and is neither trained on nor scored."""
    day_first: Annotated[bool | None, Flag(_PANEL, "--day-first/--month-first")] = None
    """Whether 01/02/2024 is the first of February, where no other date settles it."""
    decimal: Annotated[Literal[".", ","] | None, Flag(_PANEL)] = None
    """The decimal mark, where no other amount settles it."""
    timezone: Annotated[str | None, AfterValidator(_zone), Flag(_PANEL, metavar="ZONE")] = None
    """The zone into which times with an offset, and epoch times, are put, such as Europe/Brussels. UTC by default."""
    duplicates: Annotated[Literal["refuse", "latest"], Flag(_PANEL)] = "refuse"
    """What to do with a repeated id."""
    encoding: Annotated[str | None, AfterValidator(_encoding), Flag(_PANEL, metavar="NAME")] = None
    """The files' text encoding."""
    sheet: Annotated[str | None, Flag(_PANEL, metavar="NAME")] = None
    """The sheet to read in a workbook."""


class Schema(Record):
    """Which of the user's columns hold which role, how they were read, and the type of each column in use."""

    columns: dict[str, str | list[str]] = {}
    options: ReadOptions = ReadOptions()
    has_id: bool = True
    labels: list[str] | None = None
    """The files of the label feed; empty for a feed in memory, and None with no feed."""
    types: dict[str, Literal["number", "text"]] = {}
