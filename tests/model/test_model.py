"""From raw rows to scores."""

import numpy as np
import pytest
from kit import AS_OF, OVERSAMPLED, QUICK, RENAMED, ByColumn, pick, signal_log, trees
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import OneHotEncoder

import fraudsel as fs
from fraudsel.model.calibration import Calibration


def test_scores_are_probabilities_with_the_ranking_unchanged(run):
    rows = run.rows("validation")
    assert rows["score"].mean() == pytest.approx(rows["label"].mean(), rel=1e-3)
    assert (1 / (1 + np.exp(-rows["raw_score"]))).mean() > 1.5 * rows["label"].mean()
    by_fold = [
        sk.average_precision_score(one["label"], one["score"]) for _, one in run.rows("test").groupby("fold")
    ]
    assert np.mean(by_fold) == pytest.approx(run.info["test"]["average_precision"], abs=1e-12)


def test_calibration_keeps_extreme_scores_apart():
    score = np.array([0, 1e-300, 1e-200, 1e-20, 0.3, 0.6, 1 - 1e-12, 1])
    assert (np.diff(Calibration.fit(score, score > 0.5, bounded=True)(score)) > 0).all()


def test_a_vote_is_the_mean_of_the_folds_models(table):
    cv, X = StratifiedKFold(3), table[list("abcd")]
    options = {"holdout": None, "build": None, "features": list("abcd"), "final": "vote", "n_jobs": 1}
    model = fs.select(table, [fs.Grid(LogisticRegression())], cv=cv, **options).model
    y = table["TX_FRAUD"]
    members = [LogisticRegression().fit(X.iloc[train], y.iloc[train]) for train, _ in cv.split(X, y)]
    assert np.allclose(
        model.decision_function(X), np.mean([one.predict_proba(X)[:, 1] for one in members], axis=0)
    )


def test_new_rows_get_the_scores_of_the_evaluation(small, run):
    """A fold whose test days start at as_of has the same training window as the final model."""
    later = fs.select(small, [OVERSAMPLED], cv=fs.PrequentialSplit(as_of="2018-07-29"), n_jobs=1)
    evaluated = later.rows("test").query("fold == 3")
    raw = small.rename(columns=RENAMED).sample(frac=1, random_state=0)
    raw["cbk"] = raw["cbk"].where(raw["when"] < AS_OF)
    scores = run.score(raw)
    assert scores["TRANSACTION_ID"].equals(raw.loc[scores.index, "ref"].rename("TRANSACTION_ID"))
    assert len(scores) == (small["TX_DATETIME"] >= AS_OF).sum()
    expected = run.model.calibration(evaluated["raw_score"].to_numpy())
    assert np.allclose(scores.loc[evaluated["TRANSACTION_ID"], "score"], expected, rtol=1e-6)
    assert scores["alert"].equals(scores["score"] >= run.model.threshold)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tx: tx[tx["TX_DATETIME"] >= "2018-07-01"], "needs history from"),
        (lambda tx: tx[tx["TX_TIME_DAYS"] != 100], "2018-07-10 is missing"),
        (lambda tx: tx.drop(columns="TX_FRAUD"), "history .* has none"),
        (lambda tx: tx.drop(columns="TERMINAL_ID"), "terminal"),
        (lambda tx: tx[tx["TX_DATETIME"] < AS_OF], "no row to score"),
    ],
)
def test_scoring_refuses_what_would_give_wrong_features(small, run, spoil, cause):
    with pytest.raises(fs.InputError, match=cause):
        run.score(spoil(small))


def test_scoring_from_the_first_days_is_too_little_history(small, run):
    with pytest.raises(fs.InputError, match="needs history from"):
        run.score(small, start="2018-04-05")


def test_a_pipeline_that_encodes_for_itself_is_left_alone(table):
    tx = table.drop(columns="e").assign(kind=table.index % 3 * 10)
    encode = make_column_transformer((OneHotEncoder(), ["shop", "kind"]), remainder="passthrough")
    grid, cv = fs.Grid(LogisticRegression(), steps=[("encode", encode)]), StratifiedKFold(3)
    run = fs.select(
        tx, [grid], cv=cv, holdout=None, build=None, features=["*"], exclude=["TX_AMOUNT"], n_jobs=1
    )
    plain = cross_val_score(grid.pipeline(), tx[run.features], tx["TX_FRAUD"], cv=cv, scoring="roc_auc")
    assert run.info["validation"]["roc_auc"] == pytest.approx(plain.mean(), abs=1e-12)
    assert run.score(tx)["score"].notna().all()


def test_top_cards_and_their_reasons(small):
    top = fs.select(small, [fs.Grid(ByColumn())], as_of=AS_OF, **QUICK).top_cards(small, k=3)
    new = small[small["TX_DATETIME"] >= AS_OF]
    dearest = new.groupby(["TX_TIME_DAYS", "CUSTOMER_ID"])["TX_AMOUNT"].max().groupby(level=0).nlargest(3)
    assert top["CUSTOMER_ID"].tolist() == dearest.index.get_level_values(-1).tolist()
    assert top["reasons"].str.fullmatch(r"amount: [\d.,]+").all()


def test_new_text_values_and_new_gaps_are_scored(table):
    run = fs.select(table, [OVERSAMPLED], features=["*"], n_jobs=1)
    scores = run.score(table.head(5).drop(columns="TX_FRAUD").assign(shop="phone", a=None))["score"]
    assert scores.between(0, 1).all()


def test_drift_is_found_where_it_is(small):
    moved = small.assign(
        TX_AMOUNT=small["TX_AMOUNT"].mask(small["TX_DATETIME"] >= AS_OF, small["TX_AMOUNT"] * 4)
    )
    calm, shaken = (fs.select(tx, [trees(3)], **QUICK).info["drift"] for tx in (small, moved))
    flagged = [{one["feature"] for one in drift["features"] if one["shifted"]} for drift in (calm, shaken)]
    assert "TX_AMOUNT" in flagged[1] - flagged[0]
    assert [drift["scores"]["alert_rate"]["shifted"] for drift in (calm, shaken)] == [False, True]


def test_with_costs_every_way_to_an_alert_weighs_the_amount():
    tx = signal_log(days=107)
    run = pick(tx, costs=fs.Costs(alert=5), as_of="2024-04-10")
    scores = run.score(tx)
    rows = tx.loc[scores.index]
    assert scores["alert"].equals(scores["score"] * rows["TX_AMOUNT"] > 5)
    assert (run.model.predict(rows) == scores["alert"]).all()
    assert (run.model.predict(rows[["signal"]]) == (scores["score"] >= run.model.threshold)).all()


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda new: new.assign(signal=np.nan), "signal is filled in 0%"),
        (lambda new: new.assign(shop=new["shop"].str.upper()), "shop are mostly new"),
    ],
)
def test_scoring_tells_of_a_column_that_changed(spoil, said, recwarn):
    tx = signal_log(days=107)
    tx["shop"] = "s" + (tx["TRANSACTION_ID"] * 7919 % 400).astype(str)
    run = pick(tx, features=["signal", "shop"], as_of="2024-04-10")
    run.score(tx)
    assert not [one for one in recwarn if one.category is fs.DataWarning]
    with pytest.warns(fs.DataWarning, match=said):
        run.score(spoil(tx))
