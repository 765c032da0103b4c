"""Many files as one table, ranges of days, and labels that come as a feed."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fraudsel.core.errors import InputError
from fraudsel.data import as_transactions, read_transactions, reading

ROLES = {"id": "ref", "time": "when", "card": "pan", "amount": "sum", "label": "cbk"}
NO_ID = {role: name for role, name in ROLES.items() if role != "id"}
ALL = pd.DataFrame(
    {
        "ref": np.arange(40),
        "when": pd.date_range("2024-01-01", periods=40, freq="6h"),
        "pan": ["0042", "1234"] * 20,
        "sum": np.arange(40) + 0.5,
        "cbk": [0, 0, 0, 1] * 10,
        "v1": np.arange(40),
        "memo": "x",
    }
)


def day(n):
    return ALL[4 * n - 4 : 4 * n]


def save(folder, n, frame):
    frame.to_csv(folder / f"2024-01-{n:02}.csv", index=False)


def notes(tx):
    return " ".join(reading(tx).notes)


@pytest.fixture
def days(tmp_path):
    folder = tmp_path / "days"
    folder.mkdir()
    for n in range(1, 11):
        save(folder, n, day(n))
    return folder


def test_a_folder_a_pattern_and_a_list_agree(days):
    (days / "README.md").write_text("Daily exports")
    for source in (days, days / "*.csv", sorted(days.glob("*.csv"), reverse=True), [days, days]):
        assert_frame_equal(read_transactions(source, ROLES), as_transactions(ALL, ROLES))


def test_a_partitioned_folder(tmp_path):
    ALL.assign(day=ALL["when"].dt.date.astype(str)).to_parquet(tmp_path, partition_cols=["day", "memo"])
    tx = read_transactions(tmp_path, ROLES, start="2024-01-09")
    assert_frame_equal(tx.drop(columns="day"), as_transactions(ALL[32:], ROLES))
    assert reading(tx).skipped_files == 8


def test_files_outside_the_range_are_not_opened(days):
    (days / "2024-01-01.csv").write_bytes(b"\0")
    tx = read_transactions(days, ROLES, start="2024-01-04", end="2024-01-05")
    assert tx["TRANSACTION_ID"].tolist() == list(range(12, 20))
    assert (reading(tx).files, reading(tx).skipped_files) == (2, 8)
    assert read_transactions(days, ROLES, last_days=2)["TRANSACTION_ID"].tolist() == list(range(28, 40))
    with pytest.raises(InputError, match="no rows from 2025-01-01"):
        read_transactions(days, ROLES, start="2025-01-01")


def test_files_named_for_the_day_after_lose_no_row(tmp_path):
    for n in range(1, 11):
        save(tmp_path, n + 1, day(n))
    tx = read_transactions(tmp_path, ROLES, start="2024-01-04", end="2024-01-05")
    assert tx["TRANSACTION_ID"].tolist() == list(range(12, 20))


def test_only_the_columns_asked_for(days):
    tx = read_transactions(days, ROLES, keep=["V*"], provenance=True)
    assert (list(tx)[5:], reading(tx).unread) == (["v1", "file", "line"], ["memo"])
    assert (tx["file"][5], tx["line"][5]) == (str(days / "2024-01-02.csv"), 3)


def test_an_id_typed_differently_by_two_files_is_one_id(days):
    (days / "2024-01-03.csv").unlink()
    day(3).astype({"pan": int, "ref": float}).to_parquet(days / "2024-01-03.parquet")
    assert_frame_equal(read_transactions(days, ROLES), as_transactions(ALL, ROLES))


@pytest.mark.parametrize("roles", [ROLES, NO_ID])
def test_overlapping_exports(days, roles):
    save(days, 3, pd.concat([day(2)[:1].assign(cbk=1), day(3)]))
    with pytest.raises(InputError, match=r"01-02.csv, row 2 and in .*01-03.csv, row 2.*--duplicates latest"):
        read_transactions(days, roles)
    tx = read_transactions(days, roles, duplicates="latest")
    assert (len(tx), tx["TX_FRAUD"][4]) == (40, 1)
    assert "1 repeated row" in notes(tx)


def test_twins_within_a_file_without_ids_are_kept(days):
    save(days, 3, pd.concat([day(3), day(3)[:1]]))
    tx = read_transactions(days, NO_ID)
    assert (tx["TRANSACTION_ID"].tolist(), reading(tx).has_id) == (list(range(41)), False)
    assert "01-03.csv, row 6" in notes(tx)


def test_a_missing_day_is_named(days):
    (days / "2024-01-05.csv").unlink()
    assert "no rows on 1 day: 2024-01-05 (between" in notes(read_transactions(days, ROLES))


def test_a_changed_header(days):
    save(days, 4, day(4).rename(columns=str.upper).iloc[:, ::-1])
    assert_frame_equal(read_transactions(days, ROLES), as_transactions(ALL, ROLES))
    save(days, 4, day(4).drop(columns="v1"))
    tx = read_transactions(days, ROLES)
    assert tx["v1"].isna().sum() == 4
    assert "v1 is not in" in notes(tx)
    save(days, 4, day(4).rename(columns={"sum": "total"}))
    with pytest.raises(InputError, match=r"01-04.csv has no column sum.*total instead"):
        read_transactions(days, ROLES)


def test_rows_to_score_may_lack_labels(days):
    save(days, 10, day(10).drop(columns="cbk"))
    with pytest.raises(InputError, match="no column cbk"):
        read_transactions(days, ROLES)
    roles = ROLES | {"label_time": "reported"}
    assert read_transactions(days, roles, labelled=False)["TX_FRAUD"].isna().sum() == 4
    assert read_transactions(days / "2024-01-10.csv", roles, labelled=False)["TX_FRAUD"].isna().all()


def fed(tmp_path, *feeds, columns=ROLES, **options):
    ALL.drop(columns="cbk").to_csv(tmp_path / "tx.csv", index=False)
    paths = [tmp_path / f"feed{n}.csv" for n in range(len(feeds))]
    for path, feed in zip(paths, feeds, strict=True):
        path.write_text(feed)
    return read_transactions(tmp_path / "tx.csv", columns, labels=paths, **options)


def frauds(tx):
    rows = tx[tx["TX_FRAUD"] == 1]
    return dict(zip(rows["TRANSACTION_ID"], rows["TX_LABEL_DATETIME"].dt.strftime("%m-%d"), strict=True))


@pytest.mark.parametrize(
    "header", ["ref,reported", "TRANSACTION_ID,TX_LABEL_DATETIME", "txn,chargeback_date"]
)
def test_a_feed_joins_by_id(header, tmp_path):
    tx = fed(tmp_path, f"{header}\n3,2024-01-20\n999,2024-01-21\n", f"{header}\n7,2024-02-01\n3,2024-02-02\n")
    assert frauds(tx) == {3: "01-20", 7: "02-01"}
    assert (tx["TX_FRAUD"] == 0).sum() == 38
    assert "3 ids, 1 matched no transaction" in notes(tx)


def test_a_feeds_latest_label_counts(tmp_path):
    feed = "ref,at,cbk\n3,2024-01-25,no\n3,2024-01-20,yes\n5,2024-01-22,yes\n6,2024-01-23,\n"
    tx = fed(tmp_path, feed, columns=ROLES | {"label_time": "at"})
    assert frauds(tx) == {5: "01-22"}
    assert tx["TX_FRAUD"].isna().tolist() == (ALL["ref"] == 6).tolist()


def test_a_feed_from_memory():
    feed = pd.DataFrame({"ref": ["3"], "reported": pd.to_datetime(["2024-01-20"])})
    tx = as_transactions(ALL, ROLES, labels=feed)
    assert frauds(tx) == {3: "01-20"}
    assert "leave out 9" in notes(tx)


@pytest.mark.parametrize(
    ("feed", "columns", "message"),
    [
        ("ref,at\n3,2024-01-20\n", NO_ID, "needs the id column"),
        ("ref,at\n3,2024-01-20\n", ROLES | {"label_time": "att"}, "no column 'att' in the labels"),
        ("ref,at\n3,2024-01-20\n4,2024-01-21\n5,soon\n", ROLES, "feed0.csv, row 4, at is 'soon'"),
        ("ref,a,b\n3,2024-01-20,2024-01-21\n", ROLES, "--column label_time=NAME"),
    ],
)
def test_a_feed_in_doubt_is_refused(feed, columns, message, tmp_path):
    with pytest.raises(InputError, match=message):
        fed(tmp_path, feed, columns={role: name for role, name in columns.items() if role != "label"})


def test_a_feeds_other_columns_are_no_label_unless_the_user_says_so(tmp_path):
    feed = "ref,chargeback_date,chargeback_reason,status\n3,2024-01-20,stolen,won\n5,2024-01-22,stolen,lost\n"
    columns = {"id": "ref", "time": "when"}
    tx = fed(tmp_path, feed, columns=columns)
    assert frauds(tx) == {3: "01-20", 5: "01-22"}
    assert "names one of chargeback_reason, status" in notes(tx)
    assert frauds(fed(tmp_path, feed, columns=columns, fraud_value="lost")) == {5: "01-22"}
