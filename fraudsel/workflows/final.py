"""The winner, fitted on the latest rows, and how it sees the days that came after its folds."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats, Ints, spaced
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import reason
from fraudsel.core.roles import TABLE
from fraudsel.core.schema import Schema
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.estimators.recipe import own_code
from fraudsel.features import FeatureSet
from fraudsel.folds import FINAL, TEST, VALIDATION, Fold, Plan, Rows
from fraudsel.folds.health import daily_counts
from fraudsel.model import drift, explain
from fraudsel.model.model import Model
from fraudsel.model.policy import Policy, day_share
from fraudsel.model.profile import Profile, typical_rows
from fraudsel.model.spec import FoldRecord, ModelSpec
from fraudsel.results.record import Decision
from fraudsel.store import pipelines
from fraudsel.workflows.decide import as_deployed, fold_means
from fraudsel.workflows.setup import Setup

_SAMPLE_ROWS = 20_000


def _pipeline(engine: Engine, candidate: Candidate, fold: Fold) -> Any:
    """Fit the candidate on a fold's training rows, or take that fit from the cache."""
    store = engine.store(candidate)
    cached = engine.keeps(candidate)
    key = engine.model_key(candidate, fold) if cached else ""
    if cached and (stored := store.get(key)):
        with suppress(Exception):  # Whatever is wrong with a cached model, fitting again mends it.
            return pipelines.loads(stored, own_code(candidate.recipe))[0]
    try:
        pipeline = engine.fit(candidate, fold)
    except Exception as error:
        raise InputError(f"The winner, {candidate.name}, failed in its final fit: {reason(error)}") from error
    if cached:
        with suppress(InputError):
            store.put(key, pipelines.dumps([pipeline]))
    return pipeline


def _last_fold(plan: Plan, winner: Candidate) -> Fold:
    """The latest labelled window; or, if that lacks a class, the training days of the latest fold that has both."""
    latest_first = [plan.final, *plan.stage(TEST)[::-1], *plan.stage(VALIDATION)[::-1]]
    return next(
        fold for fold in latest_first if all(fold.training(days).has_both_classes for days in winner.windows)
    )


def _needed(schema: Schema, features: FeatureSet) -> Schema:
    """A model whose features use no label can score without the feed, and without what is only known later."""
    if features.uses_labels:
        return schema
    known = {role: name for role, name in schema.columns.items() if role == "label" or not TABLE[role].later}
    return schema.replace(labels=None, columns=known)


def fit(setup: Setup, engine: Engine, winner: Candidate, decision: Decision) -> Model:
    plan, dataset, vote = setup.plan, setup.dataset, setup.settings.final == "vote"
    folds = plan.stage(VALIDATION) if vote else [_last_fold(plan, winner)]
    days = max(winner.windows, key=lambda days: len(folds[-1].training(days)))
    sample = dataset.matrix(spaced(folds[-1].training(days).positions, _SAMPLE_ROWS))
    spec = ModelSpec(
        data_schema=_needed(setup.schema, dataset.features),
        features=dataset.features,
        calibration=decision.calibration,
        policy=Policy(**{name: getattr(decision, name) for name in Policy.model_fields}),
        vote=vote,
        trained_on=FoldRecord.of(folds[-1], days),
        profiles={name: Profile.of(sample[name]) for name in dataset.features.named},
        typical=typical_rows(sample),
    )
    if timeline := plan.timeline:
        busy = np.flatnonzero(daily_counts(timeline.time, timeline.first_day, timeline.last_day + DAY))
        gap = int(np.percentile([1, *np.diff(busy)], 95)) - 1
        spec = spec.replace(history_from=str(timeline.first_day), longest_gap_days=gap)
    fitted = [_pipeline(engine, winner, fold) for fold in folds]
    return Model(fitted, spec.replace(probe=Model(fitted, spec).probe()))


def vote_scores(setup: Setup, model: Model) -> dict[str, float]:
    """The vote's own mean on the test folds, none of whose rows its members saw."""
    values, costs = [], setup.settings.costs
    for fold in setup.plan.stage(TEST):
        raw = model.decision_function(setup.dataset.matrix(fold.test.positions))
        truth, share = setup.dataset.truth(fold.test), day_share(setup.plan, [fold])
        values.append(
            as_deployed(setup.metrics, costs, model.spec.policy, truth, raw, model.calibration(raw), share)
        )
    return fold_means(values)


def findings(model: Model, vote_test: dict[str, float] | None) -> list[Finding]:
    if vote_test is not None:
        figures = "".join(f" Its own test {name} is {value:.3f}." for name, value in vote_test.items())
        return [
            Finding(
                "vote",
                "note",
                f"The final model is a vote of the winner's validation folds' models.{figures}",
            )
        ]
    if (used := model.spec.trained_on).stage == FINAL:
        return []
    text = (
        "The latest labelled window has only one class, so the model is fitted on the days from "
        f"{used.train_first} to {used.train_last}."
    )
    return [Finding("old_training_days", "warning", text, "Check that labels still arrive.")]


def _latest_rows(plan: Plan) -> Ints:
    """The rows of the last fold's length before as_of, labelled or not; for undated data, the final rows."""
    dates = plan.folds[-1].dates
    if dates is None or plan.timeline is None or plan.as_of is None:
        return plan.final.train.positions
    start = plan.as_of - (dates.test_end - dates.test_start)
    positions = np.arange(plan.timeline.row_at(start), plan.timeline.row_at(plan.as_of))
    rows = Rows(positions, np.zeros(len(positions), dtype=bool))
    return plan.timeline.unblocked(rows, start - (dates.test_start - dates.train_start)).positions


def on_latest_days(
    setup: Setup, model: Model, predictions: pd.DataFrame
) -> tuple[dict[str, float], drift.Drift | None]:
    """What the model leans on for its most suspect recent rows, and what has drifted since its folds."""
    latest, dataset = spaced(_latest_rows(setup.plan), _SAMPLE_ROWS), setup.dataset
    folds = setup.plan.stage(TEST) or setup.plan.stage(VALIDATION)
    X = dataset.matrix(latest if len(latest) else spaced(folds[-1].test.positions, _SAMPLE_ROWS))
    score = model.predict_proba(X)[:, 1]
    importance = explain.importance(model, X, score)
    if not (folds[0].dates and len(latest)):
        return importance, None
    earlier = spaced(np.concatenate([fold.test.positions for fold in folds]), _SAMPLE_ROWS)
    before = dataset.matrix(earlier)
    judged = predictions.filter(["score", "amount", "card"])[predictions["stage"] == folds[0].stage]
    # A sample of a day cannot use up its reviews, so both sides are compared with no limit on those.
    policy = model.spec.policy.replace(reviews_per_day=None)

    def alerts(scores: Floats, positions: Ints) -> Flags:
        return policy.decide(scores, dataset.truth(Rows(positions, scores > 1)).amount).alert

    scored, again = judged["score"].to_numpy(), model.predict_proba(before)[:, 1]
    then = policy.decide(scored, judged["amount"].to_numpy() if "amount" in judged else None).alert
    cards = judged["card"].nunique() if "card" in judged else np.inf
    labels, rescored = [fold.test.label for fold in folds], (again, alerts(again, earlier))
    weights = dataset.weights(np.concatenate([fold.test.positions for fold in folds]))
    return importance, drift.measure(
        before, X, scored, score, then, alerts(score, latest), labels, cards, rescored, weights
    )
