"""The rising curve from a classifier's score to the log-odds of fraud."""

import numpy as np

from fraudsel.core.arrays import Floats


def stretch(score: Floats, bounded: bool) -> Floats:
    """A scale with room for every score: log-odds, with the far tails drawn in."""
    score = np.asarray(score)
    if bounded:
        score = np.log(np.maximum(score, 5e-324)) - np.log(np.maximum(1 - score, 2.0**-54))
    return np.asarray(np.arcsinh(score))


def rising_curve(levels: Floats, frauds: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Centred isotonic regression: the middle of each isotonic step, and its log-odds. ``levels`` ascend."""
    from scipy.optimize import isotonic_regression  # Slow to import, and scoring does without it.

    # Platt's targets: a finite sample never justifies a probability of exactly 0 or 1.
    high, low = (frauds.sum() + 1) / (frauds.sum() + 2), 1 / (rows.sum() - frauds.sum() + 2)
    steps = isotonic_regression((high * frauds + low * (rows - frauds)) / rows, weights=rows)
    starts = steps.blocks[:-1]
    rate = steps.x[starts]
    return np.add.reduceat(levels * rows, starts) / steps.weights, np.log(rate) - np.log1p(-rate)
