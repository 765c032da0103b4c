"""Choose fraud-detection models honestly."""

import importlib
from typing import TYPE_CHECKING, Any

from fraudsel.core import __version__ as __version__

# Names load on first use, so that the command line answers --help without importing scikit-learn.
_NAMES = {
    "data": ("as_transactions", "inspect", "read_transactions", "simulate"),
    "core.errors": ("InputError",),
    "features": ("HANDBOOK_FEATURES", "add_features"),
    "folds": ("PrequentialSplit",),
    "core.costs": ("Costs",),
    "core.window": ("Window",),
    "metrics": ("card_precision_at_k", "card_precision_scorer", "make_metric", "register_metric"),
    "estimators.samplers": (
        "LUSampler",
        "MissingFirstUnderSampler",
        "MultipleSMOTE",
        "PercentSampler",
        "SizeSampler",
    ),
    "search.grid": ("Grid",),
    "estimators.names": ("make", "register"),
    "estimators.scaling": ("ContinuousScaler",),
    "workflows": ("Run", "load_run", "select"),
    "workflows.studies": ("ratio_sweep", "resampling_leak"),
    "workflows.weekly": ("Project", "backtest", "reselect"),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
_SUBPACKAGES = ("handbook", "plots")

if TYPE_CHECKING:
    from fraudsel.core.costs import Costs
    from fraudsel.core.errors import InputError
    from fraudsel.data import as_transactions, inspect, read_transactions
    from fraudsel.data.simulate import simulate
    from fraudsel.estimators.names import make, register
    from fraudsel.estimators.samplers import (
        LUSampler,
        MissingFirstUnderSampler,
        MultipleSMOTE,
        PercentSampler,
        SizeSampler,
    )
    from fraudsel.estimators.scaling import ContinuousScaler
    from fraudsel.features import HANDBOOK_FEATURES, add_features
    from fraudsel.folds import PrequentialSplit
    from fraudsel.metrics import card_precision_at_k, card_precision_scorer, make_metric, register_metric
    from fraudsel.search.grid import Grid
    from fraudsel.workflows import Run, load_run, select
    from fraudsel.workflows.studies import ratio_sweep, resampling_leak
    from fraudsel.workflows.weekly import Project, backtest, reselect

__all__ = [
    "HANDBOOK_FEATURES", "ContinuousScaler", "Costs", "Grid", "InputError", "LUSampler",
    "MissingFirstUnderSampler", "MultipleSMOTE", "PercentSampler", "PrequentialSplit", "Project", "Run",
    "SizeSampler", "add_features", "as_transactions", "backtest", "card_precision_at_k",
    "card_precision_scorer", "inspect", "load_run", "make", "make_metric", "ratio_sweep", "read_transactions",
    "register", "register_metric", "resampling_leak", "reselect", "select", "simulate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"fraudsel.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fraudsel' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fraudsel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
