"""What the engine fits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fraudsel.estimators.recipe import Steps, as_key, own_code, to_recipe


@dataclass(frozen=True, eq=False)
class Candidate:
    """One recipe. ``name`` is made of the recipe alone; ``summary`` is what sets it apart in its grid."""

    name: str
    grid: str
    params: dict[str, Any]
    steps: Steps
    train_days: int | None = None
    varied: tuple[str, ...] = ()
    version: str | int | None = None

    @cached_property
    def recipe(self) -> dict[str, Any]:
        steps = [[name, to_recipe(step)] for name, step in self.steps]
        return {"steps": steps, "train_days": self.train_days, "version": self.version}

    @cached_property
    def key(self) -> str:
        """Equal for candidates that learn the same thing from the same rows."""
        return as_key([[step for _, step in self.recipe["steps"]], self.version])

    @cached_property
    def cacheable(self) -> bool:
        return self.version is not None or not own_code(self.recipe["steps"])
