import numpy as np
import pandas as pd
import pytest
from kit import trees

import fraudsel as fs
from fraudsel.core.settings import Settings
from fraudsel.data import normalise
from fraudsel.folds import make_plan
from fraudsel.search.leaks import suspects

ROWS = 20_000


def payments(rate=0.03, seed=0):
    rng = np.random.default_rng(seed)
    return normalise(pd.DataFrame({
        "TX_DATETIME": pd.Timestamp("2023-02-01") + pd.to_timedelta(np.sort(rng.uniform(0, 98, ROWS)), unit="D"),
        "CUSTOMER_ID": rng.integers(2500, size=ROWS),
        "TERMINAL_ID": rng.integers(60, size=ROWS),
        "email": [f"{n}@example.com" for n in rng.integers(3000, size=ROWS)],
        "TX_AMOUNT": rng.gamma(2, 30, ROWS),
        "TX_FRAUD": (rng.random(ROWS) < rate).astype(int),
    }))  # fmt: skip


def seconds(tx):
    return (tx["TX_DATETIME"] - pd.Timestamp(0)).dt.total_seconds()


def per(tx, key, how):
    return tx.groupby(key)["TX_FRAUD"].transform(how)


def changed(tx, y, rng):
    return tx["TX_DATETIME"] + pd.to_timedelta(
        np.where(y, rng.uniform(4, 50, ROWS), rng.random(ROWS)), unit="D"
    )


LEAKS = {
    "hours open": lambda tx, y, rng: np.where(y, rng.uniform(50, 900, ROWS), rng.uniform(0, 48, ROWS)),
    "adjoining ranges": lambda tx, y, rng: np.where(y, rng.uniform(3, 60, ROWS), rng.uniform(0, 3, ROWS)),
    "overlapping tails": lambda tx, y, rng: rng.lognormal(np.where(y, 3.7, 0), 0.55),
    "half of the frauds": lambda tx, y, rng: rng.random(ROWS) + 9 * y * (rng.random(ROWS) < 0.5),
    "net amount": lambda tx, y, rng: tx["TX_AMOUNT"] * np.where(y, -1, 1),
    "epoch of the last change": lambda tx, y, rng: seconds(tx.assign(TX_DATETIME=changed(tx, y, rng))),
    "day of the last change": lambda tx, y, rng: changed(tx, y, rng).dt.strftime("%Y%m%d").astype(int),
    "many statuses": lambda tx, y, rng: np.where(
        y, rng.choice(list("abcdefgh"), ROWS), rng.choice(list("xyz"), ROWS)
    ),
    "card's count": lambda tx, y, rng: per(tx, "CUSTOMER_ID", "sum"),
    "count over more days": lambda tx, y, rng: per(tx, "CUSTOMER_ID", "sum") + (tx["CUSTOMER_ID"] % 4 == 0),
    "card's status": lambda tx, y, rng: np.where(per(tx, "CUSTOMER_ID", "max"), "closed", "open"),
    "terminal's rate": lambda tx, y, rng: per(tx, "TERMINAL_ID", "mean").round(4),
    "address's flag": lambda tx, y, rng: per(tx, "email", "max"),
    "card's losses": lambda tx, y, rng: (tx["TX_AMOUNT"] * y).groupby(tx["CUSTOMER_ID"]).transform("sum"),
    "running count": lambda tx, y, rng: per(tx, "CUSTOMER_ID", "cumsum"),
    "count with no delay": lambda tx, y, rng: per(tx, "CUSTOMER_ID", "cumsum") - y,
}
HONEST = {
    "3 sd": lambda tx, y, rng: rng.normal(3 * y),
    "4 sd": lambda tx, y, rng: rng.normal(-4 * y),
    "4 sd, skewed": lambda tx, y, rng: rng.lognormal(4 * y),
    "4 sd, rounded": lambda tx, y, rng: rng.normal(4 * y).round(),
    "count": lambda tx, y, rng: rng.poisson(1 + 6 * y),
    "frauds are all online": lambda tx, y, rng: y | (rng.random(ROWS) < 0.15),
    "failed check": lambda tx, y, rng: np.where(
        rng.random(ROWS) < np.where(y, 0.8, 0.03), "failed", "passed"
    ),
    "clock": lambda tx, y, rng: seconds(tx),
    "serial number": lambda tx, y, rng: np.arange(ROWS),
    "card's age": lambda tx, y, rng: tx["CUSTOMER_ID"] % 90,
    "card's payments so far": lambda tx, y, rng: tx.groupby("CUSTOMER_ID").cumcount(),
    "reported frauds": lambda tx, y, rng: fs.add_features(tx, "handbook")["TERMINAL_ID_RISK_30DAY_WINDOW"],
}


def judged(tx, makers):
    rng, y = np.random.default_rng(5), tx["TX_FRAUD"].to_numpy() == 1
    tx = tx.assign(**{name: make(tx, y, rng) for name, make in makers.items()})
    return suspects(tx, list(makers), make_plan(tx, Settings()))


def test_each_kind_of_leak_is_suspected():
    assert set(judged(payments(), LEAKS)) == set(LEAKS)


@pytest.mark.parametrize("rate", [0.003, 0.03, 0.2])
def test_strong_honest_columns_pass(rate):
    assert judged(payments(rate), HONEST) == {}


def test_labels_made_by_a_rule_on_a_smooth_column_pass():
    tx = payments()
    tx = tx.assign(size=tx["TX_AMOUNT"], TX_FRAUD=(tx["TX_AMOUNT"] > 150).astype(int))
    assert suspects(tx, ["size", "TX_AMOUNT"], make_plan(tx, Settings())) == {}


def test_an_undated_table_is_guarded_too():
    tx = payments().drop(columns="TX_DATETIME")
    makers = {name: LEAKS[name] for name in ("hours open", "card's count")}
    assert set(judged(tx, makers | {"honest": HONEST["4 sd"]})) == set(makers)


@pytest.mark.parametrize(
    ("column", "wiped"), [("TX_AMOUNT", 0.0), ("TX_AMOUNT", -20.0), ("TERMINAL_ID", np.nan)]
)
def test_a_role_wiped_after_the_chargeback_is_refused(column, wiped):
    tx = payments()
    tx[column] = tx[column].mask(tx["TX_FRAUD"] == 1, wiped)
    with pytest.raises(fs.InputError, match=f"as it was at payment time.*--allow {column}"):
        fs.select(tx, [trees(2)], build="handbook", n_jobs=1)


def test_a_large_ring_is_no_leak_but_a_status_as_an_entity_is():
    tx = payments()
    fraud = tx["TX_FRAUD"] == 1
    tx = tx.assign(
        email=tx["email"].mask(fraud & (tx.index % 2 == 0), "ring@example.com"),
        state=np.where(fraud, "won", "paid"),
    )
    options = {"discover": False, "refit": False, "n_jobs": 1}
    assert (
        "email"
        in fs.select(tx, [trees(2)], features=["email"], entities={"mail": "email"}, **options).features
    )
    with pytest.raises(fs.InputError, match="'state'"):
        fs.select(tx, [trees(2)], entities={"case": ["email", "state"]}, **options)


def test_a_category_that_genuine_rows_used_earlier_passes():
    tx = payments()
    used = np.where(tx["TX_FRAUD"] == 1, tx.index % 3 == 0, tx.index < 2000)
    tx["aisle"] = np.where(used, "toys", np.where(tx.index % 2, "food", "fuel"))
    assert suspects(tx, ["aisle"], make_plan(tx, Settings())) == {}


def test_a_band_that_frauds_alone_fill_is_a_leak_unless_a_rule_cut_it():
    tx, even = payments(), np.random.default_rng(1).uniform(0, 100, ROWS)
    plan = make_plan(tx, Settings.of({}))
    tx["hours_open"] = np.where(tx["TX_FRAUD"], 48 + even / 25, even + 20 * (even > 40))
    assert "band" in suspects(tx, ["hours_open"], plan)["hours_open"]
    ruled = tx.assign(size=even, TX_FRAUD=((even > 48) & (even < 52)).astype(int))
    assert not suspects(ruled, ["size"], make_plan(ruled, Settings.of({})))
