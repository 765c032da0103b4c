"""From a classifier's score to a probability of fraud, with the ranking unchanged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit

from fraudsel.core.arrays import Flags, Floats

# A slight slope everywhere keeps distinct scores distinct where the fitted curve is flat.
_SLOPE = 0.01


def stretch(score: Floats, bounded: bool) -> Floats:
    """A scale with room for every score: log-odds, with the far tails drawn in."""
    if bounded:
        score = np.log(np.maximum(score, 5e-324)) - np.log(np.maximum(1 - score, 2.0**-54))
    return np.asarray(np.arcsinh(score))


@dataclass(frozen=True)
class Calibration:
    """Centred isotonic regression: a rising line through the middle of each isotonic step.

    ``bounded`` says that the classifier's scores are themselves probabilities.

    >>> score = np.array([0.1, 0.2, 0.6, 0.7, 0.8, 0.9])
    >>> probability = Calibration.fit(score, score > 0.75, bounded=True)(score)
    >>> bool((np.diff(probability) > 0).all()), round(float(probability.mean()), 3)
    (True, 0.333)
    """

    knots: list[float]
    log_odds: list[float]
    bounded: bool
    shift: float = 0.0

    def _log_odds(self, score: Floats) -> Floats:
        z = stretch(score, self.bounded)
        return np.asarray(np.interp(z, self.knots, self.log_odds) + _SLOPE * z + self.shift)

    def __call__(self, score: Floats) -> Floats:
        return np.asarray(expit(self._log_odds(score)))

    @classmethod
    def fit(cls, score: Floats, label: Flags, *, bounded: bool) -> Self:
        levels, which, rows = np.unique(score, return_inverse=True, return_counts=True)
        frauds = int(label.sum())
        # Platt's targets: a finite sample never justifies a probability of exactly 0 or 1.
        target = np.where(label, (frauds + 1) / (frauds + 2), 1 / (len(label) - frauds + 2))
        steps = isotonic_regression(np.bincount(which, target) / rows, weights=rows)
        starts = steps.blocks[:-1]
        knots = np.add.reduceat(stretch(levels, bounded) * rows, starts) / steps.weights
        curve = cls(knots.tolist(), logit(steps.x[starts]).tolist(), bounded)
        odds = curve._log_odds(levels)
        return replace(
            curve, shift=brentq(lambda shift: rows @ expit(odds + shift) - frauds, -60, 60, xtol=1e-6)
        )
