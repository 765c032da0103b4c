"""How the models that were really in use did, once their labels are in."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.engine.dataset import truth_digest
from fraudsel.folds import Rows
from fraudsel.model.model import Model
from fraudsel.model.tally import Tally
from fraudsel.results import Results
from fraudsel.results.weekly import Deployment, HowGood, Weekly
from fraudsel.store.projects import Week
from fraudsel.workflows.decide import as_deployed, fold_means
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.project import Project

# "How good" is the mean of this many latest deployments.
_RECENT = 4


def _features(setup: Setup, model: Model, rows: Rows) -> pd.DataFrame:
    features, dataset = model.spec.features, setup.dataset
    if features == dataset.features:
        return dataset.matrix(rows.positions)
    if missing := [name for name in features.columns if name not in dataset.tx]:
        raise InputError(f"it needs the column {missing[0]!r}, which was not read")
    span = slice(rows.positions[0], rows.positions[-1] + 1)
    return features.table(dataset.tx, span).take(rows.positions - span.start)


def _measure(setup: Setup, model: Model, rows: Rows) -> tuple[dict[str, float], Tally]:
    truth, raw = setup.dataset.truth(rows), model.decision_function(_features(setup, model, rows))
    probability, policy, costs = model.calibration(raw), model.spec.policy, setup.settings.costs
    return as_deployed(setup.metrics, costs, policy, truth, raw, probability), policy.tally(
        truth, probability, costs
    )


def deployments(
    setup: Setup, project: Project, before: Sequence[Week], known: Sequence[Deployment], trusted: list[Any]
) -> tuple[list[Deployment], list[Finding]]:
    """Score each stored model on the mature days from its as_of to its successor's.

    ``known`` holds last week's results, which stand unless their rows or labels have changed.
    """
    plan, results, findings = setup.plan, {one.as_of: one for one in known}, []
    assert plan.timeline and plan.as_of and plan.maturity_days is not None
    in_use, mature = {week.as_of: week for week in before}, plan.as_of - plan.maturity_days * DAY
    for start, end in pairwise(map(clock.midnight, [*sorted(in_use), str(plan.as_of)])):
        if end > mature or plan.timeline.row_at(start) < setup.dataset.first_row:
            continue
        rows = plan.timeline.scored(replace(plan.cv.around(start, plan.as_of), test_end=end))
        week, names = in_use[str(start)], [metric.key or metric.name for metric in setup.metrics]
        inputs = [week.run, truth_digest(setup.dataset.truth(rows)), *names, repr(setup.settings.costs)]
        if not rows.has_both_classes or (week.as_of in results and results[week.as_of].inputs == inputs):
            continue
        try:
            values, tally = _measure(setup, project.load(week, trusted).model, rows)
        except InputError as error:
            text = f"The model deployed on {week.as_of} could not be scored: {error}"
            findings.append(Finding("deployed_unscored", "note", text))
            continue
        results[week.as_of] = Deployment(
            as_of=week.as_of,
            champion=week.label,
            name=week.champion,
            first=str(start),
            last=str(end - DAY),
            values=values,
            decision=tally,
            inputs=inputs,
        )
    return [results[day] for day in sorted(results)], findings


def _own_estimate(results: Results) -> HowGood:
    record, stage = results.record, results.judged_on
    days = [fold for fold in record.folds if fold.stage == stage]
    role = "played no part in the choice" if record.test else "were also used to choose"
    return HowGood(
        source="test" if record.test else "optimistic",
        text=f"the folds from {days[0].test_first} to {days[-1].test_last}, which {role}",
        values=record.test or record.validation,
        spread=float(results.means(stage, None, [results.best])["std"].iloc[0]),
        decision=record.decision.test or record.decision.validation,
    )


def how_good(results: Results, deployed: Sequence[Deployment], last: Weekly | None) -> HowGood:
    """By the latest weeks in which the champion's recipe was in use; else by test folds; else by its own folds.

    ``last`` is last week's record, if that week had the same champion.
    """
    metrics = list(results.titles)
    if recent := [one for one in deployed if one.name == results.best.name and {*metrics} <= {*one.values}][
        -_RECENT:
    ]:
        return HowGood(
            source="deployed",
            text=f"the models really in use from {recent[0].first} to {recent[-1].last}",
            values=fold_means([{name: one.values[name] for name in metrics} for one in recent]),
            spread=float(np.std([one.values[metrics[0]] for one in recent])) if len(recent) > 1 else None,
            decision=Tally.pooled([one.decision for one in recent]),
        )
    if (
        last
        and not results.record.test
        and last.how_good.source == "test"
        and [*last.how_good.values] == metrics
    ):
        return last.how_good
    return _own_estimate(results)
