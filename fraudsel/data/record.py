"""The record of a reading, which travels in the frame's ``attrs`` until a model's schema takes it over."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fraudsel.core.schema import ReadOptions

_ATTRS_KEY = "fraudsel"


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
    recorded: bool = False
    """The reader saw the rows raw, so that this record tells the whole story."""
    zoned: bool = False
    """Times were put into the zone of the options."""
    unread_roles: dict[str, str] = field(default_factory=dict)
    """The roles that unread columns seem to hold."""
    labels: list[str] | None = None
    feed: dict[str, Any] = field(default_factory=dict)
    silence: dict[str, Any] = field(default_factory=dict)
    """The feed's last day, and the days of silence that its own gaps would excuse."""
    rates: dict[str, dict[str, float]] | None = None
    currency: str | None = None
    """The one sign that the amounts bore."""


def reading(tx: pd.DataFrame) -> Reading:
    """The record that the reader left on a frame, or an empty one."""
    return Reading(**json.loads(tx.attrs.get(_ATTRS_KEY, "{}")))


def is_checked(tx: pd.DataFrame) -> bool:
    """Whether the frame has been through the reader, so that its text need not be looked into again."""
    return _ATTRS_KEY in tx.attrs


def record(tx: pd.DataFrame, how: Reading) -> None:
    # One string, because pandas deep-copies attrs at every operation.
    tx.attrs = {**tx.attrs, _ATTRS_KEY: json.dumps(vars(how))}
