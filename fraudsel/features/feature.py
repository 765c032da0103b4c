"""What a feature is. Its name, its description, its look-back and its values all follow from the declaration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fraudsel.core.roles import LABEL
from fraudsel.features.entities import Entity
from fraudsel.features.history import DAY, Past
from fraudsel.features.ranges import Values
from fraudsel.features.wording import Wording, plain, time_span

_NO_ONE = Entity("", ())


@dataclass(frozen=True)
class Feature:
    """An ``aggregate`` over the last ``days`` of an ``entity``, or of the row alone where it has no entity.

    ``named`` and ``means`` are templates, filled in from the other fields, so that one declaration serves
    every entity and window.
    """

    named: str
    means: str
    aggregate: Callable[[Past, Feature], Values]
    days: float = 0
    says: Wording = plain
    """Puts one value into words."""
    reads: tuple[str, ...] = ()
    """The columns of numbers that it aggregates, such as the amount or the label."""
    entity: Entity = _NO_ONE
    of: Entity = _NO_ONE
    """Another entity, whose ids it compares or counts."""
    delayed: bool = False
    """Whether the window ends one delay ago, as every window over the label does."""
    further_days: float = 0
    """How far the rows in its window look back in their turn."""
    source: Feature | None = None
    """A feature of another entity, which this one reads off its frauds."""
    dtype: type = np.float32

    def but(self, **changes: Any) -> Feature:
        return replace(self, **changes)

    @cached_property
    def name(self) -> str:
        entity, of = self.entity.name, self.of.name
        window = "1HOUR" if self.days == 1 / 24 else f"{self.days:g}DAY"
        return self.named.format(entity=entity, ENTITY=entity.upper(), of=of, OF=of.upper(), window=window)

    def worded(self, template: str) -> str:
        window = time_span(self.days)
        last = window.removeprefix("an ").removeprefix("a ")
        return template.format(entity=self.entity.name, of=self.of.name, window=window, last=last)

    @property
    def description(self) -> str:
        return self.worded(self.means)

    @cached_property
    def span(self) -> int:
        return round(self.days * DAY)

    @property
    def uses_labels(self) -> bool:
        return LABEL in self.reads

    @property
    def entities(self) -> list[Entity]:
        return [one for one in (self.entity, self.of, (self.source or self).entity) if one.columns]

    @property
    def columns(self) -> list[str]:
        """Every column that it needs, the time aside."""
        return [*(column for one in self.entities for column in one.columns), *self.reads]

    def lookback_days(self, delay_days: int) -> float:
        """Its value depends on no row that is this many days older, or more."""
        return self.days + self.further_days + delay_days * (self.delayed or self.uses_labels)
