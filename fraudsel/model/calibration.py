"""From a classifier's score to a probability of fraud, with the ranking unchanged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit
lazy from scipy.optimize import brentq

from fraudsel.core.arrays import Flags, Floats
from fraudsel.metrics.reliability import rising_curve, stretch

# A slight slope everywhere keeps distinct scores distinct where the fitted curve is flat.
_SLOPE = 0.01


@dataclass(frozen=True)
class Calibration:
    """Centred isotonic regression, smoothed: a rising line through the middle of each isotonic step.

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
    def fit(cls, score: Floats, label: Flags, *, bounded: bool, weight: Floats | None = None) -> Self:
        levels, which = np.unique(score, return_inverse=True)
        weight = np.ones(len(which)) if weight is None else weight / min(1.0, weight.mean())
        rows, frauds = np.bincount(which, weight), np.bincount(which, weight * label)
        knots, log_odds = rising_curve(stretch(levels, bounded), frauds, rows)
        curve = cls(knots.tolist(), log_odds.tolist(), bounded)
        odds = curve._log_odds(levels)
        return replace(
            curve, shift=brentq(lambda shift: rows @ expit(odds + shift) - frauds.sum(), -60, 60, xtol=1e-6)
        )
