import pytest
from kit import QUICK, trees

import fraudsel as fs
from fraudsel.search.grid import expand
from fraudsel.search.portfolio import portfolio
from fraudsel.workflows import setup as study


def test_the_defaults_beat_a_tree_on_the_handbooks_features(small):
    run = fs.select(small, n_jobs=1)
    assert not [entry for entry in run.candidates if entry.failure]
    assert {entry.recipe["train_days"] for entry in run.candidates} == {
        7,
        28,
    }  # 112 days leave no room for 56.
    tree = fs.select(small, [trees(3, 5)], **QUICK)
    assert run.info["test"]["average_precision"] > tree.info["test"]["average_precision"]


def test_it_works_on_an_undated_table_with_text_and_gaps(table):
    run = fs.select(table, features=["*"], search="exhaustive", n_jobs=1)
    assert not [entry for entry in run.candidates if entry.failure]
    assert run.info["test"]["roc_auc"] > 0.85


def test_names_survive_a_weeks_change_of_volume():
    one, other = (
        [c.name for c in expand(portfolio([7, 28, 56], *rates), 0)] for rates in ((9600, 85), (10100, 78))
    )
    assert one == other


def test_a_project_keeps_its_candidates_when_the_volume_crosses_a_band(small, tmp_path, monkeypatch):
    sizings = []
    monkeypatch.setattr(study, "portfolio", lambda _, *sizing: sizings.append(sizing) or [trees(2)])
    for as_of in ("2018-07-01", "2018-07-08"):
        fs.reselect(small, tmp_path, as_of=as_of, **QUICK)
    fs.select(small, as_of="2018-07-08", **QUICK)
    assert sizings[0] == sizings[1] != sizings[2]


@pytest.mark.parametrize(("rows", "frauds"), [(100_000, 100), (100_000, 15_000)])
def test_large_data_never_gets_a_long_window_whole(rows, frauds):
    for candidate in expand(portfolio([7, 28, 56], rows, frauds), 0):
        thinned = candidate.steps[0][0] == "under"
        assert thinned or candidate.train_days == 7
