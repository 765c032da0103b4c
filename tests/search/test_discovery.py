import numpy as np
import pandas as pd
import pytest
from kit import late_labels
from sklearn.model_selection import StratifiedKFold

import fraudsel as fs
from fraudsel.core.roles import RESERVED, ROLES
from fraudsel.core.settings import Settings
from fraudsel.data.orders import simulate_orders
from fraudsel.features import FeatureSet
from fraudsel.folds import TEST, make_plan
from fraudsel.search import discovery
from fraudsel.search.pasts import Pasts, known_rows

DAY = pd.Timedelta(days=1)
RINGS = [["device_id"], ["email"], ["card_bin", "ship_postcode"]]


@pytest.fixture(scope="module")
def orders():
    roles = {"time": "created_at", "label": "chargeback", "amount": "amount_eur", "card": "card_id"}
    raw = simulate_orders(250, 140, seed=1).drop(columns=["order_id", "amount", "currency", "status"])
    return fs.as_transactions(raw, columns=roles)


def discover(tx, entities=None, kept=None, n_jobs=1, **settings):
    named = [name for name in tx if name not in (*RESERVED, *ROLES.values())]
    features = FeatureSet.offered(tx, "extended", 7, entities).replace(named=named)
    return discovery.discover(tx, features, make_plan(tx, Settings(**settings)), 0, kept or {}, n_jobs)


def crowd(columns, values, ring, seed):
    """Rows of random categories. Each ring keeps the columns in ``ring`` fixed for six weeks."""
    rng, rows = np.random.default_rng(seed), 30_000
    cells, day = rng.integers(values, size=(rows, columns)), rng.uniform(0, 140, rows)
    member = rng.integers(30, size=750)
    day[:750] = (rng.uniform(0, 140, 30)[member] + rng.uniform(0, 42, 750)) % 140
    cells[:750, ring] = rng.integers(values, size=(30, len(ring)))[member]
    tx = pd.DataFrame(cells).add_prefix("f")
    when = pd.Timestamp("2023-03-01") + pd.to_timedelta(day, unit="D").round("s")
    return fs.as_transactions(tx.assign(TX_DATETIME=when, TX_FRAUD=np.arange(rows) < 900))


def test_a_past_is_what_a_loop_over_the_earlier_rows_finds(orders):
    tx = late_labels(orders, 1, 20)
    plan = make_plan(tx, Settings())
    known, parts = known_rows(plan), ["card_bin", "country"]
    asked = known.positions[::150]
    table = Pasts(plan.timeline, known, asked[:20], asked[20:], parts, 0).table(parts)
    history = tx.iloc[known.positions]
    for (_, row), found in zip(tx.iloc[asked].iterrows(), table, strict=True):
        own, now = history[(history[parts] == row[parts]).all(axis=1)], row["TX_DATETIME"]
        reports, times = own["TX_LABEL_DATETIME"], own["TX_DATETIME"]
        assert found[:4].tolist() == [
            (reports <= now).sum(),
            (times < now - 7 * DAY).sum(),
            times.between(now - DAY, now, "left").sum(),
            reports.between(now - 14 * DAY, now).any(),
        ]
    assert table[:, 0].max() > 2


def test_it_finds_each_kind_of_ring_and_the_model_gains(orders):
    booster = fs.Grid(fs.make("lightgbm", n_estimators=30, num_leaves=8), train_days=42)
    found, plain = (
        fs.select(orders, [booster], features=["*"], discover=on, n_folds=2, refit=False, n_jobs=1)
        for on in (True, False)
    )
    assert sorted(list(found.entities.values())[:3]) == sorted(RINGS)
    assert plain.entities == {}
    assert found.info["test"]["average_precision"] > plain.info["test"]["average_precision"] + 0.1
    assert "device_id (" in next(one.text for one in found.findings if one.code == "entities_found")


@pytest.mark.parametrize(("values", "ring"), [(60, [17, 71]), (14, [5, 40, 66])])
def test_columns_that_say_nothing_apart_are_found_among_many(values, ring):
    found = discover(crowd(72, values, ring, seed=values))
    assert next(iter(found.entities.values())) == sorted(f"f{i}" for i in ring)


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_give_nothing(orders, seed):
    labels = np.random.default_rng(seed).random(len(orders)) < 0.05
    assert discover(orders.assign(TX_FRAUD=labels.astype(int))).entities == {}


def test_cards_and_terminals_need_no_help():
    assert discover(fs.simulate(n_cards=1000, n_terminals=4000, n_days=130, seed=5)).entities == {}


def test_it_reads_nothing_that_came_after_the_first_test_day_began(orders):
    tx = late_labels(orders, 1, 10)
    start = make_plan(tx, Settings()).stage(TEST)[0].dates.test_start
    late, unreported = tx["TX_DATETIME"] >= start, tx["TX_LABEL_DATETIME"] >= start
    # Those frauds move to other rows, with the same lags, so that the folds stay where they are.
    other = tx.copy()
    for name in ("device_id", "email", "card_bin"):
        other.loc[late, name] = tx.loc[late, name].to_numpy()[::-1]
    hidden = unreported & ~late
    other.loc[hidden, "TX_FRAUD"], other.loc[hidden, "TX_LABEL_DATETIME"] = 0, pd.NaT
    assert hidden.any()
    found = discover(tx, n_jobs=2)
    assert found.entities
    assert discover(other) == found


def test_a_shuffled_hold_out_stays_unread(orders):
    plan = make_plan(orders, Settings(cv=StratifiedKFold(3, shuffle=True, random_state=0)))
    held = plan.stage(TEST)[0].test.positions
    assert len(known_rows(plan)) == len(orders) - len(held)
    assert not np.isin(known_rows(plan).positions, held).any()


def test_a_named_entity_is_not_found_again(orders):
    found = discover(orders, entities={"email": "device_id"})
    assert ["device_id"] not in found.entities.values()
    assert found.entities["email (found)"] == ["email"]


def test_a_project_keeps_its_entities_until_new_ones_clearly_win(orders):
    first = discover(orders, as_of="2024-05-13").entities
    assert discover(orders, kept=first, as_of="2024-05-20").entities == first
    stale = {"channel+country": ["channel", "country"], "gone": ["no such column"]}
    later = list(discover(orders, kept=stale).entities.values())
    assert later[0] == ["channel", "country"]
    assert ["device_id"] in later
    assert ["no such column"] not in later


def test_a_full_project_gives_up_its_weakest(orders, monkeypatch):
    monkeypatch.setattr(discovery, "MOST_FOUND", 2)
    found = discover(orders, kept={"email": ["email"], "channel": ["channel"]}).entities
    assert len(found) == 2
    assert "email" in found
    assert "channel" not in found


def test_any_column_may_be_offered(orders):
    rows = np.arange(len(orders))
    odd = orders[["TX_DATETIME", "TX_FRAUD"]].assign(
        device=orders["device_id"].astype("category"),
        blank=np.nan,
        words="unknown",
        flag=rows % 2 == 0,
        nullable=pd.Series(rows % 9, orders.index, dtype="Int64").mask(rows % 4 == 0),
        huge=np.where(rows % 3, np.inf, 1e300),
        unique=np.random.default_rng(0).random(len(rows)),
    )
    assert list(discover(odd).entities) == ["device"]
    assert discover(odd[["TX_DATETIME", "TX_FRAUD", "blank", "unique"]]).entities == {}
    assert discover(orders[["TX_DATETIME", "TX_FRAUD", "CUSTOMER_ID"]]).entities == {}


def test_too_few_frauds_change_nothing(orders):
    rare = orders.assign(TX_FRAUD=orders["TX_FRAUD"] * (np.arange(len(orders)) % 40 == 0))
    assert discover(rare).entities == {}
    assert list(discover(rare, kept={"email": ["email"]}).entities) == ["email"]
