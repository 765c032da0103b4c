"""One week's contest between the champion and the challengers."""

from collections.abc import Mapping, Sequence

import numpy as np

from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import Fold
from fraudsel.search.race import leading_values
from fraudsel.workflows.weekly.evidence import Evidence, cluster_error, weigh

# How many folds before the latest ones help to measure the noise.
EARLIER_FOLDS = 8

# The leading metric, signed so that more is better: by a fold's first test day, then by candidate.
Earlier = Mapping[str, Mapping[str, float]]


def challenge(
    engine: Engine,
    champion: Candidate,
    sound: Sequence[Candidate],
    folds: Sequence[Fold],
    earlier: Earlier,
    *,
    explain: bool = True,
) -> tuple[Candidate, Evidence | None]:
    """The week's champion, and the evidence. All of ``sound`` have been scored on the folds."""
    rivals = {candidate.name: candidate for candidate in sound if candidate.name != champion.name}
    own, *others = leading_values(engine, [champion, *rivals.values()], folds)
    before = [earlier[day] for day in sorted(earlier) if day < first_test_day(folds[0])][-EARLIER_FOLDS:]
    leads = {
        name: np.append(
            [old[name] - old[champion.name] for old in before if {name, champion.name} <= {*old}], row - own
        )
        for name, row in zip(rivals, others, strict=True)
    }

    def error(name: str, latest: int) -> float:
        paired = [
            (
                engine.dataset.truth(fold.test),
                engine.predictions(rivals[name], fold),
                engine.predictions(champion, fold),
            )
            for fold in folds[-latest:]
        ]
        return cluster_error(engine.metrics[0], paired)

    evidence = weigh(leads, len(folds), error, explain=explain)
    return rivals[evidence.challenger] if evidence and evidence.low > 0 else champion, evidence


def first_test_day(fold: Fold) -> str:
    assert fold.dates is not None
    return str(fold.dates.test_start)
