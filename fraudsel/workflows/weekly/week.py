"""One week's run: the contest, the gate, the verdict, and the record of them."""

from collections.abc import Iterator
from dataclasses import dataclass

from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.weekly_settings import WeeklySettings
from fraudsel.core.words import day
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.results import Results
from fraudsel.results.traits import Traits, candidate_traits, changed, rule_of
from fraudsel.results.weekly import Check, PastWeek, Verdict, Weekly
from fraudsel.store.projects import Week
from fraudsel.workflows import describe
from fraudsel.workflows.run import Run
from fraudsel.workflows.selection import Selection, conclude
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly import deployed, gate
from fraudsel.workflows.weekly.contest import Contest, contest
from fraudsel.workflows.weekly.gate.skill import not_compared
from fraudsel.workflows.weekly.gate.trial import Fitted, Trial
from fraudsel.workflows.weekly.past import Past
from fraudsel.workflows.weekly.standing import Standing, is_like


@dataclass(frozen=True)
class _Outcome:
    contest: Contest
    results: Results
    traits: Traits
    checks: list[Check]

    @property
    def labels(self) -> dict[str, str]:
        return {entry.name: entry.label for entry in self.results.candidates[::-1]}


def _gate(
    fought: Contest, engine: Engine, made: Selection, past: Past, options: WeeklySettings
) -> list[Check]:
    assert made.model
    record, stored, unmade = made.record, None, []
    try:
        stored = past.model_in_use()
    except InputError as error:
        unmade = [not_compared(error)]
    new = Fitted.of(made.model, str(record.as_of), record.folds[0])
    judged = Results(record, made.scores, made.predictions).rows()
    values = record.test or record.validation
    trial = Trial(fought.setup, engine, fought.winner, new, judged, values, record.baselines, stored)
    return gate.checks(trial, options) + unmade


def _undoing(standing: Standing, name: str, traits: Traits) -> list[Check]:
    """A rollback stands until someone overrules it, with or without the gate."""
    if not (standing.undone or standing.bars(name, traits)):
        return []
    what = "This week's model was" if standing.undone else "A model of this recipe and these features was"
    return [Check(name="rollback", passed=False, text=f"{what} rolled back, and using it would undo that.")]


def _verdict(outcome: _Outcome, standing: Standing, options: WeeklySettings) -> tuple[Verdict, str]:
    """What the contest alone says."""
    best = "It was the best on the validation folds, and is fitted on the latest labelled days."
    if (before := standing.champion) is None:
        return "first", best
    reason = best if options.fresh else outcome.contest.reason(outcome.labels)
    if before.champion != outcome.contest.winner.name:
        return "switch", reason
    if other := changed(before.traits, outcome.traits):
        said = f"The recipe stays, but its {' and '.join(other)} changed, so this is another model."
        return "switch", f"{said} {reason}" if outcome.contest.evidence else said
    return "keep", reason


def _findings(outcome: _Outcome, standing: Standing, verdict: Verdict) -> Iterator[Finding]:
    failed, current = gate.failures(outcome.checks), standing.in_use
    if verdict == "hold":
        stays = f"the model of {day(current.as_of)} stays in use" if current else "no model is in use"
        mend = "Mend the cause and run again or, to use it all the same, pass --force (force=True)."
        yield Finding("held", "problem", f"This week's model is held, and {stays}. {failed}", mend)
    elif failed:
        yield Finding("forced", "warning", "This model failed the gate, and was forced into use.")
    for check in outcome.checks:
        if check.passed is None:
            yield Finding("not_checked", "warning", check.text)
    for one in outcome.contest.barred:
        text = (
            f"{outcome.labels[one.name]} is ahead on the folds, but was rolled back, so it is no challenger."
        )
        yield Finding("rolled_back", "note", text, "--fresh --force takes the best, whichever it is.")


def _weekly(outcome: _Outcome, past: Past, options: WeeklySettings) -> tuple[Weekly, list[Finding]]:
    standing, results, setup = past.standing, outcome.results, outcome.contest.setup
    (verdict, reason), failed = _verdict(outcome, standing, options), gate.failures(outcome.checks)
    if failed and not options.force:
        verdict, reason = "hold", failed
    elif failed:
        reason = f"{reason} It was forced into use, though it failed the gate. {failed}"
    elif standing.restored:
        reason = f"It replaces the model that a rollback brought back. {reason}"

    def speaks_for_it(week: Week) -> bool:
        """A model that fails a check is not as its forerunners were, and another rule raises other alerts."""
        same_alerts = week.rule == rule_of(results.record) or all(
            m.needs in ("score", "probability") for m in setup.metrics
        )
        return not failed and same_alerts and is_like(week, results.best.name, outcome.traits)

    used, findings = deployed.deployments(setup, past.folder, standing.history, past.deployed, past.trusted)
    alike, before = {week.run for week in standing.history if speaks_for_it(week)}, standing.champion
    last = past.how_good(before) if before and before.run in alike else None
    this = PastWeek(
        as_of=str(results.record.as_of),
        week=standing.week,
        revision=len(standing.runs) + 1,
        verdict=verdict,
        label=results.best.label,
        forced=bool(failed) and options.force,
    )
    weekly = Weekly(
        **this.model_dump(include={"week", "revision", "verdict", "forced"}),
        previous=before.label if before else None,
        reason=reason,
        evidence=outcome.contest.record(outcome.labels),
        how_good=deployed.how_good(results, [one for one in used if one.inputs[0] in alike], last),
        deployed=used,
        history=[*(week.brief for week in standing.history), this],
        gate=outcome.checks,
        in_use=standing.in_use.brief if standing.in_use and verdict == "hold" else None,
    )
    return weekly, [*_findings(outcome, standing, verdict), *findings]


def run_week(
    setup: Setup, champion: Candidate | None, past: Past, options: WeeklySettings
) -> tuple[Run, Traits]:
    stored = describe.stored_settings(setup)

    def traits(candidate: Candidate) -> Traits:
        return candidate_traits(candidate, setup.dataset.features, stored)

    with Engine(setup.dataset, setup.metrics, setup.settings) as engine:
        earlier = past.scores(setup) if champion else {}
        fought = contest(
            setup, engine, champion, earlier, lambda one: past.standing.bars(one.name, traits(one))
        )
        made, own = conclude(fought.setup, engine, fought.choice, fought.winner), traits(fought.winner)
        checks = _undoing(past.standing, fought.winner.name, own)
        checks += _gate(fought, engine, made, past, options) if options.gate else []
    outcome = _Outcome(fought, Results(made.record, made.scores, made.predictions), own, checks)
    weekly, findings = _weekly(outcome, past, options)
    # A week's as_of is the day on which the job ran, and no wish to stand back: a refit takes the newest rows.
    results = made.results(*findings, weekly=weekly, settings=made.record.settings.replace(as_of=None))
    return Run(results, made.model, past.trusted), own
