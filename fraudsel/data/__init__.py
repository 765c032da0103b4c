"""Transactions: reading them from files or memory, and simulating them."""

from fraudsel.core.schema import ReadOptions
from fraudsel.data.options import Reading, reading
from fraudsel.data.reader import (
    as_transactions,
    conform,
    inspect,
    normalise,
    read_as,
    read_transactions,
    schema_of,
)
from fraudsel.data.simulate import simulate, write_days
from fraudsel.data.summary import require_roles

__all__ = [
    "ReadOptions",
    "Reading",
    "as_transactions",
    "conform",
    "inspect",
    "normalise",
    "read_as",
    "read_transactions",
    "reading",
    "require_roles",
    "schema_of",
    "simulate",
    "write_days",
]
