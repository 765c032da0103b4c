"""Spelling out grids, and building a stored candidate again."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import fraudsel as fs
from fraudsel.estimators import kinds
from fraudsel.estimators.recipe import from_recipe
from fraudsel.search.grid import expand, rebuild


def classifier_of(grid):
    return expand([grid], seed=0)[0].steps[-1][1]


@pytest.mark.parametrize(
    ("name", "fixed", "searched", "wanted"),
    [
        ("lightgbm", {"learning_rate": 0.3}, {"eta": [0.5]}, {"learning_rate": 0.5}),
        ("lightgbm", {"num_trees": 9}, {"n_estimators": [100]}, {"n_estimators": 100}),
        ("lightgbm", {"min_data_in_leaf": 3, "num_threads": 8}, {}, {"min_child_samples": 3, "n_jobs": 1}),
        ("lightgbm", {"max_bin": 63}, {"max_bins": [15]}, {"max_bins": 15}),
        ("xgboost", {"reg_lambda": 3}, {"lambda": [7]}, {"reg_lambda": 7}),
    ],
)
def test_an_alias_takes_effect(name, fixed, searched, wanted):
    params = classifier_of(fs.Grid(fs.make(name, **fixed), searched)).get_params()
    assert wanted.items() <= params.items()
    assert not ({*fixed, *searched} - {*wanted}) & {*params}


def test_an_alias_takes_effect_inside_another_estimator():
    grid = fs.Grid(BaggingClassifier(fs.make("lightgbm")), {"clf__estimator__eta": [0.5]})
    assert classifier_of(grid).estimator.learning_rate == 0.5


def test_two_spellings_that_differ_are_refused():
    with pytest.raises(fs.InputError, match="two names for one parameter"):
        expand([fs.Grid(fs.make("lightgbm"), {"eta": [0.5], "learning_rate": [0.2]})], seed=0)


@pytest.mark.parametrize(
    "grid",
    [
        fs.Grid(LogisticRegression(), steps=[FunctionTransformer(np.abs), SelectKBest(chi2, k=1)]),
        fs.Grid(LogisticRegression(), steps=[OneHotEncoder(dtype=np.float32)]),
        fs.Grid(TunedThresholdClassifierCV(LogisticRegression(), cv=RepeatedStratifiedKFold(n_splits=3))),
        fs.Grid(TunedThresholdClassifierCV(LogisticRegression(), scoring=make_scorer(fbeta_score, beta=2))),
        fs.Grid(StackingClassifier([("linear", LogisticRegression())], cv=StratifiedKFold(3, shuffle=True))),
    ],
)
def test_a_recipe_of_library_parts_is_cached_and_rebuilt(grid):
    (candidate,) = expand([grid], seed=7)
    again = rebuild(candidate.name, candidate.grid, {}, json.loads(json.dumps(candidate.recipe)), [])
    assert candidate.cacheable
    assert repr(again.steps) == repr(candidate.steps)
    assert "random_state=None" not in repr(candidate.steps)


@pytest.mark.parametrize(
    "path", ["numpy.load", "builtins.eval", "sklearn.datasets.fetch_openml", "os.getcwd"]
)
def test_a_recipe_cannot_name_a_function_that_does_more_than_compute(path):
    with pytest.raises(fs.InputError, match="does not build"):
        from_recipe({"function": path})


def test_a_missing_openmp_library_is_named(monkeypatch):
    def fail(name):
        raise OSError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr(kinds, "importlib", SimpleNamespace(import_module=fail))
    with pytest.raises(fs.InputError, match=r"OpenMP.*libgomp1"):
        fs.make("lightgbm")
