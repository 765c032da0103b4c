"""The rising curve from a classifier's score to the log-odds of fraud."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
lazy from scipy.optimize import isotonic_regression

from fraudsel.core.arrays import Floats

# Isotonic regression alone follows the luck of a few rows, most of all at its ends.
_STIFFNESS = 1e-4


def stretch(score: Floats, bounded: bool) -> Floats:
    """A scale with room for every score: log-odds, with the far tails drawn in."""
    score = np.asarray(score)
    if bounded:
        score = np.log(np.maximum(score, 5e-324)) - np.log(np.maximum(1 - score, 2.0**-54))
    return np.asarray(np.arcsinh(score))


def _smoothed(knots: Floats, frauds: Floats, rows: Floats) -> Floats:
    """The log-odds at the knots by a logistic fit that pays for each bend, so thin steps follow the others."""
    odds = own = np.log(frauds) - np.log(rows - frauds)
    if len(knots) < 3 or knots[0] == knots[-1]:
        return np.asarray(odds)
    widths = np.maximum(np.diff(knots) / (knots[-1] - knots[0]), 0.02)
    bends = np.diff(np.diff(np.eye(len(knots)), axis=0) / widths[:, None], axis=0)
    penalty = 4 * _STIFFNESS * bends.T @ (bends / (widths[:-1] + widths[1:])[:, None])
    for _ in range(50):
        rate = expit(odds)
        step = np.linalg.solve(
            np.diag(rows * rate * (1 - rate) + 1e-6) + penalty, frauds - rows * rate - penalty @ odds
        )
        odds = odds + step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            break
    # A real cliff must stay, so no step moves further than its own rows allow.
    slack = 2 * np.sqrt(1 / frauds + 1 / (rows - frauds))
    return np.asarray(np.maximum.accumulate(np.clip(odds, own - slack, own + slack)))


def rising_curve(levels: Floats, frauds: NDArray[Any], rows: NDArray[Any]) -> tuple[Floats, Floats]:
    """The middle of each step of an isotonic regression, and the smoothed log-odds there. ``levels`` ascend."""
    # Platt's targets: a finite sample never justifies a probability of exactly 0 or 1.
    high, low = (frauds.sum() + 1) / (frauds.sum() + 2), 1 / (rows.sum() - frauds.sum() + 2)
    frauds = high * frauds + low * (rows - frauds)
    starts = isotonic_regression(frauds / rows, weights=rows).blocks[:-1]
    hits, sizes, spread = (np.add.reduceat(values, starts) for values in (frauds, rows, levels * rows))
    return spread / sizes, _smoothed(spread / sizes, hits, sizes)
