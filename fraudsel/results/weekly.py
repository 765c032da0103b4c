"""What a weekly run records beside its search."""

from typing import Literal

from fraudsel.core.options import Record
from fraudsel.model.tally import Tally

Verdict = Literal["first", "keep", "switch"]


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

    source: Literal["deployed", "test", "optimistic"]
    text: str
    values: dict[str, float]
    spread: float | None
    decision: Tally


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


class PastWeek(Record):
    as_of: str
    week: str
    revision: int
    verdict: Verdict
    label: str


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
