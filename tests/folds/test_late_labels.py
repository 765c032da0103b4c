import re

import numpy as np
import pandas as pd
import pytest
from kit import late_labels

import fraudsel as fs
from fraudsel.core.settings import Settings
from fraudsel.folds import history_days, make_plan
from fraudsel.folds.health import check_labels_arrive

START = np.datetime64("2022-05-02")
DAY = np.timedelta64(1, "D")


def payments(days, rate=0.08, seed=0):
    rng = np.random.default_rng(seed)
    day = np.sort(rng.uniform(0, days, days * 150))
    fraud = rng.random(len(day)) < np.broadcast_to(rate, days)[day.astype(int)]
    return pd.DataFrame({"TX_DATETIME": START + pd.to_timedelta(day, "D"), "TX_FRAUD": fraud.astype(int)})


def exported(days, shortest, longest):
    """With no label times, and without the frauds that were reported after the export."""
    tx = late_labels(payments(days), shortest, longest)
    return tx.assign(TX_FRAUD=(tx.pop("TX_LABEL_DATETIME") < START + days * DAY).astype(int))


def codes(plan):
    return {finding.code: finding.severity for finding in plan.findings}


def test_with_label_times_every_fit_is_on_mature_days():
    tx = late_labels(payments(220), 4, 40)
    plan = make_plan(tx, Settings())
    assert (plan.cv.gap, plan.delay_days) == (42, 7)
    for fold in (*plan.folds, plan.final):
        assert fold.train.frauds == tx["TX_FRAUD"].iloc[fold.train.positions].sum() > 0
    assert history_days(Settings(), tx=tx) >= (plan.as_of - plan.folds[0].dates.train_start).astype(int)


def test_a_short_history_gets_the_longest_gap_that_fits():
    plan = make_plan(late_labels(payments(165), 4, 40), Settings())
    assert plan.folds[0].dates.train_start == START
    assert 20 < plan.cv.gap < 30
    assert codes(plan)["training_immature"] == "warning"


@pytest.mark.parametrize("days", [165, 220])
@pytest.mark.parametrize("stage", ["validation", "test"])
def test_the_splitter_agrees_with_select_and_trains_on_no_unreported_fraud(days, stage):
    tx = late_labels(payments(days), 4, 40)
    splits = fs.PrequentialSplit(stage=stage).split(tx)
    for (train, test), fold in zip(splits, make_plan(tx, Settings()).stage(stage), strict=True):
        unreported = np.flatnonzero(tx["TX_LABEL_DATETIME"] >= fold.dates.test_start)
        assert train.tolist() == np.setdiff1d(fold.train.positions, unreported).tolist()
        assert test.tolist() == fold.test.positions.tolist()


def test_a_reversed_chargeback_trains_as_a_fraud_until_it_is_reversed():
    tx = late_labels(payments(100), 1, 3)
    undone = (tx["TX_FRAUD"] == 1) & (tx.index % 2 == 0)
    plans = [
        make_plan(
            tx.assign(
                TX_FRAUD=tx["TX_FRAUD"].mask(undone, 0),
                TX_REVERSED_DATETIME=(tx["TX_DATETIME"] + pd.Timedelta(days=days)).where(undone),
            ),
            Settings(),
        )
        for days in (5, 30)
    ]
    rows = plans[0].final.train.positions
    assert [plan.final.train.frauds for plan in plans] == [
        tx["TX_FRAUD"].where(~undone)[rows].sum(),
        tx["TX_FRAUD"][rows].sum(),
    ]


@pytest.mark.parametrize(("shortest", "longest"), [(5, 45), (30, 30)])
def test_immature_labels_show_their_delay(shortest, longest):
    plan = make_plan(exported(260, shortest, longest), Settings())
    assert longest - 5 <= plan.delay_days <= longest + 12
    assert plan.final.train.label.mean() == pytest.approx(0.08, rel=0.25)
    assert codes(plan) == {"delay_shown": "warning"}


def test_a_stated_delay_is_kept_and_doubted():
    plan = make_plan(exported(200, 5, 45), Settings(delay_days=7))
    assert (plan.delay_days, codes(plan)["labels_immature"]) == (7, "problem")


@pytest.mark.parametrize("days", [100, 170])
def test_too_little_history_for_the_delay_shown_names_it_and_settings_that_work(days):
    tx = exported(days, 5, 45)
    with pytest.raises(fs.InputError, match=r"take about (42|49) days") as caught:
        make_plan(tx, Settings())
    offered = eval(re.search(r"PrequentialSplit(\(.*?\))", str(caught.value)).expand(r"dict\1"))
    plan = make_plan(tx, Settings(**offered)).without_empty_folds(None)
    assert plan.final.dates.train_end <= START + days * DAY - 40 * DAY


@pytest.mark.parametrize(
    "rate",
    [0.08, np.linspace(0.12, 0.04, 150), np.repeat([0.04, 0.2, 0.04], 50), np.repeat([0.1, 0.04], [120, 30])],
)
def test_a_real_fall_in_fraud_keeps_the_delay(rate):
    assert [make_plan(payments(150, rate, seed), Settings()).delay_days for seed in range(3)] == [7] * 3


def test_slow_labels_are_not_taken_for_a_broken_feed():
    check_labels_arrive(exported(200, 8, 60), START + 200 * DAY, 7)
    with pytest.raises(fs.InputError, match="stopped arriving"):
        check_labels_arrive(exported(200, 21, 21), START + 200 * DAY, 7)


def test_the_gap_leaves_room_for_a_grids_longest_window():
    plan = make_plan(late_labels(payments(200), 4, 40), Settings(), window=42)
    assert plan.folds[0].start(42) == START
