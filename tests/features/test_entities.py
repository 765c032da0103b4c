import numpy as np
import pandas as pd
import pytest
from features.obvious import DAY, START, log

import fraudsel as fs
from fraudsel.features import FeatureSet, entity_codes


def hourly(size=2000, **columns):
    return pd.DataFrame({"TX_DATETIME": START + np.arange(size) * DAY / 24, "TX_FRAUD": 0, **columns})


@pytest.mark.parametrize("nobody", [0, -1, "00000000", "unknown", " N/A", "walk-in@shop.example", None])
def test_placeholders_share_no_history(nobody):
    rng = np.random.default_rng(0)
    guest, people = rng.random(2000) < 0.4, rng.integers(1, 300, 2000).astype(type(nobody or 0))
    shared = hourly(
        CUSTOMER_ID=pd.Series(people).mask(guest, nobody), device=pd.Series(people).mask(guest, nobody)
    )
    alone = pd.Series(people).mask(guest, pd.Series(1000 + np.arange(2000)).astype(people.dtype.type))
    found, expected = (
        fs.add_features(tx, entities={"device": "device"}).filter(regex="CARD|NB_|SINCE")
        for tx in (shared, hourly(CUSTOMER_ID=alone, device=alone))
    )
    assert found.equals(expected)


def test_a_placeholder_is_decided_once_and_stored_as_a_token():
    emails = np.where(np.arange(2000) % 2, "walk-in@shop.example", np.arange(2000) % 500)
    features = FeatureSet.offered(hourly(email=emails), None, 7, windows=[fs.Window("email", 30)])
    assert "walk-in" not in features.model_dump_json()
    later = hourly(6, email=["walk-in@shop.example", "7", "none"] * 2)
    assert features.table(later, slice(3, 6))["email_count_30d"].tolist() == [1, 2, 1]


def test_a_busy_day_and_an_ordinary_zero_keep_their_history():
    device = np.arange(2000) % 400
    device[1000:1500] = 77
    assert (entity_codes(hourly(device=device), ["device"]) >= 0).all()


def test_a_guest_shares_nothing_through_a_vague_part_and_a_common_zero_is_a_value():
    card, count = np.where(np.arange(2000) % 2, 0, np.arange(2000) % 300 + 1), np.arange(2000) % 1000
    tx = hourly(CUSTOMER_ID=card, country="NO", count=np.where(count < 100, count, 0))
    assert ((entity_codes(tx, ["country", "CUSTOMER_ID"]) < 0) == (card == 0)).all()
    assert (entity_codes(tx, ["country", "count"]) >= 0).all()


def test_a_column_may_be_named_by_the_user_by_role_or_by_the_handbook():
    tx = fs.as_transactions(log(0).rename(columns={"CUSTOMER_ID": "pan"}), {"card": "pan"})
    tables = [
        fs.add_features(tx, None, entities={"who": [name, "zone"]}) for name in ("pan", "card", "CUSTOMER_ID")
    ]
    assert "who_NB_TX_7DAY" in tables[0]
    assert tables[0].equals(tables[1]) and tables[0].equals(tables[2])


def test_the_table_grows_in_step_with_the_entities():
    tx = log(0).assign(**{f"c{n}": np.arange(400) % (n + 2) for n in range(40)})
    features = FeatureSet.offered(tx, None, 7, {f"e{n}": f"c{n}" for n in range(40)})
    assert len(features.built) <= 21 * 40
    assert set(features.table(tx, slice(390, 400)).dtypes) == {np.dtype("float32")}


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ({"d": "devise"}, "Did you mean 'device'"),
        ({"d": ["device", "label"]}, "made of the label"),
        ({"d": ["device", "TX_LABEL_DATETIME"]}, "made of the label"),
        ({"d": ["device", "id"]}, "unique per row"),
        ({"d": "shop"}, "same in all rows"),
        ({"d": "empty"}, "blank or a placeholder in every row"),
        ({"d": []}, "has 0 columns"),
        (["device"], "Give each a name"),
        ({f"d{n}": "device" for n in range(1000)}, "1,000 entities"),
    ],
)
def test_a_bad_entity_is_refused(entities, message):
    with pytest.raises(fs.InputError, match=message):
        fs.add_features(log(0, timed=True).assign(shop="ours", empty=np.nan), entities=entities)


@pytest.mark.parametrize(
    ("window", "message"),
    [
        (("card", 0), "days is 0"),
        (("card", "7"), "days is '7'"),
        (("card", float("nan")), "days is nan"),
        ((["card", "zone"], 7), "must be one name"),
        (("card", 7, "points", "average"), "agg is 'average'"),
        (("card", 7, None, "sum"), "needs a column"),
        (("crad", 7), "Did you mean 'card'"),
        (("card", 7, "device", "mean"), "not a column of numbers"),
        (("card", 7, "label", "nunique"), "is over the label"),
        (("card", 7, "label_time"), "when labels arrive"),
        (("label", 7), "made of the label"),
    ],
)
def test_a_bad_window_is_refused(window, message):
    with pytest.raises(fs.InputError, match=message):
        fs.add_features(log(0, timed=True), windows=[fs.Window(*window)])


def test_a_window_over_the_label_is_the_handbooks_risk(small):
    window = fs.Window("terminal", np.int64(7), of="TX_FRAUD", agg="mean")
    featured = fs.add_features(small, "handbook", 3, windows=[window])
    assert featured[window.name].equals(featured["TERMINAL_ID_RISK_7DAY_WINDOW"])
