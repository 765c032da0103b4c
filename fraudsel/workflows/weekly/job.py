"""The weekly job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import digest
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.core.settings import Settings
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine, library_versions
from fraudsel.estimators.recipe import own_objects
from fraudsel.folds import VALIDATION, Timeline
from fraudsel.folds.health import accepted_days, check_days_delivered, check_labels_arrive
from fraudsel.workflows import record
from fraudsel.workflows.run import Run
from fraudsel.workflows.selection import conclude, search, stored_winner, threshold_rule
from fraudsel.workflows.setup import Grids, Study, as_grids, dated_study_inputs, history_days, prepare
from fraudsel.workflows.weekly import deployed
from fraudsel.workflows.weekly.challenge import EARLIER_FOLDS, Earlier, challenge
from fraudsel.workflows.weekly.evidence import Evidence
from fraudsel.workflows.weekly.project import CACHE, WEEKS, Project, Week, opened

_AFRESH = "To choose afresh without it, pass --fresh (fresh=True)."


@dataclass(frozen=True)
class Reselection:
    """A week's outcome. ``verdict`` is "first", "keep" or "switch"; ``fits`` counts models not taken from the cache."""

    as_of: str
    verdict: str
    champion: str
    reason: str
    fits: int
    revision: int
    folder: Path
    run: Run

    def to_dict(self) -> dict[str, Any]:
        plain = {
            name: getattr(self, name)
            for name in ("as_of", "verdict", "champion", "fits", "revision", "reason")
        }
        return plain | {"run": str(self.folder.resolve())}


def _reselection(project: Project, week: Week, run: Run, fits: int) -> Reselection:
    project.publish()
    reason = run.info["weekly"]["reason"]
    return Reselection(
        week.as_of, week.verdict, week.champion, reason, fits, week.revision, project.folder / week.run, run
    )


def _week_of(project: Project, as_of: np.datetime64, step: int) -> str:
    first = clock.midnight(project.weeks[0].week) if project.weeks else as_of
    if as_of < first:
        raise InputError(
            f"The project began on {first}, and this run is as of {as_of}. Add the newer days, give a later "
            "--as-of, or start another project."
        )
    return str(as_of - int((as_of - first) / DAY) % step * DAY)


def _earlier_scores(project: Project, before: Sequence[Week], study: Study) -> Earlier:
    """What earlier weeks measured under the same settings. It costs no fit."""
    found: dict[str, dict[str, float]] = {}
    metric, now = study.metrics[0], record.settings_record(study)
    for week in list({week.week: week for week in before}.values())[-EARLIER_FOLDS:]:
        run = project.load(week, model=False)
        same = all(
            run.info["settings"][key] == now[key] for key in ("cv", "build", "features", "exclude", "costs")
        )
        for fold in run.info["folds"] if same and metric.name in run.titles else []:
            if not fold["left_out"]:
                scores = run.by_fold(fold["stage"], metric.name)[fold["fold"]].dropna()
                found[fold["test_first"]] = (metric.sign * scores).to_dict()
    return found


def _reason(verdict: str, evidence: Evidence | None, labels: dict[str, str], title: str) -> str:
    if evidence is None:
        if verdict == "keep":
            return (
                "There was no challenger, so the champion stays and is refitted on the latest labelled days."
            )
        return "It was the best on the validation folds, and is fitted on the latest labelled days."
    side = "ahead" if evidence.lead > 0 else "behind"
    gap = f"{abs(evidence.lead):.3f} {side} in {title} on the latest {evidence.folds} folds"
    if verdict == "switch":
        return f"{labels[evidence.challenger]} was {gap}, more than the {evidence.margin:.3f} that noise could explain."
    noise = f", which is within the {evidence.margin:.3f} that noise could explain" * (evidence.lead > 0)
    return f"The best challenger, {labels[evidence.challenger]}, was {gap}{noise}."


def _evidence_record(evidence: Evidence, labels: dict[str, str], challengers: int) -> dict[str, Any]:
    ends = {"low": evidence.low, "high": evidence.lead + evidence.margin}
    facts = {"challenger": labels[evidence.challenger], "folds": evidence.folds, "lead": evidence.lead}
    return (
        facts
        | {"challengers": challengers}
        | {end: at if np.isfinite(at) else None for end, at in ends.items()}
    )


def _contest(
    study: Study, project: Project, before: Sequence[Week], defend: bool
) -> tuple[Run, Evidence | None, int]:
    with Engine(study.dataset, study.metrics, study.settings) as engine:
        ranking, evidence = search(study, engine), None
        winner = ranking.ranked[0]
        if defend:
            champion = next(one for one in study.candidates if one.name == before[-1].champion)
            if why := record.failure(study, engine, champion):
                raise InputError(
                    f"The champion's recipe failed, so last week's model stays: {why}. {_AFRESH}"
                )
            earlier = _earlier_scores(project, before, study)
            winner, evidence = challenge(
                engine, champion, ranking.ranked, study.plan.stage(VALIDATION), earlier
            )
        return conclude(study, engine, winner, ranking.dropped), evidence, len(ranking.ranked) - 1


def _how_good(run: Run, results: list[dict[str, Any]], last: dict[str, Any], kept: bool) -> dict[str, Any]:
    metrics = list(run.titles)
    if measured := deployed.deployed_estimate(results, run.best.name, metrics):
        return measured
    if (
        kept
        and not run.info["test"]
        and last["how_good"]["source"] == "test"
        and [*last["how_good"]["values"]] == metrics
    ):
        return dict(last["how_good"])
    return deployed.own_estimate(run.info, float(run.means(run.judged_on, None, [run.best])["std"].iloc[0]))


def _run_week(
    study: Study, project: Project, week: Week, trusted: list[Any], fresh: bool
) -> tuple[Week, Run]:
    before = [one for one in project.weeks if one.week < week.week]
    last = project.load(before[-1], model=False).info["weekly"] if before else {"deployed": []}
    run, evidence, challengers = _contest(study, project, before, defend=bool(before) and not fresh)
    verdict = "first" if not before else "keep" if run.best.name == before[-1].champion else "switch"
    week = replace(week, verdict=verdict, champion=run.best.name, label=run.best.label)
    so_far = [one for one in project.weeks if one.week <= week.week]
    results, notes = deployed.deployed_results(study, project, so_far, last["deployed"], trusted)
    labels = {entry.name: entry.label for entry in run.candidates[::-1]}
    run.info["notes"] += notes
    run.info["weekly"] = {
        "week": week.week,
        "revision": week.revision,
        "verdict": verdict,
        "previous": before[-1].label if before else None,
        "reason": _reason("first" if fresh else verdict, evidence, labels, study.metrics[0].title),
        "evidence": evidence and _evidence_record(evidence, labels, challengers),
        "how_good": _how_good(run, results, last, verdict == "keep"),
        "deployed": results,
        "history": [
            {name: getattr(one, name) for name in ("as_of", "week", "revision", "verdict", "label")}
            for one in [*so_far, week]
        ],
    }
    return week, run


def reselect(
    tx: pd.DataFrame,
    project: StrPath,
    grids: Grids = None,
    *,
    trusted: Iterable[Any] = (),
    accept_days: Iterable[Day] = (),
    fresh: bool = False,
    **settings: Any,
) -> Reselection:
    """Keep or switch the project's champion on the latest labelled folds, refit it, and store the week.

    It takes `select`'s other arguments. The first week is a plain selection. ``trusted`` lists classes of
    your own that are no longer among the grids. ``accept_days`` are days that really were quiet; the project
    remembers them. ``fresh`` chooses as in a first week, without the champion's advantage.
    """
    options = Settings.of({"cache": Path(project) / CACHE, "search": "exhaustive", **settings})
    tx, cv = dated_study_inputs(tx, options, "The weekly job")
    if not options.refit:
        raise InputError("The weekly job always leaves a model to use, so it takes no refit=False.")
    timeline = Timeline(tx, cv.delay_days)
    as_of = cv.moment(timeline)
    with opened(project) as home:
        name = _week_of(home, as_of, cv.test_days)
        if cv.as_of is None and name != _week_of(home, timeline.last_day + DAY, cv.test_days) and home.weeks:
            raise InputError(
                f"The day {timeline.last_day}, which would complete the week, looks half-delivered: it stops at "
                f"{timeline.time[-1].astype('datetime64[m]')}. Deliver the rest, or give --as-of."
            )
        accepted = sorted({*home.state["accept_days"], *map(str, accepted_days(accept_days))})
        maturity = clock.maturity_days(tx, as_of, cv.delay_days)
        check_days_delivered(
            timeline.time, as_of - history_days(options, grids, maturity) * DAY, as_of, accepted
        )
        check_labels_arrive(tx, as_of, cv.delay_days, accepted)

        anchor = home.state["anchor"] or str(
            clock.midnight(cv.anchor) if cv.anchor else as_of - maturity * DAY
        )
        before = [week for week in home.weeks if week.week < name]
        trusted = [*trusted, *own_objects([(grid.pipeline(), grid.params) for grid in as_grids(grids) or []])]
        defend = bool(before) and not fresh

        def with_champion(candidates: list[Candidate]) -> list[Candidate]:
            if not defend or any(one.name == before[-1].champion for one in candidates):
                return []
            try:
                return [stored_winner(home.load(before[-1], trusted, model=False))]
            except InputError as error:
                raise InputError(f"{error} {_AFRESH}") from error

        options = options.replace(cv=replace(cv, as_of=as_of, anchor=anchor))
        options = options.replace(search="exhaustive") if defend else options
        study = prepare(
            tx, grids, options, latest_only=defend, sized_for=home.state["sizing"], also=with_champion
        )
        threshold_rule(study)
        recipes = [(one.name, one.key) for one in study.candidates]
        inputs = digest(record.fingerprint(study), record.settings_record(study), recipes, library_versions())
        revisions = [week for week in home.weeks if week.week == name]
        if revisions and revisions[-1].inputs == inputs:
            return _reselection(home, revisions[-1], home.load(revisions[-1], trusted), 0)

        folder = f"{WEEKS}/{name}" + (f"-r{len(revisions) + 1}" if revisions else "")
        week, run = _run_week(
            study,
            home,
            Week(name, len(revisions) + 1, str(as_of), "", "", "", inputs, folder),
            trusted,
            fresh,
        )
        run.save(home.folder / folder)
        # A champion that cannot be loaded again must not replace one that can.
        _ = home.load(week, trusted).model
        home.commit(week, anchor=anchor, accept_days=accepted, sizing=study.sizing)
        return _reselection(home, week, run, run.info["fits"])
