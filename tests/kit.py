"""What several test files share. Estimators live here so that worker processes and skops can import them."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fraudsel as fs

QUICK = {"build": "handbook", "n_jobs": 1}
ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parent)}

AS_OF = "2018-07-15"
OVERSAMPLED = fs.Grid(
    LogisticRegression(), steps=[("scaler", StandardScaler()), ("sampler", SMOTE(k_neighbors=2))]
)
OWN_NAMES = {"time": "when", "label": "cbk", "card": "pan", "terminal": "shop", "amount": "eur", "id": "ref"}
RENAMED = dict(
    zip(
        ["TX_DATETIME", "TX_FRAUD", "CUSTOMER_ID", "TERMINAL_ID", "TX_AMOUNT", "TRANSACTION_ID"],
        OWN_NAMES.values(),
        strict=True,
    )
)


def signal_log(days=100, per_day=120, shift=1.5, seed=0):
    """Independent dated rows, one in twenty a fraud. Only the column `signal` tells which."""
    rng, size = np.random.default_rng(seed), days * per_day
    fraud = (rng.random(size) < 0.05).astype(int)
    seconds = np.sort(rng.integers(days * 86_400, size=size))
    return pd.DataFrame({
        "TRANSACTION_ID": np.arange(size),
        "TX_DATETIME": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"),
        "TX_AMOUNT": rng.lognormal(3.5, 1.3, size).round(2),
        "signal": rng.normal(shift * fraud),
        "TX_FRAUD": fraud,
    })  # fmt: skip


def linear(**params):
    return fs.Grid(LogisticRegression(**params))


def pick(tx, grid=None, **settings):
    """The quickest whole selection on a `signal_log`."""
    return fs.select(
        tx, [grid or linear()], **{"build": None, "features": ["signal"], "n_jobs": 1} | settings
    )


def trees(*depths, **options):
    return fs.Grid(DecisionTreeClassifier(random_state=0), {"clf__max_depth": list(depths)}, **options)


def late_labels(tx, shortest, longest, seed=0):
    lag = pd.to_timedelta(np.random.default_rng([seed, 1]).uniform(shortest, longest, len(tx)), unit="D")
    return tx.assign(TX_LABEL_DATETIME=(tx["TX_DATETIME"] + lag).where(tx["TX_FRAUD"] == 1))


def start(*arguments, **options):
    """The command in a process of its own."""
    command = [sys.executable, "-m", "fraudsel", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | ENVIRONMENT, **pipes, **options)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class ByColumn(ClassifierMixin, BaseEstimator):
    """Scores by one column. It fails on training rows whose index reaches ``fails_from``."""

    def __init__(self, column="TX_AMOUNT", fails_from=None, noisy=False):
        self.column, self.fails_from, self.noisy = column, fails_from, noisy

    def fit(self, X, y):
        if self.noisy:
            print("fitting")
        if self.fails_from is not None and X.index.max() >= self.fails_from:
            raise RuntimeError("out of luck")
        self.classes_, self.cut_ = np.array([0, 1]), float(X[self.column].quantile(0.98))
        return self

    def decision_function(self, X):
        return X[self.column].to_numpy(dtype=float) - self.cut_

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


class Gated(ByColumn):
    """Leaves a mark in a folder at each fit, then waits for as long as the folder holds a file "hold"."""

    def __init__(self, column="TX_AMOUNT", folder=""):
        super().__init__(column)
        self.folder = folder

    def fit(self, X, y):
        (Path(self.folder) / f"{os.getpid()}-{time.monotonic_ns()}.fit").touch()
        wait_for(lambda: not (Path(self.folder) / "hold").exists())
        return super().fit(X, y)


class Counting(TransformerMixin, BaseEstimator):
    fits = 0

    def fit(self, X, y=None):
        Counting.fits += 1
        self.fitted_ = True
        return self

    def transform(self, X):
        return X


class Vandal(Counting):
    def transform(self, X):
        X.iloc[:, 0] = 0.0
        return X


def top_fraud(y_true, y_score):
    return float(y_true[np.argmax(y_score)])
