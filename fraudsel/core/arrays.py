"""The few operations on columns that every layer needs."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def codes(ids: Any) -> Ints:
    """Number the ids from 0. Each row without one stands alone, rather than joining one big card.

    >>> codes(["b", None, "a", "b", None]).tolist()
    [0, 2, 1, 0, 3]
    """
    found, distinct = pd.factorize(ids if hasattr(ids, "dtype") else pd.Series(ids, dtype=object))
    numbers: Ints = np.asarray(found, dtype=np.intp)
    missing = np.flatnonzero(numbers < 0)
    numbers[missing] = len(distinct) + np.arange(len(missing))
    return numbers


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "biuf"


def spaced(positions: Ints, count: int) -> Ints:
    """About ``count`` evenly spaced positions: a sample that needs no seed and covers every day."""
    return positions[:: max(len(positions) // count, 1)]


def digest(*parts: Any) -> str:
    """A hash of texts and arrays."""
    hasher = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        data = np.ascontiguousarray(part).view(np.uint8).data if is_array else repr(part).encode()
        hasher.update(len(data).to_bytes(8))
        hasher.update(data)
    return hasher.hexdigest()[:40]
