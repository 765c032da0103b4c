"""The parts of a run's record that describe its data, its settings and its search."""

import ast
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn import model_selection

from fraudsel.core import clock
from fraudsel.core.arrays import digest
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import TIME
from fraudsel.core.settings import Machine, Settings
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import truth_digest
from fraudsel.engine.engine import Engine, Outcome
from fraudsel.estimators.recipe import to_recipe
from fraudsel.folds import Fold, PrequentialSplit, resolve_cv
from fraudsel.folds.health import daily_counts
from fraudsel.results.record import DataRecord, Entry
from fraudsel.workflows.setup import Setup


def _outcomes(setup: Setup, engine: Engine, candidate: Candidate) -> dict[Fold, Outcome]:
    found = {fold: engine.outcomes.get((candidate.name, fold)) for fold in setup.plan.folds}
    return {fold: outcome for fold, outcome in found.items() if outcome}


def long_table(setup: Setup, engine: Engine) -> pd.DataFrame:
    rows = [
        (candidate.name, stage, fold.index, metric, value)
        for candidate in setup.distinct
        for fold, outcome in _outcomes(setup, engine, candidate).items()
        for stage, values in outcome.values.items()
        for metric, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["candidate", "stage", "fold", "metric", "value"])


def failure(setup: Setup, engine: Engine, candidate: Candidate) -> str | None:
    outcomes = _outcomes(setup, engine, candidate).items()
    return next((f"{one.failure} (on {fold.name})" for fold, one in outcomes if one.failure), None)


def entry(setup: Setup, engine: Engine, candidate: Candidate, dropped_after: int | None) -> Entry:
    seconds = [one.seconds for one in _outcomes(setup, engine, candidate).values() if not one.failure]
    return Entry(
        name=candidate.name,
        grid=candidate.grid,
        params={key: to_recipe(value) for key, value in candidate.params.items()},
        varied=list(candidate.varied),
        recipe=candidate.recipe,
        seconds=float(np.mean(seconds)) if seconds else None,
        failure=failure(setup, engine, candidate),
        dropped_after=dropped_after,
    )


def fit_findings(setup: Setup, engine: Engine) -> list[Finding]:
    by_note: dict[str, Counter[str]] = {}
    for candidate in setup.distinct:
        for outcome in _outcomes(setup, engine, candidate).values():
            for note in outcome.notes:
                by_note.setdefault(note, Counter())[candidate.grid] += 1
    return [
        Finding("fitting", "note", f"{note}, in {fits.total()} fits of {', '.join(fits)}.")
        for note, fits in by_note.items()
    ]


def _stored_splitter(splitter: Any) -> Any:
    if isinstance(splitter, PrequentialSplit):
        return splitter.lengths
    if isinstance(splitter, int | float | None):
        return splitter
    return "a list of splits" if isinstance(splitter, list) else " ".join(repr(splitter).split())


def restored_splitter(option: str, stored: Any) -> Any:
    """A stored splitter, if it is fraudsel's or scikit-learn's. Its text is parsed, and never run."""
    if not isinstance(stored, str):
        return PrequentialSplit(**stored) if isinstance(stored, dict) else stored
    with suppress(SyntaxError, ValueError, TypeError, AttributeError):
        match ast.parse(stored, mode="eval").body:
            case ast.Constant(value=int() as folds):
                return folds
            case ast.Call(func=ast.Name(id=name), keywords=keywords) if hasattr(
                getattr(model_selection, name), "split"
            ):
                return getattr(model_selection, name)(
                    **{str(one.arg): ast.literal_eval(one.value) for one in keywords}
                )
    raise InputError(
        f"The run's {option} was {stored}, which cannot be made again. Pass it once more, as {option}=."
    )


def stored_settings(setup: Setup) -> Settings:
    """The settings in JSON's types, and with their defaults settled. ``as_of`` is there only if it was given."""
    settings, cv = setup.settings, resolve_cv(setup.settings, TIME in setup.dataset.tx)
    kept = {
        name: getattr(settings, name) for name in Settings.model_fields if name not in Machine.model_fields
    }
    settled = {
        "cv": _stored_splitter(cv),
        "holdout": _stored_splitter(settings.holdout),
        "as_of": settings.as_of or getattr(settings.cv, "as_of", None),
        "block_cards": getattr(settings.cv, "block_cards", None)
        if settings.block_cards is None
        else settings.block_cards,
        "metrics": [metric.name for metric in setup.metrics],
        "search": settings.search or ("race" if setup.sizing else "exhaustive"),
    }
    return Settings.of(kept | settled)


def fingerprint(setup: Setup) -> str:
    """A digest of the rows that the search uses, with their labels as known at as_of."""
    dataset, plan = setup.dataset, setup.plan
    rows = dataset.tx.iloc[dataset.first_row : dataset.first_row + len(dataset.X)]
    if plan.final.dates and plan.as_of:
        known = clock.known_frauds(clock.reported_rows(rows), plan.as_of, plan.delay_days)
        frauds = np.flatnonzero(clock.ever_reported(rows))[known]
    else:
        frauds = np.flatnonzero(clock.is_fraud(rows))
    return digest(
        dataset.whole_content(),
        frauds,
        [digest(fold.train.label, fold.test.label) for fold in (*plan.folds, plan.final)],
        [truth_digest(dataset.truth(fold.test)) for fold in plan.folds if fold.dates],
    )


def data_record(setup: Setup) -> DataRecord:
    tx, timeline, as_of = setup.dataset.tx, setup.plan.timeline, setup.plan.as_of
    how: dict[str, Any] = dict(setup.schema) | {"fingerprint": fingerprint(setup)}
    if timeline is None or as_of is None:
        return DataRecord(**how, rows=len(tx), frauds=int(clock.is_fraud(tx).sum()))
    first = timeline.time[setup.dataset.first_row].astype("datetime64[D]")
    known = timeline.rows(first, as_of, as_of)
    rows = daily_counts(timeline.time, first, as_of)
    frauds = daily_counts(timeline.time[known.positions[known.label]], first, as_of)
    return DataRecord(
        **how,
        rows=int(rows.sum()),
        frauds=int(frauds.sum()),
        first=str(first),
        last=str(as_of - DAY),
        daily_rows=rows.tolist(),
        daily_frauds=frauds.tolist(),
    )
