"""A file as people save it gives the clean file's result, or a message that names the mend."""

import datetime as dt
import decimal
import gzip
import os
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from fraudsel.core.errors import InputError
from fraudsel.data import inspect, packing, read_transactions, reading

ROLES = {"id": "ref", "time": "when", "card": "pan", "terminal": "shop", "amount": "sum", "label": "cbk"}
N = 30
CLEAN = pd.DataFrame(
    {
        "ref": np.arange(N) + 100,
        "when": pd.date_range("2024-03-12 09:30:05", periods=N, freq="19h").as_unit("ns"),
        "pan": ["004512", "918273", "100200"] * 10,
        "shop": ["Café Noir", "Bolt, Ltd", 'The "Müller"'] * 10,
        "sum": [1234.5, -20.25, 7.0, 0.99, -1.0] * 6,
        "cbk": [0, 0, 0, 0, 0, 1] * 5,
        "age": np.arange(N) - 1,
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines(keepends=True)


def read(path, content=None, columns=ROLES, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_transactions(path, columns, **options)


def assert_clean(tx):
    expected = CLEAN.set_axis(
        ["TRANSACTION_ID", "TX_DATETIME", "CUSTOMER_ID", "TERMINAL_ID", "TX_AMOUNT", "TX_FRAUD", "age"],
        axis=1,
    )
    assert_frame_equal(tx.rename(columns={"AGE": "age"}), expected, check_like=True, check_exact=True)


def csv(**changes):
    return CLEAN.assign(**changes).to_csv(index=False)


WRITERS = {
    **dict.fromkeys(
        ["csv", "CSV", "txt", "csv.gz", "csv.bz2", "csv.xz", "zip"], lambda f, p: f.to_csv(p, index=False)
    ),
    "csv.zst": lambda f, p: p.write_bytes(pa.compress(TEXT.encode(), "zstd", asbytes=True)),
    "tsv": lambda f, p: f.to_csv(p, sep="\t", index=False),
    "parquet": lambda f, p: f.to_parquet(p),
    "indexed.parquet": lambda f, p: f.set_index("ref").astype({"pan": "category"}).to_parquet(p),
    "feather": lambda f, p: f.to_feather(p),
    "jsonl": lambda f, p: f.to_json(p, orient="records", lines=True, date_format="iso"),
    "json": lambda f, p: f.to_json(p, orient="records", date_format="iso"),
    "xlsx": lambda f, p: f.to_excel(p, index=False, startrow=2, startcol=1),
    "pkl": lambda f, p: f.to_pickle(p),
    "pkl.gz": lambda f, p: f.to_pickle(p, protocol=4),
    "typed.pkl": lambda f, p: f.convert_dtypes().astype({"pan": "category"}).set_index("when").to_pickle(p),
    "objects.pkl": lambda f, p: f.astype(object).to_pickle(p),
    "zoned.pkl": lambda f, p: f.assign(
        when=f["when"].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    ).to_pickle(p),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format(suffix, tmp_path):
    WRITERS[suffix](CLEAN, tmp_path / f"tx.{suffix}")
    assert_clean(read(tmp_path / f"tx.{suffix}"))


SAVED = {
    "semicolons": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "separator hint": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "cp1252": TEXT.encode("cp1252"),
    "utf-16": TEXT.encode("utf-16"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line break": TEXT.rstrip(),
    "title": "Card report\nMarch, 2024\n\n" + TEXT,
    "empty rows": "".join([*LINES[:5], "\n,,,,,,\n", *LINES[5:], "\n\n"]),
    "empty columns": "".join(f",{line[:-1]},,\n" for line in LINES),
    "header case and spaces": LINES[0].upper().replace(",", " , ") + "".join(LINES[1:]),
    "newest first": CLEAN[::-1].to_csv(index=False),
    "currency": csv(sum=[f"-${-v:,.2f}" if v < 0 else f"${v:,.2f}" for v in CLEAN["sum"]]),
    "accounting": csv(sum=[f"({-v})" if v < 0 else f"{v} EUR" for v in CLEAN["sum"]]),
    "german": csv(sum=[f"{v:_.2f} €".replace(".", ",").replace("_", ".") for v in CLEAN["sum"]]),
    "label words": csv(cbk=CLEAN["cbk"].map({0: "No", 1: "YES"})),
    "label booleans": csv(cbk=CLEAN["cbk"] == 1),
    "whole numbers as floats": csv(ref=CLEAN["ref"] * 1.0, cbk=CLEAN["cbk"] * 1.0),
    "day first": csv(when=CLEAN["when"].dt.strftime("%d.%m.%Y %H:%M:%S")),
    "month first": csv(when=CLEAN["when"].dt.strftime("%m/%d/%y %I:%M:%S %p")),
    "month names": csv(when=CLEAN["when"].dt.strftime("%d %b %Y %H:%M:%S")),
    "compact dates": csv(when=CLEAN["when"].dt.strftime("%Y%m%d%H%M%S")),
    "epoch seconds": csv(when=CLEAN["when"].astype("int64") // 10**9),
    "epoch milliseconds": csv(when=CLEAN["when"].astype("int64") // 10**6),
    "spreadsheet days": csv(when=CLEAN["when"].astype("int64") / 86_400e9 + 25_569),
    "offsets": csv(when=CLEAN["when"].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")),
}


@pytest.mark.parametrize("name", SAVED)
def test_as_saved(name, tmp_path):
    assert_clean(read(tmp_path / "tx.csv", SAVED[name]))


@pytest.mark.parametrize("parts", [["%d/%m/%Y", "%H:%M:%S"], ["%Y%m%d", "%H%M%S"], ["%Y", "%m", "%d", "%X"]])
def test_a_time_in_several_columns(parts, tmp_path):
    columns = {f"t{i}": CLEAN["when"].dt.strftime(part) for i, part in enumerate(parts)}
    text = CLEAN.drop(columns="when").assign(**columns).to_csv(index=False)
    assert_clean(read(tmp_path / "tx.csv", text, ROLES | {"time": "+".join(columns)}))


def with_row(row):
    return "".join([*LINES[:4], row + "\n", *LINES[5:]])


REFUSED = {
    "row 5, sum is 'abc', which is not a number": with_row("103,2024-03-14,1,x,abc,0,1"),
    "row 5, when is '2024-02-30', which is not a date": with_row("103,2024-02-30,1,x,1,0,1"),
    "row 5, when is blank": with_row("103,,1,x,1,0,1"),
    "row 5, ref is blank": with_row(",2024-03-14,1,x,1,0,1"),
    "row 5, the date 2042-03-14 is over a year": with_row("103,2042-03-14,1,x,1,0,1"),
    "row 5, the date 1970-01-01 is over a year": with_row("103,1970-01-01,1,x,1,0,1"),
    r"row 5, pan is '2.29E\+15'.*rounded": with_row("103,2024-03-14,2.29E+15,x,1,0,1"),
    "row 5, cbk is '-1'.*--fraud-value": with_row("103,2024-03-14,1,x,1,-1,1"),
    "row 5 has 8 fields": with_row("103,2024-03-14,1,x,1,50,0,1"),
    "row 5, when.*no time zone": csv(when=["2024-03-14 10:00" + "Z" * (i != 3) for i in range(N)]),
    "row 2 and in .*row 5.*--duplicates latest": with_row("100,2024-03-14,1,x,1,0,1"),
    "row 31 has 2 fields.*cut short": TEXT[: -len(LINES[-1]) + 10],
    "row 31: it was cut short": TEXT[:-3],
    "row 3 opens a quote": csv(shop="x").replace(",0,0\n", ',0,"0\n').replace(",0,3\n", ',0,"3\n'),
    "--day-first": csv(when="01/02/2024"),
    "four digits": csv(when=CLEAN["when"].dt.strftime("%y-%m-%d")),
    "--decimal": csv(sum="1.234"),
    "no column 'pan'": TEXT.replace("pan", "card"),
    "Two columns .* are called sum": TEXT.replace("age", "sum"),
    "only a header": LINES[0],
    "is empty": "",
    "--encoding": TEXT.encode("utf-16-le"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_file_and_the_cause(message, tmp_path):
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path / "tx.csv", REFUSED[message])
    assert "tx.csv" in str(refusal.value)


@pytest.mark.parametrize("suffix", ["csv.gz", "zip", "parquet", "feather", "jsonl", "xlsx", "pkl"])
def test_a_truncated_file_is_named(suffix, tmp_path):
    path = tmp_path / f"tx.{suffix}"
    WRITERS[suffix](CLEAN, path)
    with pytest.raises(InputError, match=f"tx.{suffix}"):
        read(path, path.read_bytes()[:-40])


def test_a_named_encoding(tmp_path):
    assert_clean(read(tmp_path / "tx.csv", TEXT.encode("mac-roman"), encoding="mac-roman"))


def test_a_workbook_of_two_tables_needs_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "tx.xlsx") as book:
        CLEAN[:3].to_excel(book, sheet_name="Old", index=False)
        CLEAN.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"Old, New.*--sheet"):
        read(tmp_path / "tx.xlsx")
    assert_clean(read(tmp_path / "tx.xlsx", sheet="new"))


def test_database_types(tmp_path):
    table = {"TX_AMOUNT": [decimal.Decimal("1.234")], "TX_DATETIME": [dt.date(2024, 1, 2)]}
    pq.write_table(pa.table(table), tmp_path / "tx.parquet")
    row = read_transactions(tmp_path / "tx.parquet").iloc[0]
    assert (row["TX_AMOUNT"], row["TX_DATETIME"]) == (1.234, pd.Timestamp("2024-01-02"))


def test_a_pickle_runs_no_code(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match=r"asks for \w+\.mkdir"):
        read(tmp_path / "tx.pkl", pickle.dumps(CLEAN.assign(age=Call())))
    assert not (tmp_path / "ran").exists()


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(InputError, match="100 times its size"):
        read(tmp_path / "tx.csv.gz", gzip.compress(b"1,2\n" * 100_000))
    monkeypatch.setattr(packing, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit for one file"):
        read(tmp_path / "tx.csv", TEXT)


def test_the_record_reads_a_file_that_is_ambiguous_alone(tmp_path):
    how = reading(read(tmp_path / "tx.csv", SAVED["day first"]))
    later = read(tmp_path / "next.csv", csv(when="01.05.2024", sum="1.234"), how.columns, **how.options)
    assert (later["TX_DATETIME"][0], later["TX_AMOUNT"][0]) == (pd.Timestamp("2024-05-01"), 1.234)


CLOUDWALK = {
    "time": "transaction_date",
    "card": "card_number",
    "amount": "transaction_amount",
    "label": "has_cbk",
}
SPARKOV = {"time": "trans_date+trans_time", "card": "cc_num", "label": "is_fraud"}


@pytest.mark.parametrize(
    ("name", "columns", "counts"),
    [
        ("handbook/pickles-raw", {}, (19_328, 181)),
        ("handbook/pickles-transformed", {}, (19_328, 181)),
        ("sparkov/transactions.csv.gz", SPARKOV, (437_352, 9_556)),
        ("as-saved/chargebacks.csv", CLOUDWALK, (3_199, 391)),
        ("as-saved/chargebacks-semicolon.csv", CLOUDWALK, (3_199, 391)),
        ("as-saved/chargebacks-dayfirst.csv", CLOUDWALK | {"time": ["Date", "Time"]}, (3_199, 391)),
        ("as-saved/epoch-seconds.csv", {"time": "timestamp", "label": "label"}, (10_000, 142)),
        ("as-saved/unsorted.csv.gz", {"time": "datetime", "label": "fraud"}, (99_992, 15_179)),
        ("as-saved/blank-labels.csv", {"time": "EVENT_TIMESTAMP", "label": "EVENT_LABEL"}, (1_611, 95)),
    ],
)
def test_outside_files(name, columns, counts, outside):
    tx = read_transactions(outside / name, columns)
    assert (inspect(tx)["rows"], inspect(tx)["frauds"]) == counts
    assert tx["TX_DATETIME"].is_monotonic_increasing
