"""Every argument of a selection, with its default."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Self

from fraudsel.clock import Day
from fraudsel.errors import InputError, nearest
from fraudsel.files import StrPath
from fraudsel.metrics import Costs, MetricLike

_CHOICES: dict[str, tuple[Any, ...]] = {
    "build": ("extended", "handbook", None),
    "search": ("exhaustive", "race", None),
    "final": ("refit", "vote"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """
    cv: a `PrequentialSplit` (the default for dated data) or any scikit-learn splitter (5 stratified folds).
    as_of, delay_days: short for the same arguments of the `PrequentialSplit`.
    holdout: the test stage of a scikit-learn splitter: a share, a splitter or None.
    groups: the column that a group splitter keeps together; the card by default.
    build: the features to build: "extended", "handbook" or None.
    features, exclude, allow: columns to add, to leave out, and to use though they look like a leak.
    metrics: names or functions; the first one chooses.
    costs: a `Costs`, for the metrics "cost" and "savings" and for the threshold.
    threshold: the rule that sets the alert threshold; least cost with ``costs``, else the best F1.
    search: "exhaustive" (the default for your grids) or "race" (for the portfolio).
    train_scores: also score the training rows of the validation folds, to show overfitting.
    final: "refit" fits the winner on the latest rows; "vote" averages its validation folds' models.
    refit: False leaves the final model out.
    seed: for every estimator and splitter that has none.
    n_jobs, scheduler: local worker processes, or a Dask address or client.
    cache, cache_gb: a folder that keeps predictions between runs, and its size.
    progress: show a bar; by default, in terminals and notebooks.
    """

    cv: Any = None
    as_of: Day | None = None
    delay_days: int | None = None
    holdout: Any = 0.2
    groups: str | None = None
    build: str | None = "extended"
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()
    allow: Sequence[str] = ()
    metrics: MetricLike | Sequence[MetricLike] | None = None
    costs: Costs | None = None
    threshold: Any = None
    search: str | None = None
    train_scores: bool = False
    final: str = "refit"
    refit: bool = True
    seed: int = 0
    n_jobs: int | None = -1
    scheduler: Any = None
    cache: StrPath | None = None
    cache_gb: float = 2.0
    progress: bool | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} is {value!r}. {nearest(str(value), filter(None, choices))}")
        for name in ("features", "exclude", "allow"):
            value = getattr(self, name)
            names = [] if value is None else [value] if isinstance(value, str) else list(value)
            object.__setattr__(self, name, [str(one) for one in names])
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**31:
            raise InputError(f"seed is {self.seed!r}. It must be a whole number from 0 to {2**31 - 1}.")
        object.__setattr__(self, "seed", int(self.seed))
        if not isinstance(self.cache, str | os.PathLike | None):
            raise InputError(f"cache is {self.cache!r}. Give a folder, or None.")
        if self.costs is not None and not isinstance(self.costs, Costs):
            raise InputError(f"costs is {self.costs!r}. Give a Costs, such as fs.Costs(alert=5).")

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        names = [one.name for one in fields(cls)]
        if unknown := [name for name in options if name not in names]:
            raise InputError(f"There is no argument {unknown[0]!r}. {nearest(unknown[0], names)}")
        return cls(**options)
