"""The main job: choose on validation, estimate on test, fit the winner."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import masked
from fraudsel.core.settings import Settings
from fraudsel.engine.cache import library_versions
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.engine.threads import release_memory
from fraudsel.folds import TEST, VALIDATION
from fraudsel.metrics.named import is_built_in, is_registered
from fraudsel.model.model import Model
from fraudsel.model.spec import FoldRecord
from fraudsel.results import Results, RunRecord
from fraudsel.results.record import MetricRecord
from fraudsel.results.review import reviewed
from fraudsel.search import columns
from fraudsel.search.choose import Choice, choose
from fraudsel.search.grid import rebuild
from fraudsel.search.unused import left_on_the_table
from fraudsel.workflows import decide, describe, final
from fraudsel.workflows.case import make_case
from fraudsel.workflows.setup import Setup, prepare

_REASONS_SHOWN = 3


@dataclass(frozen=True)
class Selection:
    """A finished search, whose record has yet to be reviewed."""

    record: RunRecord
    scores: pd.DataFrame
    predictions: pd.DataFrame
    model: Model | None

    def results(self, *more: Finding, **changes: Any) -> Results:
        """With any further findings and fields of the record, and then what the results themselves say."""
        found = [*self.record.findings, *more]
        record = self.record.replace(findings=found, notes=[*map(str, found)], **changes)
        return Results(
            reviewed(Results(record, self.scores, self.predictions)), self.scores, self.predictions
        )


def search(setup: Setup, engine: Engine) -> tuple[Setup, Choice]:
    """Rank the candidates on the validation folds. The setup comes back with those that were really tried."""
    choice = choose(engine, setup.distinct, setup.plan, setup.settings, setup.sizing, setup.started)
    tried, given = {one.name for one in choice.candidates}, {one.name for one in setup.candidates}
    added = [one for one in choice.candidates if one.name not in given]
    setup = replace(setup, candidates=[one for one in setup.candidates if one.name in tried] + added)
    if not choice.ranked:
        reasons = {describe.failure(setup, engine, one): one.name for one in setup.candidates[::-1]}
        listed = "; ".join(f"{name}: {why}" for why, name in [*reasons.items()][::-1][:_REASONS_SHOWN])
        raise InputError(
            f"Every candidate failed on a validation fold, so mend the grids or the data. {listed}"
        )
    return setup, choice


def _unused(setup: Setup) -> tuple[list[str], list[Finding]]:
    """The columns that no model saw, and whether those that the user has not ruled out would help."""
    tx, settings = setup.dataset.tx, setup.settings
    unused = columns.unused(tx, [*setup.dataset.features.names, *setup.dataset.features.columns])
    ruled_out = {
        name for pattern in (*settings.exclude, *settings.baselines) for name in columns.matching(tx, pattern)
    }
    open_columns = [
        name for name in unused if name in tx and name not in ruled_out and name != settings.groups
    ]
    return [*map(masked, unused)], left_on_the_table(
        tx, setup.dataset, setup.plan, open_columns, settings.seed
    )


def conclude(setup: Setup, engine: Engine, choice: Choice, winner: Candidate) -> Selection:
    plan, features = setup.plan, setup.dataset.features
    engine.evaluate([winner], plan.stage(VALIDATION) + plan.stage(TEST))
    if why := describe.failure(setup, engine, winner):
        raise InputError(
            f"The winner, {winner.name}, failed after it was chosen: {why}. Test folds never change the choice, "
            "so mend that candidate or take it out of the grid."
        )
    predictions, decision = decide.decide(setup, engine, winner)
    release_memory()
    (case, of_case), (unused, left) = make_case(setup, predictions), _unused(setup)
    findings = [*setup.findings, *choice.findings, *describe.fit_findings(setup, engine), *of_case, *left]
    if not decision.met:
        text = f"No threshold meets {decision.rule} on the validation folds; the nearest miss is used."
        findings.append(Finding("threshold_not_met", "warning", text))
    model = importance = drift = vote_test = None
    if setup.settings.refit:
        model = final.fit(setup, engine, winner, decision)
        importance, drift = final.on_latest_days(setup, model, predictions)
        vote_test = final.vote_scores(setup, model) if model.spec.vote else None
        findings += final.findings(model, vote_test)
    record = RunRecord(
        **dict(case),
        best=winner.name,
        test=decide.headline(setup, engine, winner, predictions, decision, TEST),
        validation=decide.headline(setup, engine, winner, predictions, decision, VALIDATION),
        optimistic=plan.optimistic or not plan.stage(TEST),
        as_of=None if plan.as_of is None else str(plan.as_of),
        delay_days=plan.delay_days if plan.timeline else None,
        maturity_days=plan.maturity_days,
        unreported_share=plan.unreported_share,
        findings=findings,
        settings=describe.stored_settings(setup),
        metrics=[
            MetricRecord(name=m.name, title=m.title, greater_is_better=m.greater_is_better)
            for m in setup.metrics
        ],
        folds=[FoldRecord.of(fold, left_out=plan.left_out.get(fold)) for fold in plan.folds],
        overlap=plan.overlap,
        features=features.names,
        feature_set=features,
        entities=features.entities,
        discovery=setup.discovery,
        unused_columns=unused,
        versions=library_versions(),
        data=describe.data_record(setup),
        candidates=[
            describe.entry(setup, engine, one, choice.dropped.get(one.name)) for one in setup.candidates
        ],
        trials=choice.trials,
        fits=engine.fits,
        decision=decision,
        model=model.spec if model else None,
        importance=importance,
        drift=drift,
        vote_test=vote_test,
    )
    return Selection(record, describe.long_table(setup, engine), predictions, model)


def run_selection(setup: Setup) -> Selection:
    with Engine(setup.dataset, setup.metrics, setup.settings) as engine:
        setup, choice = search(setup, engine)
        return conclude(setup, engine, choice, choice.ranked[0])


def stored_winner(results: Results, trusted: Iterable[Any]) -> Candidate:
    best = results.best
    return rebuild(best.name, best.label, best.params, best.recipe, trusted)


def refit_setup(results: Results, tx: pd.DataFrame, trusted: Iterable[Any], changes: dict[str, Any]) -> Setup:
    """A search of a stored winner alone, with its run's entities and settings unless ``changes`` has others."""
    record, stored = results.record, results.record.settings
    known = [name for name in stored.metrics or [] if is_built_in(name) or is_registered(name)]
    kept = dict(stored) | {"entities": record.entities, "discover": False, "budget": None, "trials": None}
    kept |= {"metrics": known or None, "refit": True}
    if "cv" in changes:
        kept |= dict.fromkeys(("as_of", "delay_days", "n_folds", "train_days", "test_days"))
    kept |= {
        name: describe.restored_splitter(name, kept[name])
        for name in ("cv", "holdout")
        if name not in changes
    }
    setup = prepare(tx, None, Settings.of(kept | changes), only=[stored_winner(results, trusted)])
    timeline, as_of = setup.plan.timeline, setup.plan.as_of
    if timeline and as_of and kept["as_of"] and "as_of" not in changes and timeline.last_day > as_of:
        text = f"The run was made as of {as_of}, and so is this one, though the rows go on to {timeline.last_day}."
        mend = "To use the newer rows, give a later --as-of (as_of=None stands at the end)."
        return replace(setup, findings=[*setup.findings, Finding("newer_rows", "warning", text, mend)])
    return setup
