from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from kit import pick, signal_log
from scipy.special import logit
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import fraudsel as fs
from fraudsel.estimators.responses import Blend
from fraudsel.model.contributions import _stepwise, contributions
from fraudsel.model.explain import explain
from fraudsel.model.model import Model

NAMED = ["signal", "noise", "shop", "email"]
SHORT = {"n_folds": 2, "features": NAMED}


@pytest.fixture(scope="module")
def tx():
    tx, rng = signal_log(days=60, per_day=60, shift=2.5), np.random.default_rng(1)
    risky = rng.random(len(tx)) < np.where(tx["TX_FRAUD"], 0.6, 0.1)
    return tx.assign(
        noise=rng.normal(size=len(tx)),
        shop=np.where(risky, "tickets", rng.choice(["books", "food"], len(tx), p=[0.7, 0.3])),
        email=[f"buyer{n}@example.com" for n in rng.integers(3, size=len(tx))],
    )


def boosted(name="lightgbm", **params):
    return fs.Grid(fs.make(name, n_estimators=15, **params))


def own_encoder():
    text = ColumnTransformer([("text", OneHotEncoder(), ["shop", "email"])], remainder="passthrough")
    return fs.Grid(LogisticRegression(), steps=[("own", text)])


def worst(run, tx):
    scores = run.score(tx, "2024-02-20")
    return scores.loc[scores["score"].idxmax()]


@pytest.mark.parametrize(
    ("grid", "settings"),
    [
        (boosted, {}),
        (boosted, {"final": "vote"}),
        (lambda: boosted(boosting_type="rf", subsample=0.7, subsample_freq=1), {}),
        (lambda: boosted("xgboost"), {}),
        (lambda: fs.Grid(fs.make("lightgbm", n_estimators=15), steps=[("pca", PCA())]), {}),
        (lambda: fs.Grid(RandomForestClassifier(10, min_samples_leaf=5)), {}),
        (lambda: fs.Grid(LinearSVC()), {"final": "vote"}),
        (own_encoder, {}),
    ],
)
def test_contributions_add_up_and_find_the_signal(tx, grid, settings):
    run = pick(tx, grid(), **SHORT, **settings)
    row = worst(run, tx)
    table = explain(run.model, tx, row["TRANSACTION_ID"])
    raw = run.model.decision_function(tx.loc[[row.name]])[0]
    reached = table.attrs["base"] + table["contribution"].sum()
    expected = logit(min(raw, 1 - 1e-12)) if run.model.calibration.bounded else raw
    assert reached == pytest.approx(expected, abs=1e-3)
    assert table.attrs["score"] == pytest.approx(row["score"])
    assert sorted(table["feature"]) == sorted(NAMED)
    assert table["feature"][0] == "signal" == next(iter(run.info["importance"]))
    assert table["contribution"].is_monotonic_decreasing
    assert "example.com" not in table.to_csv()


def test_a_boosters_contributions_are_its_own(tx):
    model = pick(tx, boosted(), n_folds=2, features=["signal", "noise"]).model
    X = tx[["signal", "noise"]].tail(20)
    own = model.pipeline[-1].booster_.predict(X, pred_contrib=True)
    np.testing.assert_allclose(contributions(model, X, np.arange(20)).each, own[:, :-1])


def test_a_blend_adds_up_to_its_score(tx):
    models = [pick(tx, grid, **SHORT).model for grid in (boosted(), fs.Grid(LogisticRegression()))]
    blend = Pipeline([("clf", Blend([model.pipeline for model in models]))])
    model, X = Model([blend], models[1].spec), tx[NAMED].tail(30)
    np.testing.assert_allclose(
        contributions(model, X, np.arange(30)).total, model.decision_function(X), atol=1e-6
    )


def test_the_general_method_gives_shapley_values_where_features_act_in_pairs():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 4)), columns=list("abcd"))
    typical = {"a": 0.5, "b": -1.0, "c": 0.0, "d": 2.0}

    def score(rows):
        return np.asarray(rows["a"] * rows["b"] + np.sin(rows["c"]) * rows["a"] + rows["d"] ** 2)

    expected = pd.DataFrame(0.0, X.index, X.columns)
    for order in permutations("abcd"):
        rows = X.assign(**typical)
        for name in order:
            before, rows[name] = score(rows), X[name]
            expected[name] += (score(rows) - before) / 24
    np.testing.assert_allclose(_stepwise(score, X, typical).each, expected, atol=1e-12)


def test_any_row_is_found_by_its_id_as_text_and_told_in_words(small):
    run = fs.select(small, [boosted()], as_of="2018-07-15", build="handbook", n_jobs=1, n_folds=1)
    top = run.top_cards(small, k=1).iloc[0]
    table = explain(run.model, small, f" {top['TRANSACTION_ID']}")
    assert top["reasons"] == "; ".join(table.query("contribution > 0")["reason"][:3])
    assert table["reason"].str.fullmatch(r"\d+ \w+ on this card in 7 days").any()
    first = explain(run.model, small, small["TRANSACTION_ID"].iloc[0]).set_index("feature")
    assert first.loc["TX_AMOUNT", "value"] == pytest.approx(small["TX_AMOUNT"].iloc[0])
    with pytest.raises(fs.InputError, match="No row has the transaction id 'x1'"):
        explain(run.model, small, "x1")
    with pytest.raises(fs.InputError, match="needs history from"):
        explain(run.model, small[small["TX_DATETIME"] >= "2018-07-10"], top["TRANSACTION_ID"])
