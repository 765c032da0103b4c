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
from fraudsel.engine.dataset import truth_digest
from fraudsel.folds import Rows
from fraudsel.metrics import Predictions
from fraudsel.model import FraudModel, judge
from fraudsel.model.scoring import feature_table
from fraudsel.model.thresholds import pool
from fraudsel.workflows.setup import Study
from fraudsel.workflows.weekly.project import Project, Week

# "How good" is the mean of this many latest deployments.
_RECENT = 4


def _features(study: Study, model: FraudModel, rows: Rows) -> pd.DataFrame:
    spec, dataset = model.spec, study.dataset
    same = spec["build"] in (None, study.settings.build) and spec["delay_days"] == study.delay_days
    if same and {*model.features} <= {*dataset.X.columns}:
        return dataset.matrix(rows.positions)
    if missing := [name for name in spec["named"] if name not in dataset.tx]:
        raise InputError(f"it needs the column {missing[0]!r}, which was not read")
    span = slice(rows.positions[0], rows.positions[-1] + 1)
    table = feature_table(dataset.tx, model.features, spec["named"], spec["build"], spec["delay_days"], span)
    return table.take(rows.positions - span.start)


def _result(study: Study, model: FraudModel, rows: Rows) -> dict[str, Any]:
    truth, raw = study.dataset.truth(rows), model.decision_function(_features(study, model, rows))
    probability = model.calibration(raw)
    made = Predictions(raw, probability >= model.threshold, probability)
    values = {metric.name: metric.compute(truth, made) for metric in study.metrics}
    return {"values": values, "decision": judge(truth, made.decision, study.settings.costs)}


def deployed_results(
    study: Study,
    project: Project,
    before: Sequence[Week],
    known: Sequence[dict[str, Any]],
    trusted: list[Any],
) -> tuple[list[dict[str, Any]], list[str]]:
    """Score each stored model on the mature days from its as_of to its successor's. Returns notes too.

    ``known`` holds last week's results, which stand unless their rows or labels have changed.
    """
    plan, results, notes = study.plan, {result["as_of"]: result for result in known}, []
    assert plan.timeline and plan.as_of and plan.maturity_days is not None
    in_use = {week.as_of: week for week in before}
    for start, end in pairwise(map(clock.midnight, [*sorted(in_use), str(plan.as_of)])):
        if (
            end > plan.as_of - plan.maturity_days * DAY
            or plan.timeline.row_at(start) < study.dataset.first_row
        ):
            continue
        rows = plan.timeline.scored(replace(study.cv.around(start, plan.as_of), test_end=end))
        if not rows.has_both_classes:
            continue
        week, names = in_use[str(start)], [metric.key or metric.name for metric in study.metrics]
        inputs = [week.run, truth_digest(study.dataset.truth(rows)), *names, repr(study.settings.costs)]
        if results.get(week.as_of, {}).get("inputs") != inputs:
            try:
                found = _result(study, project.load(week, trusted).model, rows)
            except InputError as error:
                notes.append(f"The model deployed on {week.as_of} could not be scored: {error}")
                continue
            days = {"first": str(start), "last": str(end - DAY)}
            results[week.as_of] = {
                "as_of": week.as_of,
                "champion": week.label,
                "name": week.champion,
                **days,
                **found,
                "inputs": inputs,
            }
    return [results[day] for day in sorted(results)], notes


def own_estimate(info: dict[str, Any], spread: float) -> dict[str, Any]:
    """How good the champion is, by a run's own folds."""
    stage = "test" if info["test"] else "validation"
    days = [fold for fold in info["folds"] if fold["stage"] == stage]
    role = "played no part in the choice" if info["test"] else "were also used to choose"
    return {
        "source": "test" if info["test"] else "optimistic",
        "text": f"the folds from {days[0]['test_first']} to {days[-1]['test_last']}, which {role}",
        "values": info[stage],
        "spread": spread,
        "decision": info["decision"][stage],
    }


def deployed_estimate(
    deployed: Sequence[dict[str, Any]], name: str, metrics: Sequence[str]
) -> dict[str, Any] | None:
    """How good the champion is, by the latest weeks in which its recipe was in use."""
    recent = [one for one in deployed if one["name"] == name and {*metrics} <= {*one["values"]}][-_RECENT:]
    if not recent:
        return None
    values = pd.DataFrame([one["values"] for one in recent])[list(metrics)]
    return {
        "source": "deployed",
        "text": f"the models really in use from {recent[0]['first']} to {recent[-1]['last']}",
        "values": values.mean().to_dict(),
        "spread": float(np.std(values[metrics[0]])) if len(recent) > 1 else None,
        "decision": pool([one["decision"] for one in recent]),
    }
