"""Values keep their meaning, and frames in memory pass the same door as files."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from fraudsel.core.errors import InputError
from fraudsel.core.roles import ROLES
from fraudsel.data import as_transactions, inspect, normalise, reading, require_roles


def column(role, values, **options):
    return as_transactions(pd.DataFrame({"x": values}), {role: "x"}, **options)[ROLES[role]]


@given(st.lists(st.text("0123456789", min_size=1, max_size=22), min_size=1))
def test_ids_stay_exact(written):
    assert [str(card) for card in column("card", written)] == written


@given(st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_in_any_convention(cents, marks):
    written = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert column("amount", written).tolist() == [n / 100 for n in cents]


@given(
    st.lists(st.integers(0, 300 * 86_400), min_size=1),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m-%d-%Y %I:%M:%S %p", "%Y/%m/%d %H:%M:%S", "%b %d, %Y %H:%M:%S"]),
)
def test_times_in_any_convention(seconds, form):
    times = [dt.datetime(2023, 11, 1) + dt.timedelta(seconds=n) for n in seconds]
    read = column("time", [time.strftime(form) for time in times], day_first=form.startswith("%d"))
    assert read.tolist() == sorted(times)


@pytest.mark.parametrize(
    "written", [["1", "1,000", "1,001"], ["1", "1.000", "1.001"], ["1.0", "1000.0", "'1001"]]
)
def test_ids_in_a_number_format(written):
    assert column("card", written).tolist() == [1, 1000, 1001]


def test_long_ids_beside_blanks():
    cards = column("card", ["4000000000000000001", "", "4000000000000000002", "N/A"])
    assert cards.dropna().tolist() == [4000000000000000001, 4000000000000000002]
    assert cards.isna().sum() == 2


@pytest.mark.parametrize("cards", [["2,29E+15"], ["2.29E15"], [2.29e15], [2.0**60], np.float32([2**25 + 4])])
def test_rounded_ids_are_refused(cards):
    with pytest.raises(InputError, match="rounded"):
        column("card", cards)


def test_daylight_saving():
    written = ["2024-03-31T00:30:00Z", "2024-03-31T03:30:00+02:00", "2024-10-27T12:00:00Z"]
    assert column("time", written).dt.hour.tolist() == [0, 1, 12]
    assert column("time", written, timezone="Europe/Brussels").dt.hour.tolist() == [1, 3, 13]


def test_the_span_of_dates_is_limited():
    with pytest.raises(InputError, match="limit of 30 years"):
        column("time", pd.date_range("1980-01-01", "2020-01-01", freq="30D"))


def test_labels():
    np.testing.assert_array_equal(column("label", ["fraud", "", "legit"]), [1, np.nan, 0])
    assert column("label", [1, None, 0], blank_labels="genuine").tolist() == [1, 0, 0]
    assert column("label", [-1, 1, 1], fraud_value=-1).tolist() == [1, 0, 0]
    assert column("label", ["lost", "paid", "stolen"], fraud_value="lost,stolen").tolist() == [1, 0, 1]
    with pytest.raises(InputError, match="its values are 'lost', 'paid'"):
        column("label", ["lost", "paid"], fraud_value="stolen")


def test_other_columns_are_numbers_only_where_nothing_is_lost():
    frame = pd.DataFrame({"n": ["-1", "2"], "zip": ["01234", "75001"], "mixed": ["1", "x"], "f": ["1,5", ""]})
    tx = as_transactions(frame)
    assert tx.iloc[0].tolist()[:4] == [-1, "01234", "1", 1.5]
    assert "mixed was read as text" in reading(tx).notes[0]


def test_messages_hide_card_numbers():
    with pytest.raises(InputError, match=r"'paid by \*{4}1234'"):
        column("amount", ["paid by 4111111111111234"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"columns": {"crad": "x"}}, "card"),
        ({"dayfirst": True}, "day_first"),
        ({"timezone": "Mars"}, "not a time zone"),
        ({"duplicates": "first"}, "'refuse' or 'latest'"),
    ],
)
def test_wrong_options(given, message):
    with pytest.raises(InputError, match=message):
        as_transactions(pd.DataFrame({"x": [1]}), **given)


def test_an_unmapped_role_gets_suggestions():
    frame = pd.DataFrame({"has_card": [0, 1, 1], "card_no": [7, 8, 9], "is_fraud": [0, 1, 0]})
    with pytest.raises(InputError, match=r"has_card, card_no.*--column label=is_fraud --column card=card_no"):
        require_roles(as_transactions(frame), "label", purpose="Selection")


def test_the_users_frame_is_left_alone(small):
    frame = small[:100].copy()
    tx = as_transactions(frame)
    tx.loc[0, "TX_AMOUNT"] = -5.0
    assert_frame_equal(frame, small[:100])


def test_normalise_copies_nothing_from_a_clean_frame(small):
    tx = as_transactions(small)
    again = normalise(tx)
    assert again.attrs == tx.attrs
    assert all(np.shares_memory(again[name].to_numpy(), tx[name].to_numpy()) for name in tx)


def test_normalise_sorts_and_keeps_index_labels(small):
    tx = as_transactions(small).rename(index="row {}".format)
    shuffled = tx.sample(frac=1, random_state=0)
    assert_frame_equal(normalise(shuffled), tx)
    assert_frame_equal(shuffled, tx.sample(frac=1, random_state=0))
    assert normalise(tx.drop(columns="TRANSACTION_ID"))["TRANSACTION_ID"].tolist() == list(range(len(tx)))


def test_normalise_refuses_an_id_that_came_twice(small):
    tx = as_transactions(small)
    for doubled in (pd.concat([tx, tx[:1]]), tx.assign(TRANSACTION_ID=tx["TRANSACTION_ID"] % 1000)):
        with pytest.raises(InputError, match="The same TRANSACTION_ID"):
            normalise(doubled)


def test_inspect(small):
    found = json.loads(json.dumps(inspect(small)))
    assert (found["rows"], found["frauds"]) == (len(small), small["TX_FRAUD"].sum())
    assert found["cards"] == small["CUSTOMER_ID"].nunique()
    assert found["total_amount"] == pytest.approx(small["TX_AMOUNT"].sum())


def test_a_named_decimal_mark_outranks_the_evidence():
    assert column("amount", ["1.234", "12.5"]).tolist() == [1.234, 12.5]
    assert column("amount", ["1.234", "12.5"], decimal=",").tolist() == [1234, 12.5]


def test_a_frame_without_rows():
    found = inspect(as_transactions(pd.DataFrame({"TX_DATETIME": [], "TX_FRAUD": [], "TX_AMOUNT": []})))
    assert (found["rows"], found["frauds"], found["first"]) == (0, 0, None)
