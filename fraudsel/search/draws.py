"""The further candidates that a budget buys: boosters drawn along a seeded sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import qmc

from fraudsel.engine.candidate import Candidate
from fraudsel.search.grid import Grid, expand
from fraudsel.search.portfolio import BOOSTED, DEEP

# Each setting of one of the portfolio's boosters is multiplied by a factor between these.
_FACTORS = {
    "num_leaves": (0.4, 4),
    "min_child_samples": (0.4, 5),
    "colsample_bytree": (0.4, 2),
    "reg_lambda": (0.1, 10),
    "n_estimators": (0.7, 3),
    "learning_rate": (0.6, 1.4),
}


def _grid(base: Candidate, point: Sequence[float]) -> Grid:
    *steps, (_, booster) = base.steps
    usual = booster.get_params()
    factors = {
        name: low * (high / low) ** at
        for (name, (low, high)), at in zip(_FACTORS.items(), point, strict=True)
    }
    factors["learning_rate"] /= factors["n_estimators"]  # More trees take smaller steps.
    params: dict[str, Any] = {name: float(f"{usual[name] * factor:.2g}") for name, factor in factors.items()}
    params |= {
        name: round(params[name]) for name in params if isinstance(usual[name], int) and name != "reg_lambda"
    }
    params["colsample_bytree"] = min(params["colsample_bytree"], 1.0)
    values = {f"clf__{name}": [value] for name, value in params.items()}
    return Grid(booster, values, steps=steps, name="Drawn boosted trees", train_days=base.train_days)


def drawn(portfolio: Sequence[Candidate], count: int, seed: int) -> list[Candidate]:
    """The first draws around the portfolio's boosters. A larger count gives the same ones, and more."""
    bases = [one for one in portfolio if one.grid in (BOOSTED, DEEP)]
    if count < 1 or not bases:
        return []
    # Any first part of a Halton sequence covers the space evenly.
    points = qmc.Halton(1 + len(_FACTORS), seed=np.random.default_rng(seed)).random(count)
    return expand([_grid(bases[int(which * len(bases))], point) for which, *point in points], seed)
