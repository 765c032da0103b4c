"""Transactions: reading them from files or memory, and simulating them."""

from fraudsel.core.schema import ReadOptions
from fraudsel.data.again import conform, read_as, schema_of
from fraudsel.data.card_numbers import card_numbers_as_text
from fraudsel.data.currencies import require_one_currency
from fraudsel.data.frames import as_pandas
from fraudsel.data.reader import as_transactions, inspect, normalise, read_transactions
from fraudsel.data.record import Reading, reading
from fraudsel.data.row import RowReader
from fraudsel.data.simulate import simulate, write_days
from fraudsel.data.summary import findings, likely_time, require_roles

__all__ = [
    "ReadOptions",
    "Reading",
    "RowReader",
    "as_pandas",
    "as_transactions",
    "card_numbers_as_text",
    "conform",
    "findings",
    "inspect",
    "likely_time",
    "normalise",
    "read_as",
    "read_transactions",
    "reading",
    "require_one_currency",
    "require_roles",
    "schema_of",
    "simulate",
    "write_days",
]
