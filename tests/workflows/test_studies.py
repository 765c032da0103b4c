"""The studies of a sampler's ratio."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fraudsel as fs


def test_resampling_before_the_split_flatters(table):
    noise = table.assign(TX_FRAUD=np.random.default_rng(0).permutation(table["TX_FRAUD"]))
    options = {"features": ["*"], "metrics": ["roc_auc"], "n_jobs": 1}
    found = fs.resampling_leak(noise, fs.make("tree"), fs.make("RandomOverSampler"), [0.01, 1.0], **options)
    assert np.allclose(found["honest"], 0.5, atol=0.05)
    assert found.loc[0.01, "flattered"] == pytest.approx(found.loc[0.01, "honest"], abs=0.02)
    assert found.loc[1.0, "flattered"] > 0.9


def test_the_sweep_finds_where_recall_meets_specificity(table):
    sampler = fs.make("RandomUnderSampler")
    sweep = fs.ratio_sweep(table, LogisticRegression(), sampler, [0.15, 0.5, 1.0], features=["*"], n_jobs=1)
    assert sweep.table["recall"].is_monotonic_increasing
    assert sweep.table["specificity"].is_monotonic_decreasing
    gap = sweep.table["recall"] - sweep.table["specificity"]
    assert (sweep.meet is None) == (gap.max() < 0)
