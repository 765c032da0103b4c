"""What a weekly run records beside its search."""

from typing import Literal

from fraudsel.core.options import Record
from fraudsel.model.tally import Tally

Verdict = Literal["first", "keep", "switch", "hold"]
Source = Literal["deployed", "test", "optimistic"]


class Challenge(Record):
    """The strongest challenger's mean lead on the latest folds. The interval is None where it could decide nothing."""

    challenger: str
    folds: int
    lead: float
    challengers: int
    low: float | None
    high: float | None


class HowGood(Record):
    """The figures to judge a model by. ``text`` says on which days they were measured."""

    source: Source
    text: str
    values: dict[str, float]
    spread: float | None
    decision: Tally
    """The alerts at this week's threshold."""
    counted_on: str | None = None
    """The days of ``decision``, where they are not those of ``text``."""


class Deployment(Record):
    """How a stored model did on the days when it was in use. ``inputs`` tells whether to measure it again."""

    as_of: str
    champion: str
    name: str
    first: str
    last: str
    values: dict[str, float]
    decision: Tally
    inputs: list[str]
    model_as_of: str | None = None
    """The as_of of the model, where a hold or a rollback kept it in use beyond its own week."""


class Check(Record):
    """One check of the gate. ``passed`` is None where it could not be made; ``text`` gives its figures."""

    name: str
    passed: bool | None
    text: str


class PastWeek(Record):
    """A run of the job, or a rollback, whose ``label`` is that of the model that it brought back."""

    as_of: str
    week: str
    revision: int
    verdict: Verdict | Literal["rollback"]
    label: str
    forced: bool = False
    model_as_of: str | None = None
    """The as_of of the model that a rollback brought back."""


class Weekly(Record):
    week: str
    revision: int
    verdict: Verdict
    previous: str | None
    reason: str
    evidence: Challenge | None
    how_good: HowGood
    deployed: list[Deployment]
    history: list[PastWeek]
    gate: list[Check] = []
    forced: bool = False
    """Whether the model was put to use though it failed a check."""
    in_use: PastWeek | None = None
    """After a hold, the run whose model stays in use, if there is one."""
