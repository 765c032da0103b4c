"""Samplers that imbalanced-learn lacks, and the way that the engine runs any sampler."""

from fraudsel.sampling.apply import resample, takes_raw_rows

__all__ = ["resample", "takes_raw_rows"]
