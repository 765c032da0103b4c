"""Currencies, declined payments, weights and counters."""

import warnings

import numpy as np
import pandas as pd
import pytest

from fraudsel.core.errors import InputError
from fraudsel.data import (
    as_transactions,
    conform,
    findings,
    inspect,
    likely_time,
    normalise,
    read_transactions,
    require_one_currency,
    schema_of,
)

PAID = pd.DataFrame(
    {
        "TX_DATETIME": pd.date_range("2024-03-01 12:00", periods=12, freq="D"),
        "TX_AMOUNT": np.arange(12) + 100.0,
        "TX_CURRENCY": ["EUR", "JPY", "GBP"] * 4,
    }
)
WIDE = pd.DataFrame(
    {
        "day": ["2024-03-05", "2024-02-28", "2024-03-09"],
        "EUR": 1,
        "JPY": [0.007, 0.006, None],
        "GBP": [1.1, 1.2, 1.3],
    }
)
LONG = WIDE.melt("day", var_name="currency", value_name="rate").dropna()


def by_hand(row):
    known = LONG[(LONG["currency"] == row.TX_CURRENCY) & (LONG["day"] <= str(row.TX_DATETIME.date()))]
    return row.TX_AMOUNT * known.sort_values("day")["rate"].iloc[-1]


@pytest.mark.parametrize(
    "table",
    [
        WIDE,
        LONG,
        LONG.assign(base="EUR"),
        WIDE.set_index(pd.to_datetime(WIDE["day"].to_numpy())).drop(columns="day"),
    ],
)
def test_a_row_takes_the_latest_rate_of_its_day(table, tmp_path):
    table.to_csv(tmp_path / "rates.csv", index="day" not in table)
    for rates in (table, tmp_path / "rates.csv"):
        assert as_transactions(PAID, rates=rates)["TX_AMOUNT"].tolist() == [*map(by_hand, PAID.itertuples())]


def test_later_rows_take_the_files_later_rates_or_else_the_remembered(tmp_path):
    LONG.to_csv(tmp_path / "rates.csv", index=False)
    schema = schema_of(as_transactions(PAID, rates=tmp_path / "rates.csv"))
    later = PAID[1:2].assign(TX_DATETIME="2024-04-01")
    (tmp_path / "rates.csv").write_text("day,currency,rate\n2024-03-20,JPY,0.5\n")
    assert conform(later, schema)["TX_AMOUNT"].item() == 101 * 0.5
    (tmp_path / "rates.csv").unlink()
    assert conform(later, schema)["TX_AMOUNT"].item() == 101 * 0.007


@pytest.mark.parametrize("frame", [PAID, pd.DataFrame({"TX_AMOUNT": ["€100", "¥101", "102 GBP"]})])
def test_several_currencies_are_not_added_without_rates(frame):
    for tx in (as_transactions(frame), normalise(frame)):
        assert inspect(tx)["total_amount"] is None
        with pytest.raises(InputError, match=r"EUR, GBP, JPY.*rates="):
            require_one_currency(tx, "Selection")
    tx = as_transactions(frame[:3], rates="EUR=1,JPY=0.01,£=2")
    require_one_currency(tx, "Selection")
    assert inspect(tx)["total_amount"] == 305.01


def test_a_sign_and_its_code_are_one_currency():
    assert inspect(pd.DataFrame({"TX_AMOUNT": ["€1", "2 EUR", "3"]}))["total_amount"] == 6


@pytest.mark.parametrize(
    ("frame", "rates", "message"),
    [
        (PAID, {"EUR": 1, "JPY": 0.006}, "no rate for GBP"),
        (PAID, {"EUR": 0}, "rate of EUR is 0"),
        (PAID, {"EUR": {"2024-02-31": 1}}, "not a day"),
        (PAID, WIDE[:1], "no rate for EUR on 2024-03-01"),
        (PAID, pd.concat([LONG, LONG.assign(rate=3)]), "two rates for EUR"),
        (PAID, WIDE.assign(GBP=-1), "GBP is '-1'"),
        (PAID.assign(TX_CURRENCY=["EUR", None] * 6), {"EUR": 1}, "index 1 the amount has no currency"),
        (PAID.rename(columns={"TX_CURRENCY": "ccy"}), {"EUR": 1}, "--column currency=ccy"),
    ],
)
def test_rates_that_will_not_do(frame, rates, message):
    with pytest.raises(InputError, match=message):
        as_transactions(frame, rates=rates)


ORDERS = pd.DataFrame({"TRANSACTION_ID": range(4), "status": ["Captured", "REFUSED", "blocked", "refunded"]})


@pytest.mark.parametrize(
    ("frame", "how"),
    [
        (ORDERS.assign(TX_FRAUD=[0, 0, 1, 0]), {}),
        (ORDERS.assign(TX_FRAUD=[None, None, 1, None]), {"blank_labels": "genuine"}),
        (ORDERS, {"labels": pd.DataFrame({"TRANSACTION_ID": [2]})}),
        (
            ORDERS.assign(TX_FRAUD=[0, 0, 1, 0], status=["00", "05", "59", "00"]),
            {"declined_value": ["05", "59"]},
        ),
    ],
)
def test_a_declined_row_has_no_label_unless_it_is_a_fraud(frame, how):
    tx = as_transactions(frame, {"declined": "status"}, **how)
    np.testing.assert_array_equal(tx["TX_FRAUD"], [0, np.nan, 1, 0])
    np.testing.assert_array_equal(normalise(tx.fillna({"TX_FRAUD": 0}))["TX_FRAUD"], tx["TX_FRAUD"])
    assert any("cannot speak for 25%" in finding.text for finding in findings(tx))


def test_an_unknown_status_is_not_guessed():
    with pytest.raises(InputError, match=r"status is 'R7'.*--declined-value"):
        as_transactions(ORDERS.replace("blocked", "R7"), {"declined": "status"})


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather"])
def test_columns_without_their_role_are_noticed_even_unread(suffix, tmp_path):
    frame = ORDERS.assign(born="1980-02-03", date_of_birth="1980-02-03", created=1_709_294_400 + ORDERS.index)
    getattr(frame.drop(columns="born"), f"to_{suffix}")(tmp_path / f"tx.{suffix}")
    for keep in (None, []):
        tx = read_transactions(tmp_path / f"tx.{suffix}", keep=keep)
        assert any(f.code == "declined_unmapped" and "declined=status" in f.mend for f in findings(tx))
        assert likely_time(tx) == "created"


def test_other_statuses_and_dates_raise_no_alarm():
    frame = ORDERS.assign(
        status="paid", cvv_result=["pass", "fail"] * 2, signup_date="2020-01-01", Time=range(4)
    )
    tx = as_transactions(frame.assign(tries=[0, 1, 1, 2]))
    assert (findings(tx), likely_time(tx)) == ([], None)


@pytest.mark.parametrize("weight", [0, -1, np.inf, None, "heavy"])
def test_a_weight_is_a_number_above_zero(weight):
    assert as_transactions(pd.DataFrame({"w": ["20", "1.5"]}), {"weight": "w"})["TX_WEIGHT"].tolist() == [
        20,
        1.5,
    ]
    with pytest.raises(InputError, match="index 1, TX_WEIGHT is"):
        normalise(pd.DataFrame({"TX_WEIGHT": [1.0, weight]}))


def test_a_value_may_mean_not_known():
    frame = pd.DataFrame({"TX_FRAUD": [0, 1, 2, None]})
    read = as_transactions(frame, unlabelled_value=2, blank_labels="genuine")
    np.testing.assert_array_equal(read["TX_FRAUD"], [0, 1, np.nan, 0])
    read = as_transactions(frame[:3], unlabelled_value=0, fraud_value=2)
    np.testing.assert_array_equal(read["TX_FRAUD"], [np.nan, 0, 1])


@pytest.mark.parametrize("steps", [[0, 30], ["0", "30"], [0.0, 30.0]])
def test_a_counter_as_the_time(steps):
    frame = pd.DataFrame({"TX_DATETIME": steps})
    tx = as_transactions(frame, time_unit="hours", time_origin="2024-01-01")
    assert tx["TX_DATETIME"].tolist() == [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-02 06:00")]
    with pytest.raises(InputError, match="--time-unit"):
        as_transactions(frame)


@pytest.mark.parametrize("months", [[202401, 202402], ["2024-01", "2024-02"], ["Jan 2024", "Feb 2024"]])
def test_months_are_told_which_folds_are_possible(months):
    with pytest.raises(InputError, match=r"a month.*undated folds"):
        as_transactions(pd.DataFrame({"TX_DATETIME": months}))


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Havana"]
)
def test_times_keep_their_true_order_all_year(zone):
    utc = pd.date_range("2024-01-01", "2025-01-01", freq="17min", tz="UTC")
    tx = as_transactions(pd.DataFrame({"TX_DATETIME": utc, "n": range(len(utc))}), timezone=zone)
    assert tx["n"].is_monotonic_increasing and tx["TX_DATETIME"].is_unique
    assert 0 < (tx["TX_DATETIME"] != utc.tz_convert(zone).tz_localize(None)).sum() <= 8


def test_a_card_of_two_columns():
    frame = pd.DataFrame({"a": ["x|y", "x", "x", None], "b": ["z", "y|z", "y|z", "z"]})
    tx = as_transactions(frame, {"card": "a+b"})
    assert pd.factorize(tx["CUSTOMER_ID"])[0].tolist() == [0, 1, 1, -1]
    assert list(conform(tx, schema_of(tx))) == list(tx)


@pytest.mark.parametrize("ints", [[], range(0, 150, 2)])
def test_a_wide_table_takes_new_columns_without_a_warning(ints, tmp_path):
    wide = (
        pd.DataFrame(np.ones((12, 150)))
        .astype(dict.fromkeys(ints, int))
        .copy()
        .add_prefix("v")
        .assign(TX_DATETIME=PAID["TX_DATETIME"][::-1].to_numpy())
    )
    wide.to_parquet(tmp_path / "tx.parquet")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        read = read_transactions(tmp_path / "tx.parquet", provenance=True, labelled=False)
        for tx in (
            read,
            as_transactions(wide),
            normalise(wide),
            normalise(read[::-1]),
            conform(wide, schema_of(read)),
        ):
            tx["new"] = 1
