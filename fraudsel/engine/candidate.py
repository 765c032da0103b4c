"""What the engine fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fraudsel.core.arrays import digest
from fraudsel.core.errors import InputError
from fraudsel.estimators.recipe import Steps, as_key, own_code, to_recipe

BLEND = "Blend"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One recipe. ``name`` is made of the recipe alone; ``varied`` is what sets it apart in its grid.

    A blend has ``members`` and no steps of its own.
    """

    name: str
    grid: str
    params: dict[str, Any]
    steps: Steps
    train_days: int | None = None
    varied: tuple[str, ...] = ()
    version: str | int | None = None
    members: tuple[Candidate, ...] = ()

    @classmethod
    def blend(cls, members: Sequence[Candidate]) -> Candidate:
        """The mean log-odds of some candidates, in whatever order. Its ``train_days`` are their longest."""
        plain = {one.name: one for member in members for one in member.members or [member]}
        if len(plain) < 2:
            raise InputError(f"A blend needs two or more different candidates, and got {len(plain)}.")
        names = sorted(plain)
        days = max((one.train_days for one in plain.values() if one.train_days), default=None)
        name = f"Blend of {' and '.join(f'[{name}]' for name in names)}"
        return cls(
            name, BLEND, {"members": len(names)}, [], days, members=tuple(plain[name] for name in names)
        )

    @property
    def windows(self) -> list[int | None]:
        """The ``train_days`` of each fit that it is made of."""
        return [one.train_days for one in self.members or [self]]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        steps = [[name, to_recipe(step)] for name, step in self.steps]
        members = [{"name": one.name, "grid": one.grid, **one.recipe} for one in self.members]
        recipe = {"steps": steps, "train_days": self.train_days, "version": self.version}
        return recipe | ({"members": members} if members else {})

    @cached_property
    def key(self) -> str:
        """Equal for candidates that learn the same thing from the same rows."""
        steps = [step for _, step in self.recipe["steps"]]
        return digest(as_key([steps, self.version]), *(member.key for member in self.members))

    @cached_property
    def cacheable(self) -> bool:
        own = self.version is None and own_code(self.recipe["steps"])
        return not own and all(member.cacheable for member in self.members)
