"""What a model's scores still get wrong, and how much of that a banding of the rows would put right."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, expit

from fraudsel.core.arrays import Flags, Floats
from fraudsel.search.pasts import BANDS

Bands = NDArray[np.uint8]
# Added to a band's weight, so that a handful of rows cannot promise much, nor move far in one step.
_CAUTION, _DAMPING = 15, 5


@dataclass(frozen=True, eq=False)
class Residuals:
    """Rows in time order."""

    log_odds: Floats
    label: Flags

    @cached_property
    def loss(self) -> float:
        return float(np.logaddexp(0, self.log_odds).sum() - self.log_odds[self.label].sum())

    @cached_property
    def errors(self) -> tuple[Floats, Floats]:
        """Each row's label less its probability, and that error's variance."""
        probability = expit(self.log_odds)
        return self.label - probability, probability * (1 - probability)

    def _sums(self, bands: Any) -> list[NDArray[Any]]:
        """Of the errors and of their variances, by band. Rows with no past, in band 0, are left as they are."""
        bands = bands.astype(np.intp)
        return [np.bincount(bands, values, BANDS) * (np.arange(BANDS) > 0) for values in self.errors]

    def promise(self, bands: Bands) -> float:
        """The loss that one Newton step for each band would take away: a cheap guess at `gain`."""
        error, weight = self._sums(bands)
        return float((error**2 / (weight + _CAUTION)).sum() / 2)

    def _shifted(self, bands: Bands, steps: int) -> Residuals:
        for _ in range(steps):
            error, weight = self._sums(bands)
            # Newton's step overshoots in a band that is mostly fraud; arcsinh leaves a small one as it is.
            self = Residuals(self.log_odds + np.arcsinh(error / (weight + _DAMPING))[bands], self.label)
        return self

    def gain(self, bands: Bands) -> float:
        """The loss that goes when each band's log-odds are shifted to fit."""
        return self.loss - self._shifted(bands, 3).loss

    def after(self, bands: Bands) -> Residuals:
        return self._shifted(bands, 3).levelled()

    def levelled(self) -> Residuals:
        """With the scores' spread and each period's level put right, for which no entity should get credit."""
        periods = (1 + 4 * np.arange(len(self.label)) // len(self.label)).astype(np.uint8)
        for _ in range(4):
            self = self._shifted(periods, 1)
            error, weight = self.errors
            centred = self.log_odds - np.average(self.log_odds, weights=weight)
            slope = np.clip(error @ centred / (weight @ centred**2 + 1), -1, 0.5)
            self = Residuals(self.log_odds + slope * centred, self.label)
        return self

    def luck(self, bands: Bands, tried: int) -> float:
        """A gain that the best of so many useless bandings reaches in under 1 search of 100.

        Twice such a gain is chi-squared, with a degree of freedom for each band that has rows enough.
        """
        weight = self._sums(bands)[1]
        return float(chdtri(1 + (weight / (weight + 1)).sum(), 0.01 / tried) / 2)
