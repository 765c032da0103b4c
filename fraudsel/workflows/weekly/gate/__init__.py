"""The checks that a week's model must pass before it replaces the one in use."""

from collections.abc import Sequence

from fraudsel.core.weekly_settings import GateSettings
from fraudsel.results.weekly import Check
from fraudsel.workflows.weekly.gate import inputs, skill
from fraudsel.workflows.weekly.gate.limits import baselines, limits
from fraudsel.workflows.weekly.gate.trial import Trial

# A cause comes before its effects, since the first failure leads the week's reason.
_CHECKS = (
    inputs.amounts,
    inputs.ids,
    inputs.features,
    skill.chance,
    skill.labels,
    skill.stored_model,
    inputs.alerts,
)


def checks(trial: Trial, settings: GateSettings) -> list[Check]:
    made = [*(found for check in _CHECKS for found in check(trial)), *limits(trial, settings)]
    return [*made, *baselines(trial)] if settings.beat_baselines else made


def failures(made: Sequence[Check]) -> str:
    """The sentences of the checks that failed; empty if the model may be put to use."""
    return " ".join(check.text for check in made if check.passed is False)
