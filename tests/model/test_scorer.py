import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudsel as fs
from fraudsel.data.orders import simulate_orders

START, DAY = pd.Timestamp("2024-04-10"), pd.Timedelta(days=1)
COLUMNS = {"id": "order_id", "time": "created_at", "card": "card_id", "terminal": "ship_postcode",
           "amount": "amount_eur", "label": "chargeback"}  # fmt: skip
ENTITIES = {"device": "device_id", "delivery": ["card_bin", "ship_postcode"]}
WINDOWS = [fs.Window("device", 7, "email", "nunique"), fs.Window("email", 14, "chargeback", "mean")]


@pytest.fixture(scope="module")
def orders():
    return simulate_orders(orders_per_day=50, n_days=130).drop(columns=["amount", "currency", "status"])


def select(orders, model="lightgbm", columns=COLUMNS, **settings):
    settings = {
        "features": ["country", "vendor_score"],
        "as_of": START,
        "discover": False,
        "n_jobs": 1,
    } | settings
    return fs.select(fs.as_transactions(orders, columns), [fs.Grid(fs.make(model))], **settings)


@pytest.fixture(scope="module")
def run(orders):
    return select(orders, entities=ENTITIES, windows=WINDOWS)


def arriving(orders, start=START):
    """As a web service gets them: from JSON, with no label."""
    rows = orders[orders["created_at"] >= start].drop(columns="chargeback")
    return json.loads(rows.astype({"created_at": str}).to_json(orient="records"))


def before(orders, start=START):
    return orders[orders["created_at"] < start]


def replay(scorer, orders, rows):
    frauds = set(orders["order_id"][orders["chargeback"] == 1])
    found = []
    for row in rows:
        found.append(scorer.score(row))
        if row["order_id"] in frauds:
            assert scorer.label(row["order_id"], True, pd.Timestamp(row["created_at"]) + 7 * DAY)
    return pd.DataFrame(found)


def assert_same(found, expected):
    expected = expected.drop(columns="TRANSACTION_ID").reset_index(drop=True)
    assert expected["score"].nunique() > len(expected) / 10
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=0)


def test_a_replayed_month_has_the_scores_of_the_batch(run, orders):
    found = replay(run.scorer(before(orders)), orders, arriving(orders))
    assert_same(found, run.score(orders, start=START))


def test_any_pipeline_can_be_served(orders):
    run = select(orders, "logistic_regression", build="handbook")
    found = replay(run.scorer(before(orders)), orders, arriving(orders)[:40])
    assert_same(found, run.score(orders, start=START)[:40])


def test_the_days_reviews_are_counted_once_and_go_on_from_the_history(orders):
    run = select(orders, costs=fs.Costs(alert=0.2, false_decline=200), reviews_per_day=2)
    expected = run.score(orders, start=START)
    time = orders["created_at"][orders["created_at"] >= START].to_numpy()
    noon = time[(expected["action"] == "review").to_numpy()][0] + np.timedelta64(1, "s")
    scorer, rows = run.scorer(before(orders, noon)), arriving(orders, noon)[:300]
    twice = replay(scorer, orders, [row for row in rows for _ in range(2)])
    for found in (twice[::2], twice[1::2]):
        assert_same(found.reset_index(drop=True), expected[time >= noon][:300])


def test_a_model_of_an_undated_table_scores_rows_and_keeps_none(table):
    run = fs.select(table, [fs.Grid(fs.make("lightgbm"))], features=["*"], n_jobs=1)
    scorer = run.scorer(table)
    found = pd.DataFrame(
        [scorer.score(row) for row in table[:50].drop(columns="TX_FRAUD").to_dict("records")]
    )
    assert_same(found, run.score(table[:50]))
    assert len(scorer) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount_eur": "a lot"}, "amount_eur"),
        ({"vendor_score": [1]}, "vendor_score"),
        ({"created_at": "yesterday"}, "created_at"),
        ({"created_at": "2042-04-10 10:00:00"}, "history ends on"),
        ({"device_id": ...}, "device_id"),
        ({"order_id": None}, "order_id"),
    ],
)
def test_a_refused_row_changes_nothing(run, orders, change, message):
    scorer, rows = run.scorer(before(orders)), arriving(orders)[:30]
    size = len(scorer)
    with pytest.raises(fs.InputError, match=message):
        scorer.score({name: value for name, value in (rows[0] | change).items() if value is not ...})
    assert len(scorer) == size
    assert_same(replay(scorer, orders, rows), run.score(orders, start=START)[:30])


def test_an_id_cannot_come_back_as_another_payment_and_a_label_must_make_sense(run, orders):
    scorer, row = run.scorer(before(orders)), arriving(orders)[0]
    first = scorer.score(row)
    with pytest.raises(fs.InputError, match="sent before"):
        scorer.score(row | {"amount_eur": 1234.5})
    with pytest.raises(fs.InputError, match="True or False"):
        scorer.label(row["order_id"], "no", START)
    with pytest.raises(fs.InputError, match="known_at is 'soon'"):
        scorer.label(row["order_id"], True, "soon")
    assert not scorer.label(5, True, START)
    assert scorer.score(row) == first


def test_memory_keeps_to_the_lookback_and_a_row_from_before_it_is_refused(orders):
    run, start = select(orders), START - 30 * DAY
    scorer, rows = run.scorer(before(orders, start)), arriving(orders, start)
    replay(
        scorer, orders, [*rows[:100], rows[100] | {"order_id": 1, "created_at": "2024-04-09"}, *rows[100:]]
    )
    assert len(scorer) < 44 * 50
    with pytest.raises(fs.InputError, match="forgotten"):
        scorer.score(rows[-300] | {"order_id": 2})


def test_threads_leave_the_state_that_one_thread_would(run, orders):
    scorer, rows = run.scorer(before(orders)), arriving(orders)[:90]
    size = len(scorer)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(scorer.score, rows[:60] * 3))
    assert len(scorer) == size + 60
    assert_same(replay(scorer, orders, rows), run.score(orders, start=START)[:90])


def test_a_model_with_no_lookback_needs_no_history(orders):
    run = select(orders, build=None, reviews_per_day=2)
    found = replay(run.scorer(None), orders, arriving(orders)[:200])
    assert_same(found, run.score(orders, start=START)[:200])


def test_a_history_that_is_too_short_is_refused(run, orders):
    with pytest.raises(fs.InputError, match="needs history from"):
        run.scorer(before(orders).tail(200))


@pytest.mark.parametrize("name", ["lightgbm", "linear", "xgboost"])
def test_a_model_of_format_1_is_served_with_the_scores_that_it_gave(name):
    stored = Path(__file__).parents[1] / "stored" / "format-1-runs"
    run, gave = fs.load_run(stored / name), pd.read_csv(stored / f"{name}-scores.csv")
    tx = fs.simulate(n_cards=25, n_terminals=1500, n_days=70, seed=1)
    n = tx["TRANSACTION_ID"]
    channel = np.array(["web", "till", "app"])[(n + tx["TX_FRAUD"] * (n % 2)) % 3]
    tx = tx.assign(channel=channel, age=(n % 50).where(n % 7 > 0))
    first = len(tx) - len(gave)
    scorer = run.scorer(tx[:first])
    found = [scorer.score(row)["score"] for row in tx[first : first + 60].to_dict("records")]
    assert found == pytest.approx(gave["score"][:60].tolist(), rel=1e-5)
