import numpy as np
import pandas as pd
import pytest
from kit import pick, signal_log
from sklearn.metrics import average_precision_score, roc_auc_score

import fraudsel as fs
from fraudsel.results.segments import MOST_VALUES


@pytest.fixture(scope="module")
def tx():
    """In "blind" the signal says nothing, and in "harsh" genuine rows look suspect."""
    tx, rng = signal_log(per_day=250, shift=2.5), np.random.default_rng(2)
    size, fraud = len(tx), tx["TX_FRAUD"] == 1
    land = rng.choice(["home", "blind", "harsh", "clean", None, "rare", "rarer"], size,
                      p=[0.6, 0.15, 0.1, 0.1, 0.04, 0.007, 0.003])  # fmt: skip
    land[fraud & (land == "clean")] = "home"
    signal = tx["signal"] - 2.5 * (fraud & (land == "blind")) + 1.2 * (~fraud & (land == "harsh"))
    return tx.assign(
        land=land,
        signal=signal,
        coin=rng.random(size) < 0.5,
        email=rng.choice(["kim@example.com", "4111111111111111"], size),
        branch=rng.integers(50, size=size),
        TX_WEIGHT=rng.integers(1, 4, size),
    )


@pytest.fixture(scope="module")
def run(tx):
    return pick(tx, segments=["land", "coin", "email", "branch", "TX_AMOUNT"], refit=False)


def test_each_segments_figures_are_those_of_its_rows(run, tx):
    rows = run.rows().merge(tx, on="TRANSACTION_ID")
    value = rows["land"].fillna("(blank)").replace(["rare", "rarer"], "(other)")
    table = run.by_segment().query("column == 'land'").set_index("value")
    assert table.index[[0, -2, -1]].tolist() == ["home", "(blank)", "(other)"] and set(table.index) == set(
        value
    )
    for name, part in rows.groupby(value):
        row, genuine, weight = table.loc[name], part[part["label"] == 0], part["weight"]
        assert (row["rows"], row["frauds"]) == (weight.sum(), weight @ part["label"])
        assert row["alert_rate"] == pytest.approx(np.average(part["alert"], weights=weight))
        assert row["false_alert_rate"] == pytest.approx(
            np.average(genuine["alert"], weights=genuine["weight"])
        )
        for metric, plain in (("average_precision", average_precision_score), ("roc_auc", roc_auc_score)):
            if part["label"].any():
                assert row[metric] == pytest.approx(plain(part["label"], part["score"], sample_weight=weight))
                assert 0 <= row[f"{metric}_low"] <= row[metric] <= row[f"{metric}_high"] <= 1
    assert np.isnan(table.loc["clean", "average_precision"])


def test_only_the_segments_that_are_worse_off_are_findings(run):
    found = [
        (one.code, one.text.partition(",")[0]) for one in run.findings if one.code.startswith("segment_")
    ]
    assert sorted(found) == [
        ("segment_fails", "Where land is blind"),
        ("segment_false_alerts", "Where land is harsh"),
    ]


def test_many_values_are_limited_and_measurements_are_banded(run):
    table = run.by_segment()
    assert table.columns[:4].tolist() == ["column", "value", "rows", "frauds"]
    assert table.groupby("column")["rows"].sum().nunique() == 1
    sizes = table.groupby("column").size()
    assert (sizes["branch"], sizes["TX_AMOUNT"], sizes["coin"]) == (MOST_VALUES + 1, 5, 2)


def test_no_private_value_is_stored(run, tmp_path):
    folder = run.save(tmp_path / "run")
    for name in ("run.json", "report.html"):
        text = (folder / name).read_text(encoding="utf-8")
        assert "kim@" not in text and "4111111111111111" not in text
    assert "segments_pooled" in {finding.code for finding in run.findings}
    pd.testing.assert_frame_equal(fs.load_run(folder).by_segment(), run.by_segment())


def test_a_value_that_is_one_cardholders_is_pooled(tx):
    card = 30 + np.arange(len(tx)) % 20
    named = tx.assign(CUSTOMER_ID=card, holder=np.where(card != 37, "others", "Kim Lee"))
    run = pick(named, segments="holder", block_cards=False, refit=False)
    assert run.by_segment()["value"].tolist() == ["others", "(other)"]
