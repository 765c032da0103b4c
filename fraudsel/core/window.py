"""A feature that the user declares."""

from dataclasses import dataclass
from numbers import Real

from fraudsel.core.errors import MAX_DAYS, InputError, nearest

AGGREGATES = ("count", "sum", "mean", "max", "nunique")
_SECOND = 1 / 86_400


@dataclass(frozen=True)
class Window:
    """An aggregate (count, sum, mean, max or nunique) of a column over an entity's last ``days``.

    ``entity`` is one of ``entities=``, a role such as ``"card"``, or a column. The window holds the row itself
    and the entity's rows of earlier times. A window over the label ends one delay ago, so it cannot leak.

    >>> Window("device", days=7, of="email", agg="nunique").name, Window("card", days=0.5).name
    ('device_nunique_email_7d', 'card_count_0.5d')
    """

    entity: str
    days: float
    of: str | None = None
    agg: str = "count"

    def __post_init__(self) -> None:
        for part, name in (("entity", self.entity), ("of", "-" if self.of is None else self.of)):
            if not isinstance(name, str) or not name.strip():
                raise InputError(
                    f"A window's {part} is {name!r}. It must be one name. "
                    'Give several columns a name with entities={"NAME": ["COLUMN", "COLUMN"]}.'
                )
        days: object = self.days
        if isinstance(days, bool) or not isinstance(days, Real) or not _SECOND <= float(days) <= MAX_DAYS:
            raise InputError(
                f"A window's days is {days!r}. It must be a number, from a second (1 / 86400) to {MAX_DAYS:,}."
            )
        # NumPy's numbers cannot be stored as JSON.
        object.__setattr__(self, "days", float(days))
        if self.agg not in AGGREGATES:
            raise InputError(f"A window's agg is {self.agg!r}. {nearest(str(self.agg), AGGREGATES)}")
        if self.of is None and self.agg != "count":
            raise InputError(f'A window with agg="{self.agg}" needs a column. Name it with of="COLUMN".')

    @property
    def name(self) -> str:
        """The name of its column among the features."""
        return "_".join(filter(None, (self.entity, self.agg, self.of, f"{self.days:g}d")))
