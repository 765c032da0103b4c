from dataclasses import replace

import numpy as np
import pytest
from kit import pick, signal_log
from sklearn.model_selection import RepeatedStratifiedKFold

import fraudsel as fs
from benchmarks.decisions import expected_costs, payments, policy_gap
from fraudsel.model.policy import Policy
from fraudsel.model.thresholds import Rule

COSTS = fs.Costs(alert=5, false_decline=20)


def learnt(places, timed=True):
    truth, chance = payments(np.random.default_rng(0), 10, 400)
    truth = replace(truth, hour=truth.hour * timed)
    return Policy.choose(Rule.parse(None, COSTS), truth, chance, places), truth, chance


def test_with_no_limit_each_row_gets_its_cheapest_action():
    policy, truth, chance = learnt(None)
    cheapest = np.array(["approve", "review", "decline"])[expected_costs(COSTS, truth, chance).argmin(axis=1)]
    assert policy.apply(truth, chance).columns["action"].tolist() == cheapest.tolist()
    assert len(set(cheapest)) == 3


@pytest.mark.parametrize("places", [None, 30, 5])
@pytest.mark.parametrize("costs", [COSTS, fs.Costs(alert=5)])
def test_it_costs_within_three_percent_of_a_policy_that_knows_everything(costs, places):
    assert 0 <= np.mean([policy_gap(costs, places, seed=seed) for seed in range(3)]) < 0.03


@pytest.mark.parametrize("timed", [True, False])
def test_rows_decided_one_by_one_get_the_same_actions_within_the_places(timed):
    policy, truth, chance = learnt(6, timed)
    assert bool(policy.demand) == timed
    together, taken = policy.decide(chance, truth.amount, truth.day, hour=truth.hour), np.zeros(10)
    for at, day in enumerate(truth.day):
        row = truth.take([at])
        alone = policy.decide(chance[[at]], row.amount, reviewed_today=taken[day], hour=row.hour)
        assert (alone.alert[0], alone.declined[0]) == (together.alert[at], together.declined[at])
        taken[day] += alone.reviewed[0]
    assert taken.max() == 6 and taken.mean() > 4.5


def test_the_first_rows_of_one_time_are_not_judged_to_get_the_places():
    _, truth, chance = learnt(None, timed=False)
    alert = Policy(rule="best_f1", threshold=0, reviews_per_day=40).apply(truth, chance).alert
    first_half = np.arange(len(alert)) % 400 < 200
    assert first_half[alert].mean() == pytest.approx(0.5, abs=0.1)


def test_no_place_means_no_review_and_declines_go_on():
    policy, truth, chance = learnt(0)
    choices = policy.apply(truth, chance)
    assert not choices.reviewed.any() and choices.declined.any()


def test_a_heavy_row_takes_many_places_but_is_not_passed_over_for_it():
    policy = Policy(rule="alerts_per_day=5", threshold=0.5, reviews_per_day=5)
    assert policy.decide(np.ones(3), weight=np.array([1.0, 20, 1])).alert.tolist() == [True, True, False]


def test_shuffled_and_repeated_folds_get_their_share_of_a_days_places():
    tx, cv = (
        signal_log(days=30, per_day=400),
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
    )
    for settings in ({"costs": fs.Costs(alert=1)}, {}):
        decision = pick(tx, cv=cv, holdout=0.25, reviews_per_day=20, refit=False, **settings).record.decision
        for done in (decision.validation, decision.test):
            assert 16 < done.alerts / done.rows * 400 <= 21


def test_the_stored_model_acts_as_it_was_judged_online_too():
    tx = signal_log()
    run = pick(tx, costs=COSTS, reviews_per_day=4, as_of="2024-04-05")
    rows, done = run.rows(), run.record.decision.test
    spent = {"approve": rows["amount"] * rows["label"], "review": 5, "decline": 20 * (1 - rows["label"])}
    assert done.cost == pytest.approx(
        sum((cost * (rows["action"] == name)).sum() for name, cost in spent.items())
    )
    assert (rows["action"] == "review").groupby(rows["day"]).sum().max() == 4
    assert run.model.spec.policy.demand
    new, batch = tx["TX_DATETIME"] >= "2024-04-08", run.score(tx, "2024-04-08")
    scorer = run.scorer(tx[~new])
    assert [scorer.score(row)["action"] for row in tx[new].to_dict("records")] == batch["action"].tolist()
