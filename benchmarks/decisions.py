"""The case for a model, on made-up rows where the truth is known: intervals, findings, the policy, and their cost."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit

import fraudsel as fs
from benchmarks.bench import fact
from fraudsel.core.settings import Settings
from fraudsel.metrics import Truth, resolve
from fraudsel.metrics.intervals import Clusters
from fraudsel.model.calibration import Calibration
from fraudsel.model.explain import importance
from fraudsel.model.policy import Policy
from fraudsel.model.thresholds import Rule
from fraudsel.results import baselines, segments, truth_of
from fraudsel.results.judged import Contender, Judged
from fraudsel.workflows import case, selection, setup

DAYS, FOLDS = 28, 4
METRICS = ["average_precision", "roc_auc", "card_precision@10", "recall_at_fpr@0.02", "f1"]
SHARES = {"large": 0.9, "small": 0.1}


def world(rng, clustered, per_day=200):
    """Four weeks of judged rows, a model and a baseline. A cluster's frauds are alike in how well each sees them."""
    size = DAYS * per_day
    day, card = np.arange(size) // per_day, rng.integers(size // 4, size=size)
    terminal = rng.integers(size // 12, size=size)
    unit = {"card": card, "terminal": terminal, "day": day}.get(clustered, np.arange(size))
    rate = 0.03 * (rng.gamma(2, 0.5, DAYS)[day] if clustered == "day" else 1)
    if clustered in ("card", "terminal"):
        rate = np.where(rng.random(size)[unit] < 0.04, 0.75, 0)
    label = rng.random(size) < rate
    shared, ours, theirs = rng.normal(0, 0.6, (3, size))[:, unit]
    noise = rng.normal(size=(3, size))
    scores = [
        label * (skill + shared + own) + 0.5 * noise[2] + 0.87 * noise[at]
        for at, (skill, own) in enumerate([(2.2, ours), (1.6, theirs)])
    ]
    truth = Truth(label, day, card, terminal)
    judged = Judged(truth, day * FOLDS // DAYS, FOLDS, Clusters.of(truth))
    return judged, *(Contender(score, score > 2) for score in scores)


def _figures(rng, clustered, metrics):
    """One world's figures with their intervals, and whether a segment that is like the others was a finding."""
    judged, model, other = world(rng, clustered)
    found = {
        f"lead in {row.metric}": (row.model - row.value, row.low, row.high)
        for row in baselines.metric_rows("b", judged, metrics, model, other)
    }
    more = baselines.compare(baselines.Baseline("b", False, False, 0), 0, judged, model, other).more_caught
    found["more frauds caught"] = (more.value, more.low, more.high)
    home = pd.Series(rng.choice(list(SHARES), len(judged.fold), p=list(SHARES.values()))[judged.truth.card])
    parts, findings = segments.break_down({"home": home}, judged, metrics, model)
    for part in parts:
        found |= {
            f"{part.value} {name}": (one.value, one.low, one.high) for name, one in part.figures.items()
        }
    return found, bool(findings)


def coverage(clustered, worlds, metrics=METRICS, seed=0):
    """How often each 95% interval holds the figure's mean over the worlds, and how often a finding is false."""
    rng = np.random.default_rng(seed)
    found, alarms = zip(*(_figures(rng, clustered, resolve(metrics)) for _ in range(worlds)), strict=True)
    covered = {}
    for name in found[0]:
        value, low, high = np.array([one[name] for one in found if name in one]).T
        covered[name] = np.mean((low <= value.mean()) & (value.mean() <= high))
    return pd.Series(covered), float(np.mean(alarms))


def payments(rng, days, per_day):
    """Rows in time order, each with its true probability of fraud."""
    day = np.repeat(np.arange(days), rng.poisson(per_day, days))
    chance = expit(rng.normal(-5.5, 2.3, len(day)))
    hour = np.sort(day * 24 + rng.normal(15, 4.5, len(day)) % 24) % 24
    return Truth(rng.random(len(day)) < chance, day, amount=rng.lognormal(4, 1, len(day)), hour=hour), chance


def expected_costs(costs, truth, chance):
    """Of approving, reviewing and declining each row."""
    decline = np.inf if costs.false_decline is None else (1 - chance) * costs.false_decline
    return np.column_stack(np.broadcast_arrays(chance * truth.amount, costs.alert, decline))


def best_cost(costs, truth, chance, places):
    """The cost of a policy that knows the true probabilities, and sees each whole day before it decides."""
    each, total = expected_costs(costs, truth, chance), 0.0
    for day in np.unique(truth.day):
        approve, review, decline = each[truth.day == day].T
        unseen = np.minimum(approve, decline)
        total += unseen.sum() - sum(sorted(np.maximum(unseen - review, 0), reverse=True)[:places])
    return total


def policy_gap(costs, places, per_day=1000, seed=0):
    """How much more than the best a policy costs that is learnt from four weeks of an uncalibrated score."""
    rng = np.random.default_rng(seed)
    (early, then), (later, chance) = payments(rng, DAYS, per_day), payments(rng, DAYS, per_day)
    calibration = Calibration.fit(np.sqrt(then), early.label, bounded=True)
    policy = Policy.choose(Rule.parse(None, costs), early, calibration(np.sqrt(then)), places)
    choices = policy.apply(later, calibration(np.sqrt(chance)))
    action = choices.alert.astype(int) + (0 if choices.declined is None else choices.declined)
    cost = expected_costs(costs, later, chance)[np.arange(len(action)), action].sum()
    return cost / best_cost(costs, later, chance, places) - 1


def _cpu(work, repeat=3):
    seconds = []
    for _ in range(repeat):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def added_time(orders_per_day, grids=None):
    """The CPU seconds of a plain selection, and of a baseline, two segments, a policy and the importances."""
    roles = {"time": "created_at", "label": "chargeback", "card": "card_id", "amount": "amount_eur"}
    tx = fs.as_transactions(fs.simulate_orders(orders_per_day), columns=roles)
    plain = {"n_jobs": 1, "features": ["device_id", "email"]}
    options = {"baselines": ["vendor_score"], "segments": ["country", "channel"], "reviews_per_day": 10}
    options["costs"] = fs.Costs(alert=5, false_decline=20)
    prepared = setup.prepare(tx, grids, Settings.of(plain | options))
    made = selection.run_selection(prepared)
    whole = _cpu(lambda: fs.select(tx, grids, **plain), 1)
    rows = made.predictions.query("stage == 'validation'")
    X = prepared.dataset.matrix(prepared.plan.folds[-1].test.positions)
    score = made.model.predict_proba(X)[:, 1]

    def added():
        case.make_case(prepared, made.predictions)
        Policy.choose(prepared.rule, truth_of(rows), rows["score"].to_numpy(), 10)
        importance(made.model, X, score)

    return whole, _cpu(added)


def decisions():
    for clustered in (None, "card", "terminal", "day"):
        covered, alarms = coverage(clustered, 400)
        lead = covered.index.str.match("lead|more")
        spans = [f"{part.min():.1%} to {part.max():.1%}" for part in (covered[lead], covered[~lead])]
        fact(
            f"95% intervals, frauds clustered by {clustered or 'nothing'}",
            f"cover {spans[0]} against a baseline, and {spans[1]} in segments; false findings in {alarms:.1%} of runs",
        )
    for costs in (
        fs.Costs(alert=5, false_decline=20),
        fs.Costs(alert=5, false_decline=100),
        fs.Costs(alert=5),
    ):
        gaps = {
            n: np.mean([policy_gap(costs, n, seed=seed) for seed in range(5)]) for n in (None, 100, 30, 10, 3)
        }
        said = ", ".join(f"{gap:.1%} with {places or 'unlimited'}" for places, gap in gaps.items())
        fact(f"Policy, false decline {costs.false_decline}", f"dearer than the best by {said} reviews a day")
    for per_day, name, grids in ((100, "one model", [fs.make("lightgbm")]), (100, "the portfolio", None),
                                 (600, "the portfolio", None)):  # fmt: skip
        whole, added = added_time(per_day, grids)
        fact(
            f"Baseline, segments, policy and importances: {per_day} orders a day, {name}",
            f"add {added / whole:.1%} CPU time",
        )
