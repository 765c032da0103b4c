"""What runs and projects store of a search. Reading them back must not import what searching needs."""

from fraudsel.core.findings import Finding
from fraudsel.core.options import Record


class Discovery(Record):
    """The entities found, in the order that they were taken."""

    entities: dict[str, list[str]] = {}
    gains: dict[str, float] = {}
    """The share of a quick model's log loss that each took away, after those before it."""
    findings: list[Finding] = []


class Sizing(Record):
    """The volume that a portfolio was made for. An undated table is one day."""

    rows_per_day: float
    frauds_per_day: float
    days: int | None = None
    """The history that the latest validation fold can train on."""
