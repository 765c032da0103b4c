"""Whole searches against GridSearchCV(n_jobs=-1), with its workers yet to start and already up.

Both sides score the same candidates on the same folds by average precision and AUC, and fit the winner.
fraudsel also calibrates it, chooses its threshold and weighs its features.
"""

from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV

import fraudsel as fs
from benchmarks import bench

SEED = {"random_state": 0}
METRICS = ["average_precision", "roc_auc"]
# The cards of a small and a large log of 90 days: about 35,000 and 450,000 rows.
CARDS = {"small": 200, "large": 2600}


def _thinned(ratio):
    return [("under", fs.make("random_under", sampling_strategy=ratio, **SEED))]


def _grids():
    scale = [("scale", fs.make("standard_scaler"))]
    forest, tree = fs.make("forest", **SEED), fs.make("tree", **SEED)
    cleaning = [*_thinned(0.25), *scale, ("clean", fs.make("smote_enn", **SEED))]
    return {
        "linear": fs.Grid(
            fs.make("logistic_regression"), {"clf__C": np.logspace(-3, 2, 6).tolist()}, steps=scale
        ),
        "liblinear": fs.Grid(fs.make("linear_svc", **SEED), {"clf__C": [0.01, 0.1, 1]}, steps=scale),
        "trees, sharing nothing": fs.Grid(tree, {"clf__max_depth": [2, 4, 6, 8]}),
        "forests, sharing nothing": fs.Grid(
            fs.make("forest", n_estimators=10, max_samples=0.3, **SEED), {"clf__max_depth": [4, 8, 16]}
        ),
        "boosters, sharing nothing": fs.Grid(
            fs.make("lightgbm", n_estimators=50, n_jobs=1, **SEED), {"clf__num_leaves": [4, 12, 31]}
        ),
        "neighbours": fs.Grid(fs.make("knn"), {"clf__n_neighbors": [5, 15]}, steps=[*_thinned(1.0), *scale]),
        "a dear sampler": fs.Grid(tree, {"clf__max_depth": [2, 4, 6]}, steps=cleaning),
        "a sampler, then small forests": fs.Grid(
            forest,
            {"under__sampling_strategy": [0.1, 0.3], "clf__n_estimators": [10, 20, 40]},
            steps=_thinned(0.1),
        ),
    }


def _plain(tx, grid, folds):
    """Each candidate's average precision on each fold. The winner is fitted on one fold's rows, as ours is."""
    X, y = tx[fs.HANDBOOK_FEATURES], tx["TX_FRAUD"]
    search = GridSearchCV(grid.pipeline(), grid.params, cv=folds, scoring=METRICS, refit=False, n_jobs=-1)
    found = search.fit(X, y).cv_results_
    values = np.array([found[f"split{i}_test_average_precision"] for i in range(len(folds))]).T
    best, rows = found["params"][values[:, : len(folds) // 2].mean(axis=1).argmax()], folds[-1][0]
    grid.pipeline().set_params(**best).fit(X.iloc[rows], y.iloc[rows])
    return values[:, len(folds) // 2 :].mean(axis=1)


def _ours(tx, grid, split):
    run = fs.select(tx, [grid], cv=split, build=None, features=fs.HANDBOOK_FEATURES, metrics=METRICS)
    return run.table()["Average precision Test"].to_numpy()


def six_grids(sizes=tuple(CARDS), names=None):
    for size in sizes:
        log = fs.simulate(n_cards=CARDS[size], n_terminals=10_000, n_days=90, seed=1)
        tx, shape = fs.add_features(log, "handbook"), {"train_days": 14, "n_folds": 3}
        folds = [
            fold
            for stage in ("validation", "test")
            for fold in fs.PrequentialSplit(**shape, stage=stage).split(tx)
        ]
        _ours(
            tx, fs.Grid(fs.make("naive_bayes")), fs.PrequentialSplit(**shape)
        )  # Neither side is timed importing.
        for name, grid in _grids().items():
            if names and name not in names:
                continue
            plain, ours = (
                partial(_plain, tx, grid, folds),
                partial(_ours, tx, grid, fs.PrequentialSplit(**shape)),
            )
            ours_cold, found = bench.cold(ours)
            plain_cold, expected = bench.cold(plain)
            work, apart = f"{name}, {len(tx):,} rows", f"AP differs by {np.abs(found - expected).max():.0e}"
            bench.ratio(f"{work}, cold", plain_cold, ours_cold, apart)
            bench.ratio(f"{work}, workers up", bench.timed(plain)[0], bench.timed(ours)[0])
