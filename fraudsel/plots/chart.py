"""A chart as plain data. Matplotlib draws it for `fraudsel.plots`, and the report draws it as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats, Ints
from fraudsel.core.errors import InputError
from fraudsel.folds import TEST, VALIDATION

# The first five stay apart under the common kinds of colour blindness.
PALETTE = BLUE, ORANGE, GREEN, PURPLE, RED = "#2463b4", "#e08a1e", "#1b8a6b", "#9a62b3", "#c43d32"
INK, GREY, PALE = "#1c2733", "#7b8794", "#c9d1da"
STAGE_COLORS = {VALIDATION: ORANGE, TEST: BLUE, "train": GREEN}


@dataclass(frozen=True)
class Series:
    """``style`` "marked" is a line with dots, and "spans" a thick line. NaN breaks a line.

    ``low`` and ``high`` give each point a range. A series with no label stays out of the legend.
    """

    label: str
    x: Any
    y: Any
    color: str = BLUE
    style: Literal["line", "dashed", "marked", "dots", "spans"] = "line"
    low: Any = None
    high: Any = None


@dataclass(frozen=True)
class Axis:
    """A "date" axis holds days since 1970. ``names`` puts text at 0, 1, 2... in place of numbers."""

    title: str = ""
    kind: Literal["number", "share", "log", "date"] = "number"
    limits: tuple[float, float] | None = None
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]


def need_columns(frame: Any, columns: Sequence[str], source: str) -> None:
    if not isinstance(frame, pd.DataFrame) or frame.empty or not set(columns) <= set(frame):
        wanted = f" and the columns {', '.join(columns)}" * bool(columns)
        raise InputError(f"This needs a table with at least one row{wanted}, as {source} gives.")


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} is {value!r}. It must be a whole number, 1 or more.")


def named_axis(names: Sequence[str], title: str = "", *, downwards: bool = False) -> Axis:
    ends = (-0.6, len(names) - 0.4)
    return Axis(title, limits=ends[::-1] if downwards else ends, names=names)


def number_axis(title: str, values: Any) -> Axis:
    """Logarithmic where the values span orders of magnitude, as ratios and penalties do."""
    return Axis(title, "log" if 0 < np.min(values) <= np.max(values) / 50 else "number")


def days(dates: Any) -> Floats:
    """Dates, as text or otherwise, as days since 1970."""
    return np.asarray(dates).astype("datetime64[D]").astype(float)


def thin(*lines: Any, points: int = 300) -> Ints:
    """The positions to keep so that no line moves by more than a pixel or two. Jumps keep both their ends.

    >>> thin(np.repeat([0.0, 1.0], 1000)).tolist()
    [0, 999, 1000, 1999]
    """
    travel = sum(np.abs(np.diff(line)) / (np.ptp(line) or 1) for line in lines)
    distance = np.append(0, np.cumsum(travel))
    moves = np.flatnonzero(np.diff(np.floor(distance / (distance[-1] or 1) * points)))
    return np.unique(np.concatenate([[0, len(distance) - 1], moves, moves + 1]))
