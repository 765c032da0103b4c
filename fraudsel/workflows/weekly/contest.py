"""One week's search, with the champion defending its place, and the week's record."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fraudsel.core.errors import InputError
from fraudsel.engine.engine import Engine
from fraudsel.folds import VALIDATION
from fraudsel.results import Results
from fraudsel.results.weekly import Challenge, PastWeek, Verdict, Weekly
from fraudsel.store.projects import Week
from fraudsel.workflows import describe
from fraudsel.workflows.run import Run
from fraudsel.workflows.selection import Selection, conclude, search
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly import deployed
from fraudsel.workflows.weekly.challenge import EARLIER_FOLDS, Earlier, challenge
from fraudsel.workflows.weekly.evidence import Evidence
from fraudsel.workflows.weekly.project import Project

AFRESH = "To choose afresh without it, pass --fresh (fresh=True)."


def _earlier_scores(project: Project, before: Sequence[Week], setup: Setup) -> Earlier:
    """What earlier weeks measured on the same features and kind of folds. It costs no fit."""
    found: dict[str, dict[str, float]] = {}
    metric, now = setup.metrics[0], describe.stored_settings(setup)
    for week in list({week.week: week for week in before}.values())[-EARLIER_FOLDS:]:
        run = project.load(week, model=False)
        then = run.record.settings
        same = (then.cv, then.costs, run.features) == (now.cv, now.costs, setup.dataset.features.names)
        for fold in run.record.folds if same and metric.name in run.titles else []:
            if not fold.left_out:
                scores = run.by_fold(fold.stage, metric.name)[fold.fold].dropna()
                found[str(fold.test_first)] = (metric.sign * scores).to_dict()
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


def _challenge_record(evidence: Evidence, labels: dict[str, str], challengers: int) -> Challenge:
    decisive = np.isfinite(evidence.margin)
    return Challenge(
        challenger=labels[evidence.challenger],
        folds=evidence.folds,
        lead=evidence.lead,
        challengers=challengers,
        low=evidence.low if decisive else None,
        high=evidence.lead + evidence.margin if decisive else None,
    )


def _contest(
    setup: Setup, project: Project, before: Sequence[Week], defend: bool
) -> tuple[Selection, Evidence | None, int]:
    with Engine(setup.dataset, setup.metrics, setup.settings) as engine:
        (setup, choice), evidence = search(setup, engine), None
        winner = choice.ranked[0]
        if defend:
            champion = next(one for one in setup.candidates if one.name == before[-1].champion)
            if why := describe.failure(setup, engine, champion):
                raise InputError(f"The champion's recipe failed, so last week's model stays: {why}. {AFRESH}")
            earlier = _earlier_scores(project, before, setup)
            winner, evidence = challenge(
                engine, champion, choice.ranked, setup.plan.stage(VALIDATION), earlier
            )
        return conclude(setup, engine, choice, winner), evidence, len(choice.ranked) - 1


def run_week(
    setup: Setup, project: Project, week: str, revision: int, trusted: list[Any], fresh: bool
) -> Run:
    before, so_far = ([one for one in project.weeks if one.week < end] for end in (week, f"{week}~"))
    last = project.load(before[-1], model=False).record.weekly if before else None
    made, evidence, challengers = _contest(setup, project, before, defend=bool(before) and not fresh)
    results = Results(made.record, made.scores, made.predictions)
    verdict: Verdict = (
        "first" if not before else "keep" if results.best.name == before[-1].champion else "switch"
    )
    in_use, findings = deployed.deployments(setup, project, so_far, last.deployed if last else [], trusted)
    labels = {entry.name: entry.label for entry in results.candidates[::-1]}
    this = PastWeek(
        as_of=str(results.record.as_of),
        week=week,
        revision=revision,
        verdict=verdict,
        label=results.best.label,
    )
    weekly = Weekly(
        week=week,
        revision=revision,
        verdict=verdict,
        previous=before[-1].label if before else None,
        reason=_reason("first" if fresh else verdict, evidence, labels, setup.metrics[0].title),
        evidence=_challenge_record(evidence, labels, challengers) if evidence else None,
        how_good=deployed.how_good(results, in_use, last if verdict == "keep" else None),
        deployed=in_use,
        history=[*(PastWeek(**one.model_dump(include={*PastWeek.model_fields})) for one in so_far), this],
    )
    # A week's as_of is the day on which the job ran, and no wish to stand back: a refit takes the newest rows.
    settings = made.record.settings.replace(as_of=None)
    return Run(made.results(*findings, weekly=weekly, settings=settings), made.model, trusted)
