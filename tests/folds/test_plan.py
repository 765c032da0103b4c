import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms

import fraudsel as fs
from fraudsel.core.settings import Settings
from fraudsel.data import normalise
from fraudsel.folds import make_plan


def payments(days=90, per_day=150, rate=0.04, seed=0):
    rng = np.random.default_rng(seed)
    time = pd.Timestamp("2022-01-03") + pd.to_timedelta(np.sort(rng.uniform(0, days, days * per_day)), "D")
    return pd.DataFrame({"TX_DATETIME": time, "TX_FRAUD": (rng.random(len(time)) < rate).astype(int)})


def plan_of(tx, **settings):
    return make_plan(tx, Settings.of(settings)).without_empty_folds(None)


def offered(tx, **settings):
    """The settings that the refusal offers, read from its flags."""
    with pytest.raises(fs.InputError) as caught:
        plan_of(tx, **settings)
    flags = str(caught.value).partition("would fit")[2]
    found = {name.replace("-", "_"): value for name, value in re.findall(r"--([a-z-]+) ([\d-]+)", flags)}
    return found | ({"block_cards": False} if "--no-block-cards" in flags else {})


def test_blocked_rows_and_frauds_are_counted(small):
    blocked, kept = plan_of(small), plan_of(small, block_cards=False)
    for one, whole in zip(blocked.folds, kept.folds, strict=True):
        assert len(whole.test) == small["TX_DATETIME"].between(one.dates.test_start, one.dates.test_end).sum()
        assert one.blocked_rows == len(whole.test) - len(one.test) > 0
        assert one.blocked_frauds == whole.test.frauds - one.test.frauds
    assert f"{sum(fold.blocked_rows for fold in blocked.stage('test')):,} rows" in blocked.findings[1].text


@pytest.mark.parametrize("kind", ["few cards", "shared cards"])
def test_cards_that_go_on_paying_are_not_blocked(kind):
    tx, rng = payments(), np.random.default_rng(1)
    shared = np.where(
        rng.random(len(tx)) < 0.45, rng.integers(12, size=len(tx)), rng.integers(12, 9000, len(tx))
    )
    tx["CUSTOMER_ID"] = shared if kind == "shared cards" else rng.integers(40, size=len(tx))
    plan = plan_of(tx)
    assert "cards_not_blocked" in [finding.code for finding in plan.findings]
    assert [len(test) for _, test in fs.PrequentialSplit().split(tx)] == [
        len(f.test) for f in plan.stage("test")
    ]
    assert not any(fold.blocked_rows for fold in plan.folds)
    assert all(fold.blocked_rows for fold in plan_of(tx, block_cards=True).folds)
    tx.loc[tx["TX_DATETIME"] >= plan.stage("test")[0].dates.test_start, "TX_FRAUD"] = 1
    assert make_plan(tx, Settings()).cv.block_cards is False


@pytest.mark.parametrize("guest", ["0", "-1", "GUEST", "4000000000000002"])
def test_a_placeholder_card_blocks_nothing(guest):
    tx = payments()
    tx["CUSTOMER_ID"] = np.where(tx.index % 3 == 0, guest, (tx.index + 5).astype(str))
    assert not any(fold.blocked_rows for fold in plan_of(tx, block_cards=True).folds)


@pytest.mark.parametrize("seed", range(12))
def test_settings_are_offered_whenever_any_work(seed):
    tx = payments(days=26 + seed, per_day=20, rate=0.006, seed=seed)

    def works(**settings):
        day = (tx["TX_DATETIME"][tx["TX_FRAUD"] == 1] - pd.Timestamp("2022-01-03")).dt.days
        train, test, end = settings.values()
        starts = (end - 7 - test, end - 14 - 2 * test)
        return starts[1] - 7 - train >= 0 and all(
            day.between(a, a + test - 1).any() and day.between(a - 7 - train, a - 8).any() for a in starts
        )

    possible = any(
        works(a=a, b=b, c=c) for a, b, c in product(range(1, 14), range(1, 7), range(24, 27 + seed))
    )
    found = offered(tx)
    assert not possible or found["delay_days"] == "7"
    assert not found or plan_of(tx, **found).stage("test")


def test_frauds_that_ended_long_ago_get_an_as_of():
    tx = payments(days=400, per_day=10, rate=0.1)
    tx["TX_FRAUD"] *= tx["TX_DATETIME"] < "2022-03-20"
    found = offered(tx, delay_days=7)
    assert "2022-03-01" < found["as_of"] < "2022-04-01"
    assert plan_of(tx, **found).stage("test")


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("chargebacks.csv", {"time": "transaction_date", "card": "card_number", "label": "has_cbk"}),
        ("epoch-seconds.csv", {"time": "timestamp", "card": "user_id", "label": "label"}),
    ],
)
def test_the_offered_flags_work_on_real_exports(outside, name, roles):
    tx = fs.read_transactions(outside / "as-saved" / name, columns=roles)
    assert fs.select(tx, n_jobs=1, **offered(tx)).info["test"]


def test_a_forgotten_time_role_is_asked_for():
    tx = normalise(payments(days=20).rename(columns={"TX_DATETIME": "paid_on"}))
    with pytest.raises(fs.InputError, match="--column time=paid_on"):
        plan_of(tx, n_folds=3)
    assert plan_of(tx, cv=3).optimistic


@pytest.mark.parametrize("settings", [{}, {"cv": 3}, {"n_folds": 3}])
@pytest.mark.parametrize("families", [40, 12_000])
def test_groups_stay_together_in_every_fold(settings, families):
    tx = payments().drop(columns="TX_DATETIME").assign(home=lambda rows: rows.index % families)
    plan = plan_of(tx, groups="home", **settings)
    assert len(plan.stage("validation")) == (3 if settings else 5)
    held = set(tx["home"][plan.stage("test")[0].test.positions])
    for fold in plan.folds:
        assert not set(tx["home"][fold.train.positions]) & (set(tx["home"][fold.test.positions]) | held)


@pytest.mark.parametrize("settings", [{}, {"cv": ms.KFold(3)}, {"cv": 3, "holdout": ms.ShuffleSplit(1)}])
def test_groups_that_cannot_be_kept_together_are_refused(settings):
    with pytest.raises(fs.InputError, match="'home'"):
        plan_of(payments().assign(home=lambda rows: rows.index % 40), groups="home", **settings)


@pytest.mark.parametrize("form", ["positions", "masks", "generator", "predefined"])
def test_explicit_splits_mean_the_rows_as_given(form):
    tx = payments(days=10, rate=0.2)
    tx["TX_FRAUD"] = tx["TX_FRAUD"].mask(tx.index % 7 == 0)
    given = np.random.default_rng(0).permutation(len(tx))
    tested = np.arange(len(tx)) < 400
    pair = np.flatnonzero(~tested), np.flatnonzero(tested)
    cv = {
        "positions": [pair],
        "masks": [(~tested, tested)],
        "generator": iter([pair]),
        "predefined": ms.PredefinedSplit(tested - 1),
    }
    (fold,) = make_plan(tx, Settings(cv=cv[form]), given=given).folds
    assert set(fold.test.positions) == set(np.flatnonzero((given < 400) & tx["TX_FRAUD"].notna()))
    assert len(fold.train) + len(fold.test) == tx["TX_FRAUD"].count()


@pytest.mark.parametrize("splits", [[([0, 1], [1, 2])], [([0], [10**6])], [[0, 1, 2]], [], [([0.5], [1])]])
def test_bad_splits_are_refused(splits):
    with pytest.raises(fs.InputError, match="split"):
        plan_of(payments(days=3), cv=splits)


def test_only_folds_that_reuse_rows_overlap():
    assert plan_of(payments()).overlap == 0
    assert plan_of(
        payments(), cv=ms.RepeatedStratifiedKFold(n_splits=5, n_repeats=2)
    ).overlap == pytest.approx(0.25)


def test_the_default_undated_folds_keep_each_card_whole():
    tx = payments(days=10).drop(columns="TX_DATETIME").assign(CUSTOMER_ID=lambda tx: tx.index // 5)

    def split_cards(**settings):
        card = tx["CUSTOMER_ID"].to_numpy()
        folds = plan_of(tx, **settings).folds
        return sum(len(np.intersect1d(card[one.train.positions], card[one.test.positions])) for one in folds)

    assert split_cards() == 0 < split_cards(cv=5)


def test_dates_in_the_index_are_not_shuffled_unasked():
    tx = payments(days=10).set_index("TX_DATETIME").rename_axis(None)
    with pytest.raises(fs.InputError, match="index seems to date"):
        plan_of(tx)
    assert plan_of(tx, cv=3).optimistic
