"""A feature that the user declares."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """An aggregate (count, sum, mean, max or nunique) of a column over an entity's last ``days``."""

    entity: str
    days: float
    of: str | None = None
    agg: str = "count"
