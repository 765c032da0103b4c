"""Choose fraud-detection models honestly."""

__version__ = "0.1.0"
