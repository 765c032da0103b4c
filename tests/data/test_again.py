"""A schema reads later rows exactly as it read its own, or refuses them."""

import datetime as dt
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fraudsel.core.errors import InputError
from fraudsel.core.schema import Schema
from fraudsel.data import (
    RowReader,
    as_transactions,
    conform,
    findings,
    normalise,
    read_as,
    read_transactions,
    schema_of,
)

N = 240
RAW = pd.DataFrame(
    {
        "ref": np.arange(N),
        "when": pd.date_range("2024-09-01", periods=N, freq="9h", tz="UTC"),
        "pan": [f"{n % 7:04}" for n in range(N)],
        "sum": np.arange(N) + 0.5,
        "ccy": ["eur", "JPY"] * (N // 2),
        "status": ["settled"] * 9 * (N // 10) + ["refused"] * (N // 10),
        "cbk": np.where(np.arange(N) % 8 == 0, "C", "A"),
        "age": np.arange(N) % 50,
    }
)
OWN = {"id": "ref", "time": "when", "card": "pan", "amount": "sum", "currency": "ccy", "declined": "status"}
OWN |= {"label": "cbk"}
HOW = {"fraud_value": "C", "timezone": "Europe/Berlin", "rates": {"EUR": 1, "JPY": 0.006}}
HANDBOOK = {"ref": "TRANSACTION_ID", "when": "TX_DATETIME", "pan": "CUSTOMER_ID", "sum": "TX_AMOUNT"}
HANDBOOK |= {"ccy": "TX_CURRENCY", "status": "TX_DECLINED", "cbk": "TX_FRAUD"}
LOOKUP = pd.DataFrame({"age": range(50)})


def stored(tx, used=("age",)):
    return Schema.model_validate_json(schema_of(normalise(tx), used).model_dump_json())


def merged(tx):
    return tx.merge(LOOKUP, how="left")


@pytest.fixture(params=["own names", "the handbook's names"])
def raw_and_read(request):
    raw, columns = (RAW, OWN) if request.param == "own names" else (RAW.rename(columns=HANDBOOK), None)
    return raw, as_transactions(raw, columns, **HOW)


def test_rows_in_any_state_are_read_once(raw_and_read, tmp_path):
    raw, tx = raw_and_read
    schema = stored(tx)
    for rows in (raw, raw.rename(columns=str.upper), tx, merged(tx), conform(raw, schema)):
        assert_frame_equal(conform(rows, schema), tx)
    for rows in (raw, tx):
        rows.to_csv(tmp_path / "tx.csv", index=False)
        assert_frame_equal(read_as(tmp_path / "tx.csv", schema), tx, check_like=True)
    assert stored(conform(raw, schema)) == stored(conform(merged(tx), schema)) == schema
    assert conform(tx.drop(columns="TX_RATE"), schema)["TX_AMOUNT"].equals(tx["TX_AMOUNT"])


def test_polars_rows(raw_and_read):
    polars = pytest.importorskip("polars")
    raw, tx = raw_and_read
    for rows in (raw, tx):
        assert_frame_equal(conform(polars.from_pandas(rows), stored(tx)), tx)


def test_the_index_is_kept_and_labels_may_be_absent():
    tx = as_transactions(RAW, OWN, **HOW)
    rows = conform(RAW.drop(columns=["cbk", "status"])[::-1].rename(index="r{}".format), stored(tx))
    assert rows.index.tolist() == [f"r{n}" for n in range(N)]
    assert rows["TX_DATETIME"].tolist() == tx["TX_DATETIME"].tolist()


@pytest.mark.parametrize(("genuine", "fraud"), [(1, 0), (1, 2), (1, -1), ("paid", "lost"), (True, False)])
def test_coded_labels_under_the_handbooks_name(genuine, fraud):
    raw = pd.DataFrame({"TX_FRAUD": [genuine] * 9 + [fraud], "age": range(10)})
    tx = as_transactions(raw, fraud_value=fraud)
    assert conform(raw, stored(tx))["TX_FRAUD"].tolist() == [0] * 9 + [1]
    assert conform(raw[:9], stored(tx))["TX_FRAUD"].tolist() == [0] * 9
    try:
        assert conform(merged(tx), stored(tx))["TX_FRAUD"].tolist() == [0] * 9 + [1]
    except InputError as error:
        assert fraud in (2, -1)
        assert "read before" in str(error)


@pytest.mark.parametrize(
    ("raw", "how"),
    [
        (RAW[["when", "age"]], {"timezone": "Asia/Tokyo"}),
        (RAW[["sum", "ccy", "age"]], {"rates": HOW["rates"]}),
        (RAW[["age"]].assign(cbk=np.where(RAW["age"] < 5, 1, np.nan)), {"blank_labels": "genuine"}),
        (RAW[["ref", "age"]].assign(cbk=0), {"labels": pd.DataFrame({"ref": [3], "at": ["2024-09-09"]})}),
        (RAW[["age"]].assign(at=RAW["when"]), {"columns": {"time": "at"}}),
    ],
    ids=["zone", "rates", "blanks", "feed", "names"],
)
def test_a_merge_that_loses_the_record_gives_no_other_reading(raw, how):
    raw = raw.rename(columns=HANDBOOK)
    tx = as_transactions(merged(as_transactions(raw, **how)))
    assert_frame_equal(conform(tx, stored(tx)), tx)
    with pytest.raises(InputError, match="no record of how it was read"):
        conform(raw, stored(tx))


def test_rows_read_into_another_zone_are_refused():
    with pytest.raises(InputError, match="Europe/Berlin"):
        conform(as_transactions(RAW, OWN, fraud_value="C"), stored(as_transactions(RAW, OWN, **HOW)))


def test_another_currency_than_the_models_is_refused():
    schema = stored(as_transactions(RAW[::2], OWN, fraud_value="C"))
    with pytest.raises(InputError, match=r"in EUR.*in JPY"):
        conform(RAW[1::2], schema)


@pytest.mark.parametrize(
    "values",
    [
        ["true", "false"],
        ["TRUE", "FALSE"],
        ["007", "120"],
        ["007", "1", "12"],
        ["1", "2"],
        ["1.10", "1.2"],
        ["None", "1"],
    ],
)
def test_text_stays_text(values, tmp_path):
    schema = stored(as_transactions(pd.DataFrame({"x": [*values, "other"]})), ["x"])
    later = "X,n\n" + "".join(f"{value},1\n" for value in values)
    (tmp_path / "later.csv").write_text(later)
    frame = pd.read_csv(io.StringIO(later))
    assert read_as(tmp_path / "later.csv", schema)["x"].tolist() == values
    assert conform(frame, schema)["x"].tolist() == values
    assert [RowReader(schema).read(row)["x"] for row in frame.to_dict("records")] == values


def test_a_column_added_after_reading_is_taken_as_it_is():
    tx = as_transactions(RAW[:3], OWN, **HOW).assign(shop=["", " a", "a"])
    schema = stored(tx, ["shop"])
    assert conform(tx, schema)["shop"].tolist() == ["", " a", "a"]
    assert RowReader(schema).read(tx.iloc[1])["shop"] == " a"


@pytest.mark.parametrize("values", [pd.cut([1, 5], 2), [1.0, 2.5], [True, False], [7, 8]])
def test_categories_of_any_kind_keep_their_text(values):
    frame = pd.DataFrame({"x": pd.Categorical(values)})
    assert conform(frame, stored(frame, ["x"]))["x"].tolist() == [str(value) for value in values]


def test_codes_that_a_parser_has_merged_are_refused():
    schema = stored(as_transactions(pd.DataFrame({"x": ["007", "7", "a"]})), ["x"])
    with pytest.raises(InputError, match="dtype=str"):
        conform(pd.DataFrame({"x": [7]}), schema)


def test_numbers_stay_numbers():
    schema = stored(as_transactions(RAW))
    np.testing.assert_array_equal(conform(pd.DataFrame({"age": ["007", None]}), schema)["age"], [7, np.nan])
    with pytest.raises(InputError, match="age is 'old', which is not a number"):
        conform(pd.DataFrame({"age": ["7", "old"]}), schema)


def test_a_schema_holds_no_value():
    tx = as_transactions(pd.DataFrame({"x": ["04111111111111111", "4222222222222", "kim@example.com"]}))
    assert not any(part in stored(tx, ["x"]).model_dump_json() for part in ("4111", "4222", "kim"))


@pytest.fixture
def fed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    raw = RAW[["ref", "when", "age"]]
    feed = pd.DataFrame({"payment": raw["ref"], "at": raw["when"] + pd.Timedelta(days=3)})[::4]
    raw.to_parquet("tx.parquet")
    feed.to_csv("feed.csv", index=False)
    tx = read_transactions("tx.parquet", {"id": "ref", "time": "when"}, labels="feed.csv")
    monkeypatch.chdir(tmp_path.parent)
    return raw, feed, tx


def test_the_feed_is_joined_again(fed, tmp_path):
    raw, feed, tx = fed
    schema = stored(tx)
    assert_frame_equal(conform(raw, schema), tx)
    assert_frame_equal(read_as(tmp_path / "tx.parquet", schema), tx)
    assert conform(raw[1:3], schema)["TX_FRAUD"].tolist() == [0, 0]
    (tmp_path / "feed.csv").unlink()
    for rows in (tx, merged(tx)):
        assert_frame_equal(conform(rows, schema), tx)
    assert_frame_equal(conform(raw, schema, feed), tx)
    with pytest.raises(InputError, match=r"feed.csv, which is gone"):
        conform(raw, schema)
    with pytest.raises(InputError, match="feed in memory"):
        conform(raw, stored(conform(raw, schema, feed)))


def test_a_stale_feed_is_refused(fed, tmp_path):
    raw, feed, tx = fed
    feed[:-6].to_csv(tmp_path / "feed.csv", index=False)
    assert conform(raw, stored(tx))["TX_FRAUD"].sum() == len(feed) - 6
    feed[:-20].to_csv(tmp_path / "feed.csv", index=False)
    with pytest.raises(InputError, match="stale"):
        read_as(tmp_path / "tx.parquet", stored(tx))
    conform(raw, schema_of(tx, delay_days=30))
    assert "labels begin on" in " ".join(map(str, findings(conform(raw, stored(tx), feed[-10:]))))
    with pytest.raises(InputError, match="list no transaction"):
        conform(raw, stored(tx), feed[:0])
    stale = as_transactions(raw, {"id": "ref", "time": "when"}, labels=feed[:-20])
    assert "stale_labels" in [finding.code for finding in findings(stale)]


ODD_VALUES = {
    "when": [
        "2024-10-27T02:15:00+01:00", "2024-10-27 00:30Z", "2024-05-01 10:00:01.5", "2024-05-01", "31/05/2024 10:00",
        1_714_557_600, 1_714_557_600_123, dt.date(2024, 5, 1), dt.datetime(2024, 5, 1, 3), np.datetime64("2024-05-01"),
    ],
    "pan": [3, 3.0, "0003", " 0003", "3", "tok_1", "12.0", "NA", None, np.int32(4), "é", "1e5x"],
    "ref": ["12", 12.0, np.int64(12), "ch_1", "1,000"],
    "sum": [3, "3.50", "1.234,5", "(4)", None, "", np.float32(0.1), "5 €"],
    "ccy": ["EUR", " jpy", "€"],
    "cbk": ["A", "C", None, "pending"],
    "status": ["Declined", "paid", None, True],
    "age": [True, "7", "1.234", None, np.nan, "true", dt.timedelta(hours=1)],
}  # fmt: skip


@pytest.mark.parametrize("field", ODD_VALUES)
def test_one_row_is_read_as_a_frame_is(field):
    schema = stored(as_transactions(RAW, OWN, **HOW))
    reader = pickle.loads(pickle.dumps(RowReader(schema)))
    for value in ODD_VALUES[field]:
        row = RAW.iloc[1].to_dict() | {field: value}
        one, many = reader.read(row), conform(pd.DataFrame([row]), schema).iloc[0].drop("TX_RATE")
        assert one.keys() == set(many.index)
        assert all(one[n] == many[n] or (pd.isna(one[n]) and pd.isna(many[n])) for n in one), (value, one)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"when": "soon"}, "when is 'soon'"),
        ({"when": None}, "when is blank"),
        ({"sum": "free"}, "sum is 'free'"),
        ({"sum": True}, "sum is 'true'"),
        ({"age": [1]}, "age is a list"),
        ({"ccy": "GBP"}, "no rate for GBP"),
        ({"pan": 4.111111e15}, "rounded"),
    ],
)
def test_a_mistyped_field_is_named(change, message):
    with pytest.raises(InputError, match=message):
        RowReader(stored(as_transactions(RAW, OWN, **HOW))).read(RAW.iloc[1].to_dict() | change)


def test_a_missing_field_is_named_unless_it_is_known_later():
    reader = RowReader(stored(as_transactions(RAW, OWN, **HOW)))
    assert "TX_FRAUD" not in reader.read(RAW.iloc[1].drop(["cbk", "status"]))
    with pytest.raises(InputError, match="no field 'pan', 'age'"):
        reader.read(RAW.iloc[1].drop(["pan", "age"]))
