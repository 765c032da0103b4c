import shlex

import numpy as np
import pytest
from kit import linear, pick, signal_log

import fraudsel as fs
from fraudsel.data.orders import simulate_orders


def warning(run):
    return next((one for one in run.findings if one.code == "unused_columns"), None)


def flags(finding):
    return shlex.split(finding.mend.partition(" add ")[2].partition(" (in Python")[0])


def test_a_useful_column_is_named_with_its_flag_and_a_leaky_one_is_not():
    tx = signal_log(per_day=200).rename(columns={"signal": "risk score"})
    tx["closed"] = np.where(tx["TX_FRAUD"], "chargeback", None)
    found = warning(pick(tx, features=["TX_AMOUNT"], refit=False))
    assert found.severity == "warning"
    assert flags(found) == ["--feature", "risk score"]
    assert "'closed'" in found.text.partition("filled in")[2]


def test_many_columns_are_added_by_a_pattern(table):
    noise = {f"n{i}": np.random.default_rng(i).random(len(table)) for i in range(3)}
    wide = table.drop(columns="TX_AMOUNT").assign(**noise, refunded=table["TX_FRAUD"] * 5.0)
    found = warning(fs.select(wide, [linear()], features=["n0"], refit=False, n_jobs=1))
    assert flags(found) == ["--feature", "*", "--exclude", "refunded"]


def test_an_id_counts_for_what_its_past_would_say():
    raw = simulate_orders(400, 110, seed=2)[["created_at", "chargeback", "device_id", "email"]]
    tx = fs.as_transactions(raw, columns={"time": "created_at", "label": "chargeback"})
    assert sorted(flags(warning(fs.select(tx, [linear()], refit=False, n_jobs=1)))[1::2]) == [
        "device_id",
        "email",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_noise_earns_no_warning(seed):
    tx, rng = signal_log(seed=seed), np.random.default_rng(seed + 10)
    tx = tx.assign(noise=rng.random(len(tx)), shop=rng.integers(300, size=len(tx)).astype(str))
    assert warning(pick(tx, build="extended", n_folds=2, refit=False)) is None


def test_the_handbooks_spare_columns_earn_none(run):
    assert "TX_FRAUD_SCENARIO" in run.info["unused_columns"]
    assert warning(run) is None
