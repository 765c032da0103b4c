"""The headline and the findings are about the model that is stored, and reach every view."""

import html

import numpy as np
import pandas as pd
import pytest
from kit import linear, pick, signal_log
from sklearn import metrics as sk

import fraudsel as fs
from fraudsel.cli.text import run_text
from fraudsel.report import render
from fraudsel.results.review import beats_chance


def test_the_headline_counts_the_stored_models_alerts_and_probabilities():
    metrics = ["average_precision", "recall", "brier", "savings"]
    run = pick(signal_log(), linear(class_weight="balanced"), metrics=metrics, costs=fs.Costs(alert=5))
    folds = [rows for _, rows in run.rows("test").groupby("fold")]
    expected = {
        "average_precision": [sk.average_precision_score(one["label"], one["score"]) for one in folds],
        "recall": [sk.recall_score(one["label"], one["alert"]) for one in folds],
        "brier": [sk.brier_score_loss(one["label"], one["score"]) for one in folds],
        "savings": [(one["alert"] * (one["amount"] * one["label"] - 5)).sum() for one in folds],
    }
    assert run.info["test"] == pytest.approx({name: np.mean(values) for name, values in expected.items()})
    at_own_cut_off = [sk.recall_score(one["label"], one["raw_score"] > 0) for one in folds]
    assert run.by_fold("test", "recall").iloc[0].tolist() == pytest.approx(at_own_cut_off)


def test_the_worst_news_comes_first_everywhere(tmp_path):
    run = pick(signal_log(shift=0))
    worst = run.findings[0]
    assert (worst.code, worst.severity) == ("chance", "problem")
    assert run.info["findings"][0]["text"] == worst.text
    assert run_text(run, tmp_path).startswith("Problem")
    assert "no better than chance" in repr(run)
    assert "no better than chance" in html.unescape(render(run))
    assert not [finding for finding in pick(signal_log()).findings if finding.severity == "problem"]


@pytest.mark.parametrize(("shift", "least", "most"), [(0, 0, 4), (0.8, 196, 200)])
def test_chance_is_seldom_taken_for_skill_or_skill_for_chance(shift, least, most):
    rng, label = np.random.default_rng(0), np.arange(600) % 15 == 0
    rows = pd.DataFrame({"TRANSACTION_ID": np.arange(600), "fold": np.arange(600) // 150, "label": label})
    assert (
        least
        <= sum(beats_chance(rows.assign(raw_score=rng.normal(shift * label))) for _ in range(200))
        <= most
    )
