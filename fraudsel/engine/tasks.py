"""Cut the fits into tasks of similar cost that share as much as they can, longest first."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fraudsel.engine.fitting import Chain
from fraudsel.estimators.recipe import ESTIMATOR_LIBRARIES, library_of

# A task returns its predictions together, so this bounds a worker's memory.
MAX_CHAINS = 24
_CHEAP = ("Scaler", "Impute", "Encode")


@dataclass(frozen=True)
class Piece:
    """Rows of a fold, made on demand. A cluster keeps them under their key."""

    key: str
    make: Callable[[], Any]


@dataclass(frozen=True)
class Task:
    """``cells`` is the training rows times the features, in millions; ``tag`` is the caller's."""

    chains: list[Chain]
    pieces: list[Piece]
    cells: float
    tag: Any


def _seconds(step: Any) -> float:
    """A rough cost per million cells. It only orders and sizes tasks, and never changes a number."""
    name, library = type(step).__name__, library_of(step)
    if name.endswith(_CHEAP):
        return 0.01
    if library not in ESTIMATOR_LIBRARIES:
        return 100.0
    params = step.get_params()
    depth = min(params.get("max_depth") or params.get("estimator__max_depth") or 25, 25)
    members = params.get("n_estimators") or 100
    if library in ("lightgbm", "xgboost"):
        return float(members * (0.003 * min(depth, 10) if params.get("tree_method") == "exact" else 0.004))
    if name.endswith(("ForestClassifier", "TreesClassifier", "BaggingClassifier")):
        return float(
            members * depth * (0.02 if "Bagging" in name else 0.005) * (0.2 if "Balanced" in name else 1)
        )
    if name == "DecisionTreeClassifier":
        return float(0.035 * depth)
    return 0.1 if name in ("LogisticRegression", "GaussianNB", "SMOTE") or name.startswith("Random") else 5.0


def _cost(chains: Iterable[Chain], cells: float) -> float:
    shared: dict[tuple[str, ...], float] = {}
    for chain in chains:
        for depth, (_, step) in enumerate(chain.steps):
            prefix = tuple(chain.keys[: depth + 1])
            if prefix not in shared or chain.size:
                shared[prefix] = max(shared.get(prefix, 0), _seconds(step))
    return sum(shared.values()) * cells + 0.005 * len(shared)


def _grouped(chains: Iterable[Chain], key: Callable[[Chain], Hashable]) -> list[list[Chain]]:
    groups: dict[Hashable, list[Chain]] = {}
    for chain in chains:
        groups.setdefault(key(chain), []).append(chain)
    return list(groups.values())


def _first_dear_prefix(chain: Chain) -> Hashable:
    depth = next((i for i, (_, s) in enumerate(chain.steps) if not type(s).__name__.endswith(_CHEAP)), 0)
    return tuple(chain.keys[: depth + 1])


def _split(task: Task, share: float) -> list[tuple[float, list[Chain]]]:
    """Keep a dear prefix in one task, unless that task alone would outlast a worker's fair share."""
    units = []
    for unit in _grouped(task.chains, _first_dear_prefix):
        if len(unit) <= MAX_CHAINS and _cost(unit, task.cells) <= share:
            units.append(unit)
            continue
        fits = _grouped(unit, lambda chain: tuple(chain.keys))
        parts = min(len(fits), math.ceil(max(len(unit) / MAX_CHAINS, _cost(unit, task.cells) / share)))
        units += [[chain for fit in fits[i::parts] for chain in fit] for i in range(parts)]
    bins: list[tuple[float, list[Chain]]] = []
    for cost, unit in sorted(((_cost(unit, task.cells), unit) for unit in units), key=lambda pair: -pair[0]):
        if bins and bins[-1][0] + cost <= share / 24 and len(bins[-1][1]) + len(unit) <= MAX_CHAINS:
            bins[-1] = (bins[-1][0] + cost, bins[-1][1] + unit)
        else:
            bins.append((cost, unit))
    return bins


def total_seconds(tasks: Sequence[Task]) -> float:
    return sum(_cost(task.chains, task.cells) for task in tasks)


def balance(tasks: Sequence[Task], workers: int) -> list[Task]:
    """Split tasks so that several workers finish together."""
    share = total_seconds(tasks) / workers
    parts = [
        (cost, Task(chains, t.pieces, t.cells, t.tag)) for t in tasks for cost, chains in _split(t, share)
    ]
    return [task for _, task in sorted(parts, key=lambda pair: -pair[0])]
