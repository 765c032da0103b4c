"""The weekly job."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.core.findings import Finding
from fraudsel.core.weekly_settings import WeeklySettings
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators.recipe import own_objects
from fraudsel.folds import PrequentialSplit
from fraudsel.folds.health import accepted_days
from fraudsel.store import projects
from fraudsel.store.projects import ProjectState, Week
from fraudsel.workflows import tracking
from fraudsel.workflows.keywords import takes_project_and
from fraudsel.workflows.run import Run, load_run
from fraudsel.workflows.setup import Grids, Setup, as_grids, dated_inputs, prepare
from fraudsel.workflows.weekly import days, keep
from fraudsel.workflows.weekly.gate.limits import refuse_bad_limits
from fraudsel.workflows.weekly.past import Past
from fraudsel.workflows.weekly.standing import Standing
from fraudsel.workflows.weekly.week import run_week


@dataclass(frozen=True)
class Reselection:
    """A week's outcome. ``verdict`` is "first", "keep", "switch" or "hold".

    ``champion`` and ``run`` are the week's own, also when it is held: `Project.champion` has the model in use.
    ``fits`` counts the models that did not come from the cache.
    """

    as_of: str
    verdict: str
    champion: str
    reason: str
    fits: int
    revision: int
    forced: bool
    folder: Path
    run: Run

    @classmethod
    def of(cls, folder: Path, week: Week, run: Run, fits: int) -> Reselection:
        told = week.model_dump(include={"as_of", "verdict", "champion", "reason", "revision", "forced"})
        return cls(**told, fits=fits, folder=folder / week.run, run=run)

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name not in ("folder", "run")}
        return plain | {"run": str(self.folder.resolve()), "findings": self.run.info["findings"]}


def _placed(
    state: ProjectState, tx: pd.DataFrame, cv: PrequentialSplit, options: WeeklySettings
) -> tuple[ProjectState, WeeklySettings, Standing, list[Finding]]:
    """The state and the options with the run's days settled, its place in the history, and what is odd."""
    as_of, week = days.stand(state, tx, cv)
    standing = Standing.of(state.history, week)
    accepted = sorted({*state.accept_days, *map(str, accepted_days(options.accept_days))})
    findings = days.check_delivery(tx, options, cv, as_of, accepted)
    anchor = state.anchor or days.first_anchor(tx, options)
    cv, delay = days.steady_delay(tx, options, cv, None if options.fresh else standing.champion)
    options = options.replace(cv=replace(cv, as_of=as_of, anchor=anchor))
    return state.replace(anchor=anchor, accept_days=accepted), options, standing, findings + delay


def _prepared(
    tx: pd.DataFrame, grids: Grids, options: WeeklySettings, state: ProjectState, past: Past
) -> tuple[Setup, Candidate | None]:
    """The week's search, and the champion that it is set against, if there is one."""
    before = past.standing.champion
    if before is None or options.fresh:
        return prepare(tx, grids, options, sizing=state.sizing), None
    # Earlier folds come from the cache, so a race would save nothing.
    options = options.replace(search="exhaustive")
    remembered: dict[str, Any] = {"sizing": state.sizing, "entities": before.entities}
    setup = prepare(
        tx, grids, options, latest_only=True, also=lambda tried: [past.champion_among(tried)], **remembered
    )
    # It was added last only so that its window's rows get features. The search must not draw trials around it.
    *candidates, champion = setup.candidates
    return replace(setup, candidates=candidates), champion


def _refuse_the_past(state: ProjectState, as_of: str) -> None:
    latest = max((week.as_of for week in state.history if week.verdict != "rollback"), default=as_of)
    if as_of < latest:
        raise InputError(
            f"The project has reached {latest}, and this run, as of {as_of}, would rewrite its past. Add the "
            "newer days or give a later --as-of. To use an earlier week's model, run fraudsel rollback."
        )


def _week(
    folder: Path, tx: pd.DataFrame, cv: PrequentialSplit, grids: Grids, options: WeeklySettings
) -> tuple[Reselection, list[Week]]:
    """The week, from the project if this run would only repeat it; and the history with it."""
    state, options, standing, findings = _placed(projects.read_state(folder), tx, cv, options)
    own = own_objects([(grid.pipeline(), grid.params) for grid in as_grids(grids) or []])
    past = Past(folder, standing, [*options.trusted, *own])
    setup, champion = _prepared(tx, grids, options, state, past)
    refuse_bad_limits(setup, options)

    inputs = keep.inputs_of(setup, champion, options)
    if stored := keep.repeated(folder, past.standing, inputs, force=options.force):
        return Reselection.of(folder, stored, load_run(folder / stored.run, past.trusted), 0), state.history
    _refuse_the_past(state, str(setup.plan.as_of))
    run, traits = run_week(replace(setup, findings=[*setup.findings, *findings]), champion, past, options)
    if keep.runs_unversioned_code(setup, champion):
        inputs = keep.with_results(inputs, run)
    if stored := keep.repeated(folder, past.standing, inputs, force=options.force):
        again = load_run(folder / stored.run, past.trusted)
        return Reselection.of(folder, stored, again, run.record.fits), state.history
    state = keep.commit(folder, state.replace(sizing=setup.sizing), run, inputs, traits, past.trusted)
    return Reselection.of(folder, state.history[-1], run, run.record.fits), state.history


@takes_project_and(WeeklySettings)
def reselect(tx: pd.DataFrame, project: StrPath, grids: Grids = None, **settings: Any) -> Reselection:
    """Keep or switch the project's champion on the latest labelled folds, refit it, and store the week.

    The first week is a plain selection. A model that fails the gate is stored, and not put to use.
    """
    folder = Path(project)
    options = WeeklySettings.of({"cache": folder / projects.CACHE, "search": "exhaustive", **settings})
    tx, cv = dated_inputs(tx, options, "The weekly job")
    if not options.refit:
        raise InputError("The weekly job always leaves a model to use, so it takes no refit=False.")
    with projects.locked(folder):
        week, history = _week(folder, tx, cv, grids, options)
        if options.keep_weeks:
            keep.prune(folder, history, options.keep_weeks)
        projects.publish(folder, history[-1])
    return replace(week, run=tracking.logged(week.run, options.mlflow))
