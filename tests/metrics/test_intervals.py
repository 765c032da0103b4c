from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.decisions import coverage, world
from fraudsel.metrics import Truth, resolve
from fraudsel.metrics.influence import influence_of
from fraudsel.metrics.intervals import Clusters, Term


@pytest.mark.parametrize("name", ["average_precision", "roc_auc", "f1", "recall"])
def test_a_rows_influence_is_the_metrics_slope_in_its_weight(name):
    rng, metric = np.random.default_rng(0), resolve(name)[0]
    judged, made, _ = world(rng, None, per_day=20)
    truth = replace(judged.truth, weight=rng.uniform(1, 3, len(made.score)))
    made = replace(made, score=made.score.round(1))
    rows, slopes = [*np.flatnonzero(truth.label), *range(20)], []
    for row in rows:
        nudged = replace(truth, weight=truth.weight * (1 + 1e-6 * (np.arange(len(made.score)) == row)))
        slopes.append((metric.compute(nudged, made) - metric.compute(truth, made)) / 1e-6)
    np.testing.assert_allclose(influence_of(metric)(truth, made)[rows], slopes, atol=1e-6)


@pytest.mark.parametrize("name", ["average_precision", "card_precision@10", "precision@10"])
def test_the_shortcut_gives_about_the_jackknifes_error(name):
    metric, ratios = resolve(name)[0], []
    for seed in range(4):
        judged, made, _ = world(np.random.default_rng(seed), "card")
        by_card, terms = Clusters([judged.truth.card]), [Term(1, slice(None), judged.truth, made)]
        ratios.append(
            by_card.metric(metric, terms).error / by_card.metric(replace(metric, key=None), terms).error
        )
    assert np.mean(ratios) == pytest.approx(1, abs=0.25)


def test_a_share_of_independent_rows_has_wilsons_interval():
    hit = np.arange(2000) < 150
    share = Clusters.of(Truth(hit)).share(hit, np.ones(2000, dtype=bool), np.ones(2000))
    assert share.interval() == pytest.approx(
        tuple(binomtest(150, 2000).proportion_ci(method="wilson")), abs=3e-4
    )


def test_rows_that_repeat_or_share_a_card_are_no_more_evidence():
    rng = np.random.default_rng(0)
    values, label, thrice = rng.normal(size=500), np.zeros(1500, dtype=bool), np.tile(np.arange(500), 3)
    once = Clusters.of(Truth(label[:500])).total(values).error
    for clusters in (Clusters.of(Truth(label), thrice), Clusters.of(Truth(label, card=thrice))):
        assert clusters.total(values[thrice] / 3).error == pytest.approx(once)


def test_intervals_cover_the_truth_when_frauds_cluster():
    covered, false_findings = coverage("terminal", 60, metrics=["average_precision", "roc_auc"])
    assert 0.92 < covered.mean() < 0.985
    assert covered.min() > 0.85
    assert false_findings < 0.1
