"""The vocabulary that every other layer shares: roles, the clock, settings, findings and errors."""

__version__ = "0.2.0"
