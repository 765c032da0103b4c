import pytest
from kit import QUICK, signal_log, trees

import fraudsel as fs
from fraudsel.core.settings import Settings
from fraudsel.features import FeatureSet
from fraudsel.folds import ALL_HISTORY, make_plan
from fraudsel.search import portfolio as module
from fraudsel.search.grid import expand
from fraudsel.search.portfolio import DEEP, portfolio
from fraudsel.search.records import Sizing


def features(named=0):
    return FeatureSet(build=None, delay_days=7, built=[], named=[f"c{i}" for i in range(named)])


def candidates(plan, named=1, before=None):
    grids, sizing = portfolio(plan, features(named), before)
    return expand(grids, 0), sizing


def plan_of(per_day, days=130, **settings):
    return make_plan(fs.as_transactions(signal_log(days, per_day)), Settings(**settings))


def test_the_defaults_beat_a_tree_on_the_handbooks_features(small):
    run = fs.select(small, refit=False, n_jobs=1)
    assert not [entry for entry in run.candidates if entry.failure]
    tree = fs.select(small, [trees(3, 5)], refit=False, **QUICK)
    assert run.info["test"]["average_precision"] > tree.info["test"]["average_precision"]


def test_it_works_on_an_undated_table_with_text_and_gaps(table):
    run = fs.select(table, features=["*"], search="exhaustive", n_jobs=1)
    assert not [entry for entry in run.candidates if entry.failure]
    assert run.info["test"]["roc_auc"] > 0.85


def test_all_history_is_searched_however_short_it_is():
    plan = plan_of(50, days=86)
    assert ALL_HISTORY in {one.train_days for one in candidates(plan)[0]}
    assert not any(fold.lacks(one.train_days) for one in candidates(plan)[0] for fold in plan.folds)


def test_deep_trees_need_columns_and_frauds_to_match():
    def leaves(per_day):
        found = candidates(plan_of(per_day), named=200)[0]
        return max((one.steps[-1][1].num_leaves for one in found if one.grid == DEEP), default=0)

    assert 0 == leaves(50) < leaves(700) < leaves(3000)


def test_an_earlier_sizing_stands_until_the_volume_doubles():
    first, sizing = candidates(plan_of(360))
    fresh, kept = (candidates(plan_of(660), before=before)[0] for before in (None, sizing))
    assert [one.name for one in first] == [one.name for one in kept] != [one.name for one in fresh]
    assert candidates(plan_of(1000), before=sizing)[1].rows_per_day == pytest.approx(1000, rel=0.05)


def test_two_rates_are_enough_for_a_sizing():
    assert candidates(plan_of(100), before=Sizing(rows_per_day=120, frauds_per_day=6))[1].rows_per_day == 120


@pytest.mark.parametrize(("frauds", "columns"), [(1000, 50), (1000, 700), (15_000, 50)])
def test_no_window_but_the_folds_own_outgrows_the_limits(monkeypatch, frauds, columns):
    sizing = Sizing(rows_per_day=100_000, frauds_per_day=frauds, days=100)
    monkeypatch.setattr(module, "_measured", lambda _: sizing)
    for one in candidates(plan_of(20), named=columns)[0]:
        ratio = getattr(dict(one.steps).get("under"), "sampling_strategy", None)
        rows = min(one.train_days, 100) * (frauds * (1 + 1 / ratio) if ratio else 100_000)
        assert one.train_days == 7 or (rows <= 400_000 and rows * columns <= 100_000_000)
