"""Text and gaps: what each kind of classifier is handed, and what is kept of the values."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from engine_kit import engine_for, fitted, scored
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import average_precision_score
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fraudsel as fs
from fraudsel.core.privacy import token
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators import categories
from fraudsel.estimators.inside import row_scorer, sources
from fraudsel.estimators.responses import ranking_score
from fraudsel.search.grid import expand
from fraudsel.store import pipelines

FEW = {"n_estimators": 20}
GRIDS = {
    "lightgbm": fs.Grid(fs.make("lightgbm", num_leaves=8, **FEW)),
    "xgboost": fs.Grid(fs.make("xgboost", max_depth=3, **FEW)),
    "histograms": fs.Grid(fs.make("hist_gradient_boosting", max_iter=20, max_depth=3)),
    "linear": fs.Grid(fs.make("logistic_regression"), steps=[fs.make("standard_scaler")]),
    "repeated frauds": fs.Grid(fs.make("tree", max_depth=4), steps=[fs.make("random_over")]),
}


def shops(count, rows=8000):
    """A twentieth of the shops are risky. Knowing which gives an average precision of about 0.45."""
    rng = np.random.default_rng(count)
    shop = rng.integers(count, size=rows)
    fraud = rng.random(rows) < np.where(shop < count / 20, 0.5, 0.005)
    table = pd.DataFrame({"shop": [f"kim{n}@example.com" for n in shop], "age": rng.normal(size=rows)})
    table["channel"] = rng.choice(np.array(["web", "till", None]), rows)
    table.loc[::9, "age"] = np.nan
    return table.assign(size=rng.normal(fraud * 0.2), TX_FRAUD=fraud.astype(int))


@pytest.mark.parametrize("count", [20, 700])
@pytest.mark.parametrize("name", GRIDS)
def test_a_category_of_any_size_keeps_its_signal_and_hides_its_values(name, count):
    pipeline, X, y = fitted(shops(count), GRIDS[name])
    score = ranking_score(pipeline, X)
    assert average_precision_score(y, score) > 0.3
    assert b"example.com" not in pickle.dumps(pipeline)
    assert np.array_equal(ranking_score(pipeline, X.assign(shop=X["shop"].map(token))), score)
    assert np.array_equal(ranking_score(pipeline, X.iloc[:1]).round(9), score[:1].round(9))


def test_a_category_keeps_its_signal_in_the_few_rows_that_an_undersampler_leaves():
    grid = fs.Grid(fs.make("lightgbm", num_leaves=4, **FEW), steps=[fs.make("random_under")])
    pipeline, X, y = fitted(shops(400, rows=5000), grid)
    assert average_precision_score(y, ranking_score(pipeline, X)) > 0.25


def test_the_fitted_steps_are_stored_and_take_new_values_and_new_gaps():
    pipeline, X, _ = fitted(shops(700), GRIDS["linear"])
    (loaded,) = pipelines.loads(pipelines.dumps([pipeline]), [])
    X = X.assign(channel="post", size=X["size"].where(X["size"] > 0))
    assert np.array_equal(ranking_score(loaded, X), ranking_score(pipeline, X))


@pytest.mark.parametrize("name", GRIDS)
def test_a_column_that_is_blank_in_training_fails_no_classifier(name):
    table = shops(20, 1000).assign(late=lambda table: table["size"].where(table.index >= 750))
    assert scored(table, [GRIDS[name]])[0].failure is None


@pytest.mark.parametrize("order", ["time", "label"])
def test_fraud_rates_give_no_training_label_away(order):
    """The values say nothing. Nor may they beside a column that tells the time, while the fraud rate drifts."""
    rng, rows = np.random.default_rng(0), 6000
    y = (rng.random(rows) < np.linspace(0.15, 0.45, rows)).astype(int)
    device = np.where(rng.random(rows) < 0.7, "common", rng.integers(900, size=rows).astype(str))
    X = pd.DataFrame({"device": device, "clock": np.arange(rows) + rng.random(rows)})
    if order == "label":
        X, y = X.iloc[np.argsort(y, kind="stable")].reset_index(drop=True), np.sort(y)
    encoded = categories.EncodeCategories().fit_transform(categories.Categories().fit_transform(X), y)
    learnt = cross_val_score(
        fs.make("tree", min_samples_leaf=30),
        encoded,
        y,
        cv=ShuffleSplit(3, random_state=0),
        scoring="roc_auc",
    )
    assert learnt.mean() < 0.65  # The drift alone is worth about 0.6.


def test_small_categories_and_gaps_are_as_in_scikit_learn():
    table = shops(20)
    pipeline, X, _ = fitted(table, fs.Grid(fs.make("logistic_regression", tol=1e-10, max_iter=999)))
    prepare = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["shop", "channel"]),
        (SimpleImputer(strategy="median", add_indicator=True), ["age", "size"]),
    )
    train = table.drop(X.index)
    plain = make_pipeline(prepare, fs.make("logistic_regression", tol=1e-10, max_iter=999))
    assert np.allclose(
        ranking_score(pipeline, X), plain.fit(train, train["TX_FRAUD"]).decision_function(X), atol=1e-3
    )
    assert np.bincount(sources(pipeline, 4)).tolist() == [20, 2, 3, 1]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lightgbm", {"monotone_constraints": [0, 0, 0, -1], **FEW}),
        ("lightgbm", {"monotone_constraints": [0, 0, 0, -1], "categorical_column": [0], **FEW}),
        ("xgboost", {"monotone_constraints": (0, 0, 0, -1), **FEW}),
        ("hist_gradient_boosting", {"monotonic_cst": {"size": -1}, "max_iter": 20}),
        ("forest", {"monotonic_cst": [0, 0, 0, -1], **FEW}),
    ],
)
def test_a_parameter_by_position_reaches_its_column(name, params):
    pipeline, X, _ = fitted(shops(20, 2000), fs.Grid(fs.make(name, **params)))
    low, high = (ranking_score(pipeline, X.assign(size=size)) for size in (-2.0, 2.0))
    assert (high <= low).all()
    assert (high < low).any()


def test_a_scaler_may_come_before_smote_nc():
    steps = [fs.make("standard_scaler"), fs.make("smote_nc", sampling_strategy=0.2)]
    pipeline, X, y = fitted(shops(20, 2000), fs.Grid(fs.make("logistic_regression"), steps=steps))
    assert average_precision_score(y, ranking_score(pipeline, X)) > 0.3
    assert pipeline[:-1].transform(X.assign(size=X["size"] + 1000))["size"].mean() > 900


def test_a_pipeline_that_encodes_by_itself_sees_the_text_and_is_noted():
    own = make_column_transformer((OneHotEncoder(categories=[["web"]], handle_unknown="ignore"), ["channel"]))
    table = shops(20, 1000).assign(TX_FRAUD=lambda table: (table["channel"] == "web").astype(int))
    (outcome,) = scored(table, [fs.Grid(fs.make("tree"), steps=[own])])
    assert outcome.values["validation"]["average_precision"] == 1
    assert "may keep the values" in outcome.notes[0]


def test_each_value_is_hashed_once_and_a_wide_table_gives_no_warning(monkeypatch):
    rng, hashed = np.random.default_rng(0), []
    numbers = pd.DataFrame(rng.normal(size=(300, 150))).add_prefix("n").where(lambda table: table < 2)
    words = pd.DataFrame(rng.choice(["a", "b"], (300, 120))).add_prefix("w")
    table = pd.concat([numbers, words, pd.Series(np.arange(300) % 2, name="TX_FRAUD")], axis=1)
    monkeypatch.setattr(categories, "token", lambda text: hashed.append(text) or token(text))
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.PerformanceWarning)
        assert not any(outcome.failure for outcome in scored(table, [GRIDS["linear"], GRIDS["lightgbm"]]))
    assert len(hashed) == 2 * 120


def test_one_row_gets_the_score_that_it_gets_in_a_table():
    pair = expand([fs.Grid(GRIDS["lightgbm"].estimator, {"num_leaves": [4, 8]})], seed=0)
    engine, fold = engine_for(shops(700))
    with engine:
        X = engine.dataset.matrix(fold.test.positions[:50])
        X.iloc[0, 2] = "new"
        for candidate in (pair[0], Candidate.blend(pair)):
            pipeline = engine.fit(candidate, fold)
            assert (
                list(map(row_scorer(pipeline), X.itertuples(index=False)))
                == ranking_score(pipeline, X).tolist()
            )
        assert row_scorer(engine.fit(expand([GRIDS["linear"]], seed=0)[0], fold)) is None
