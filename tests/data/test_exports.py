"""Made-up rows in the layouts that payment providers, warehouses and database tools export."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fraudsel.core.errors import InputError
from fraudsel.data import as_transactions, card_numbers_as_text, findings, inspect, read_transactions, reading

N = 60
ROW = pd.Series(range(N))
WHEN = pd.Series(pd.date_range("2024-03-01 09:30", periods=N, freq="11h"))
SUM = (ROW * 37 % 900 + 0.25) * 3
BUYER = (ROW % 17).astype(str)


def cycle(*values):
    return [values[n % len(values)] for n in range(N)]


def money(values):
    return values.map("{:,.2f}".format)


PAYPAL = {
    "Date": WHEN.dt.strftime("%m/%d/%Y"), "Time": WHEN.dt.strftime("%H:%M:%S"), "TimeZone": "PST",
    "Name": "Buyer " + BUYER, "Type": cycle("Express Checkout Payment", "Website Payment"),
    "Status": cycle("Completed", "Completed", "Pending", "Denied"), "Currency": cycle("USD", "EUR"),
    "Gross": money(SUM), "Fee": money(-SUM / 30), "Net": money(SUM * 0.97),
    "From Email Address": "b" + BUYER + "@example.com", "To Email Address": "shop@example.com",
    "Transaction ID": ROW.map("8AB{:014X}".format), "Address Status": cycle("Confirmed", "Non-Confirmed"),
    "Item ID": ROW % 5, "Shipping and Handling Amount": cycle("0.00", "4.90"), "Insurance Amount": "",
    "Sales Tax": "0.00", "Option 1 Value": cycle("38", "40"), "Reference Txn ID": "", "Custom Number": "",
    "Receipt ID": "", "Balance": money(SUM.cumsum()), "Balance Impact": "Credit",
}  # fmt: skip
ADYEN = {
    "Company Account": "Acme", "Merchant Account": "AcmeECOM", "Merchant Reference": "order-" + (ROW // 2).astype(str),
    "Psp Reference": 8815000000000001 + ROW * 7, "Payment Method": cycle("visa", "mc", "ideal"),
    "Creation Date": WHEN, "TimeZone": "CET", "Currency": "EUR", "Amount": SUM,
    "Type": cycle("Settled", "SentForSettle", "Authorised", "Refused"), "Total Fraud Score": cycle(0, 0, 1),
    "Shopper Interaction": "Ecommerce", "Shopper PAN": 1000 + ROW % 17, "Issuer Id": 411111,
    "Shopper Reference": "s" + BUYER, "Acquirer Reference": ROW, "Report Date": "2024-04-02",
}  # fmt: skip
ADYEN_ACCOUNTING = {
    "Company Account": "Acme", "Merchant Account": "AcmeECOM", "Psp Reference": 8815000000000001 + ROW // 3,
    "Merchant Reference": "order-" + (ROW // 3).astype(str), "Booking Date": WHEN, "TimeZone": "CET",
    "Main Currency": "EUR", "Main Amount": SUM[ROW // 3].to_numpy(),
    "Record Type": cycle("Authorised", "Settled", "Refunded"), "Payment Currency": "EUR",
    "Captured (PC)": SUM.where(ROW % 3 == 1), "Commission (SC)": "", "Modification Psp Reference": ROW,
}  # fmt: skip
PAYONEER = {
    "Transaction Date": WHEN.dt.strftime("%d %b, %Y"), "Transaction Time": WHEN.dt.strftime("%H:%M:%S"),
    "Time Zone": "UTC", "Transaction ID": 512000000 + ROW, "Description": "Payment from " + BUYER,
    "Credit Amount": SUM.where(ROW % 9 > 0), "Debit Amount": -SUM.where(ROW % 9 == 0), "Currency": "USD",
    "Transfer Amount": "", "Transfer Amount Currency": "", "Status": cycle("Completed", "Completed", "Canceled"),
    "Running Balance": SUM.cumsum(), "Store Name": "", "Source": "Client", "Target": cycle("USD balance", "Bank"),
    "Reference ID": "",
}  # fmt: skip
STRIPE = {
    "id": ROW.map("ch_3N{:04}".format), "Created date (UTC)": WHEN, "Amount Refunded": cycle(0, 0, 5), "Amount": SUM,
    "Currency": "eur", "Captured": cycle("true", "true", "false"), "Converted Amount": SUM, "Converted Currency": "eur",
    "Fee": SUM / 30, "Refunded date (UTC)": WHEN.where(ROW % 3 == 2), "Status": cycle("Paid", "Refunded", "Failed"),
    "Card ID": "pm_" + ROW.astype(str), "Card Last4": 4242, "Card Fingerprint": "fp" + BUYER,
    "Customer ID": "cus_" + BUYER, "Disputed Amount": SUM.where(ROW == 3), "Dispute Date (UTC)": WHEN.where(ROW == 3),
    "Dispute Reason": ROW.map({3: "fraudulent"}), "Dispute Status": ROW.map({3: "lost"}),
}  # fmt: skip
DISPUTES = pd.DataFrame(
    {
        "id": ["dp_1", "dp_2", "dp_3"],
        "Charge Created (UTC)": WHEN[[3, 9, 30]].to_numpy(),
        "Dispute Created (UTC)": WHEN[[20, 40, 50]].to_numpy(),
        "Due By (UTC)": WHEN[[30, 50, 59]].to_numpy(),
        "Charge ID": STRIPE["id"][[3, 9, 30]].to_numpy(),
        "Reason": ["fraudulent", "product_not_received", "fraudulent"],
        "Status": ["lost", "won", "needs_response"],
    }
)


def saved(folder, table, name="tx.csv"):
    pd.DataFrame(table).to_csv(folder / name, index=False)
    return folder / name


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (PAYPAL, "Date+Time,From Email Address,Gross,Transaction ID,Currency,Status"),
        (ADYEN, "Creation Date,Shopper Reference,Amount,Psp Reference,Currency,Type"),
        (ADYEN_ACCOUNTING, "Booking Date,,Main Amount,,Main Currency,"),
        (PAYONEER, "Transaction Date+Transaction Time,,Credit Amount,Transaction ID,Currency,Status"),
        (STRIPE, "Created date (UTC),Card Fingerprint,Amount,id,Currency,Status"),
    ],
    ids=["PayPal", "Adyen", "Adyen accounting", "Payoneer", "Stripe"],
)  # fmt: skip
def test_the_suggested_roles_are_right_and_are_accepted(table, expected, tmp_path):
    suggested = inspect(read_transactions(saved(tmp_path, table)))["suggested_roles"]
    roles = ("time", "card", "amount", "id", "currency", "declined")
    assert suggested == {role: name for role, name in zip(roles, expected.split(","), strict=True) if name}
    assert read_transactions(tmp_path / "tx.csv", suggested)["TX_DATETIME"].tolist() == WHEN.tolist()


def test_a_dispute_file_has_its_own_id(tmp_path):
    tx, own = saved(tmp_path, STRIPE), {"id": "id", "time": "Created date (UTC)"}
    with pytest.raises(InputError, match="--label-column 'id=Charge ID'"):
        read_transactions(tx, own, labels=DISPUTES)
    read = read_transactions(
        tx, own, labels=DISPUTES, label_columns={"id": "charge id"}, fraud_value="fraudulent"
    )
    assert read["TX_LABEL_DATETIME"][read["TX_FRAUD"] == 1].to_dict() == {3: WHEN[20], 30: WHEN[50]}


def test_a_disputes_own_number_is_not_taken_for_the_payments():
    feed = pd.DataFrame({"id": [1, 2, 3], "payment_id": [40, 9, 17]})
    with pytest.raises(InputError, match="id=payment_id"):
        as_transactions(pd.DataFrame({"id": ROW}), {"id": "id"}, labels=feed)


@pytest.mark.parametrize("ids", [range(900, 930), [5, *range(900, 929)]])
def test_a_feed_that_matches_almost_no_row_is_refused(ids):
    tx = pd.DataFrame({"TRANSACTION_ID": ROW, "TX_DATETIME": WHEN})
    for feed in ({"ref": ids}, {"ref": ids, "at": WHEN[30:].to_numpy()}):
        with pytest.raises(InputError, match="pass for genuine"):
            as_transactions(tx, labels=pd.DataFrame(feed))


def test_a_reversed_chargeback_keeps_both_of_its_times():
    feed = pd.DataFrame(
        {"TRANSACTION_ID": [1, 1, 1, 2, 2], "at": WHEN[[9, 5, 7, 8, 6]].to_numpy(), "cbk": [0, 1, 0, 1, 0]}
    )
    tx = as_transactions(pd.DataFrame({"TRANSACTION_ID": ROW}), labels=feed)
    assert tx.loc[1].tolist()[1:] == [0, WHEN[5], WHEN[7]]
    assert tx.loc[2].tolist()[1:] == [1, WHEN[8], pd.NaT]


@pytest.mark.parametrize("duplicates", ["refuse", "latest"])
@pytest.mark.parametrize("worded", [True, False])
def test_a_refund_does_not_stand_in_for_its_payment(worded, duplicates):
    rows = pd.DataFrame(ADYEN_ACCOUNTING).assign(TX_FRAUD=(ROW == 5).astype(int))[::-1]
    if not worded:
        rows["Main Amount"] *= np.where(rows.pop("Record Type") == "Refunded", -1, 1)
    own = {"id": "Psp Reference", "time": "Booking Date", "amount": "Main Amount"}
    with pytest.raises(InputError, match="--duplicates earliest") as refusal:
        as_transactions(rows, own, duplicates=duplicates)
    assert "latest" not in str(refusal.value)
    tx = as_transactions(rows, own, duplicates="earliest")
    assert (tx["TX_DATETIME"].tolist(), tx["TX_AMOUNT"].tolist()) == (WHEN[::3].tolist(), SUM[:20].tolist())
    assert np.flatnonzero(tx["TX_FRAUD"]).tolist() == [1]


def test_a_status_that_changed_between_exports_is_an_overlap():
    rows = pd.DataFrame({"TRANSACTION_ID": 1, "TX_DATETIME": WHEN[0], "status": ["Paid", "Refunded"]})
    assert as_transactions(rows, duplicates="latest")["status"].tolist() == ["Refunded"]


PLAIN = pd.DataFrame(
    {"created": WHEN, "pan": 4111111111110000 + ROW % 7, "amount": SUM, "fraud": cycle(0, 0, 1)}
)
OWN = {"time": "created", "label": "fraud", "card": "pan", "amount": "amount"}


def assert_plain(tx):
    pd.testing.assert_frame_equal(tx, as_transactions(PLAIN, OWN), check_like=True)


def test_values_in_single_quotes(tmp_path):
    path = saved(tmp_path, PLAIN.assign(created=WHEN.dt.strftime("'%Y-%m-%d %H:%M:%S.000'")))
    assert inspect(read_transactions(path))["suggested_roles"] == OWN
    assert_plain(read_transactions(path, OWN))


@pytest.mark.parametrize(
    "above", ["Time of payment,Card number,Sum in euros,1 if fraud", "When,Card,Gross sum,Outcome"]
)
def test_descriptions_above_the_header(above, tmp_path):
    (tmp_path / "tx.csv").write_text(f"{above}\n{PLAIN.to_csv(index=False)}")
    assert inspect(read_transactions(tmp_path / "tx.csv"))["suggested_roles"] == OWN


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_file_without_a_header(suffix, tmp_path):
    path = tmp_path / f"tx.{suffix}"
    (PLAIN.to_csv if suffix == "csv" else PLAIN.astype({"pan": str}).to_excel)(
        path, header=False, index=False
    )
    with pytest.raises(InputError, match=r"no header.*4 columns.*--header") as refusal:
        read_transactions(path)
    assert "41111" not in str(refusal.value)
    assert_plain(read_transactions(path, OWN, header="created,pan,amount,fraud"))
    with pytest.raises(InputError, match="names 2 columns"):
        read_transactions(path, header=["a", "b"])


def test_columns_may_be_named_for_days_and_numbers(tmp_path):
    (tmp_path / "tx.csv").write_text("shop,0.5,2024-01-01\n7,1.5,2.5\n")
    assert list(read_transactions(tmp_path / "tx.csv"))[:3] == ["shop", "0.5", "2024-01-01"]


def test_values_taken_for_names_are_not_shown():
    frame = pd.DataFrame({"4111111111111111": ["1", "x"], "kim@example.com": ["a", "b"]})
    tx = as_transactions(frame, {"card": "kim@example.com"})
    said = [json.dumps(inspect(tx)), *map(str, findings(tx))]
    for columns in ({"amount": "4111111111111111"}, {"label": "kim@example.com"}, {"time": "when"}):
        with pytest.raises(InputError) as refusal:
            as_transactions(frame, columns)
        said.append(str(refusal.value))
    assert not any(private in text for text in said for private in ("41111111", "kim@"))


@pytest.mark.parametrize("suffix", ["feather", "parquet"])
def test_categories_and_nested_fields_from_polars(suffix, tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(PLAIN).with_columns(
        shop=polars.Series(cycle("a", None), dtype=polars.Categorical)
    )
    frame = frame.select("shop", "created", polars.struct("pan").alias("card"), "amount", "fraud")
    (frame.write_ipc if suffix == "feather" else frame.write_parquet)(tmp_path / f"tx.{suffix}")
    own = OWN | {"card": "card.pan"}
    assert_plain(read_transactions(tmp_path / f"tx.{suffix}", own, keep=[]))
    for tx in (read_transactions(tmp_path / f"tx.{suffix}", own), as_transactions(frame, own)):
        assert tx["shop"].fillna("").tolist() == cycle("a", "")


def test_long_ids_beside_gaps_from_polars():
    polars = pytest.importorskip("polars")
    tx = as_transactions(polars.DataFrame({"CUSTOMER_ID": [4000000000000000001, None]}))
    assert tx["CUSTOMER_ID"][0] == 4000000000000000001


def test_nested_json(tmp_path):
    rows = [{"paid": {"by": {"pan": pan}}} for pan in ("a", "b")]
    (tmp_path / "tx.json").write_text(json.dumps([*rows, {"paid": None}]))
    assert read_transactions(tmp_path / "tx.json", {"card": "paid.by.pan"})["CUSTOMER_ID"].nunique() == 2


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["00000{}_0", "part-0000{}.{}"])
def test_a_warehouses_parts(name, kind, tmp_path):
    for n, rows in enumerate((PLAIN[:20], PLAIN[20:])):
        getattr(rows, f"to_{kind}")(tmp_path / name.format(n, kind), index=False)
    for other in (name.format(2, kind), "_SUCCESS", "manifest.json"):
        (tmp_path / other).touch()
    tx = read_transactions(tmp_path, OWN)
    assert_plain(tx)
    assert any("1 empty part" in note for note in reading(tx).notes)


@pytest.mark.parametrize(("by_arrow", "hour"), [(False, 10), (True, 9)])
def test_old_parquet_times_are_utc_unless_the_file_says_otherwise(by_arrow, hour, tmp_path):
    pq.write_table(
        pa.table(PLAIN), tmp_path / "tx.pq", use_deprecated_int96_timestamps=True, store_schema=by_arrow
    )
    assert read_transactions(tmp_path / "tx.pq", OWN, timezone="Europe/Paris")["TX_DATETIME"][0].hour == hour


def test_durations_are_seconds(tmp_path):
    frame = pd.DataFrame({"age": pd.to_timedelta(["90s", None])})
    frame.to_feather(tmp_path / "tx.feather")
    for tx in (as_transactions(frame), read_transactions(tmp_path / "tx.feather")):
        np.testing.assert_array_equal(tx["age"], [90, np.nan])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"a \"b\", c\\"', 'a "b", c\\'),
        (r'"12\""', '12"'),
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"{\""a\"": 1}"', r"{\"a\": 1}"),
    ],
)
def test_backslashes_and_quotes(written, value, tmp_path):
    (tmp_path / "tx.csv").write_text(f"n,memo\n1,{written}\n2,x\n")
    assert read_transactions(tmp_path / "tx.csv")["memo"].tolist() == [value, "x"]


@pytest.mark.parametrize("role", ["pan", "fraud", "amount"])
def test_a_spreadsheets_error_is_no_value(role, tmp_path):
    broken = PLAIN.astype(str).assign(**{role: lambda rows: rows[role].mask(ROW == 4, "#VALUE!")})
    broken.to_excel(tmp_path / "tx.xlsx", index=False)
    with pytest.raises(InputError, match=f"row 6, {role} is '#VALUE!'"):
        read_transactions(tmp_path / "tx.xlsx", OWN, fraud_value=1)


def test_json_parts_with_no_extension_lose_no_row(tmp_path):
    rows = pd.DataFrame({"TX_DATETIME": WHEN, "TX_AMOUNT": SUM})
    rows.to_json(tmp_path / "000000000000", orient="records", lines=True, date_format="iso")
    assert read_transactions(tmp_path)["TX_AMOUNT"].tolist() == SUM.tolist()


def test_a_failed_lookup_is_no_label_until_its_meaning_is_given():
    rows = pd.DataFrame({"TX_FRAUD": ["1", "#N/A", "0"]})
    with pytest.raises(InputError, match="failed lookup"):
        as_transactions(rows)
    assert as_transactions(rows, blank_labels="genuine")["TX_FRAUD"].tolist() == [1, 0, 0]
    assert as_transactions(rows, unlabelled_value="#N/A")["TX_FRAUD"].isna().tolist() == [False, True, False]


def test_arrow_backed_columns_are_read_as_plain_ones():
    rows = pd.DataFrame(
        {"TX_DATETIME": WHEN, "seen": WHEN, "sum": SUM, "n": ROW, "new": ROW > 9, "who": "c" + BUYER}
    )
    plain, arrow = (as_transactions(one) for one in (rows, rows.convert_dtypes(dtype_backend="pyarrow")))
    assert not any(isinstance(dtype, pd.ArrowDtype) for dtype in arrow.dtypes)
    pd.testing.assert_frame_equal(arrow, plain, check_dtype=False)


def test_card_numbers_become_text_and_other_long_numbers_do_not():
    cards = 5_105_105_105_100_000 + ROW
    rows = pd.DataFrame(
        {"card": cards, "gaps": cards.where(ROW > 3), "micros": cards - 34 * 10**14, "sum": SUM}
    )
    tx = card_numbers_as_text(rows, list(rows))
    assert tx["card"].iloc[-1] == tx["gaps"].iloc[-1] == "5105105105100059"
    pd.testing.assert_frame_equal(tx[["micros", "sum"]], rows[["micros", "sum"]])
