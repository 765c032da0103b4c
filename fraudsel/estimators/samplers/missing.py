"""Undersampling that drops the least complete rows."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from imblearn.under_sampling import RandomUnderSampler
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing, check_random_state


class MissingFirstUnderSampler(RandomUnderSampler):
    """Drop the genuine rows with the most missing values first, and among equals at random.

    The frauds keep their gaps, so a model can learn that a gap means fraud. The folds show whether
    that hurts: their scored rows are never sampled.

    >>> X = np.array([[1.0], [np.nan], [3.0], [np.nan], [5.0], [np.nan]])
    >>> MissingFirstUnderSampler().fit_resample(X, [0, 0, 0, 0, 1, 1])[0].ravel()
    array([ 1.,  3.,  5., nan])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        name: RandomUnderSampler._parameter_constraints[name]
        for name in ("sampling_strategy", "random_state")
    }

    def __init__(self, *, sampling_strategy: Any = "auto", random_state: Any = None) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        shuffled = check_random_state(self.random_state).permutation(len(y))
        fullest_first = shuffled[np.argsort(_gaps(X)[shuffled], kind="stable")]
        kept = [
            fullest_first[y[fullest_first] == label][: self.sampling_strategy_.get(label)]
            for label in np.unique(y)
        ]
        self.sample_indices_ = np.sort(np.concatenate(kept))
        return _safe_indexing(X, self.sample_indices_), y[self.sample_indices_]


def _gaps(X: Any) -> NDArray[np.intp]:
    """The number of missing values in each row."""
    if sparse.issparse(X):
        cells = X.tocoo()
        return np.bincount(cells.row[np.isnan(cells.data)], minlength=X.shape[0])
    return np.asarray(np.asarray(pd.isna(X), dtype=bool).sum(axis=1))
