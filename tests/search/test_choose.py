from types import SimpleNamespace

import numpy as np
import pytest
from kit import linear, pick, signal_log
from sklearn.compose import make_column_transformer

import fraudsel as fs
from fraudsel.engine.engine import Engine
from fraudsel.search import choose
from fraudsel.workflows import setup

SMALL = {"build": None, "features": ["signal", "TX_AMOUNT"], "n_folds": 2, "refit": False, "n_jobs": 1}


@pytest.fixture(scope="module")
def tx():
    return signal_log(days=70, per_day=60)


@pytest.fixture
def fake_clock(monkeypatch):
    """Each fit takes a second, and nothing else takes any time."""
    clock, fit_all = SimpleNamespace(now=0.0), Engine._fit_all

    def timed(engine, pairs, receive):
        clock.now += len(pairs)
        fit_all(engine, pairs, receive)

    monkeypatch.setattr(Engine, "_fit_all", timed)
    for module in (choose, setup):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def names(run):
    return [one.name for one in run.candidates if one.grid != "Blend"]


def test_more_seconds_go_further_along_one_sequence(tx, fake_clock):
    runs = [fs.select(tx, budget=seconds, **SMALL) for seconds in (0.5, 25)]
    least, more = map(names, runs)
    assert len(least) == 2 < len(more)
    assert more[:2] == least
    assert "Drawn boosted trees" in {one.grid for one in runs[1].candidates}

    folds = (
        runs[1].scores.query("stage == 'validation'").groupby("candidate", observed=True)["fold"].nunique()
    )
    assert all(folds[one.name] == (one.dropped_after or 2) for one in runs[1].candidates)

    again = fs.select(tx, trials=runs[1].info["trials"], **SMALL)
    assert again.scores.equals(runs[1].scores)
    assert f"--trials {len(more)}" in next(one.mend for one in runs[1].findings if one.code == "budget")
    assert names(fs.select(tx, trials=len(more), seed=1, **SMALL))[-1] != more[-1]


def test_a_budget_cuts_your_own_grids_short_and_adds_nothing(tx, fake_clock):
    grid = fs.Grid(fs.make("logistic_regression"), {"clf__C": list(np.logspace(-2, 2, 12))})
    assert 2 < len(pick(tx, grid, budget=20, n_folds=2, refit=False).candidates) < 12
    assert fake_clock.now <= 24
    assert len(pick(tx, grid, budget=1000, n_folds=2, refit=False).candidates) == 12


def test_a_budget_goes_on_until_something_works(tx, fake_clock):
    grid = fs.Grid(fs.make("logistic_regression"), {"clf__C": [-1, -2, 1]})
    assert pick(tx, grid, budget=0.1, n_folds=2, refit=False).best.params["clf__C"] == 1


def one_column_each(*columns):
    return [
        fs.Grid(linear().estimator, steps=[make_column_transformer(("passthrough", [column]))], name=column)
        for column in columns
    ]


@pytest.mark.parametrize(("second", "blends"), [("other", True), ("TX_AMOUNT", False)])
def test_a_blend_wins_only_where_it_is_better(monkeypatch, second, blends):
    tx = signal_log(days=70, per_day=300)
    tx["other"] = np.random.default_rng(9).normal(1.5 * tx["TX_FRAUD"])
    sizing = setup.Sizing(rows_per_day=1, frauds_per_day=1)
    monkeypatch.setattr(setup, "portfolio", lambda *_: (one_column_each("signal", second), sizing))
    options = SMALL | {"features": ["signal", second], "search": "exhaustive"}
    run = fs.select(tx, **options)
    assert (run.best.grid == "Blend") == blends
    # Your own grids are compared as they are.
    assert fs.select(tx, one_column_each("signal", second), **options).best.grid != "Blend"
