"""Probabilities, thresholds, scoring new rows, and stored runs."""

import io
import json
import zipfile

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from kit import QUICK, ByColumn, trees
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit, cross_val_score
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import fraudsel as fs
from fraudsel.metrics import Truth
from fraudsel.model.calibration import Calibration
from fraudsel.model.thresholds import Rule
from fraudsel.store import pipelines as persist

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


@pytest.fixture(scope="module")
def run(small):
    return fs.select(
        fs.as_transactions(small.rename(columns=RENAMED), OWN_NAMES), [OVERSAMPLED], as_of=AS_OF, n_jobs=1
    )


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


@given(seed=st.integers(0, 10**6))
def test_threshold_rules_equal_trying_every_threshold(seed):
    rng, costs = np.random.default_rng(seed), fs.Costs(alert=20)
    label = np.append(True, rng.random(39) < 0.3)
    score, truth = (
        rng.integers(10, size=40) + 3.0 * label,
        Truth(label, np.arange(40) // 20, amount=rng.random(40) * 99),
    )
    alerts = [score >= level for level in [*np.unique(score), np.inf]]

    def chosen(text):
        level, met = Rule.parse(text, costs).choose(truth, score)
        return score >= level, met

    def cost(alert):
        return 20 * alert.sum() + truth.amount[label & ~alert].sum()

    def meets(alert):
        return alert[label].mean() > 0.6 and label[alert].mean() > 0.5

    assert cost(chosen("least_cost")[0]) == pytest.approx(min(map(cost, alerts)))
    assert chosen("alerts_per_day=4")[0].sum() == max(alert.sum() for alert in alerts if alert.sum() <= 8)
    alert, met = chosen("recall>0.6, precision>0.5")
    assert met == any(map(meets, alerts)) == meets(alert)


def test_thresholds_over_repeated_splits(table):
    cv = StratifiedShuffleSplit(6, test_size=0.2)
    run = fs.select(
        table, [OVERSAMPLED], cv=cv, features=["*"], threshold="recall>0.7, precision>0.5", n_jobs=1
    )
    found, test = run.thresholds(), run.rows("test")
    assert len(found) == 6
    assert found["met"].equals((found["recall"] > 0.7) & (found["precision"] > 0.5))
    assert found["test_recall"][0] == sk.recall_score(
        test["label"], test["raw_score"] >= found["threshold"][0]
    )
    assert (run.confusion_matrix().to_numpy() == sk.confusion_matrix(test["label"], test["alert"])).all()
    assert "fraud" in run.classification_report()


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


def test_numbered_columns_and_numpy_integers_are_stored(small, table, tmp_path):
    numbered = table.rename(columns={"a": 0, "b": 1})
    run = fs.select(numbered, [trees(2)], features=[0, 1], seed=np.int64(1), n_jobs=1)
    assert fs.load_run(run.save(tmp_path / "table")).score(numbered).equals(run.score(numbered))
    dated = fs.select(small, [trees(*np.arange(1, 3))], delay_days=np.int64(3), **QUICK)
    assert fs.load_run(dated.save(tmp_path / "dated")).info["maturity_days"] == 3


def test_a_saved_run_opens_whole(small, run, tmp_path):
    loaded = fs.load_run(run.save(tmp_path / "run"))
    assert loaded.info == json.loads(json.dumps(run.info))
    assert loaded.table().equals(run.table())
    assert loaded.predictions.equals(run.predictions)
    assert loaded.score(small).equals(run.score(small))


def test_saving_replaces_only_its_own_files(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(fs.InputError, match="did not write"):
        run.save(tmp_path)
    folder = run.save(tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    run.save(folder)
    assert (folder / "notes.txt").read_text() == (tmp_path / "notes.txt").read_text() == "mine"


def test_own_classes_need_trust(small, tmp_path):
    folder = fs.select(small, [fs.Grid(ByColumn())], **QUICK).save(tmp_path / "run")
    with pytest.raises(fs.InputError, match=r"kit\.ByColumn"):
        fs.load_run(folder)
    assert fs.load_run(folder, model=False).best.name == "ByColumn()"
    assert isinstance(fs.load_run(folder, trusted=[ByColumn]).model.pipeline[-1], ByColumn)


def test_a_model_file_cannot_bring_a_function_to_call():
    with pytest.raises(fs.InputError, match="load"):
        persist.loads(skops.io.dumps([FunctionTransformer(np.load)]), [])


def test_a_stored_model_holds_no_training_rows(run):
    with zipfile.ZipFile(io.BytesIO(persist.dumps(run.model.pipelines))) as archive:
        assert b"SMOTE" not in archive.read("schema.json")


def test_a_model_that_no_longer_loads_right_says_how_to_refit(small, run, tmp_path):
    folder = run.save(tmp_path / "run")
    info = json.loads((folder / "run.json").read_text())
    info["versions"]["scikit-learn"], info["model"]["probe"][0] = "0.1", 1234.0
    (folder / "run.json").write_text(json.dumps(info))
    old = fs.load_run(folder)
    assert old.table().equals(run.table())
    with pytest.raises(fs.InputError, match=r"scikit-learn 0\.1.*refit"):
        old.score(small)
    assert old.refit(small, n_jobs=1).score(small).equals(run.score(small))


def test_a_newer_format_is_refused(run, tmp_path):
    (run.save(tmp_path / "run") / "run.json").write_text('{"format": 99}')
    with pytest.raises(fs.InputError, match="Upgrade"):
        fs.load_run(tmp_path / "run")


def test_resampling_before_the_split_flatters(table):
    noise = table.assign(TX_FRAUD=np.random.default_rng(0).permutation(table["TX_FRAUD"]))
    options = {"features": ["*"], "metrics": ["roc_auc"], "n_jobs": 1}
    found = fs.resampling_leak(noise, fs.make("tree"), fs.make("RandomOverSampler"), [0.01, 1.0], **options)
    assert np.allclose(found["honest"], 0.5, atol=0.05)
    assert found.loc[0.01, "flattered"] == pytest.approx(found.loc[0.01, "honest"], abs=0.02)
    assert found.loc[1.0, "flattered"] > 0.9


def test_the_sweep_finds_where_recall_meets_specificity(table):
    sampler = fs.make("RandomUnderSampler")
    sweep = fs.ratio_sweep(table, LogisticRegression(), sampler, [0.15, 0.5, 1.0], features=["*"], n_jobs=1)
    assert sweep.table["recall"].is_monotonic_increasing
    assert sweep.table["specificity"].is_monotonic_decreasing
    gap = sweep.table["recall"] - sweep.table["specificity"]
    assert (sweep.meet is None) == (gap.max() < 0)


def test_drift_is_found_where_it_is(small):
    moved = small.assign(
        TX_AMOUNT=small["TX_AMOUNT"].mask(small["TX_DATETIME"] >= AS_OF, small["TX_AMOUNT"] * 4)
    )
    calm, shaken = (fs.select(tx, [trees(3)], **QUICK).info["drift"] for tx in (small, moved))
    flagged = [{one["feature"] for one in drift["features"] if one["shifted"]} for drift in (calm, shaken)]
    assert "TX_AMOUNT" in flagged[1] - flagged[0]
    assert [drift["scores"]["alert_rate"]["shifted"] for drift in (calm, shaken)] == [False, True]
