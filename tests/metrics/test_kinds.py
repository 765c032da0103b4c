from functools import partial

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics as sk

import fraudsel as fs
from fraudsel.metrics import Predictions, Truth, named, resolve, weight_findings

COSTS = fs.Costs(alert=5)


def drawn(rows=600, seed=0, shift=1.5):
    rng = np.random.default_rng(seed)
    label = rng.random(rows) < 0.1
    score = rng.normal(shift * label).round(2)
    probability = expit(logit(0.1) + shift * score - shift**2 / 2)
    truth = Truth(
        label, np.arange(rows) * 3 // rows, rng.integers(99, size=rows), amount=rng.lognormal(3.5, 1, rows)
    )
    return truth, Predictions(score, probability > 0.3, probability)


@pytest.mark.parametrize(
    ("function", "reads", "sign"),
    [
        (sk.log_loss, "probability", -1),
        (sk.brier_score_loss, "probability", -1),
        (sk.mean_squared_error, "probability", -1),
        (sk.d2_log_loss_score, "probability", 1),
        (sk.zero_one_loss, "decision", -1),
        (sk.hinge_loss, "score", -1),
        (sk.matthews_corrcoef, "decision", 1),
        (partial(sk.fbeta_score, beta=2), "decision", 1),
        (partial(sk.roc_auc_score, max_fpr=0.1), "score", 1),
        (lambda y, p: sk.log_loss(y, p), "probability", -1),
        (lambda y, s: 1 - sk.roc_auc_score(y, s), "score", -1),
    ],
)
def test_a_function_gets_what_it_reads_and_points_the_right_way(function, reads, sign):
    (truth, made), (metric,) = drawn(), resolve(function)
    assert (metric.compute(truth, made), metric.sign) == (function(truth.label, getattr(made, reads)), sign)


def test_scikit_learns_scorers_work_as_given():
    truth, made = drawn()
    given = [
        sk.make_scorer(sk.fbeta_score, beta=2),
        sk.get_scorer("neg_log_loss"),
        "matthews_corrcoef",
        sk.get_scorer("roc_auc"),
    ]
    assert {metric.name: (metric.needs, metric.compute(truth, made)) for metric in resolve(given)} == {
        "fbeta_score": ("class", sk.fbeta_score(truth.label, made.decision, beta=2)),
        "neg_log_loss": ("probability", -sk.log_loss(truth.label, made.probability)),
        "matthews_corrcoef": ("class", sk.matthews_corrcoef(truth.label, made.decision)),
        "roc_auc_score": ("score", sk.roc_auc_score(truth.label, made.score)),
    }


@pytest.mark.parametrize(
    "name",
    [
        *named._PLAIN,
        "precision@20",
        "recall_at_fpr@0.1",
        "precision_at_recall@0.5",
        "cost",
        "savings",
        "f1_macro",
        sk.log_loss,
    ],
)
def test_a_weight_of_three_is_three_copies(name):
    (truth, made), (metric,) = drawn(), resolve(name, COSTS)
    weight = np.random.default_rng(1).choice([1, 3, 20], 600)
    weighted, copies = (
        Truth(**vars(truth) | {"weight": weight * 1.0}),
        np.repeat(np.arange(600), weight)[::-1],
    )
    assert metric.weighs
    assert metric.compute(weighted, made) == pytest.approx(
        metric.compute(truth.take(copies), made.take(copies))
    )
    assert metric.no_skill(weighted) == pytest.approx(metric.no_skill(truth.take(copies)))


def test_a_metric_that_cannot_weigh_says_so_and_cannot_choose():
    metrics = resolve(["roc_auc", "card_precision@10", lambda y, s: s[y == 1].mean()])
    assert [finding.text.split(" cannot")[0] for finding in weight_findings(metrics)] == [
        "Card Precision@10",
        "<lambda>",
    ]
    with pytest.raises(fs.InputError, match="cannot choose"):
        weight_findings(metrics[1:])


def test_savings_are_those_of_the_least_cost_alerts_whatever_the_scores_scale():
    (truth, made), (savings,) = drawn(20_000), resolve("savings", COSTS)
    best = savings.in_use(truth, Predictions(made.score, made.probability * truth.amount > 5))
    for score in (made.score, made.probability, expit(made.score + 3)):
        assert savings.compute(truth, Predictions(score, score > 0.5)) == pytest.approx(best, rel=0.02)


def test_savings_do_not_flatter_a_score_that_knows_nothing():
    (savings,), gains = resolve("savings", COSTS), []
    for seed in range(60):
        truth, made = drawn(300, seed, shift=0)
        gains.append(
            savings.compute(truth, made)
            - savings.in_use(truth, Predictions(made.score, 0.1 * truth.amount > 5))
        )
    assert np.mean(gains) < 0


@pytest.mark.parametrize(
    "name",
    ["average_precision", "roc_auc", "recall_at_fpr@0.2", "precision@50", "card_recall@20", "precision"],
)
def test_no_skill_is_what_random_scores_get(name):
    truth, (metric,), rng = drawn(3000)[0], resolve(name), np.random.default_rng(0)
    values = [metric.compute(truth, Predictions(score, score > 0.8)) for score in rng.random((40, 3000))]
    assert metric.no_skill(truth) == pytest.approx(np.mean(values), abs=0.03)
