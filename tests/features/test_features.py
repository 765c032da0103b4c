import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import late_labels

import fraudsel as fs
from benchmarks import plain_data
from fraudsel.features import feature_names, most_lookback_days as lookback_days

DAY = pd.Timedelta(days=1)


def log(seed, timed=False):
    """A busy little log with ties in time, refunds, blank labels and rows that have no card."""
    rng, size = np.random.default_rng(seed), 300
    columns = {
        "TRANSACTION_ID": np.arange(size),
        "TX_DATETIME": pd.Timestamp("2024-01-01")
        + pd.to_timedelta(np.sort(rng.integers(400, size=size)) * 6, "h"),
        "CUSTOMER_ID": rng.choice(np.array([*"abcde", None]), size),
        "TERMINAL_ID": rng.integers(5, size=size),
        "TX_AMOUNT": rng.normal(40, 40, size).round(2),
        "TX_FRAUD": rng.choice([0, 1, np.nan], size, p=[0.55, 0.4, 0.05]),
    }
    return late_labels(pd.DataFrame(columns), -2, 40, seed) if timed else pd.DataFrame(columns)


def built(tx, delay):
    return fs.add_features(tx, delay_days=delay)[feature_names("extended", tx.columns)]


def known_at(tx, delay):
    delayed = tx["TX_DATETIME"] + max(delay * DAY, pd.Timedelta(1, "us"))
    arrives = tx.get("TX_LABEL_DATETIME", delayed)
    return arrives.where((arrives > tx["TX_DATETIME"]) & (tx["TX_FRAUD"] == 1), delayed)


cases = {"seed": st.integers(0, 10**6), "delay": st.sampled_from([0, 2, 7]), "timed": st.booleans()}
few = settings(max_examples=15)


def test_the_handbooks_features_equal_rolling_windows(small):
    ours, plain = fs.add_features(small, "handbook", 5), plain_data.features(small, 5)
    pd.testing.assert_frame_equal(ours[fs.HANDBOOK_FEATURES], plain[fs.HANDBOOK_FEATURES], rtol=0, atol=1e-9)


@pytest.mark.parametrize(("delay", "timed"), [(0, False), (7, False), (3, True)])
def test_extended_features_equal_a_row_by_row_version(delay, timed):
    tx = log(1, timed)
    found, time, known = built(tx, delay), tx["TX_DATETIME"], known_at(tx, delay)
    assert np.isfinite(found.to_numpy()).all()
    for i, row in tx[::4].iterrows():
        now, horizon = row["TX_DATETIME"], delay + 30
        age = (now - time) / DAY
        card = (tx["CUSTOMER_ID"] == row["CUSTOMER_ID"]) & (tx.index < i) & (age < 30)
        here = (tx["TERMINAL_ID"] == row["TERMINAL_ID"]) & (age < horizon)
        fraud = here & (tx["TX_FRAUD"] == 1) & (known <= now)
        settled = here & (age >= delay) & (age > 0)
        genuine = settled & tx["TX_FRAUD"].notna() & ~fraud
        run = fraud & (tx.index > max(tx.index[genuine], default=-1))
        expected = {
            "CARD_SECONDS_SINCE_LAST": min(age[card], default=30) * 86_400,
            "CARD_MAX_AMOUNT_2DAY": max(tx["TX_AMOUNT"][card & (age < 2)], default=0),
            "TERMINAL_DAYS_SINCE_FRAUD": min(age[fraud], default=horizon),
            "TERMINAL_DAYS_SINCE_GENUINE": min(age[genuine], default=horizon),
            "TERMINAL_FRAUD_RUN": run.sum(),
            "TERMINAL_FRAUD_RUN_DAYS": max(age[run & settled], default=0),
            "TERMINAL_ID_RISK_30DAY_WINDOW": (fraud & settled).sum()
            / max((genuine | (fraud & settled)).sum(), 1),
        }
        assert found.loc[i, list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


@few
@given(row=st.integers(0, 299), **cases)
def test_flipping_a_label_never_changes_that_rows_features(seed, delay, timed, row):
    tx = log(seed, timed)
    flipped = tx.assign(TX_FRAUD=tx["TX_FRAUD"].mask(tx.index == row, float(tx["TX_FRAUD"][row] != 1)))
    assert built(tx, delay)[: row + 1].equals(built(flipped, delay)[: row + 1])


@few
@given(row=st.integers(50, 299), **cases)
def test_a_fraud_not_yet_known_looks_genuine_and_later_rows_do_not_count(seed, delay, timed, row):
    tx = log(seed, timed)
    hidden = (tx["TX_FRAUD"] == 1) & (known_at(tx, delay) > tx["TX_DATETIME"][row])
    as_seen = tx.assign(TX_FRAUD=tx["TX_FRAUD"].mask(hidden, 0))[: row + 1]
    assert built(tx, delay)[: row + 1].equals(built(as_seen, delay))


@few
@given(**cases)
def test_older_history_row_order_and_id_names_change_no_bit(seed, delay, timed):
    tx, start = log(seed, timed), pd.Timestamp("2024-03-01")
    recent = tx[tx["TX_DATETIME"] >= start - lookback_days("extended", delay) * DAY]
    other = recent.assign(TERMINAL_ID="t" + (9 - recent["TERMINAL_ID"]).astype(str)).sample(
        frac=1, random_state=seed
    )
    rows = tx.index[tx["TX_DATETIME"] >= start]
    assert built(tx, delay).loc[rows].equals(built(other, delay).loc[rows])


def test_features_of_an_absent_role_are_left_out():
    names = fs.add_features(log(0).drop(columns="TERMINAL_ID")).columns
    assert "CARD_AMOUNT_RATIO" in names
    assert not [name for name in names if "TERMINAL" in name]
