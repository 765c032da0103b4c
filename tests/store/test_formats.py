"""What earlier releases stored. Every release must open it, so nothing in tests/stored is written again.

The runs in format-1-runs were made by 0.1.0 under LightGBM 4.6, and "gradient" under scikit-learn 1.6.
Beside each are the scores that it gave.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, trees
from sklearn.tree import DecisionTreeClassifier

import fraudsel as fs

PROJECT, RUNS = (Path(__file__).parents[1] / "stored" / name for name in ("format-1", "format-1-runs"))


@pytest.fixture(scope="module")
def tx():
    tx = fs.simulate(n_cards=25, n_terminals=1500, n_days=70, seed=1)
    n = tx["TRANSACTION_ID"]
    channel = np.array(["web", "till", "app"])[(n + tx["TX_FRAUD"] * (n % 2)) % 3]
    return tx.assign(channel=channel, age=(n % 50).where(n % 7 > 0))


def test_a_projects_results_open_whole():
    project = fs.Project(PROJECT)
    assert project.history["verdict"].tolist() == ["first"]
    run, old = project.champion(), json.loads((PROJECT / "weeks/2018-06-03/run.json").read_text())
    for key in (
        "best",
        "test",
        "validation",
        "as_of",
        "notes",
        "candidates",
        "importance",
        "drift",
        "versions",
    ):
        assert run.info[key] == old[key]
    assert run.table()["Average precision Test"][1] == old["test"]["average_precision"]
    assert len(run.rows("test")) == old["decision"]["test"]["rows"]
    assert "few_frauds" in [finding.code for finding in run.findings]


def test_its_model_is_the_tree_that_scikit_learn_fits(tx):
    run, featured = fs.Project(PROJECT).champion(), fs.add_features(tx, "handbook")
    day, X = featured["TX_DATETIME"], featured[fs.HANDBOOK_FEATURES]
    train = day.between("2018-05-20", "2018-05-27", inclusive="left")
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X[train], featured["TX_FRAUD"][train])
    expected = run.model.calibration(tree.predict_proba(X[day >= "2018-06-03"])[:, 1])
    assert len(set(expected)) > 3
    assert run.score(tx)["score"].tolist() == pytest.approx(expected)


def test_the_project_goes_on(tx, tmp_path):
    folder = shutil.copytree(PROJECT, tmp_path / "project")
    week = fs.reselect(tx, folder, [trees(1)], cv=fs.PrequentialSplit(n_folds=1), **QUICK)
    assert (week.verdict, week.champion) == ("keep", fs.Project(PROJECT).champion().best.name)
    assert fs.Project(folder).history["as_of"].tolist() == ["2018-06-03", "2018-06-10"]


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "linear", "gradient"])
def test_a_run_gives_the_scores_that_it_gave_and_can_be_saved_again(tx, tmp_path, name):
    run, then = fs.load_run(RUNS / name), pd.read_csv(RUNS / f"{name}-scores.csv")
    for opened in (run, fs.load_run(run.save(tmp_path / "again"))):
        pd.testing.assert_frame_equal(opened.score(tx).reset_index(drop=True), then, rtol=1e-6)
    assert json.loads((tmp_path / "again/run.json").read_text())["format"] == 2


def test_a_recipe_that_names_moved_classes_is_built_again(tx):
    run = fs.load_run(RUNS / "linear")
    assert run.refit(tx, n_jobs=1).best.name == run.best.name
