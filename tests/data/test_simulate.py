import pandas as pd
import pytest

import fraudsel as fs
from benchmarks import plain_data
from fraudsel.data import write_days

SIZE = {"n_cards": 60, "n_terminals": 150, "n_days": 40}


def test_it_equals_a_loop_of_scalar_draws():
    tx = fs.simulate(**SIZE)
    assert tx["CUSTOMER_ID"].nunique() < 60  # Some cards have no terminal near.
    pd.testing.assert_frame_equal(tx, plain_data.simulate(**SIZE)[tx.columns], check_exact=True)


def test_the_default_equals_the_published_data_and_features(outside):
    tx = fs.simulate()
    pd.testing.assert_frame_equal(tx, pd.read_parquet(outside / "handbook/raw.parquet"), check_exact=True)
    week = pd.read_parquet(outside / "handbook/features-2018-08-08-to-14.parquet").set_index("TRANSACTION_ID")
    ours = fs.add_features(tx, "handbook").loc[week.index, fs.HANDBOOK_FEATURES]
    assert ours.dtypes.equals(week[fs.HANDBOOK_FEATURES].dtypes)
    assert week.index[(ours - week[ours.columns]).abs().max(axis=1) > 1e-9].tolist() == [1240489, 1240490]


def test_a_seed_fixes_the_data():
    assert fs.simulate(**SIZE, seed=1).equals(fs.simulate(**SIZE, seed=1))
    assert not fs.simulate(**SIZE, seed=1).equals(fs.simulate(**SIZE, seed=2))


@pytest.mark.parametrize(
    "size", [{"n_cards": 0}, {"n_days": 2.5}, {"n_cards": 10**6, "n_days": 1000}, {"seed": -1}]
)
def test_bad_sizes_are_refused(size):
    with pytest.raises(fs.InputError, match=r"whole number|limit"):
        fs.simulate(**size)


def test_daily_files_replace_only_earlier_simulations(tmp_path):
    write_days(fs.simulate(**SIZE), tmp_path)
    shorter = fs.simulate(**SIZE | {"n_days": 5}, seed=1)
    write_days(shorter, tmp_path)
    assert fs.read_transactions(tmp_path)["TX_AMOUNT"].equals(shorter["TX_AMOUNT"])
    shorter.head(1).to_parquet(tmp_path / "2018-04-02.parquet")
    with pytest.raises(fs.InputError, match="not written by"):
        write_days(shorter, tmp_path)
    assert len(pd.read_parquet(tmp_path / "2018-04-02.parquet")) == 1
