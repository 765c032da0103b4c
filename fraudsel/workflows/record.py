"""The engine's outcomes as a long table, and the rest as the plain data of ``run.json``."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import digest
from fraudsel.core.clock import DAY
from fraudsel.core.roles import ID
from fraudsel.data import reading
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import truth_digest
from fraudsel.engine.engine import Engine, Outcome, library_versions
from fraudsel.estimators.recipe import to_recipe
from fraudsel.folds import TEST, VALIDATION, Fold, PrequentialSplit
from fraudsel.folds.health import daily_counts
from fraudsel.search import columns
from fraudsel.workflows.setup import Study

FORMAT = 1
# These change where and how fast a search runs, and none of its results.
_INCIDENTAL = ("n_jobs", "scheduler", "cache", "cache_gb", "progress")


def _outcomes(study: Study, engine: Engine, candidate: Candidate) -> dict[Fold, Outcome]:
    found = {fold: engine.outcomes.get((candidate.name, fold)) for fold in study.plan.folds}
    return {fold: outcome for fold, outcome in found.items() if outcome}


def long_table(study: Study, engine: Engine) -> pd.DataFrame:
    rows = [
        (candidate.name, stage, fold.index, metric, value)
        for candidate in study.distinct
        for fold, outcome in _outcomes(study, engine, candidate).items()
        for stage, values in outcome.values.items()
        for metric, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["candidate", "stage", "fold", "metric", "value"])


def failure(study: Study, engine: Engine, candidate: Candidate) -> str | None:
    failed = (
        f"{o.failure} (on {fold.name})"
        for fold, o in _outcomes(study, engine, candidate).items()
        if o.failure
    )
    return next(failed, None)


def _candidate(
    study: Study, engine: Engine, candidate: Candidate, dropped_after: int | None
) -> dict[str, Any]:
    seconds = [
        outcome.seconds for outcome in _outcomes(study, engine, candidate).values() if not outcome.failure
    ]
    return {
        "name": candidate.name,
        "grid": candidate.grid,
        "params": {key: to_recipe(value) for key, value in candidate.params.items()},
        "varied": list(candidate.varied),
        "recipe": candidate.recipe,
        "seconds": float(np.mean(seconds)) if seconds else None,
        "failure": failure(study, engine, candidate),
        "dropped_after": dropped_after,
    }


def fold_record(fold: Fold, days: int | None = None) -> dict[str, Any]:
    """Both ends of each span are included."""
    record: dict[str, Any] = {"stage": fold.stage, "fold": fold.index}
    if dates := fold.dates:
        ends = (fold.start(days), dates.train_end - DAY, dates.test_start, dates.test_end - DAY)
        record |= dict(
            zip(("train_first", "train_last", "test_first", "test_last"), map(str, ends), strict=True)
        )
    for part, rows in (("train", fold.training(days)), ("test", fold.test)):
        record |= {f"{part}_rows": len(rows), f"{part}_frauds": rows.frauds}
    return record


def settings_record(study: Study) -> dict[str, Any]:
    settings = study.settings
    record = {name: value for name, value in settings if name not in _INCIDENTAL}
    return record | {
        "cv": study.cv.lengths if isinstance(study.cv, PrequentialSplit) else repr(study.cv),
        "as_of": study.as_of,
        "delay_days": int(study.delay_days),
        "holdout": settings.holdout if isinstance(settings.holdout, float | None) else repr(settings.holdout),
        "metrics": [metric.name for metric in study.metrics],
        "costs": settings.costs and asdict(settings.costs),
        "search": study.search,
    }


def fingerprint(study: Study) -> str:
    """A digest of the rows that the study uses, with their labels as known at as_of."""
    dataset, plan = study.dataset, study.plan
    positions = np.arange(dataset.first_row, dataset.first_row + len(dataset.X))
    rows = dataset.tx.iloc[dataset.first_row : dataset.first_row + len(dataset.X)]
    label = clock.is_fraud(rows)
    if plan.final.dates and plan.as_of:
        label = clock.known_frauds(rows, plan.as_of, study.delay_days)
    folds = [(fold.train.label, fold.test.label) for fold in (*plan.folds, plan.final)]
    return digest(
        dataset.content(positions),
        np.flatnonzero(label),
        [digest(*labels) for labels in folds],
        [truth_digest(dataset.truth(fold.test)) for fold in plan.folds if fold.dates],
    )


def _data(study: Study) -> dict[str, Any]:
    tx, timeline, as_of = study.dataset.tx, study.plan.timeline, study.plan.as_of
    read = reading(tx)
    record = {
        "fingerprint": fingerprint(study),
        "columns": read.columns,
        "options": read.options,
        "has_id": read.has_id,
    }
    if timeline is None or as_of is None:
        return record | {"rows": len(tx), "frauds": int(clock.is_fraud(tx).sum())}
    first = timeline.time[study.dataset.first_row].astype("datetime64[D]")
    known = timeline.rows(first, as_of, as_of)
    rows = daily_counts(timeline.time, first, as_of)
    frauds = daily_counts(timeline.time[known.positions[known.label]], first, as_of)
    days = {
        "first": str(first),
        "last": str(as_of - DAY),
        "daily_rows": rows.tolist(),
        "daily_frauds": frauds.tolist(),
    }
    return record | {"rows": int(rows.sum()), "frauds": int(frauds.sum()), **days}


def _fit_notes(study: Study, engine: Engine) -> list[str]:
    by_note: dict[str, Counter[str]] = {}
    for candidate in study.distinct:
        for outcome in _outcomes(study, engine, candidate).values():
            for note in outcome.notes:
                by_note.setdefault(note, Counter())[candidate.grid] += 1
    return [f"{note}, in {fits.total()} fits of {', '.join(fits)}." for note, fits in by_note.items()]


def describe(study: Study, engine: Engine, winner: Candidate, dropped: dict[str, int]) -> dict[str, Any]:
    plan, outcomes = study.plan, _outcomes(study, engine, winner)
    means = {
        stage: {
            metric.name: float(
                np.mean([outcomes[fold].values[stage][metric.name] for fold in plan.stage(stage)])
            )
            for metric in study.metrics
            if plan.stage(stage)
        }
        for stage in (TEST, VALIDATION)
    }
    features = list(study.dataset.X.columns)
    return {
        "format": FORMAT,
        "best": winner.name,
        **means,
        "optimistic": plan.optimistic or not plan.stage(TEST),
        "as_of": study.as_of,
        "delay_days": int(study.delay_days) if plan.timeline else None,
        "maturity_days": plan.maturity_days,
        "unreported_share": plan.unreported_share,
        "notes": study.notes + _fit_notes(study, engine),
        "settings": settings_record(study),
        "metrics": [
            {"name": m.name, "title": m.title, "greater_is_better": m.greater_is_better}
            for m in study.metrics
        ],
        "folds": [fold_record(fold) | {"left_out": plan.left_out.get(fold)} for fold in plan.folds],
        "features": features,
        "unused_columns": columns.unused(study.dataset.tx, features),
        "versions": library_versions(),
        "data": _data(study),
        "candidates": [_candidate(study, engine, one, dropped.get(one.name)) for one in study.candidates],
    }


def prediction_rows(study: Study, fold: Fold, raw_score: Any) -> pd.DataFrame:
    truth = study.dataset.truth(fold.test)
    rows = {ID: study.dataset.tx[ID].array[fold.test.positions], "stage": fold.stage, "fold": fold.index}
    rows |= {"raw_score": raw_score, "label": truth.label.astype(np.int8)}
    facts = {"card": truth.card, "amount": truth.amount}
    facts["day"] = None if truth.day is None else truth.day.astype("datetime64[D]").astype("datetime64[ns]")
    return pd.DataFrame(rows | {name: fact for name, fact in facts.items() if fact is not None})
