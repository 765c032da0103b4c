"""From candidates to a ranking: the search itself, what a budget buys, and a blend of the best."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fraudsel.core.findings import Finding
from fraudsel.core.settings import Settings
from fraudsel.core.words import count
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import TEST, VALIDATION, Fold, Plan
from fraudsel.search.draws import drawn
from fraudsel.search.portfolio import DEEP
from fraudsel.search.race import Ranking, leading_values, race, rank
from fraudsel.search.records import Sizing

FINALISTS, MOST_TRIALS = 3, 5000
# A blend costs two fits and two predictions for good, so it must lead by this share.
_BLEND_MARGIN = 0.002
# With more cells than this in its table, the portfolio's runner-up is too dear to score on the test folds.
_MANY_CELLS = 20_000_000

Search = Callable[[Sequence[Candidate]], Ranking]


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


def _exhaustive(engine: Engine, plan: Plan, candidates: Sequence[Candidate]) -> Ranking:
    engine.evaluate(candidates, plan.stage(VALIDATION) + plan.stage(TEST))
    return Ranking(rank(engine, candidates, plan.stage(VALIDATION)))


def _raced(engine: Engine, plan: Plan, candidates: Sequence[Candidate]) -> Ranking:
    folds = plan.stage(VALIDATION)
    if engine.dataset.X.size > _MANY_CELLS:
        # These are seldom dropped here, and one long fit to a round would leave the other cores idle.
        engine.evaluate([one for one in candidates if one.grid == DEEP], folds)
    ranking = race(engine, candidates, folds)
    # One that was dropped may have further folds already, as when it led a budget's earlier batch.
    scored = {name: sum((name, fold) in engine.outcomes for fold in folds) for name in ranking.dropped}
    dropped = {name: done for name, done in scored.items() if done < len(folds)}
    whole = {one.name for one in ranking.ranked} | (scored.keys() - dropped)
    return Ranking(rank(engine, [one for one in candidates if one.name in whole], folds), dropped)


def _fits_in(
    engine: Engine, plan: Plan, batch: list[Candidate], leaders: list[Candidate], deadline: float
) -> bool:
    """Time a batch on the latest validation fold: would its other folds, and the work after the search, fit?"""
    validation, test = plan.stage(VALIDATION), plan.stage(TEST)

    def to_finish(candidates: list[Candidate]) -> float:
        """The test folds and the final fit have more rows to learn from, and two of them run at a time."""
        seconds = sum(engine.outcomes[one.name, validation[-1]].seconds for one in candidates)
        return 1.5 * seconds * (len(test) + 2) / min(engine.cores, 2)

    if (start := time.monotonic()) + to_finish(leaders) > deadline:
        return False
    engine.evaluate(batch, validation[-1:])
    one_fold = time.monotonic() - start
    dearest = max(to_finish([one]) for one in batch)
    return start + one_fold * len(validation) + max(to_finish(leaders), dearest) <= deadline


def _widen(
    search: Search,
    sequence: Callable[[int], list[Candidate]],
    most: int,
    affordable: Callable[[list[Candidate], list[Candidate]], bool],
) -> tuple[list[Candidate], Ranking]:
    """Search ever more of the sequence. No clock sets a batch's size, so the count alone repeats the search."""
    tried, ranking = list[Candidate](), Ranking([])
    while len(tried) < most:
        more = sequence(min(len(tried) + max(len(tried) // 6, 2), most))
        if len(more) == len(tried) or (
            ranking.ranked and not affordable(more[len(tried) :], ranking.ranked[:2])
        ):
            break
        tried, ranking = more, search(more)
    return tried, ranking


def _best_blend(engine: Engine, ranked: list[Candidate], folds: Sequence[Fold]) -> Candidate | None:
    """A blend of the best two or three, if it beats the winner on the whole and on most folds."""
    plain = [one for one in ranked if not one.members][:FINALISTS]
    best = None
    for size in range(2, len(plain) + 1):
        if not rank(engine, [blend := Candidate.blend(plain[:size])], folds):
            break
        new, old = leading_values(engine, [blend, best or ranked[0]], folds)
        if np.mean(new - old) > _BLEND_MARGIN * abs(old.mean()) and np.mean(new > old) > 0.5:
            best = blend
    return best


def _budget_findings(settings: Settings, tried: int, given: int) -> list[Finding]:
    if settings.budget is None or settings.trials is not None:
        return []
    text = f"The budget of {settings.budget:g} s bought {count(tried, 'candidate')}"
    text += f", of the {given:,} that are tried with no budget." if tried < given else "."
    return [
        Finding("budget", "note", text, f"--trials {tried} (trials={tried}) repeats this search exactly.")
    ]


def choose(
    engine: Engine,
    candidates: Sequence[Candidate],
    plan: Plan,
    settings: Settings,
    sizing: Sizing | None,
    started: float,
) -> Choice:
    """Rank the candidates on the validation folds, and score the best on the test folds, which change nothing.

    With a ``sizing``, the candidates are the portfolio's: a budget then goes on to drawn ones, and they may blend.
    """
    racing = (settings.search or ("race" if sizing else "exhaustive")) == "race"
    search, given, trials = partial(_raced if racing else _exhaustive, engine, plan), list(candidates), None

    def sequence(length: int) -> list[Candidate]:
        return given[:length] + (drawn(given, length - len(given), settings.seed) if sizing else [])

    def affordable(batch: list[Candidate], leaders: list[Candidate]) -> bool:
        budget = None if settings.trials else settings.budget
        return budget is None or _fits_in(engine, plan, batch, leaders, started + budget)

    if settings.budget is None and settings.trials is None:
        tried, ranking = given, search(given)
    else:
        tried, ranking = _widen(search, sequence, settings.trials or MOST_TRIALS, affordable)
        trials = len(tried)
    findings, ranked = _budget_findings(settings, len(tried), len(given)), ranking.ranked
    if sizing and (blend := _best_blend(engine, ranked, plan.stage(VALIDATION))):
        tried, ranked = [*tried, blend], [blend, *ranked]
    finalists = FINALISTS if sizing is None else 1 if engine.dataset.X.size > _MANY_CELLS else 2
    engine.evaluate(ranked[:finalists], plan.stage(TEST))
    return Choice(ranked, ranking.dropped, tried, trials, findings)
