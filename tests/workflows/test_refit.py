"""A refit keeps all that the run was told, and takes the newer rows."""

import pandas as pd
import pytest
from kit import pick, signal_log
from sklearn.model_selection import GroupKFold

import fraudsel as fs


def test_it_stands_at_the_end_of_newer_rows_that_it_reads_as_before(tmp_path):
    raw = signal_log(days=114)
    raw = raw.assign(
        TX_FRAUD=raw["TX_FRAUD"].map({0: "A", 1: "C"}), TX_DATETIME=raw["TX_DATETIME"].dt.tz_localize("UTC")
    )
    how, settings = (
        {"fraud_value": "C", "timezone": "America/Lima"},
        {"n_folds": 2, "costs": fs.Costs(alert=3)},
    )
    run = pick(fs.as_transactions(raw.head(100 * 120), **how), **settings)
    again, fresh = (
        fs.load_run(run.save(tmp_path / "run")).refit(raw, n_jobs=1),
        pick(fs.as_transactions(raw, **how), **settings),
    )
    assert again.info["as_of"] == fresh.info["as_of"] > run.info["as_of"]
    pd.testing.assert_frame_equal(again.predictions, fresh.predictions)


def test_a_given_as_of_stays_and_is_pointed_out():
    tx = signal_log(days=114)
    run = pick(tx, as_of="2024-04-10")
    again = run.refit(tx, n_jobs=1)
    assert again.score(tx).equals(run.score(tx))
    assert "newer_rows" in [finding.code for finding in again.findings]
    assert run.refit(tx, as_of=None, n_jobs=1).info["as_of"] == "2024-04-24"


def test_it_keeps_the_splitter(table, tmp_path):
    tx = table.assign(family=table.index // 10)
    run = pick(tx, features=["a", "b"], cv=GroupKFold(3), groups="family", holdout=0.3)
    assert fs.load_run(run.save(tmp_path / "run")).refit(tx, n_jobs=1).predictions.equals(run.predictions)


def test_a_splitter_that_cannot_be_made_again_is_asked_for(table):
    run = pick(table, features=["a"], cv=[(range(1000), range(1000, 1500))], holdout=None)
    with pytest.raises(fs.InputError, match="as cv="):
        run.refit(table, n_jobs=1)
