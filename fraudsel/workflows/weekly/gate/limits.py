"""The user's own floors and ceilings."""

from collections.abc import Iterator

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.weekly_settings import GateSettings
from fraudsel.core.words import number
from fraudsel.model.tally import count, days_in
from fraudsel.results.weekly import Check
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.gate.trial import Trial

ALERTS = "alerts_per_day"


def refuse_bad_limits(setup: Setup, settings: GateSettings) -> None:
    """A limit that could never be applied is refused before any fit."""
    known, floors, ceilings = (
        [*(one.name for one in setup.metrics), ALERTS],
        settings.floors,
        settings.ceilings,
    )
    if unknown := [name for name in (*floors, *ceilings) if name not in known]:
        raise InputError(
            f"There is a limit on {unknown[0]!r}, which this run does not measure. "
            f"{nearest(unknown[0], known)} Another metric can be added with --metric (metrics=)."
        )
    if crossed := [name for name in floors if floors[name] > ceilings.get(name, floors[name])]:
        raise InputError(
            f"The floor on {crossed[0]} is above its ceiling, so no model could pass. Swap them."
        )
    if settings.beat_baselines and not settings.baselines:
        raise InputError("There is no baseline to beat. Name its column with --baseline NAME (baselines=).")
    if not settings.gate and (floors or ceilings or settings.beat_baselines):
        raise InputError(
            "Limits are checked by the gate, which is off. Leave out --no-gate (gate=), or them."
        )


def _alerts_per_day(trial: Trial) -> float:
    if not len(rows := trial.latest):
        return 0.0
    truth = trial.setup.dataset.truth(rows)
    return count(trial.choices(rows, limited=True).alert, truth) / days_in(truth)


def limits(trial: Trial, settings: GateSettings) -> Iterator[Check]:
    values = dict(trial.values)
    if ALERTS in {*settings.floors, *settings.ceilings}:
        values[ALERTS] = _alerts_per_day(trial)
    for kind, bounds, sign, beyond in (
        ("floor", settings.floors, 1, "under"),
        ("ceiling", settings.ceilings, -1, "over"),
    ):
        for name, bound in bounds.items():
            # A figure that could not be computed keeps to no limit.
            passed = name in values and sign * (values[name] - bound) >= 0
            said = (
                f"{number(values[name])}, {'within' if passed else beyond}"
                if name in values
                else "unknown, despite"
            )
            yield Check(name=kind, passed=passed, text=f"{name} is {said} your {kind} of {bound:,g}.")


def baselines(trial: Trial) -> Iterator[Check]:
    metric = trial.setup.metrics[0]
    if not (rows := [row for row in trial.baselines if row.metric == metric.name]):
        text = f"No baseline could be measured in {metric.title}, so none is beaten."
        yield Check(name="baseline", passed=False, text=text)
    for row in rows:
        passed = metric.sign * (row.model - row.value) > 0
        said = f"The model {'beats' if passed else 'does not beat'} the baseline {row.baseline}"
        figures = f"{metric.title} is {number(row.model)} against {number(row.value)}"
        yield Check(name="baseline", passed=passed, text=f"{said}: {figures}.")
