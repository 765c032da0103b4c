"""Choose fraud-detection models honestly."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that the command line answers --help without importing scikit-learn.
_NAMES = {
    "data": ("as_transactions", "inspect", "read_transactions", "simulate"),
    "errors": ("InputError",),
    "features": ("HANDBOOK_FEATURES", "add_features"),
    "folds": ("PrequentialSplit",),
    "metrics": ("Costs", "card_precision_at_k", "card_precision_scorer", "make_metric", "register_metric"),
    "sampling": ("LUSampler", "MissingFirstUnderSampler", "MultipleSMOTE", "PercentSampler", "SizeSampler"),
    "search": ("Grid",),
    "search.catalog": ("make", "register"),
    "search.scaling": ("ContinuousScaler",),
    "selection": ("Run", "load_run", "select"),
    "studies": ("ratio_sweep", "resampling_leak"),
    "weekly": ("Project", "backtest", "reselect"),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
_SUBPACKAGES = ("handbook", "plots", "sampling")

if TYPE_CHECKING:
    from fraudsel.data import as_transactions, inspect, read_transactions
    from fraudsel.data.simulate import simulate
    from fraudsel.errors import InputError
    from fraudsel.features import HANDBOOK_FEATURES, add_features
    from fraudsel.folds import PrequentialSplit
    from fraudsel.metrics import (
        Costs,
        card_precision_at_k,
        card_precision_scorer,
        make_metric,
        register_metric,
    )
    from fraudsel.sampling import (
        LUSampler,
        MissingFirstUnderSampler,
        MultipleSMOTE,
        PercentSampler,
        SizeSampler,
    )
    from fraudsel.search import Grid
    from fraudsel.search.catalog import make, register
    from fraudsel.search.scaling import ContinuousScaler
    from fraudsel.selection import Run, load_run, select
    from fraudsel.studies import ratio_sweep, resampling_leak
    from fraudsel.weekly import Project, backtest, reselect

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
