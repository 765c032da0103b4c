"""One week's search, with the champion defending its place. The job and its backtest both hold it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fraudsel.core.errors import InputError
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import VALIDATION
from fraudsel.results.weekly import Challenge
from fraudsel.search.choose import Choice
from fraudsel.search.race import rank
from fraudsel.workflows import describe
from fraudsel.workflows.selection import search
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.challenge import Earlier, challenge
from fraudsel.workflows.weekly.evidence import Evidence

AFRESH = "To choose afresh without it, pass --fresh (fresh=True)."


@dataclass(frozen=True)
class Contest:
    """``setup`` has the candidates that were really tried. ``barred`` were ahead, and could not be chosen."""

    setup: Setup
    choice: Choice
    winner: Candidate
    evidence: Evidence | None = None
    challengers: int = 0
    barred: tuple[Candidate, ...] = ()

    def record(self, labels: dict[str, str]) -> Challenge | None:
        if (found := self.evidence) is None:
            return None
        decisive = np.isfinite(found.margin)
        return Challenge(
            challenger=labels[found.challenger],
            folds=found.folds,
            lead=found.lead,
            challengers=self.challengers,
            low=found.low if decisive else None,
            high=found.lead + found.margin if decisive else None,
        )

    def reason(self, labels: dict[str, str]) -> str:
        if (found := self.evidence) is None:
            return (
                "There was no challenger, so the champion stays and is refitted on the latest labelled days."
            )
        side, title = "ahead" if found.lead > 0 else "behind", self.setup.metrics[0].title
        gap = f"{abs(found.lead):.3f} {side} in {title} on the latest {found.folds} folds"
        noise = f"the {found.margin:.3f} that noise could explain"
        if found.low > 0:
            return f"{labels[found.challenger]} was {gap}, more than {noise}."
        within = f", which is within {noise}" * (found.lead > 0)
        return f"The best challenger, {labels[found.challenger]}, was {gap}{within}."


def contest(
    setup: Setup,
    engine: Engine,
    champion: Candidate | None,
    earlier: Earlier,
    is_barred: Callable[[Candidate], bool] = lambda _: False,
    *,
    explain: bool = True,
) -> Contest:
    """With no ``champion``, the best wins. A champion competes also if the search did not try it."""
    setup, choice = search(setup, engine)
    if champion is None:
        return Contest(setup, choice, choice.ranked[0])
    if (tried := next((one for one in setup.candidates if one.name == champion.name), None)) is None:
        setup = replace(setup, candidates=[*setup.candidates, champion])
    champion, folds = tried or champion, setup.plan.stage(VALIDATION)
    ranked = rank(engine, [champion, *(one for one in choice.ranked if one is not champion)], folds)
    if champion not in ranked:
        why = describe.failure(setup, engine, champion)
        raise InputError(f"The champion's recipe failed, so last week's model stays: {why}. {AFRESH}")
    allowed = [one for one in ranked if one is champion or not is_barred(one)]
    winner, evidence = challenge(engine, champion, allowed, folds, earlier, explain=explain)
    barred = tuple(one for one in ranked[: ranked.index(winner)] if one not in allowed)
    return Contest(setup, choice, winner, evidence, len(allowed) - 1, barred)
