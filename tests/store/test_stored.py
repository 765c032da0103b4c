"""A project as format 1 stored it. Every release must open it, so it is never written again."""

import shutil
from pathlib import Path

import pytest
from kit import QUICK, trees

import fraudsel as fs

STORED = Path(__file__).parents[1] / "stored" / "format-1"


@pytest.fixture(scope="module")
def tx():
    return fs.simulate(n_cards=25, n_terminals=1500, n_days=70, seed=1)


def test_its_results_open_whole():
    project = fs.Project(STORED)
    assert project.history["verdict"].tolist() == ["first"]
    run = project.champion()
    assert (
        run.table()["Average precision Test"][run.candidates.index(run.best)]
        == run.info["test"]["average_precision"]
    )
    assert len(run.rows("test")) == run.info["decision"]["test"]["rows"]


def test_its_model_loads_right_or_says_how_to_refit(tx):
    run = fs.Project(STORED).champion()
    expected = run.refit(tx, n_jobs=1).score(tx)["score"].tolist()
    try:
        assert run.score(tx)["score"].tolist() == pytest.approx(expected)
    except fs.InputError as error:
        assert "refit" in str(error)


def test_the_project_goes_on(tx, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "project")
    week = fs.reselect(tx, folder, [trees(1)], cv=fs.PrequentialSplit(n_folds=1), **QUICK)
    assert (week.verdict, week.champion) == ("keep", fs.Project(STORED).champion().best.name)
