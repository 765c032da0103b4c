"""Which candidates the folds cannot tell from the best.

``values`` has a row per candidate and a column per fold. More is better, and NaN marks a fold not scored.
"""

import numpy as np
from scipy.special import stdtrit

from fraudsel.core.arrays import Flags, Floats

_ERROR_RATE = 0.05


def _behind(values: Floats) -> np.ma.MaskedArray:
    """How far each trails, on each fold, the best of those with the most folds."""
    scored = np.ma.masked_invalid(values)
    folds = scored.count(axis=1)
    best = np.argmax(np.where(folds == folds.max(), scored.mean(axis=1).filled(-np.inf), -np.inf))
    return np.ma.asarray(scored[best] - scored)


def gaps(values: Floats) -> Floats:
    """How far each candidate trails the best, as a mean over the folds that both have."""
    return np.asarray(_behind(values).mean(axis=1).filled(np.nan))


def margin(values: Floats, overlap: float = 0.0) -> float:
    """The largest gap that chance explains: among equal candidates, any exceeds it in about 1 run of 20.

    It is a paired t-interval. The spread is pooled over the candidates, and the error rate shared among their
    pairs. Where folds reuse rows, ``overlap`` (test rows per training row) is Nadeau and Bengio's correction.
    """
    behind = _behind(values)
    rivals = behind[(behind.count(axis=1) > 1) & (behind != 0).any(axis=1).filled(False)]
    if not len(rivals):
        return 0.0
    freedom = int((rivals.count(axis=1) - 1).sum())
    scatter = np.ma.vstack([rivals - rivals.mean(axis=1, keepdims=True), np.zeros(values.shape[1])])
    variance = 2 * ((scatter - scatter.mean(axis=0)) ** 2).sum() / freedom
    count, folds = len(rivals) + 1, behind.count(axis=1).max()
    quantile = stdtrit(freedom, 1 - _ERROR_RATE / (count * (count - 1)))
    return float(quantile * np.sqrt(variance * (1 / folds + overlap)))


def tied(values: Floats, overlap: float = 0.0) -> Flags:
    """The candidates whose gap is within the one `margin`.

    >>> tied(np.array([[0.70, 0.60, 0.65], [0.69, 0.62, 0.63], [0.60, 0.51, 0.54]])).tolist()
    [True, True, False]
    """
    return gaps(values) <= margin(values, overlap)
