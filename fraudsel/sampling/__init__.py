"""Samplers that imbalanced-learn lacks, and the way that the engine runs any sampler."""

from fraudsel.sampling.apply import resample, takes_raw_rows
from fraudsel.sampling.counts import MultipleSMOTE, PercentSampler, SizeSampler
from fraudsel.sampling.lu import LUSampler
from fraudsel.sampling.missing import MissingFirstUnderSampler

__all__ = [
    "LUSampler",
    "MissingFirstUnderSampler",
    "MultipleSMOTE",
    "PercentSampler",
    "SizeSampler",
    "resample",
    "takes_raw_rows",
]
