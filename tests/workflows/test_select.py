"""`select` against plain scikit-learn, and what it does when things go wrong."""

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import BalancedBaggingClassifier, BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from kit import QUICK, ByColumn, Counting, Vandal, pick, signal_log, top_fraud, trees
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import fraudsel as fs
from fraudsel.search.race import still_in

SIZES = {"clf__n_estimators": [2, 5]}
SEEDED = {"random_state": 0}
GRIDS = {
    "chain": fs.Grid(
        DecisionTreeClassifier(max_depth=4, **SEEDED),
        {"over__sampling_strategy": [0.3, 0.4], "under__sampling_strategy": [0.5, 1.0]},
        steps=[("over", SMOTE(k_neighbors=2, **SEEDED)), ("under", RandomUnderSampler(**SEEDED))],
    ),
    "undersampled": fs.Grid(
        LogisticRegression(),
        {"clf__C": [0.1, 1], "sampler": [RandomUnderSampler(**SEEDED), "passthrough"]},
        steps=[("sampler", RandomUnderSampler()), ("scaler", StandardScaler())],
    ),
    "decision_function": fs.Grid(
        LinearSVC(**SEEDED), {"clf__C": [0.01]}, steps=[("scaler", StandardScaler())]
    ),
    "forest": fs.Grid(RandomForestClassifier(**SEEDED), SIZES),
    "extra": fs.Grid(ExtraTreesClassifier(**SEEDED), SIZES),
    "bagging": fs.Grid(BaggingClassifier(max_features=0.5, **SEEDED), SIZES),
    "balanced bagging": fs.Grid(BalancedBaggingClassifier(**SEEDED), SIZES),
    "balanced forest": fs.Grid(BalancedRandomForestClassifier(**SEEDED), SIZES),
    "xgboost": fs.Grid(XGBClassifier(subsample=0.7, n_jobs=1, **SEEDED), SIZES),
    "lightgbm": fs.Grid(LGBMClassifier(colsample_bytree=0.7, n_jobs=1, verbose=-1, **SEEDED), SIZES),
}


@pytest.mark.parametrize("name", GRIDS)
def test_select_equals_grid_search(small, name):
    grid, tx = GRIDS[name], fs.add_features(small, "handbook")
    scoring = {name: name for name in ("average_precision", "roc_auc", "balanced_accuracy")}
    scoring["card_precision@5"] = fs.card_precision_scorer(tx, k=5)
    run = fs.select(small, [grid], cv=fs.PrequentialSplit(n_folds=2), metrics=list(scoring), **QUICK)
    for stage in ("validation", "test"):
        cv = fs.PrequentialSplit(n_folds=2, stage=stage)
        plain = GridSearchCV(
            grid.pipeline(), grid.params, cv=cv, scoring=scoring, refit=False, error_score="raise"
        )
        found = plain.fit(tx[fs.HANDBOOK_FEATURES], tx["TX_FRAUD"], groups=tx).cv_results_
        for metric, title in run.titles.items():
            assert np.allclose(
                run.table()[f"{title} {stage.title()}"], found[f"mean_test_{metric}"], 0, 1e-12
            )
            assert np.allclose(
                run.table()[f"{title} {stage.title()} Std"], found[f"std_test_{metric}"], 0, 1e-12
            )


def test_undated_scores_and_training_scores_equal_grid_search(table):
    grid, cv, columns = trees(2, 8), StratifiedKFold(3, shuffle=True, **SEEDED), list("abcde")
    run = fs.select(
        table, [grid], cv=cv, holdout=None, build=None, features=columns, train_scores=True, n_jobs=1
    )
    plain = GridSearchCV(grid.pipeline(), grid.params, cv=cv, scoring="roc_auc", return_train_score=True)
    found = plain.fit(table[columns], table["TX_FRAUD"]).cv_results_
    assert np.allclose(run.table()["AUC ROC Validation"], found["mean_test_score"], 0, 1e-12)
    assert np.allclose(run.table()["AUC ROC Train"], found["mean_train_score"], 0, 1e-12)


def test_workers_row_order_and_the_index_change_no_number(small):
    grids = [GRIDS["chain"], fs.Grid(RandomForestClassifier(), SIZES), fs.Grid(ByColumn())]
    mixed = small.sample(frac=1, random_state=0).set_axis([0] * len(small))
    alone, pooled = fs.select(small, grids, **QUICK), fs.select(mixed, grids, build="handbook", n_jobs=2)
    pd.testing.assert_frame_equal(alone.scores, pooled.scores, check_exact=True)
    pd.testing.assert_frame_equal(alone.predictions, pooled.predictions, check_exact=True)


def test_a_shared_step_is_fitted_once_a_fold_and_cannot_harm_the_others(small):
    Counting.fits = 0
    run = fs.select(small, [trees(1, 2, 3, steps=[("count", Counting())])], refit=False, **QUICK)
    assert Counting.fits == 8
    beside = fs.select(small, [trees(1, steps=[("vandal", Vandal())]), trees(1, 2, 3)], **QUICK)
    assert beside.table()["AUC ROC Test"][1:].tolist() == run.table()["AUC ROC Test"].tolist()


def test_windows_end_at_the_cut_off_and_share_their_test_rows(small):
    run = fs.select(small, [trees(6, train_days=[7, 21, 90])], metrics=["roc_auc"], **QUICK)
    short, long, impossible = run.candidates
    assert "90 training days" in impossible.failure
    tx = fs.add_features(small, "handbook")
    _, test = next(fs.PrequentialSplit().split(tx))
    X, y, expected = tx[fs.HANDBOOK_FEATURES], tx["TX_FRAUD"], {}
    for entry, first in ((short, "2018-06-03"), (long, "2018-05-20")):
        train = tx["TX_DATETIME"].between(first, "2018-06-10", inclusive="left")
        tree = DecisionTreeClassifier(max_depth=6, **SEEDED).fit(X[train], y[train])
        expected[entry.name] = roc_auc_score(y.iloc[test], tree.predict_proba(X.iloc[test])[:, 1])
    assert abs(expected[short.name] - expected[long.name]) > 1e-3
    assert run.by_fold("test")[0].dropna().to_dict() == pytest.approx(expected)


def test_a_ratio_already_met_passes_the_rows_through(small):
    met = [
        trees(3, steps=[("sampler", kind(sampling_strategy=0.001))]) for kind in (SMOTE, RandomUnderSampler)
    ]
    run = fs.select(small, [trees(3), *met], **QUICK)
    assert run.table()["AUC ROC Test"].nunique() == 1
    assert sum("passed the rows through" in note for note in run.notes) == 2


@pytest.mark.parametrize("search", ["exhaustive", "race"])
def test_failures(small, search):
    late_validation, test_stage = (
        int((small["TX_DATETIME"] < day).sum()) for day in ("2018-05-20", "2018-06-05")
    )
    weak, options = fs.Grid(ByColumn("TX_DURING_NIGHT")), {"search": search, **QUICK}
    run = fs.select(small, [fs.Grid(ByColumn(fails_from=late_validation)), weak], **options)
    assert run.best.name == "ByColumn(column='TX_DURING_NIGHT')"
    assert "out of luck" in run.table()["Status"][0]
    assert run.scores["value"].notna().all()
    with pytest.raises(fs.InputError, match=r"Every candidate failed.*out of luck"):
        fs.select(small, [fs.Grid(ByColumn(fails_from=0))], **options)
    with pytest.raises(fs.InputError, match=r"The winner.*out of luck"):
        fs.select(small, [fs.Grid(ByColumn(fails_from=test_stage)), weak], **options)


def test_local_classes_of_one_name_with_only_a_decision_function(small):
    def by(column):
        class Local(BaseEstimator):
            def fit(self, X, y):
                self.classes_ = np.array([0, 1])
                return self

            def decision_function(self, X):
                return X[column].to_numpy()

        return fs.Grid(Local())

    run = fs.select(small, [by("TX_DURING_NIGHT"), by("TX_AMOUNT")], **QUICK)
    assert run.best.name == "Local() #2"


def test_progress_goes_to_standard_error_on_request(small, capsys):
    fs.select(small, [trees(2)], **QUICK)
    assert capsys.readouterr() == ("", "")
    fs.select(small, [trees(2)], progress=True, **QUICK)
    assert "Fitting" in capsys.readouterr().err


def test_a_metric_that_gives_nan_cannot_win(small):
    def fragile(y_true, y_score):
        return np.nan if len(set(y_score)) <= 2 else 0.1

    assert fs.select(small, [trees(1, 4)], metrics=[fragile, top_fraud], **QUICK).best.params == {
        "clf__max_depth": 4
    }


def test_the_lowest_cost_wins(small):
    run = fs.select(small, [trees(1, 3, 20)], metrics=["cost"], costs=fs.Costs(alert=5), **QUICK)
    costs = run.table()["Cost Validation"]
    assert costs.nunique() > 1
    assert run.best.name == run.table()["Candidate"][costs.idxmin()]


def test_a_race_drops_the_beaten_and_changes_no_score(small):
    grids = [trees(2, 3, 4, 5), fs.Grid(ByColumn("TX_DURING_NIGHT"), name="hopeless")]
    raced, full = (fs.select(small, grids, search=how, **QUICK) for how in ("race", "exhaustive"))
    assert raced.compare().loc["hopeless", "Status"] == "dropped after 1 validation fold"
    assert raced.scores.query("stage == 'test'")["candidate"].nunique() <= 3
    assert len(raced.scores.merge(full.scores)) == len(raced.scores) < len(full.scores)


def test_a_race_seldom_drops_a_candidate_that_is_really_better():
    rng, edge = np.random.default_rng(0), np.array([0.02, 0, 0, 0, 0, 0])[:, None]
    kept = [still_in(0.7 + edge + rng.normal(0, 0.015, (6, 2)), 800)[0] for _ in range(400)]
    assert np.mean(kept) > 0.95


def test_the_summary_follows_the_table(small):
    run = fs.select(small, [trees(1, 2, 4, 8, name="Tree"), GRIDS["forest"]], **QUICK)
    table, summary = run.table("Tree"), run.summary(grid="Tree")["AUC ROC"]
    chosen, best = (table.loc[table[f"AUC ROC {stage}"].idxmax()] for stage in ("Validation", "Test"))
    assert summary.tolist() == [
        chosen["Parameters summary"],
        f"{chosen['AUC ROC Validation']:.3f}+/-{chosen['AUC ROC Validation Std']:.3f}",
        f"{chosen['AUC ROC Test']:.3f}+/-{chosen['AUC ROC Test Std']:.3f}",
        best["Parameters summary"],
        f"{best['AUC ROC Test']:.3f}+/-{best['AUC ROC Test Std']:.3f}",
    ]
    assert list(run.compare().index) == ["Tree", "RandomForestClassifier"]


def test_a_name_is_made_of_the_recipe_alone(small):
    fixed = fs.Grid(DecisionTreeClassifier(max_depth=2, **SEEDED), name="other")
    run = fs.select(small, [trees(1, 2), fixed], **QUICK)
    assert run.candidates[1].name == run.candidates[2].name
    assert run.info["fits"] == 2 * 8 + 1


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        ({"grids": [fs.Grid(DecisionTreeClassifier(), {"clf__max_dept": [1]})]}, "clf__max_depth"),
        ({"grids": [fs.Grid(DecisionTreeClassifier(), {"clf__max_depth": 1})]}, "list of values"),
        ({"grids": [fs.Grid(DecisionTreeClassifier)]}, "estimator object"),
        (
            {"grids": [fs.Grid(LinearSVC(), dict.fromkeys(["C", "tol", "max_iter"], range(1, 10**4)))]},
            "limit",
        ),
        ({"grids": [fs.Grid(LGBMClassifier(), {"clf__num_leavs": [4]})]}, "'num_leaves'"),
        ({"metric": ["f1"]}, "'metrics'"),
        ({"build": "handbok"}, "'handbook'"),
        ({"features": ["TX_AMONT"]}, "TX_AMOUNT"),
        ({"features": ["TX_FRAUD"]}, "cannot be a feature"),
        ({"threshold": "recall>75"}, "not understood"),
    ],
)
def test_bad_arguments_name_the_mend(small, arguments, mend):
    with pytest.raises(fs.InputError, match=mend):
        fs.select(small, **arguments)


def test_several_currencies_are_refused_only_where_amounts_count():
    tx = signal_log().assign(TX_CURRENCY=lambda rows: np.where(rows.index % 2, "EUR", "JPY"))
    for counting in ({"costs": fs.Costs(alert=5)}, {"features": ["TX_AMOUNT"]}, {"build": "handbook"}):
        with pytest.raises(fs.InputError, match="--rate"):
            pick(tx, **counting)
    assert pick(tx).info["decision"]["test"]["fraud_amount"] is None


def test_a_pattern_skips_dates_however_they_are_written():
    tx = signal_log()
    when = tx["TX_DATETIME"]
    tx = tx.assign(
        iso=when.astype(str), local=when.dt.strftime("%d/%m/%Y"), day=when.dt.date, code="12-34-56"
    )
    assert pick(tx, features=["*"]).features == ["TX_AMOUNT", "signal", "code"]


def test_free_reviews_need_a_limit():
    costs = fs.Costs(false_decline=30)
    with pytest.raises(fs.InputError, match="reviews_per_day"):
        pick(signal_log(), costs=costs)
    rows = pick(signal_log(), costs=costs, reviews_per_day=5).rows("test")
    assert 4 < (rows["action"] == "review").groupby(rows["day"]).sum().mean() <= 5
