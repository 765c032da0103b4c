"""Threshold rules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import OVERSAMPLED
from sklearn import metrics as sk
from sklearn.model_selection import StratifiedShuffleSplit

import fraudsel as fs
from fraudsel.metrics import Truth
from fraudsel.model.thresholds import Rule


@given(seed=st.integers(0, 10**6))
def test_threshold_rules_equal_trying_every_threshold(seed):
    rng, costs = np.random.default_rng(seed), fs.Costs(alert=20)
    label = np.append(True, rng.random(39) < 0.3)
    score, truth = (
        rng.integers(10, size=40) + 3.0 * label,
        Truth(label, np.arange(40) // 20, amount=rng.random(40) * 99),
    )
    alerts = [score >= level for level in [*np.unique(score), np.inf]]

    def chosen(text):
        level, met = Rule.parse(text, costs).choose(truth, score)
        return score >= level, met

    def cost(alert):
        return 20 * alert.sum() + truth.amount[label & ~alert].sum()

    def meets(alert):
        return alert[label].mean() > 0.6 and label[alert].mean() > 0.5

    assert cost(chosen("least_cost")[0]) == pytest.approx(min(map(cost, alerts)))
    assert chosen("alerts_per_day=4")[0].sum() == max(alert.sum() for alert in alerts if alert.sum() <= 8)
    alert, met = chosen("recall>0.6, precision>0.5")
    assert met == any(map(meets, alerts)) == meets(alert)


def test_thresholds_over_repeated_splits(table):
    cv = StratifiedShuffleSplit(6, test_size=0.2)
    run = fs.select(
        table, [OVERSAMPLED], cv=cv, features=["*"], threshold="recall>0.7, precision>0.5", n_jobs=1
    )
    found, test = run.thresholds(), run.rows("test")
    assert len(found) == 6
    assert found["met"].equals((found["recall"] > 0.7) & (found["precision"] > 0.5))
    assert found["test_recall"][0] == sk.recall_score(
        test["label"], test["raw_score"] >= found["threshold"][0]
    )
    assert (run.confusion_matrix().to_numpy() == sk.confusion_matrix(test["label"], test["alert"])).all()
    assert "fraud" in run.classification_report()
