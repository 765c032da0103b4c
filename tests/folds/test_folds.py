import re

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, trees
from sklearn import model_selection as ms

import fraudsel as fs
from fraudsel.core import clock
from fraudsel.core.settings import Settings
from fraudsel.folds import Rows
from fraudsel.folds.undated import splitter_folds

# Training rows and frauds, test rows and frauds, from the ULB handbook.
PUBLISHED = {
    "validation": [
        (66864, 633, 57182, 416),
        (67574, 611, 57800, 411),
        (66954, 600, 57931, 351),
        (66928, 633, 58505, 374),
    ],
    "test": [
        (67240, 598, 58264, 385),
        (66975, 626, 57937, 387),
        (67080, 568, 58337, 408),
        (67049, 594, 57604, 422),
    ],
}


def test_the_eight_folds_have_the_handbooks_counts():
    tx = fs.simulate()
    fraud = tx["TX_FRAUD"].to_numpy()
    for stage, counts in PUBLISHED.items():
        splits = fs.PrequentialSplit(as_of="2018-09-12", stage=stage).split(tx)
        assert [(len(a), fraud[a].sum(), len(b), fraud[b].sum()) for a, b in splits] == counts


@pytest.mark.parametrize("delay", [0, 3])
def test_folds_equal_a_slow_version_on_shuffled_rows(small, delay):
    tx = small.sample(frac=1, random_state=0).set_axis(["x"] * len(small))
    day = (tx["TX_DATETIME"] - pd.Timestamp("2018-04-01")).dt.days.to_numpy()
    card, fraud = tx["CUSTOMER_ID"].to_numpy(), tx["TX_FRAUD"].to_numpy() == 1
    cv = fs.PrequentialSplit(n_folds=2, train_days=5, delay_days=delay, test_days=4)
    for back, (train, test) in zip((2, 1), cv.split(tx), strict=True):
        start = 112 - delay - 4 * back
        first = start - delay - 5
        assert set(train) == set(np.flatnonzero((day >= first) & (day < first + 5)))
        expected = set()
        for today in range(start, start + 4):
            blocked = card[fraud & (day >= first) & (day <= today - delay - 1)]
            expected |= set(np.flatnonzero((day == today) & ~np.isin(card, blocked)))
        assert set(test) == expected


@pytest.mark.parametrize("days", [12, 31, 70])
def test_too_little_history_names_settings_that_fit(small, days):
    tx = small[small["TX_TIME_DAYS"] < days]
    with pytest.raises(fs.InputError, match=f"need 84 days.*has {days}") as caught:
        fs.select(tx)
    fit = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", str(caught.value))}
    assert len(list(fs.PrequentialSplit(**fit, stage="validation").split(tx))) == fit["n_folds"]


def test_folds_do_not_shift_to_reach_the_data(small):
    with pytest.raises(fs.InputError, match="data ends on 2018-07-21"):
        fs.select(small, as_of="2018-09-01")


def test_a_last_day_that_stops_early_is_not_whole(small):
    assert str(clock.default_as_of(clock.times(small))) == "2018-07-22"
    assert (
        str(clock.default_as_of(clock.times(small[small["TX_DATETIME"] < "2018-07-21 12:00"])))
        == "2018-07-21"
    )


@pytest.mark.parametrize("day", ["01/02/2018", "2018-07-01 12:00", "soon", 20180701])
def test_as_of_must_be_a_plain_day(day):
    with pytest.raises(fs.InputError, match="YYYY-MM-DD"):
        fs.PrequentialSplit(as_of=day)


def test_a_fold_without_fraud_is_left_out_and_named(small):
    quiet = small["TX_DATETIME"].between("2018-07-08", "2018-07-15")
    run = fs.select(small.assign(TX_FRAUD=small["TX_FRAUD"].mask(quiet, 0)), [trees(2, 3)], **QUICK)
    assert set(run.scores.query("stage == 'test'")["fold"]) == {0, 1, 2}
    assert any("test fold 3" in note and "no fraud to score" in note for note in run.notes)
    assert run.info["model"]["trained_on"]["train_frauds"] > 0
    assert any("only one class" in note for note in run.notes)
    assert run.table().filter(like="Test").notna().all().all()


def test_sparse_frauds_get_settings_that_fit(small):
    tx = small.assign(TX_FRAUD=small["TX_FRAUD"].where(small["TX_TIME_DAYS"] % 21 == 0, 0))
    with pytest.raises(fs.InputError, match="would fit") as caught:
        fs.select(tx, [trees(2)], **QUICK)
    fit = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", str(caught.value))}
    assert fs.select(tx, [trees(2)], cv=fs.PrequentialSplit(**fit), **QUICK).info["test"]


def test_blank_labels_are_neither_trained_on_nor_scored(small):
    tx = small.assign(TX_FRAUD=small["TX_FRAUD"].mask(small.index % 3 == 0))
    run, whole = (fs.select(rows, [trees(2)], **QUICK) for rows in (tx, small))
    assert (run.predictions["TRANSACTION_ID"] % 3 != 0).all()
    assert np.allclose(run.folds["train_rows"], whole.folds["train_rows"] * 2 / 3, atol=1)


def undated(table, cv, holdout=0.2):
    rows = Rows(np.arange(len(table)), table["TX_FRAUD"].to_numpy() == 1)
    folds = splitter_folds(table.assign(CUSTOMER_ID=table.index % 50), rows, cv, Settings(holdout=holdout))
    chosen_on = np.concatenate(
        [part.positions for f in folds if f.stage != "test" for part in (f.train, f.test)]
    )
    return chosen_on, np.concatenate([fold.test.positions for fold in folds if fold.stage == "test"])


def test_the_hold_out_is_of_the_splitters_own_kind(table):
    chosen_on, held = undated(table, ms.StratifiedKFold(3))
    assert len(held) == 300
    assert not set(chosen_on) & set(held)
    chosen_on, held = undated(table, ms.GroupKFold(3))
    assert not set(chosen_on % 50) & set(held % 50)
    chosen_on, held = undated(table, ms.TimeSeriesSplit(3))
    assert chosen_on.max() < held.min()
    chosen_on, held = undated(table, 3, ms.ShuffleSplit(3, test_size=0.1))
    assert not set(chosen_on) & set(held)
    with pytest.raises(fs.InputError, match="tests every row"):
        undated(table, 3, ms.KFold(3))


def test_shuffled_folds_on_dated_data_are_called_optimistic(small):
    run = fs.select(small, [trees(2)], cv=ms.StratifiedKFold(2, shuffle=True), **QUICK)
    assert run.info["optimistic"]
    assert any("optimistic" in note for note in run.notes)
