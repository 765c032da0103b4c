"""Blends, weights and unusual classifiers, against plain scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from engine_kit import engine_for, fitted, scored
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import IsolationForest, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import OneClassSVM

import fraudsel as fs
from fraudsel.core.roles import LABEL, WEIGHT
from fraudsel.engine import chains
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.fitting import State, advance
from fraudsel.estimators.responses import ranking_score
from fraudsel.search.grid import expand, rebuild
from fraudsel.store import pipelines

X, Y = make_classification(1200, n_features=4, weights=[0.9], flip_y=0.05, random_state=0)
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(**{LABEL: Y})
WEIGHTED = TABLE.assign(**{WEIGHT: np.random.default_rng(0).uniform(1, 2, len(Y)) * np.where(Y, 1, 20)})
TRAIN, TEST = WEIGHTED[:900], WEIGHTED[900:]
LINEAR = fs.Grid(LogisticRegression())


def test_a_blend_is_its_members_mean_log_odds_and_costs_no_fit(tmp_path):
    forest = fs.Grid(fs.make("forest", n_estimators=5), steps=[fs.make("random_under")])
    members = expand([LINEAR, forest, fs.Grid(fs.make("lightgbm", n_estimators=5))], seed=0)
    blend, (engine, fold) = Candidate.blend(members), engine_for(TABLE, ["roc_auc"], train_scores=True)
    with engine:
        engine.evaluate(members, [fold])
        engine.evaluate([blend], [fold])
        assert engine.fits == 3
        each = [engine.predictions(member, fold).probability for member in members]
        made = engine.predictions(blend, fold)
        again = rebuild(blend.name, blend.grid, blend.params, json.loads(json.dumps(blend.recipe)), [])
        pipeline = engine.fit(again, fold)
    assert np.allclose(made.score, logit(1e-4 + 0.9998 * np.array(each)).mean(axis=0))
    assert engine.outcomes[blend.name, fold].values["validation"]["roc_auc"] == pytest.approx(
        roc_auc_score(TEST[LABEL], made.score)
    )
    assert (again.name, again.key) == (blend.name, Candidate.blend(members[::-1]).key)
    (loaded,) = pipelines.loads(pipelines.dumps([pipeline]), [])
    assert np.allclose(ranking_score(loaded, TEST[list("abcd")]), made.score, 0, 1e-12)


def test_a_blend_fails_with_its_member():
    blend = Candidate.blend(expand([LINEAR, fs.Grid(LogisticRegression(C=-1))], seed=0))
    engine, fold = engine_for(TABLE)
    with engine:
        engine.evaluate([blend], [fold])
    assert "a member failed" in engine.outcomes[blend.name, fold].failure


@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        fs.make("lightgbm", n_estimators=5),
        StackingClassifier([("linear", LogisticRegression())]),
        CalibratedClassifierCV(LogisticRegression()),
    ],
)
def test_weights_reach_the_fit(classifier):
    pipeline, X, _ = fitted(WEIGHTED, fs.Grid(classifier))
    plain = clone(classifier).fit(TRAIN[X.columns], TRAIN[LABEL], sample_weight=TRAIN[WEIGHT])
    assert np.allclose(pipeline.predict_proba(X), plain.predict_proba(X))


def test_weights_are_routed_through_a_meta_estimator():
    inner = make_pipeline(fs.make("standard_scaler"), LogisticRegression())
    pipeline, X, _ = fitted(WEIGHTED, fs.Grid(TunedThresholdClassifierCV(inner)))
    plain = inner.fit(TRAIN[X.columns], TRAIN[LABEL], logisticregression__sample_weight=TRAIN[WEIGHT])
    assert np.allclose(pipeline.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize("name", ["random_under", "random_over", "smote", "smote_enn", "cluster_centroids"])
def test_a_real_row_keeps_its_weight_and_a_made_up_one_gets_its_classes_mean(name):
    X, y, weight = TRAIN[list("abcd")], TRAIN[LABEL].to_numpy(), TRAIN[WEIGHT].to_numpy()
    after = advance(State(X, y, weight), "sampler", fs.make(name, random_state=0))
    own = dict(zip(X.itertuples(index=False), weight, strict=True))
    rows = zip(after.X.itertuples(index=False), after.y, strict=True)
    assert np.allclose(after.weight, [own.get(row, weight[y == label].mean()) for row, label in rows])


def test_a_classifier_that_takes_no_weights_is_noted():
    nested = CalibratedClassifierCV(fs.make("knn"))
    plain, *others = scored(WEIGHTED, [LINEAR, fs.Grid(fs.make("knn")), fs.Grid(nested)])
    assert not plain.notes
    assert all("KNeighborsClassifier takes no sample_weight" in outcome.notes[0] for outcome in others)


def test_the_cache_knows_the_weights(tmp_path):
    tables = [WEIGHTED, WEIGHTED.assign(**{WEIGHT: [*TRAIN[WEIGHT] ** 2, *TEST[WEIGHT]]}), WEIGHTED]
    first, other, again = (
        scored(table, [LINEAR], metrics=["log_loss"], cache=tmp_path)[0] for table in tables
    )
    assert first == again
    assert first.values != other.values


def test_a_cache_of_size_zero_keeps_nothing(tmp_path):
    assert scored(TABLE, [LINEAR], cache=tmp_path / "cache", cache_gb=0)[0].values
    assert not list(tmp_path.rglob("*.fsc"))


def test_only_the_first_metric_can_fail_a_candidate():
    margins = [fs.Grid(fs.make("linear_svc"))]
    (outcome,) = scored(TABLE, margins, metrics=["roc_auc", "log_loss"])
    assert outcome.values["validation"]["roc_auc"] > 0.7
    assert np.isnan(outcome.values["validation"]["log_loss"])
    assert "log_loss could not be computed" in outcome.notes[0]
    assert scored(TABLE, margins, metrics=["log_loss", "roc_auc"])[0].failure


@pytest.mark.parametrize("detector", [IsolationForest(n_estimators=20), OneClassSVM(nu=0.15)])
def test_an_outlier_detector_scores_odd_rows_high(detector):
    table = TABLE.assign(a=TABLE["a"] + Y * np.random.default_rng(0).normal(0, 40, len(Y)))
    values = scored(table, [fs.Grid(detector)], metrics=["roc_auc", "recall"])[0].values["validation"]
    pipeline, X, y = fitted(table, fs.Grid(detector))
    assert values["roc_auc"] == pytest.approx(roc_auc_score(y, ranking_score(pipeline, X)))
    assert min(values.values()) > 0.6


def log_loss_objective(y_true, raw):
    return expit(raw) - y_true, expit(raw) * expit(-raw)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_a_booster_with_a_custom_objective(name):
    grid = fs.Grid(fs.make(name).set_params(objective=log_loss_objective), {"n_estimators": [5, 30]})
    small, large = (one.values["validation"] for one in scored(TABLE, [grid], metrics=["roc_auc", "f1"]))
    pipeline, X, y = fitted(TABLE, grid)
    assert small["roc_auc"] == pytest.approx(roc_auc_score(y, ranking_score(pipeline, X)))
    assert min(large.values()) > 0.5


def test_an_estimator_that_uses_metadata_routing_is_fitted_and_stored():
    with config_context(enable_metadata_routing=True):
        grid = fs.Grid(CalibratedClassifierCV(LogisticRegression().set_fit_request(sample_weight=True)))
        assert not scored(WEIGHTED, [grid])[0].failure
        pipeline, X, _ = fitted(WEIGHTED, grid)
    (loaded,) = pipelines.loads(pipelines.dumps([pipeline]), [])
    assert np.array_equal(loaded.predict_proba(X), pipeline.predict_proba(X))


@pytest.mark.parametrize(
    "classifier",
    [
        fs.make("forest", n_estimators=9, min_samples_leaf=3),
        fs.make(
            "lightgbm",
            n_estimators=9,
            deterministic=True,
            force_col_wise=True,
            subsample=0.7,
            subsample_freq=1,
        ),
    ],
)
def test_a_fit_on_several_cores_gives_the_same_numbers(classifier, monkeypatch):
    monkeypatch.setattr(chains, "_CELLS_FOR_THREADS", 0)
    table = pd.concat([WEIGHTED] * 4, ignore_index=True).assign(e=np.random.default_rng(0).random(4800))
    (one, X, _), (three, _, _) = (fitted(table, fs.Grid(classifier), n_jobs=jobs) for jobs in (1, 3))
    assert np.array_equal(one.predict_proba(X), three.predict_proba(X))
    alone, spread = (
        scored(table, [fs.Grid(classifier)], metrics=["log_loss"], n_jobs=jobs) for jobs in (1, 3)
    )
    assert alone[0].values == spread[0].values
