"""The engine by itself, on one fold of a plain table: three quarters to train on, and the rest to score."""

import os
import sys
from types import ModuleType

import numpy as np
from sklearn.linear_model import LogisticRegression

from fraudsel.core.roles import LABEL, WEIGHT
from fraudsel.core.settings import Settings
from fraudsel.engine.dataset import Dataset
from fraudsel.engine.engine import Engine
from fraudsel.features import FeatureSet
from fraudsel.folds import VALIDATION, Fold, Rows
from fraudsel.metrics import resolve
from fraudsel.search.grid import expand


def engine_for(table, metrics=("average_precision",), **settings):
    named = [name for name in table if name not in (LABEL, WEIGHT)]
    dataset = Dataset(
        table, FeatureSet(build=None, delay_days=0, built=[], named=named), slice(0, len(table))
    )
    rows, cut = Rows(np.arange(len(table)), table[LABEL].to_numpy() == 1), len(table) * 3 // 4
    fold = Fold(VALIDATION, 0, rows.take(rows.positions[:cut]), rows.take(rows.positions[cut:]))
    return Engine(dataset, resolve(list(metrics)), Settings.of({"n_jobs": 1} | settings)), fold


def scored(table, grids, **options):
    """Each candidate's outcome."""
    (engine, fold), candidates = engine_for(table, **options), expand(grids, seed=0)
    with engine:
        engine.evaluate(candidates, [fold])
    return [engine.outcomes[candidate.name, fold] for candidate in candidates]


def fitted(table, grid, **options):
    """The grid's first pipeline, and the rows and labels that it did not train on."""
    engine, fold = engine_for(table, **options)
    with engine:
        pipeline = engine.fit(expand([grid], seed=0)[0], fold)
    return pipeline, engine.dataset.matrix(fold.test.positions), fold.test.label


def only_here(monkeypatch):
    """A logistic regression from a module that no other process can import."""
    module = ModuleType("only_here")
    module.Linear = type("Linear", (LogisticRegression,), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", module)
    return module.Linear()


class Fatal(LogisticRegression):
    """Ends its process as it is fitted. It lives here so that a worker can import it."""

    def __init__(self, how="crash"):
        super().__init__()
        self.how = how

    def fit(self, X, y):
        if self.how == "crash":
            os._exit(1)
        if self.how == "exit":
            sys.exit()
        return super().fit(X, y)
