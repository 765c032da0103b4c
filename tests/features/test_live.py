import numpy as np
import pytest
from features.obvious import ENTITIES, WINDOWS, log

from fraudsel.features import FeatureSet
from fraudsel.features.live import LiveFeatures

OUTCOME = ["TX_FRAUD", "TX_LABEL_DATETIME", "TX_REVERSED_DATETIME"]


def setting(seed, delay, timed, ordered=False):
    tx = log(seed, timed, size=600, days=500)
    features = FeatureSet.offered(tx, "extended", delay, ENTITIES, WINDOWS)
    if ordered:
        features = FeatureSet.offered(tx, "extended", delay)
        features = features.replace(in_row_order=features.built)
    return tx, features, LiveFeatures(features, tx[:200], dated=True, has_id=True)


@pytest.mark.parametrize(
    ("delay", "timed", "ordered"), [(0, False, False), (7, True, False), (2, False, True)]
)
def test_one_row_at_a_time_equals_the_batch_to_the_bit(delay, timed, ordered):
    tx, features, live = setting(delay, delay, timed, ordered)
    found = [live.add(row) for row in tx[200:].to_dict("records")]
    np.testing.assert_array_equal(found, features.table(tx, slice(200, None)))
    assert len(live) < 400


def test_reports_and_reversals_may_follow_their_rows():
    tx, features, live = setting(1, 3, timed=True)
    tx = tx[tx["TX_FRAUD"].notna() | tx["TX_DECLINED"] | (tx.index < 200)]
    news, found = [], []
    for row in tx[200:].to_dict("records"):
        for one in sorted(one for one in news if one[0] <= row["TX_DATETIME"]):
            news.remove(one)
            live.label(one[1], one[2], one[0])
        fraud, reported, withdrawn = (row.pop(name) for name in OUTCOME)
        found.append(live.add(row))
        if fraud == 1 or withdrawn > reported:
            news.append((reported, row["TRANSACTION_ID"], True))
        if withdrawn > reported:
            news.append((withdrawn, row["TRANSACTION_ID"], False))
    np.testing.assert_array_equal(found, features.table(tx, slice(200, None)))


def test_a_late_row_sees_what_came_before_it_and_is_seen_afterwards():
    tx, features, live = setting(2, 0, timed=False)
    rng = np.random.default_rng(0)
    arrival = (tx["TX_DATETIME"] + rng.integers(40, size=len(tx)).astype("timedelta64[h]"))[
        200:
    ].sort_values()
    for count, i in enumerate(arrival.index):
        found = live.add(tx.loc[i].to_dict())
        if count % 8 == 0:
            seen = tx.loc[sorted([*range(200), *arrival.index[: count + 1]])]
            place = seen.index.get_loc(i)
            np.testing.assert_array_equal(found, features.table(seen, slice(place, place + 1)).iloc[0])
