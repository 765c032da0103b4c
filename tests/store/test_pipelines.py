"""Fitted pipelines as bytes."""

import io
import zipfile
from functools import partial

import numpy as np
import pytest
from kit import pick, signal_log
from scipy.special import expit
from sklearn import ensemble, feature_selection, model_selection, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fraudsel as fs
from fraudsel.estimators.names import names
from fraudsel.store import pipelines


def booster(name):
    return fs.make(name, n_estimators=4, n_jobs=1)


MODELS = {
    "lightgbm": booster("lightgbm"),
    "xgboost": booster("xgboost"),
    "stack": ensemble.StackingClassifier([("a", booster("lightgbm")), ("b", booster("xgboost"))], cv=2),
    "calibrated": CalibratedClassifierCV(booster("lightgbm"), cv=2),
    "tuned": model_selection.TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2),
    "select": make_pipeline(feature_selection.SelectKBest(k=2), LogisticRegression()),
    "splines": make_pipeline(preprocessing.SplineTransformer(), LogisticRegression()),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=3),
    "gradient": ensemble.GradientBoostingClassifier(n_estimators=3),
    "search": model_selection.GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_library_model_comes_back_with_no_trust_asked(table, name):
    X = table[list("abcd")]
    model = MODELS[name].fit(X, table["TX_FRAUD"])
    data = pipelines.dumps([model])
    (loaded,) = pipelines.loads(data, [])
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(loaded.predict(X), model.predict(X))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert b'"_Booster"' not in archive.read("schema.json")


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_a_booster_with_an_objective_of_its_own_needs_no_trust(name, tmp_path):
    def logistic(y_true, raw):
        return expit(raw) - y_true, expit(raw) * expit(-raw)

    tx = signal_log(days=107)
    run = pick(tx, fs.Grid(booster(name).set_params(objective=logistic)), as_of="2024-04-10")
    assert run.info["test"]["roc_auc"] > 0.75
    assert fs.load_run(run.save(tmp_path / "run")).score(tx).equals(run.score(tx))


def test_a_partial_cannot_bring_a_function_to_call():
    with pytest.raises(fs.InputError, match="load"):
        pipelines.loads(pipelines.dumps([preprocessing.FunctionTransformer(partial(np.load))]), [])


CLASSIFIERS = [name for name in names() if hasattr(fs.make(name), "predict")]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_short_name_is_stored_with_text_and_gaps(table, tmp_path, name):
    small = {key: 3 for key in ("n_estimators", "max_iter") if key in fs.make(name).get_params()}
    run = pick(table, fs.Grid(fs.make(name, **small)), features=["a", "e", "shop"], cv=2)
    assert fs.load_run(run.save(tmp_path / "run")).score(table).equals(run.score(table))
