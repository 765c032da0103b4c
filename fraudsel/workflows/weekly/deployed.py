"""How the models that were really in use did, once their labels are in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.engine.dataset import truth_digest
from fraudsel.folds import Rows
from fraudsel.model.model import Model
from fraudsel.model.tally import Tally
from fraudsel.results import Results
from fraudsel.results.weekly import Deployment, HowGood
from fraudsel.store.projects import Week
from fraudsel.workflows.decide import as_deployed, fold_means
from fraudsel.workflows.run import load_run
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.gate.trial import scores_of
from fraudsel.workflows.weekly.standing import in_use

# "How good" is the mean of this many latest deployments.
_RECENT = 4


def measure(setup: Setup, model: Model, rows: Rows) -> tuple[dict[str, float], Tally]:
    truth, (raw, probability) = setup.dataset.truth(rows), scores_of(setup, model, rows.positions)
    policy, costs = model.spec.policy, setup.settings.costs
    values = as_deployed(setup.metrics, costs, policy, truth, raw, probability)
    return values, policy.tally(truth, probability, costs)


def terms(history: Sequence[Week], as_of: str) -> Iterator[tuple[str, str, Week]]:
    """From each run or rollback to the next: the first day, the day after the last, and the run in use."""
    days = [*(week.as_of for week in history), as_of]
    # A job may stand at an earlier day than that of the rollback before it.
    starts = [min(days[at:]) for at in range(len(days))]
    for at, (start, end) in enumerate(pairwise(starts)):
        if start < end and (week := in_use(history[: at + 1])):
            yield start, end, week


def deployments(
    setup: Setup, folder: Path, history: Sequence[Week], known: Sequence[Deployment], trusted: list[Any]
) -> tuple[list[Deployment], list[Finding]]:
    """Score each stored model on the mature days when it was in use.

    ``known`` holds last week's results, which stand unless their rows or labels have changed.
    """
    plan, results, findings = setup.plan, {one.as_of: one for one in known}, []
    assert plan.timeline and plan.as_of and plan.maturity_days is not None
    mature = plan.as_of - plan.maturity_days * DAY
    for first, after, week in terms(history, str(plan.as_of)):
        start, end = clock.midnight(first), clock.midnight(after)
        if end > mature or plan.timeline.row_at(start) < setup.dataset.first_row:
            continue
        rows = plan.timeline.scored(replace(plan.cv.around(start, plan.as_of), test_end=end))
        if not rows.has_both_classes or not (folder / week.run).is_dir():
            continue
        names = [metric.key or metric.name for metric in setup.metrics]
        inputs = [week.run, truth_digest(setup.dataset.truth(rows)), *names, repr(setup.settings.costs)]
        # The user's own metric may have changed under its name.
        if first in results and results[first].inputs == inputs and all(one.key for one in setup.metrics):
            continue
        try:
            values, tally = measure(setup, load_run(folder / week.run, trusted).model, rows)
        except InputError as error:
            text = f"The model in use from {first} could not be scored: {error}"
            findings.append(Finding("deployed_unscored", "note", text))
            continue
        results[first] = Deployment(
            as_of=first,
            champion=week.label,
            name=week.champion,
            first=first,
            last=str(end - DAY),
            values=values,
            decision=tally,
            inputs=inputs,
            model_as_of=None if week.as_of == first else week.as_of,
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


def how_good(results: Results, deployed: Sequence[Deployment], last: HowGood | None) -> HowGood:
    """By the latest weeks in use; else by test folds; else by its own folds. The alerts are always this week's.

    ``deployed`` and ``last`` must be about this week's model, fitted on earlier days.
    """
    own, metrics = _own_estimate(results), list(results.titles)
    elsewhere = own.replace(counted_on=own.text)
    if recent := [one for one in deployed if {*metrics} <= {*one.values}][-_RECENT:]:
        return elsewhere.replace(
            source="deployed",
            text=f"the models really in use from {recent[0].first} to {recent[-1].last}",
            values=fold_means([{name: one.values[name] for name in metrics} for one in recent]),
            spread=float(np.std([one.values[metrics[0]] for one in recent])) if len(recent) > 1 else None,
        )
    if last and (own.source, last.source) == ("optimistic", "test") and [*last.values] == metrics:
        return elsewhere.replace(source="test", text=last.text, values=last.values, spread=last.spread)
    return own
