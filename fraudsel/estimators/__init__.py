"""Samplers, encoders and scalers, and the short names of every estimator. Nothing here knows a transaction."""
