"""A rough model on a sample, for judging columns before or beside the real search."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fraudsel.core.arrays import Flags, Floats, is_text
from fraudsel.estimators.kinds import import_lightgbm
from fraudsel.features.named import model_input
from fraudsel.folds import Rows

_GENUINE_PER_FRAUD, _FEWEST_GENUINE = 5, 10_000
_FEWEST_OF_A_VALUE = 15

Matrix = NDArray[np.float32]


def sampled(rows: Rows, frauds: int, rng: np.random.Generator) -> Rows:
    """At most so many of the frauds, and several genuine rows for each, in their order."""
    frauds = min(frauds, rows.frauds)
    wanted = {True: frauds, False: max(_GENUINE_PER_FRAUD * frauds, _FEWEST_GENUINE)}
    classes = {label: np.flatnonzero(rows.label == label) for label in wanted}
    picked = [rng.choice(at, min(wanted[label], len(at)), replace=False) for label, at in classes.items()]
    return rows.take(np.sort(np.concatenate(picked)))


def as_numbers(table: pd.DataFrame, label: Flags) -> Matrix:
    """Text becomes its fraud rate in the first rows, which have a ``label``; or a gap, if it is rare."""
    X = np.empty(table.shape, dtype=np.float32)
    for i, (_, column) in enumerate(model_input(table).items()):
        if is_text(column):
            codes, values = pd.factorize(column, use_na_sentinel=False)
            rows, frauds = (np.bincount(codes[: len(label)], part, len(values)) for part in (None, label))
            X[:, i] = np.where(rows < _FEWEST_OF_A_VALUE, np.nan, frauds / np.maximum(rows, 1))[codes]
        else:
            X[:, i] = np.clip(column.to_numpy(dtype=float), -1e38, 1e38)
    return X


def quick_fit(X: Matrix, label: Flags, seed: int) -> tuple[Floats, Floats]:
    """Fit on the first rows, which have a ``label``. Gives the others' log-odds, and each column's importance."""
    lightgbm = import_lightgbm()
    params = {
        "objective": "binary",
        "num_leaves": int(np.clip(label.sum() // 100, 6, 31)),
        "learning_rate": 0.15,
        "lambda_l2": 10,
        "feature_fraction": float(np.clip(20 / X.shape[1], 0.25, 0.7)),
        "max_bin": 63 if X.shape[1] > 40 else 255,
        "bin_construct_sample_cnt": 20_000,
        "seed": seed,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    model = lightgbm.train(params, lightgbm.Dataset(X[: len(label)], label), 60)
    return model.predict(X[len(label) :], raw_score=True, num_threads=1), model.feature_importance("gain")
