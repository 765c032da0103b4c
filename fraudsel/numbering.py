"""Cards and terminals as small integers, for features, folds and metrics alike."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def codes(ids: Any) -> NDArray[np.intp]:
    """Number the ids from 0. Each row without one stands alone, rather than joining one big card.

    >>> codes(["b", None, "a", "b", None]).tolist()
    [0, 2, 1, 0, 3]
    """
    found, distinct = pd.factorize(ids if hasattr(ids, "dtype") else pd.Series(ids, dtype=object))
    numbers: NDArray[np.intp] = np.asarray(found, dtype=np.intp)
    missing = np.flatnonzero(numbers < 0)
    numbers[missing] = len(distinct) + np.arange(len(missing))
    return numbers
