import numpy as np
import pandas as pd
import pytest
from kit import late_labels

from fraudsel.core import clock

START = np.datetime64("2021-03-01")
DAY = np.timedelta64(1, "D")


def frauds(days, count):
    return pd.DataFrame(
        {"TX_DATETIME": START + pd.to_timedelta(np.linspace(0, days, count), "D"), "TX_FRAUD": 1}
    )


@pytest.mark.parametrize("days", [130, 200, 365])
def test_maturity_is_not_shortened_by_recent_frauds(days):
    found = [
        clock.maturity_days(late_labels(frauds(days, 3000), 0, 100, seed), START + days * DAY, 7)
        for seed in range(5)
    ]
    assert np.mean(found) == pytest.approx(95.5, abs=1.5)


def test_the_unreported_share_matches_the_truth():
    tx, as_of = late_labels(frauds(120, 20_000), 3, 60), START + 120 * DAY
    inside = tx[tx["TX_DATETIME"].between(as_of - 42 * DAY, as_of - 21 * DAY)]
    truth = (inside["TX_LABEL_DATETIME"] >= as_of).mean()
    assert clock.unreported_share(tx, as_of, 7, range(21, 42)) == pytest.approx(truth, abs=0.02)


def test_one_old_slow_label_does_not_speak_for_all():
    old = frauds(0, 1).assign(TX_DATETIME=START - 200 * DAY, TX_LABEL_DATETIME=START - 20 * DAY)
    tx = pd.concat([old, late_labels(frauds(100, 1000), 1, 10)], ignore_index=True)
    assert clock.unreported_share(tx, START + 100 * DAY, 7, range(10, 38)) < 0.05
    assert clock.maturity_days(tx, START + 100 * DAY, 7) == 10


def test_a_reversed_chargeback_is_a_fraud_in_between():
    tx = frauds(0, 3).assign(TX_FRAUD=[1, 0, 0])
    tx["TX_LABEL_DATETIME"] = pd.to_datetime(["2021-03-05 12:00", "2021-03-10 12:00", None])
    tx["TX_REVERSED_DATETIME"] = pd.to_datetime([None, "2021-03-20 12:00", None])
    seen = {day: clock.known_frauds(tx, START + day * DAY, 7).tolist() for day in (4, 9, 10, 19, 20)}
    assert seen == {4: [0, 0, 0], 9: [1, 0, 0], 10: [1, 1, 0], 19: [1, 1, 0], 20: [1, 0, 0]}
