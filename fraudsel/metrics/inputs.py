"""What every metric is computed from: the facts of some rows, and a model's predictions for them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats, Ints


class _Columns:
    def take(self, rows: Flags | Ints) -> Self:
        return type(self)(**{key: None if col is None else col[rows] for key, col in vars(self).items()})


@dataclass(frozen=True)
class Truth(_Columns):
    """Cards and terminals are codes from `arrays.codes`; days are integers. An absent role is None."""

    label: Flags
    day: Ints | None = None
    card: Ints | None = None
    terminal: Ints | None = None
    amount: Floats | None = None
    weight: Floats | None = None
    hour: Floats | None = None
    """The time of day, from 0 to 24."""

    @property
    def weights(self) -> Floats:
        """How many rows each one stands for."""
        return np.ones(len(self.label)) if self.weight is None else self.weight


@dataclass(frozen=True)
class Predictions(_Columns):
    """What scikit-learn's scorers would ask a model for."""

    score: Floats
    decision: Flags
    probability: Floats | None = None


def day_numbers(days: Any) -> Ints:
    """Integers in day order, from day numbers, dates or times."""
    values = pd.Index(days)
    if values.hasnans:
        raise ValueError("Some rows have no day.")
    if values.dtype.kind in "iuf":
        return np.asarray(np.floor(values) if values.dtype.kind == "f" else values, dtype=np.intp)
    stamps = values if values.dtype.kind == "M" else pd.to_datetime(values, format="ISO8601")
    return np.asarray(stamps.tz_localize(None), dtype="datetime64[D]").astype(np.intp)
