"""From candidates to a ranking: the search itself, what a budget buys, and a blend of the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fraudsel.core.findings import Finding
from fraudsel.core.settings import Settings
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import TEST, VALIDATION, Plan
from fraudsel.search.portfolio import Sizing
from fraudsel.search.race import race, rank


@dataclass(frozen=True)
class Choice:
    """``ranked`` were scored on every validation fold, best first; it is empty if every candidate failed."""

    ranked: list[Candidate]
    dropped: dict[str, int]
    """After how many folds the race dropped each of the others."""
    candidates: list[Candidate]
    trials: int | None = None
    """How many candidates a budget bought. As a setting, it repeats the search exactly."""
    findings: list[Finding] = field(default_factory=list)


def choose(
    engine: Engine,
    candidates: Sequence[Candidate],
    plan: Plan,
    settings: Settings,
    sizing: Sizing | None,
    started: float,
) -> Choice:
    """Rank the candidates on the validation folds, and score the test folds, which change nothing."""
    validation, test = plan.stage(VALIDATION), plan.stage(TEST)
    if (settings.search or ("race" if sizing else "exhaustive")) == "race":
        ranking = race(engine, candidates, validation, test)
        return Choice(ranking.ranked, ranking.dropped, list(candidates))
    engine.evaluate(candidates, validation + test)
    return Choice(rank(engine, candidates, validation), {}, list(candidates))
