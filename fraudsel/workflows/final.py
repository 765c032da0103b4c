"""The winner, made ready for use: calibrated, given a threshold, fitted on the latest rows, and explained."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from fraudsel.core.arrays import Ints, is_text
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.privacy import reason
from fraudsel.core.roles import ROLES
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.estimators.recipe import own_code
from fraudsel.folds import TEST, VALIDATION, Fold, Plan, Rows
from fraudsel.folds.health import daily_counts
from fraudsel.metrics import Predictions
from fraudsel.model import Calibration, FraudModel, Rule, drift, judge
from fraudsel.model.model import typical_rows, voting_score
from fraudsel.results import truth_of
from fraudsel.store import pipelines as persist
from fraudsel.workflows.record import fold_record, prediction_rows
from fraudsel.workflows.setup import Study

_SAMPLE_ROWS, _EXPLAINED_ROWS = 20_000, 200


def _sample(positions: Ints) -> Ints:
    """Evenly spaced rows, so the sample needs no seed and covers every day."""
    return positions[:: max(len(positions) // _SAMPLE_ROWS, 1)]


def decide(
    study: Study, engine: Engine, winner: Candidate, rule: Rule
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The winner's predictions, with a calibration and a threshold learnt on the validation folds alone."""
    frames, bounded = [], False
    for fold in study.plan.stage(VALIDATION) + study.plan.stage(TEST):
        made = engine.predictions(winner, fold)
        raw = voting_score(made) if study.settings.final == "vote" else made.score
        bounded = raw is made.probability
        frames.append(prediction_rows(study, fold, raw))
    rows = pd.concat(frames, ignore_index=True)
    validation = rows[rows["stage"] == VALIDATION]
    truth, raw = truth_of(validation), validation["raw_score"].to_numpy()
    calibration = Calibration.fit(raw, truth.label, bounded=bounded)
    rows.insert(3, "score", calibration(rows["raw_score"].to_numpy()))
    threshold, met = rule.choose(truth, rows["score"].to_numpy()[: len(validation)])
    chosen = [
        rule.choose(truth_of(part), part["raw_score"].to_numpy()) for _, part in validation.groupby("fold")
    ]
    by_fold = [{"raw_threshold": level, "met": reached} for level, reached in chosen]
    rows.insert(4, "alert", rows["score"] >= threshold)
    judged = {
        stage: judge(truth_of(part), part["alert"].to_numpy(), rule.costs)
        for stage, part in rows.groupby("stage")
    }
    return rows, {
        "rule": rule.text,
        "threshold": threshold,
        "met": met,
        "by_fold": by_fold,
        **judged,
        "calibration": asdict(calibration),
    }


def fit_pipeline(engine: Engine, candidate: Candidate, fold: Fold) -> Any:
    """Fit the candidate on a fold's training rows, or take that fit from the cache."""
    store = engine.store(candidate)
    cached = engine.settings.cache is not None and candidate.cacheable
    key = engine.model_key(candidate, fold) if cached else ""
    if cached and (data := store.get(key)):
        with suppress(Exception):  # Whatever is wrong with a cached model, fitting again mends it.
            return persist.loads(data, own_code(candidate.recipe["steps"]))[0]
    try:
        pipeline = Pipeline(list(engine.fit(candidate, fold).fitted))
    except Exception as error:
        raise InputError(f"The winner, {candidate.name}, failed in its final fit: {reason(error)}") from error
    if cached:
        with suppress(InputError):
            store.put(key, persist.dumps([pipeline]))
    return pipeline


def final_fold(plan: Plan, winner: Candidate) -> Fold:
    """The latest labelled window; or, if that lacks a class, the training days of the latest fold that has both."""
    latest_first = [plan.final, *plan.stage(TEST)[::-1], *plan.stage(VALIDATION)[::-1]]
    return next(fold for fold in latest_first if fold.training(winner.train_days).has_both_classes)


def final_model(study: Study, engine: Engine, winner: Candidate, decision: dict[str, Any]) -> FraudModel:
    plan, dataset, vote = study.plan, study.dataset, study.settings.final == "vote"
    folds = plan.stage(VALIDATION) if vote else [final_fold(plan, winner)]
    built = len(dataset.features.named) < dataset.X.shape[1]
    spec = {
        "features": list(dataset.X.columns),
        "named": dataset.features.named,
        "text": [name for name in dataset.features.named if is_text(dataset.X[name])],
        "build": study.settings.build if built else None,
        "delay_days": int(study.delay_days),
        "roles": [
            role for role in ("time", "card", "terminal", "amount") if built and ROLES[role] in dataset.tx
        ],
        "vote": vote,
        "trained_on": fold_record(folds[-1], winner.train_days),
        "calibration": decision["calibration"],
        "threshold": decision["threshold"],
        "typical": typical_rows(dataset.matrix(_sample(folds[-1].training(winner.train_days).positions))),
    }
    if timeline := plan.timeline:
        busy = np.flatnonzero(daily_counts(timeline.time, timeline.first_day, timeline.last_day + DAY))
        spec |= {
            "history_from": str(timeline.first_day),
            "longest_gap_days": int(np.percentile([1, *np.diff(busy)], 95)) - 1,
        }
    model = FraudModel([fit_pipeline(engine, winner, fold) for fold in folds], spec)
    spec["probe"] = model.probe
    return model


def vote_scores(study: Study, model: FraudModel) -> dict[str, float]:
    """The vote's own mean on the test folds, none of whose rows its members saw."""
    values = []
    for fold in study.plan.stage(TEST):
        score = model.decision_function(study.dataset.matrix(fold.test.positions))
        bounded = model.calibration.bounded
        made = Predictions(score, score > (0.5 if bounded else 0), score if bounded else None)
        values.append(
            {metric.name: metric.compute(study.dataset.truth(fold.test), made) for metric in study.metrics}
        )
    return {name: float(value) for name, value in pd.DataFrame(values).mean().items()}


def _latest_rows(study: Study) -> Ints:
    """The rows of the last fold's length before as_of, labelled or not; for undated data, the final rows."""
    plan, dates = study.plan, study.plan.folds[-1].dates
    if dates is None or plan.timeline is None or plan.as_of is None:
        return plan.final.train.positions
    start = plan.as_of - (dates.test_end - dates.test_start)
    positions = np.arange(plan.timeline.row_at(start), plan.timeline.row_at(plan.as_of))
    rows = Rows(positions, np.zeros(len(positions), dtype=bool))
    return plan.timeline.unblocked(rows, start - (dates.test_start - dates.train_start)).positions


def explain(study: Study, model: FraudModel, predictions: pd.DataFrame) -> dict[str, Any]:
    """What the model leans on for its most suspect recent rows, and what has drifted."""
    latest, dataset = _sample(_latest_rows(study)), study.dataset
    folds = study.plan.stage(TEST) or study.plan.stage(VALIDATION)
    X = dataset.matrix(latest if len(latest) else _sample(folds[-1].test.positions))
    score = model.predict_proba(X)[:, 1]
    push = model.contributions(X.iloc[np.argsort(-score, kind="stable")[:_EXPLAINED_ROWS]]).abs().mean()
    found = {"importance": (push / (push.sum() or 1)).sort_values(ascending=False).to_dict(), "drift": None}
    if folds[0].dates and len(latest):
        before = dataset.matrix(_sample(np.concatenate([fold.test.positions for fold in folds])))
        judged = predictions.loc[predictions["stage"] == folds[0].stage, "score"].to_numpy()
        labels = [fold.test.label for fold in folds]
        found["drift"] = {
            "features": drift.feature_drift(
                before, X, predictions["card"].nunique() if "card" in predictions else np.inf
            ),
            "scores": drift.score_drift(judged, score, model.threshold),
            "fraud_rate": drift.rate_change(np.concatenate(labels[:-1]), labels[-1])
            if len(folds) > 1
            else None,
        }
    return found
