"""What the user tells the reader, and what the reader tells back."""

import codecs
import json
import zoneinfo
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

import pandas as pd

from fraudsel.errors import InputError, nearest

_ATTRS_KEY = "fraudsel"
_CHOICES: dict[str, tuple[object, ...]] = {
    "blank_labels": ("unknown", "genuine"),
    "day_first": (None, True, False),
    "decimal": (None, ".", ","),
    "duplicates": ("refuse", "latest"),
}


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file cannot say by itself. ``None`` leaves the answer to the evidence."""

    fraud_value: str | None = None
    """The label that means fraud, or several with commas between. Every other one is genuine."""
    blank_labels: Literal["unknown", "genuine"] = "unknown"
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    decimal: str | None = None
    timezone: str | None = None
    """The zone into which times with an offset, and epoch times, are put. UTC by default."""
    duplicates: Literal["refuse", "latest"] = "refuse"
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                allowed = " or ".join(repr(choice) for choice in choices if choice is not None)
                raise InputError(f"{name} is {value!r}. It must be {allowed}.")
        if self.fraud_value is not None:
            object.__setattr__(self, "fraud_value", str(self.fraud_value))
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f"{self.encoding!r} is not an encoding. Try utf-8, cp1252 or utf-16.") from None
        try:
            if self.timezone is not None:
                zoneinfo.ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError, TypeError):
            raise InputError(
                f"{self.timezone!r} is not a time zone. Name one such as Europe/Brussels or UTC."
            ) from None


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """Options from keywords, with the nearest right name for a misspelt one."""
    names = [option.name for option in fields(ReadOptions)]
    for name in given:
        if name not in names:
            raise InputError(f"The reader has no option {name!r}. {nearest(name, names)}")
    return ReadOptions(**given)


def flag(name: str, value: str) -> str:
    """An option as a message offers it, for both kinds of user.

    >>> flag("fraud_value", "VALUE")
    '--fraud-value VALUE (in Python, fraud_value="VALUE")'
    """
    return f'--{name.replace("_", "-")} {value} (in Python, {name}="{value}")'


@dataclass(frozen=True)
class Reading:
    """How a frame was read. ``columns`` and ``options`` read next week's files the same way."""

    columns: dict[str, str | list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=lambda: asdict(ReadOptions()))
    has_id: bool = True
    files: int = 0
    skipped_files: int = 0
    unread: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def reading(tx: pd.DataFrame) -> Reading:
    """The record that the reader left on a frame, or an empty one."""
    return Reading(**json.loads(tx.attrs.get(_ATTRS_KEY, "{}")))


def is_recorded(tx: pd.DataFrame) -> bool:
    return _ATTRS_KEY in tx.attrs


def record(tx: pd.DataFrame, how: Reading) -> None:
    # One string, because pandas deep-copies attrs at every operation.
    tx.attrs = {**tx.attrs, _ATTRS_KEY: json.dumps(asdict(how))}
