import numpy as np
import pandas as pd
import pytest
from features import obvious
from features.obvious import DAY, ENTITIES, START, WINDOWS, log
from hypothesis import given, settings
from hypothesis import strategies as st

import fraudsel as fs
from benchmarks import plain_data
from fraudsel.features import FeatureSet, batch, describe, most_lookback_days, ranges

cases = {"seed": st.integers(0, 10**6), "delay": st.sampled_from([0, 2, 7]), "timed": st.booleans()}
few = settings(max_examples=10)


def offered(tx, delay=7):
    return FeatureSet.offered(tx, "extended", delay, ENTITIES, WINDOWS)


def table(features, tx, first=0):
    return features.table(tx, slice(first, len(tx)))


def test_the_handbooks_features_equal_rolling_windows(small):
    ours, plain = fs.add_features(small, "handbook", 5), plain_data.features(small, 5)
    pd.testing.assert_frame_equal(ours[fs.HANDBOOK_FEATURES], plain[fs.HANDBOOK_FEATURES], rtol=0, atol=1e-9)


def test_the_handbooks_features_have_their_published_values(outside):
    published = pd.read_parquet(outside / "handbook" / "features-2018-08-08-to-14.parquet")
    days = [("TX_TIME_DAYS", ">=", 91), ("TX_TIME_DAYS", "<", 136)]
    ours = fs.add_features(pd.read_parquet(outside / "handbook" / "raw.parquet", filters=days), "handbook")
    ours, published = (one.set_index("TRANSACTION_ID")[fs.HANDBOOK_FEATURES] for one in (ours, published))
    differ = ((ours.loc[published.index] - published).abs() > 1e-9).any(axis=1)
    # The handbook takes this pair, of one card and one second, in the other order.
    assert differ.index[differ].tolist() == [1240489, 1240490]


@pytest.mark.parametrize(
    ("seed", "delay", "timed", "ordered"),
    [
        (0, 0, False, False),
        (1, 7, False, False),
        (2, 3, True, False),
        (3, 0, True, False),
        (4, 7, True, True),
    ],
)
def test_every_feature_equals_its_obvious_version(seed, delay, timed, ordered):
    tx = log(seed, timed)
    # As a model of format 1 has it, every feature may see ties in row order.
    features = offered(tx, delay) if not ordered else FeatureSet.offered(tx, "extended", delay)
    found = table(features.replace(in_row_order=features.built * ordered), tx)
    rows = obvious.rows_of(tx, delay)
    expected = pd.DataFrame([obvious.features(rows, row, delay, ordered) for row in rows[::2]])[
        features.built
    ]
    assert (expected.nunique() > 1).all()
    # Logarithms and angles are summed in steps of 1 / 4096.
    for name in features.built:
        rough = any(word in name for word in ("RATIO", "_Z", "ODD", "TO_MAX"))
        np.testing.assert_allclose(
            found[name][::2], expected[name], *[1e-3 if rough else 1e-6] * 2, err_msg=name
        )


@few
@given(row=st.integers(0, 399), **cases)
def test_flipping_a_label_never_changes_the_features_of_that_time_or_before(seed, delay, timed, row):
    tx = log(seed, timed)
    flipped = tx.assign(TX_FRAUD=tx["TX_FRAUD"].mask(tx.index == row, float(tx["TX_FRAUD"][row] != 1)))
    features, so_far = offered(tx, delay), tx["TX_DATETIME"] <= tx["TX_DATETIME"][row]
    assert table(features, tx)[so_far].equals(table(features, flipped)[so_far])


@few
@given(row=st.integers(50, 399), seed=cases["seed"], delay=cases["delay"])
def test_later_rows_reports_and_reversals_change_nothing(seed, delay, row):
    tx = log(seed, timed=True)
    rows, then = obvious.rows_of(tx, delay), tx[: row + 1].copy()
    now = rows[row].time
    for one in rows[: row + 1]:
        if one.accused and one.withdrawn > now:
            unreported = 0 if one.labelled else np.nan
            then.loc[one.i, "TX_FRAUD"] = 1 if one.reported <= now else unreported
            then.loc[one.i, "TX_REVERSED_DATETIME"] = pd.NaT
    features = offered(tx, delay)
    assert table(features, tx)[: row + 1].equals(table(features, then))


@few
@given(**cases)
def test_older_history_the_order_of_ties_and_the_ids_names_change_no_bit(seed, delay, timed):
    tx = log(seed, timed)
    features, first = offered(tx, delay), int(tx["TX_DATETIME"].searchsorted(START + 220 * DAY))
    recent = tx[tx["TX_DATETIME"] > START + (220 - features.lookback_days) * DAY]
    other = recent.sample(frac=1, random_state=seed).sort_values("TX_DATETIME", kind="stable")
    other["TERMINAL_ID"] = "t" + (9 - other["TERMINAL_ID"]).astype(str)
    assert table(features, tx, first).equals(table(features, other).loc[tx.index[first:]])
    assert table(features, tx, first).equals(table(features, tx)[first:])


def test_each_feature_keeps_within_its_own_lookback():
    tx = log(5, timed=True, size=600)
    features, first = offered(tx), 560
    whole = table(features, tx)[first:]
    for name in features.built:
        assert table(features.replace(built=[name]), tx, first)[name].equals(whole[name]), name


def test_the_size_of_blocks_changes_nothing(monkeypatch):
    tx = log(6, timed=True)
    expected = table(offered(tx), tx, 100)
    monkeypatch.setattr(batch, "_BLOCK_ROWS", 16)
    monkeypatch.setattr(ranges, "_SHORT", 0)
    assert table(offered(tx), tx, 100).equals(expected)


@pytest.mark.parametrize("build", ["handbook", "extended"])
@pytest.mark.parametrize("unit", ["D", "h"])
@pytest.mark.parametrize("ids", [True, False])
def test_listing_the_frauds_last_within_a_coarse_time_changes_nothing(small, build, unit, ids):
    tx = small[:4000].assign(TX_DATETIME=small["TX_DATETIME"].dt.floor(unit)).drop(columns="TRANSACTION_ID")
    tx["TX_FRAUD"] = np.random.default_rng(0).integers(2, size=len(tx))
    found = []
    for rows in (tx, tx.sort_values("TX_FRAUD", kind="stable")):
        numbered = rows.assign(TRANSACTION_ID=np.arange(len(rows))) if ids else rows
        featured = fs.add_features(numbered, build, entities={"pair": ["card", "TX_TIME_DAYS"]})
        found.append(featured.drop(columns="TRANSACTION_ID", errors="ignore").sort_index())
    assert found[0].equals(found[1])


def test_even_one_pair_in_an_hourly_counter_is_not_taken_in_order(small):
    tx = small[:4000].assign(TX_DATETIME=small["TX_DATETIME"].dt.floor("h"), CUSTOMER_ID=np.arange(4000))
    pair = tx.index[tx["TX_DATETIME"] == tx["TX_DATETIME"].mode()[0]][:2]
    tx.loc[pair, "CUSTOMER_ID"] = pair[0]
    assert (fs.add_features(tx, "handbook")["CUSTOMER_ID_NB_TX_1DAY_WINDOW"] == 1).all()


def test_a_fraud_reported_months_later_reaches_the_long_windows():
    time = START + np.array([0, 89, 91]) * DAY
    tx = pd.DataFrame({"TX_DATETIME": time, "CUSTOMER_ID": "a", "TERMINAL_ID": "t", "TX_FRAUD": [1, 0, 0]})
    featured = fs.add_features(tx.assign(TX_LABEL_DATETIME=[START + 90 * DAY, pd.NaT, pd.NaT]))
    assert (
        featured["card_NB_FRAUDS_180DAY"].tolist()
        == featured["terminal_NB_FRAUDS_180DAY"].tolist()
        == [0, 0, 1]
    )


def test_features_of_an_absent_role_are_left_out():
    names = fs.add_features(log(0).drop(columns="TERMINAL_ID")).columns
    assert "CARD_AMOUNT_RATIO" in names
    assert not [name for name in names if "TERMINAL" in name]


def test_a_set_says_what_it_reads_and_how_far_back(small):
    default = FeatureSet.offered(small, "extended", 7)
    assert (len(default.names), default.lookback_days, most_lookback_days("extended", 7)) == (48, 37, 37)
    features = offered(log(0))
    assert features.lookback_days == most_lookback_days("extended", 7, True, WINDOWS) == 187
    narrow = features.replace(built=["account_NB_TX_7DAY", "device_mean_label_25d", "card_max_points_15d"])
    assert narrow.columns == ["TX_DATETIME", "CUSTOMER_ID", "zone", "device", "points"]
    assert (narrow.lookback_days, narrow.id_columns) == (32, ["CUSTOMER_ID", "zone", "device"])
    assert narrow.entity_columns["account"] == ["CUSTOMER_ID", "zone"]
    assert narrow.label_features == ["device_mean_label_25d"]


def test_a_stored_set_gives_the_same_table():
    tx = log(0, timed=True)
    features = offered(tx).replace(named=["points"])
    assert table(FeatureSet.model_validate_json(features.model_dump_json()), tx).equals(table(features, tx))


def test_every_value_can_be_put_into_words():
    tx = log(0, timed=True)
    features = offered(tx)
    for name, column in table(features, tx).items():
        assert "{" not in features.phrase(name, column.min()) + features.phrase(name, column.max())
        assert features.describe(name) != name
        assert describe(name) == features.describe(name) or name in {window.name for window in WINDOWS}
    assert features.phrase("device_DISTINCT_card_1DAY", 7) == "7 cards on this device in a day"
    assert features.phrase("CARD_DAYS_SINCE_FRAUD", 37).endswith("fraud: none in 37 days")
    assert features.phrase("CARD_SECONDS_SINCE_LAST", 300).endswith("purchase: 5 minutes")
    assert features.phrase("email", "kim@example.com") == "email: [address hidden]"
