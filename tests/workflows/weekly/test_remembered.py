"""What a project settles once and keeps, and what a backtest may not know."""

import numpy as np
import pandas as pd
import pytest
from kit import linear, signal_log

import fraudsel as fs
from fraudsel.engine.candidate import Candidate

DAY = pd.Timedelta(days=1)
FOUND = {"features": ["device", "signal"], "n_folds": 2, "metrics": ["average_precision"], "n_jobs": 1}


def with_bad_devices(since="2024-01-01"):
    """From a day on, frauds keep to devices that turn bad for four weeks each."""
    tx, rng = signal_log(days=126, per_day=150, shift=1), np.random.default_rng(5)
    device, week = rng.integers(400, size=len(tx)), (tx["TX_DATETIME"] - tx["TX_DATETIME"][0]).dt.days // 7
    bad = ((device + week) % 40 < 4) & (tx["TX_DATETIME"] >= since) & (rng.random(len(tx)) < 0.7)
    return tx.assign(device=device, TX_FRAUD=tx["TX_FRAUD"] | bad)


def test_entities_are_kept_from_week_to_week(tmp_path):
    weeks = [
        fs.reselect(with_bad_devices(), tmp_path, [linear(solver="liblinear")], as_of=day, **FOUND)
        for day in ("2024-04-22", "2024-04-29")
    ]
    assert [week.run.entities for week in weeks] == [{"device": ["device"]}] * 2
    assert (weeks[1].verdict, weeks[1].fits) == ("keep", 2)


def test_no_later_label_reaches_a_replayed_week():
    """The devices go bad only after the first replayed week, so nothing could have found them by then."""
    grids = [linear(solver="liblinear")]
    replays = [
        fs.backtest(with_bad_devices(since), grids, weeks=8, gate=False, **FOUND)
        for since in ("2024-03-11", "2030")
    ]
    first = [replay.weeks.query("as_of == '2024-03-04'") for replay in replays]
    assert len(first[0]) == 4
    assert first[0].equals(first[1])


def blend_of_the_longest_names(engine, ranked, folds):
    blend = Candidate.blend(sorted(ranked, key=lambda one: len(one.name))[-2:])
    engine.evaluate([blend], folds)
    return blend


def test_a_blend_of_a_budgets_draws_defends_its_place_in_a_search_without_them(tmp_path, monkeypatch):
    tx, settings = signal_log(days=105, per_day=40, shift=3), FOUND | {"features": ["signal"], "build": None}
    with monkeypatch.context() as patch:
        patch.setattr("fraudsel.search.choose._best_blend", blend_of_the_longest_names)
        first = fs.reselect(tx, tmp_path, as_of="2024-04-08", trials=9, **settings)
    second = fs.reselect(tx, tmp_path, as_of="2024-04-15", trials=1, **settings)
    assert (second.verdict, second.champion[:5], second.champion) == ("keep", "Blend", first.champion)
    assert second.run.record.weekly.evidence.challengers == 1


def test_the_delay_that_labels_show_is_kept(tmp_path):
    tx = signal_log(days=330, per_day=200, shift=2.5)
    known = tx["TX_DATETIME"] + np.random.default_rng(3).uniform(5, 60, len(tx)) * DAY
    weeks = []
    for day in pd.date_range("2024-10-21", periods=3, freq="7D"):
        export = tx.assign(TX_FRAUD=tx["TX_FRAUD"] * (known < day))[tx["TX_DATETIME"] < day]
        weeks.append(fs.reselect(export, tmp_path, [linear()], build=None, features=["signal"], n_jobs=1))
    assert [week.verdict for week in weeks] == ["first", "keep", "keep"]
    assert {week.run.record.delay_days for week in weeks} == {weeks[0].run.record.delay_days}
    assert weeks[0].run.record.delay_days == pytest.approx(55, abs=15)
