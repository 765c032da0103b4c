"""Oversampling by LU (Cholesky) simulation."""

from typing import Any

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata
from sklearn.utils import check_random_state

# Added to the diagonal, so that twin columns, or fewer rows than columns, still have a Cholesky factor.
_JITTER = 1e-10


class LUSampler(BaseOverSampler):
    """Add new frauds that have the real ones' marginals and rank correlation.

    The frauds' columns become normal scores; Gaussian rows are drawn with the scores' correlation,
    and go back through each column's quantiles. Columns of whole numbers stay whole, and flags keep
    their two values. A column with many ties, such as a flag, keeps only part of its correlation.
    ``sampling_strategy`` is as for imblearn's oversamplers.

    >>> X, y = np.random.default_rng(0).normal(size=(100, 3)), np.array([0] * 90 + [1] * 10)
    >>> rows, labels = LUSampler(random_state=0).fit_resample(X, y)
    >>> np.bincount(labels), len(np.unique(rows, axis=0))
    (array([90, 90]), 180)
    """

    def __init__(self, *, sampling_strategy: Any = "auto", random_state: Any = None) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        random = check_random_state(self.random_state)
        rows, labels = [X], [y]
        for label, missing in self.sampling_strategy_.items():
            if not missing:
                continue
            real = X[np.flatnonzero(y == label)]
            if real.shape[0] < 2:
                raise ValueError(
                    f"LUSampler needs at least 2 rows of class {label} to simulate from, and got 1. "
                    "Train on more rows, or use RandomOverSampler."
                )
            real = (real.toarray() if sparse.issparse(real) else real).astype(np.float64)
            rows.append(_simulate(real, missing, random).astype(X.dtype))
            labels.append(np.full(missing, label, dtype=y.dtype))
        if sparse.issparse(X):
            return sparse.vstack([type(X)(part) for part in rows], format=X.format), np.hstack(labels)
        return np.vstack(rows), np.hstack(labels)


def _simulate(real: NDArray[np.float64], n: int, random: np.random.RandomState) -> NDArray[np.float64]:
    scores = ndtri((rankdata(real, axis=0) - 0.5) / len(real))
    scores -= scores.mean(axis=0)
    lengths = np.linalg.norm(scores, axis=0)
    scores /= np.where(lengths > 0, lengths, 1)  # A constant column is correlated with nothing.
    correlation = scores.T @ scores
    np.fill_diagonal(correlation, 1 + _JITTER)
    levels = ndtr(np.linalg.cholesky(correlation) @ random.standard_normal((real.shape[1], n)))
    return np.column_stack([_quantiles(*pair) for pair in zip(real.T, levels, strict=True)])


def _quantiles(column: NDArray[np.float64], levels: NDArray[np.float64]) -> Any:
    values = np.sort(column)
    if len(values) > 2 and len(np.unique(values)) == 2:  # A flag, even if scaled, has no values between.
        return np.where(levels < np.mean(values == values[0]), values[0], values[-1])
    between = np.interp(levels, np.linspace(0, 1, len(values)), values)
    # Rounded here, because the cast back to an integer column would cut toward zero.
    return np.rint(between) if np.array_equal(values, np.rint(values)) else between
