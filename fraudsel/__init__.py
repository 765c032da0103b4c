"""Choose fraud-detection models honestly."""

import os

lazy from fraudsel import data, features, handbook, plots, report
lazy from fraudsel.core import __version__
lazy from fraudsel.core.costs import Costs
lazy from fraudsel.core.errors import InputError
lazy from fraudsel.core.findings import DataWarning, Finding
lazy from fraudsel.core.window import Window
lazy from fraudsel.data import as_transactions, inspect, read_transactions
lazy from fraudsel.data.orders import simulate_orders
lazy from fraudsel.data.simulate import simulate
lazy from fraudsel.estimators.names import make, register
lazy from fraudsel.estimators.samplers import (
    LUSampler,
    MissingFirstUnderSampler,
    MultipleSMOTE,
    PercentSampler,
    SizeSampler,
)
lazy from fraudsel.estimators.scaling import ContinuousScaler
lazy from fraudsel.features import HANDBOOK_FEATURES, add_features
lazy from fraudsel.folds import PrequentialSplit
lazy from fraudsel.metrics import card_precision_at_k, card_precision_scorer, make_metric, register_metric
lazy from fraudsel.search.grid import Grid
lazy from fraudsel.workflows.run import Run, load_run
lazy from fraudsel.workflows.select import select
lazy from fraudsel.workflows.studies import ratio_sweep, resampling_leak
lazy from fraudsel.workflows.weekly.backtest import backtest
lazy from fraudsel.workflows.weekly.job import reselect
lazy from fraudsel.workflows.weekly.project import Project

# LightGBM's threads spin while they wait for each other. If another program crowds two of them onto one core,
# GNU OpenMP's default of 300,000 spins makes a fit 60 times slower. It reads this once, when it is loaded.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

__all__ = [
    "HANDBOOK_FEATURES",
    "ContinuousScaler",
    "Costs",
    "DataWarning",
    "Finding",
    "Grid",
    "InputError",
    "LUSampler",
    "MissingFirstUnderSampler",
    "MultipleSMOTE",
    "PercentSampler",
    "PrequentialSplit",
    "Project",
    "Run",
    "SizeSampler",
    "Window",
    "__version__",
    "add_features",
    "as_transactions",
    "backtest",
    "card_precision_at_k",
    "card_precision_scorer",
    "data",
    "features",
    "handbook",
    "inspect",
    "load_run",
    "make",
    "make_metric",
    "plots",
    "ratio_sweep",
    "read_transactions",
    "register",
    "register_metric",
    "report",
    "resampling_leak",
    "reselect",
    "select",
    "simulate",
    "simulate_orders",
]
