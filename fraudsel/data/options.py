"""What the user tells the reader, and what the reader tells back."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from fraudsel.core.schema import ReadOptions

_ATTRS_KEY = "fraudsel"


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
    options: dict[str, Any] = field(default_factory=lambda: ReadOptions().model_dump())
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
