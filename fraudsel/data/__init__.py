"""Transactions: reading them from files or memory, and simulating them."""

from fraudsel.data.door import as_transactions, inspect, normalise, read_transactions
from fraudsel.data.options import Reading, ReadOptions, reading
from fraudsel.data.simulate import simulate, write_days
from fraudsel.data.summary import require_roles

__all__ = [
    "ReadOptions",
    "Reading",
    "as_transactions",
    "inspect",
    "normalise",
    "read_transactions",
    "reading",
    "require_roles",
    "simulate",
    "write_days",
]
