"""Settings that do work, for a history too short or too sparse for the ones asked for."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.folds.fold import Fold
from fraudsel.folds.layout import Layout, Stages
from fraudsel.folds.rows import VALIDATION
from fraudsel.folds.timeline import Timeline

_DAYS = (*range(1, 15), 17, 21, 24, 28, 35, 42, 49, 56, 70, 84, 112, 140, 182, 273, 364, 546, 728)
# With this many frauds in each part of each fold, settings are judged only by how near they are to those asked for.
_ENOUGH_FRAUDS = 10
_MOMENTS, _TRIES = 60, 12


def _promising(
    timeline: Timeline, cv: Layout, stages: Stages, as_of: np.datetime64
) -> Iterator[tuple[tuple[float, float], dict[str, Any]]]:
    """Lengths that fit before a midnight and hold frauds, with their merit. Daily counts make this quick."""
    have, maturity = int((as_of - timeline.first_day) / DAY), timeline.maturity(as_of)
    if have < 2 or as_of - maturity * DAY > timeline.last_day + DAY:
        return
    known = clock.times(timeline.frauds)[clock.known_frauds(timeline.frauds, as_of, cv.delay_days)]
    before = np.searchsorted(known, np.arange(timeline.first_day, as_of + DAY).astype(known.dtype)).tolist()
    wanted = cv.gap if cv.gap_days is not None else cv.mature_gap(maturity)
    for count, test in product({*range(1, min(cv.n_folds, 4) + 1), cv.n_folds}, {*_DAYS, cv.test_days}):
        latest = have - maturity - count * test
        earlier = latest - max(maturity, cv.delay_days) - count * test
        firsts = [earlier if stage == VALIDATION else latest for stage in stages.values()]
        longest = min(firsts) - cv.gap
        for train in {1, 2, 3, 5, 7, 14, 28, 56, 112, cv.train_days, longest, min(firsts) - wanted}:
            if not 0 < train <= longest:
                continue
            gap = min(wanted, min(firsts) - train)
            frauds = [
                [
                    min(before[day + test] - before[day], before[day - gap] - before[day - gap - train])
                    for day in range(first, first + count * test, test)
                ]
                for first in firsts
            ]
            if all(map(any, frauds)):
                lengths = {"n_folds": count, "train_days": train, "test_days": test}
                far = sum(math.log(value / getattr(cv, name)) ** 2 for name, value in lengths.items())
                fewest = min(_ENOUGH_FRAUDS, *map(min, frauds))
                yield (-fewest, far + 6 * (wanted - gap) / max(wanted, 1)), lengths


def _works(timeline: Timeline, cv: Layout, stages: Stages) -> bool:
    as_of, cv = cv.moment(timeline), cv.settled(timeline, stages)
    timeline, maturity = timeline.blocking(bool(cv.block_cards)), timeline.maturity(as_of)
    for stage in stages.values():
        spans = cv.dates(stage, as_of, maturity)
        if spans[0].train_start < timeline.first_day:
            return False
        if all(Fold.cut(timeline, stage, 0, dates).defect(None) for dates in spans):
            return False
    return True


def _best(timeline: Timeline, cv: Layout, stages: Stages) -> Layout | None:
    ranked = sorted(_promising(timeline, cv, stages, cv.moment(timeline)), key=lambda found: found[0])
    # Counts do not see blocked cards or frauds reported late, so the folds are really cut.
    tries = [
        replace(cv, **lengths) for _, lengths in ranked[:_TRIES] + ranked[_TRIES :: len(ranked) // _TRIES + 1]
    ]
    tries += [replace(one, block_cards=False) for one in tries if cv.block_cards is not False]
    return next((one for one in tries if _works(timeline, one, stages)), None)


def _moments(timeline: Timeline, cv: Layout) -> Iterator[Layout]:
    """As asked; then at the end of the data; then just after each fraud's label came in, latest first."""
    yield cv
    end = clock.default_as_of(timeline.time)
    known = np.unique(clock.known_at(timeline.frauds, cv.delay_days).astype("datetime64[D]") + DAY)[::-1]
    for day in [end, *known[known < end][:: len(known) // _MOMENTS + 1]]:
        if day != cv.moment(timeline):
            yield replace(cv, as_of=str(day))


def _spelt(found: Layout, asked: Layout) -> str:
    """Settings as a message offers them, for both kinds of user."""
    values: dict[str, object] = dict(found.lengths)
    values |= {"as_of": found.as_of} if found.as_of != asked.as_of else {}
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in values.items()]
    if found.block_cards != asked.block_cards:
        flags, values = [*flags, "--no-block-cards"], values | {"block_cards": False}
    return f"{' '.join(flags)} (PrequentialSplit({', '.join(f'{k}={v!r}' for k, v in values.items())}))"


def _hopeful(timeline: Timeline, cv: Layout, assumed: int) -> Iterator[tuple[Layout, str]]:
    """The delay is a fact about the labels, so it is the last thing to give up."""
    if cv.delay_days > assumed:
        # The data showed this delay. Its immature days can be cut off, though not waited for in each fold.
        mature = str(cv.moment(timeline) - (cv.delay_days - assumed) * DAY)
        yield (
            replace(cv, delay_days=assumed, as_of=mature),
            ", leaving out the immature days but flattering the model",
        )
        return
    for delay in reversed([days for days in (0, *_DAYS) if days < cv.delay_days]):
        yield replace(cv, delay_days=delay), ", if labels really arrive that soon"


def offer(timeline: Timeline, cv: Layout, stages: Stages, assumed: int | None = None) -> str:
    """A sentence with the nearest settings under which each stage has a fold to train on and to score.

    ``assumed`` is the delay that was asked for, when the data showed the longer one in ``cv``.
    """
    if (frauds := len(timeline.frauds)) == 0 or frauds >= timeline.labelled.sum():
        blank = ", and blank labels count as unknown unless you pass --blank-labels genuine" * bool(frauds)
        return f"No folds would do: no row is labelled {'genuine' if frauds else 'fraud'}{blank}. Check the labels."
    cv = replace(cv, anchor=None) if cv.anchor is not None and len(stages) > 1 else cv
    for moved in _moments(timeline, cv):
        if found := _best(timeline, moved, stages):
            return f"These settings would fit: {_spelt(found, cv)}."
    for hopeful, proviso in _hopeful(timeline, cv, cv.delay_days if assumed is None else assumed):
        sooner = Timeline(timeline.tx, hopeful.delay_days)
        for moved in [hopeful] if hopeful.delay_days else _moments(sooner, hopeful):
            if found := _best(sooner, moved, stages):
                return f"These settings would fit{proviso}: {_spelt(found, cv)}."
    return (
        "No dated folds fit these days and frauds. Add earlier days and check the labels or, for an optimistic "
        'figure, shuffle the rows: cv=5 (in a config file, kind = "stratified" under [folds]).'
    )
