import pytest

from fraudsel.core.errors import InputError
from fraudsel.data.orders import simulate_orders


@pytest.fixture(scope="module")
def orders():
    return simulate_orders(200, 90, seed=4)


def test_a_seed_settles_every_value(orders):
    assert orders.equals(simulate_orders(200, 90, seed=4))
    assert not orders["email"].equals(simulate_orders(200, 90, seed=5)["email"])


def test_it_reads_like_an_export(orders):
    assert orders["created_at"].is_monotonic_increasing
    assert orders["order_id"].is_unique
    assert orders["created_at"].dt.normalize().nunique() == 90
    assert 0.015 < orders["chargeback"].mean() < 0.03
    assert set(orders.loc[orders["status"] == "declined", "chargeback"]) == {0}
    rates = (orders["amount"] / orders["amount_eur"]).groupby(orders["currency"])
    assert (rates.max() / rates.min()).max() < 1.02


@pytest.mark.parametrize("shared", [["device_id"], ["email"], ["card_bin", "ship_postcode"]])
def test_rings_share_something_other_than_the_card(orders, shared):
    frauds = orders[orders["chargeback"] == 1]
    assert frauds["card_id"].is_unique
    assert 0.15 < frauds.dropna(subset=shared).duplicated(shared).mean() < 0.4


def test_one_order_is_enough_and_too_many_are_refused():
    assert len(simulate_orders(1, 1)) == 1
    with pytest.raises(InputError, match="limit is 20,000,000"):
        simulate_orders(1_000_000, 365)
