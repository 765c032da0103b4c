"""The main job: choose on validation, estimate on test, fit the winner."""

import inspect
from typing import Any

import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.roles import TIME
from fraudsel.core.settings import Settings
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import FINAL, TEST, VALIDATION, PrequentialSplit
from fraudsel.metrics.named import is_built_in
from fraudsel.model import Rule
from fraudsel.search.grid import rebuild
from fraudsel.search.race import Ranking, race, rank
from fraudsel.workflows import final, record
from fraudsel.workflows.run import Run
from fraudsel.workflows.setup import Grids, Study, prepare

_REASONS_SHOWN = 3


def threshold_rule(study: Study) -> Rule:
    return Rule.parse(study.settings.threshold, study.settings.costs, dated=TIME in study.dataset.tx)


def search(study: Study, engine: Engine) -> Ranking:
    """Rank the candidates on the validation folds, and score the test folds, which change nothing."""
    validation, test, candidates = study.plan.stage(VALIDATION), study.plan.stage(TEST), study.distinct
    if study.search == "race":
        ranking = race(engine, candidates, validation, test)
    else:
        engine.evaluate(candidates, validation + test)
        ranking = Ranking(rank(engine, candidates, validation))
    if not ranking.ranked:
        reasons = {record.failure(study, engine, one): one.name for one in candidates[::-1]}
        listed = "; ".join(f"{name}: {why}" for why, name in [*reasons.items()][::-1][:_REASONS_SHOWN])
        raise InputError(
            f"Every candidate failed on a validation fold, so mend the grids or the data. {listed}"
        )
    return ranking


def conclude(study: Study, engine: Engine, winner: Candidate, dropped: dict[str, int]) -> Run:
    if why := record.failure(study, engine, winner):
        raise InputError(
            f"The winner, {winner.name}, failed after it was chosen: {why}. Test folds never change the choice, "
            "so mend that candidate or take it out of the grid."
        )
    predictions, decision = final.decide(study, engine, winner, threshold_rule(study))
    info = record.describe(study, engine, winner, dropped)
    info |= {"decision": decision, "model": None, "importance": None, "drift": None}
    if not decision["met"]:
        info["notes"].append(
            f"No threshold meets {decision['rule']} on the validation folds; the nearest miss is used."
        )
    model = None
    if study.settings.refit:
        model = final.final_model(study, engine, winner, decision)
        info |= {"model": model.spec, **final.explain(study, model, predictions)}
        if model.spec["vote"]:
            info["vote_test"] = final.vote_scores(study, model)
            figures = "".join(
                f" Its own test {name} is {value:.3f}." for name, value in info["vote_test"].items()
            )
            info["notes"].append(
                f"The final model is a vote of the winner's validation folds' models.{figures}"
            )
        elif (used := model.spec["trained_on"])["stage"] != FINAL:
            info["notes"].append(
                f"The latest labelled window has only one class, so the model is fitted on the days from "
                f"{used['train_first']} to {used['train_last']}. Check that labels still arrive."
            )
    info["fits"] = engine.fits
    return Run(info, record.long_table(study, engine), predictions, model)


def _select(study: Study) -> Run:
    threshold_rule(study)  # A mistyped rule should fail before the search, not after it.
    with Engine(study.dataset, study.metrics, study.settings) as engine:
        ranking = search(study, engine)
        return conclude(study, engine, ranking.ranked[0], ranking.dropped)


def select(tx: pd.DataFrame, grids: Grids = None, **settings: Any) -> Run:
    """Choose a model on the validation folds, estimate it on the test folds, and fit it on the latest rows.

    With no grids, the built-in portfolio is searched. The other arguments are:
    """
    return _select(prepare(tx, grids, Settings.of(settings)))


select.__doc__ = f"{inspect.getdoc(select)}\n\n{inspect.getdoc(Settings)}"
# The arguments are written once, in Settings; this shows them to help() and to a notebook's completion.
_FIRST, _REST = (list(inspect.signature(one).parameters.values()) for one in (select, Settings))
select.__signature__ = inspect.Signature(_FIRST[:2] + _REST)  # type: ignore[attr-defined]


def stored_winner(run: Run) -> Candidate:
    best = run.best
    return rebuild(best.name, best.label, best.params, best.recipe, run.trusted)


def refit(run: Run, tx: pd.DataFrame, changes: dict[str, Any]) -> Run:
    stored = run.info["settings"]
    kept = {
        name: stored[name] for name in ("build", "features", "exclude", "allow", "threshold", "final", "seed")
    }
    kept |= {"costs": run.costs, "metrics": [name for name in stored["metrics"] if is_built_in(name)] or None}
    if isinstance(stored["cv"], dict):
        kept |= {"cv": PrequentialSplit(**stored["cv"]), "as_of": stored["as_of"]}
    return _select(prepare(tx, None, Settings.of(kept | changes), only=[stored_winner(run)]))
