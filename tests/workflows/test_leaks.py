"""Nothing that was unknown at a moment may change what was done up to that moment."""

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, late_labels, trees

import fraudsel as fs

GRIDS = [trees(2, 4, train_days=[7, 14])]


def with_another_future(tx, moment, delay=7):
    """Change every label that is not known at the moment, and every row after it."""
    rng, moment, tx = np.random.default_rng(1), pd.Timestamp(moment), tx.copy()
    if "TX_LABEL_DATETIME" in tx:
        unknown = ~(tx["TX_LABEL_DATETIME"] < moment)
        tx.loc[unknown, "TX_FRAUD"] = (rng.random(unknown.sum()) < 0.05).astype(tx["TX_FRAUD"].dtype)
        arrives = tx["TX_DATETIME"].clip(lower=moment) + pd.Timedelta(hours=1)
        tx["TX_LABEL_DATETIME"] = tx["TX_LABEL_DATETIME"].mask(unknown, arrives).where(tx["TX_FRAUD"] == 1)
    else:
        unknown = tx["TX_DATETIME"] >= moment - pd.Timedelta(days=delay)
        tx.loc[unknown, "TX_FRAUD"] = (rng.random(unknown.sum()) < 0.2).astype(tx["TX_FRAUD"].dtype)
    later = tx["TX_DATETIME"] >= moment
    for column in ("TX_AMOUNT", "CUSTOMER_ID", "TERMINAL_ID"):
        tx.loc[later, column] = rng.permutation(tx.loc[later, column].to_numpy())
    return tx


def assert_same_run(one, other, tx):
    pd.testing.assert_frame_equal(one.scores, other.scores, check_exact=True)
    pd.testing.assert_frame_equal(one.predictions, other.predictions, check_exact=True)
    for key in ("best", "folds", "decision", "model", "data", "drift", "notes", "maturity_days"):
        assert one.info[key] == other.info[key]
    assert one.score(tx).equals(other.score(tx))


def test_the_choice_is_made_before_the_first_test_day(small):
    moment = "2018-06-17"
    changed = with_another_future(small, moment)
    one, other = (fs.select(tx, GRIDS, n_jobs=1) for tx in (small, changed))
    assert one.folds.query("stage == 'test'")["test_first"].iloc[0] == moment
    past = small["TX_DATETIME"] < moment
    assert fs.add_features(small)[past][one.features].equals(fs.add_features(changed)[past][one.features])
    assert one.folds[:5].filter(like="train").equals(other.folds[:5].filter(like="train"))
    assert one.by_fold("validation").equals(other.by_fold("validation"))
    assert one.rows("validation").equals(other.rows("validation"))
    assert (one.best.name, one.model.threshold) == (other.best.name, other.model.threshold)
    assert not one.by_fold("test").equals(other.by_fold("test"))


@pytest.mark.parametrize("delay", [0, 7])
def test_a_run_knows_nothing_after_as_of(small, delay):
    changed = with_another_future(small, "2018-07-10", delay)
    runs = [fs.select(tx, GRIDS, as_of="2018-07-10", delay_days=delay, n_jobs=1) for tx in (small, changed)]
    assert_same_run(*runs, small)


def test_a_year_with_chargebacks_3_to_90_days_late(tmp_path):
    tx = late_labels(fs.simulate(n_cards=110, n_terminals=3000, n_days=365, seed=4), 3, 90)
    grids, as_of = [trees(2, 4, train_days=[56])], "2019-03-10"
    changed = with_another_future(tx, as_of)
    one, other = (
        fs.reselect(rows, tmp_path / str(id(rows)), grids, as_of=as_of, n_jobs=1).run
        for rows in (tx, changed)
    )
    assert_same_run(one, other, tx)
    assert 80 <= one.info["maturity_days"] <= 90
    assert 0 <= one.info["unreported_share"] < 0.05
    first_test_day = one.folds.query("stage == 'test'")["test_first"].iloc[0]
    for fold in one.folds.itertuples():
        known = tx[tx["TX_LABEL_DATETIME"] < fold.test_first]
        assert (
            fold.train_frauds
            == known["TX_DATETIME"].dt.normalize().between(fold.train_first, fold.train_last).sum()
        )
    judged = one.rows("validation").merge(tx)
    assert (judged["label"] == (judged["TX_LABEL_DATETIME"] < first_test_day)).all()


def test_a_label_time_that_cannot_be_true_gets_the_delay(small):
    plain = fs.select(small, GRIDS, **QUICK)
    instant = fs.select(small.assign(TX_LABEL_DATETIME=small["TX_DATETIME"]), GRIDS, **QUICK)
    assert instant.scores.equals(plain.scores)
    assert any("cannot be true" in note for note in instant.notes)


LEAKS = {
    "non-zero": lambda tx: tx["TX_FRAUD_SCENARIO"],
    "filled": lambda tx: tx["TX_AMOUNT"].where((tx["TX_FRAUD"] == 1) & (tx.index % 2 == 0)),
    "empty": lambda tx: tx["TX_AMOUNT"].where(tx["TX_FRAUD"] == 0),
    "one value": lambda tx: np.where(tx["TX_FRAUD"] == 1, "disputed", (tx.index % 3).astype(str)),
    "free text": lambda tx: np.where(tx["TX_FRAUD"] == 1, tx.index.astype(str), "-"),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_filled_in_afterwards_is_refused(small, kind):
    tx = small.assign(note=LEAKS[kind](small))
    with pytest.raises(fs.InputError, match=r"'note'.*--allow note"):
        fs.select(tx, [trees(2)], features=["note"], **QUICK)
    assert "note" in fs.select(tx, [trees(2)], features=["note"], allow=["note"], **QUICK).features


def test_features_are_opt_in(small):
    run = fs.select(small, [trees(2)], **QUICK)
    assert run.features == fs.HANDBOOK_FEATURES
    assert "TX_FRAUD_SCENARIO" in run.info["unused_columns"]
    starred = fs.select(small, [trees(2)], build=None, features=["*"], exclude=["*SCENARIO"], n_jobs=1)
    assert starred.features == ["TX_AMOUNT", "TX_TIME_SECONDS", "TX_TIME_DAYS"]
