"""Samplers that imbalanced-learn lacks, and the way that the engine runs any sampler."""

from fraudsel.estimators.samplers.apply import resample
from fraudsel.estimators.samplers.counts import MultipleSMOTE, PercentSampler, SizeSampler
from fraudsel.estimators.samplers.lu import LUSampler
from fraudsel.estimators.samplers.missing import MissingFirstUnderSampler

__all__ = [
    "LUSampler",
    "MissingFirstUnderSampler",
    "MultipleSMOTE",
    "PercentSampler",
    "SizeSampler",
    "resample",
]
