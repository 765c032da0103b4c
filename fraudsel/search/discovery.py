"""Finding the entities that nobody named: columns whose shared past foretells fraud."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from fraudsel.core import clock
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import masked
from fraudsel.core.roles import AMOUNT, CARD, ROLES, TERMINAL
from fraudsel.core.words import percent
from fraudsel.data import reading
from fraudsel.features import FeatureSet
from fraudsel.features.entities import MAX_ENTITIES
from fraudsel.folds import Plan, Rows
from fraudsel.search.combinations import Combinations, Parts, combined
from fraudsel.search.pasts import MOST_COLUMNS, WHOLE_ROWS, Pasts, known_rows
from fraudsel.search.quick import as_numbers, quick_fit, sampled
from fraudsel.search.records import Discovery
from fraudsel.search.residuals import Residuals

MOST_FOUND, _FINDS_PER_RETRY = 12, 4
_FEWEST_FRAUDS, _ENOUGH_FRAUDS, _MOST_FRAUDS = 15, 1500, 8000
# The shares of the loss that an entity must take away to earn its twenty features,
# and that all must take away together to earn their half year of look-back.
_WORTHWHILE, _WORTHWHILE_IN_ALL = 0.004, 0.03
# To change a project's entities, which starts its cached folds afresh, a new one needs so many times more.
_CLEARLY = 3
# The built features know these pasts already.
_BUILT = [(CARD,), (TERMINAL,), combined(CARD, TERMINAL)]


def _halves(known: Rows, seed: int) -> tuple[Rows, Rows]:
    """Samples of the early rows, to fit on, and of the later ones, whose residuals judge an entity."""
    # Where the rows that `Pasts` keeps whole have frauds enough, no others are needed.
    first = max(len(known) - WHOLE_ROWS, 0) if known.label[-WHOLE_ROWS:].sum() >= _ENOUGH_FRAUDS else 0
    rng, halves = np.random.default_rng(seed), np.array_split(np.arange(first, len(known)), 2)
    early, later = (sampled(known.take(half), _MOST_FRAUDS, rng) for half in halves)
    return early, later


def _take_best(
    search: Combinations, residuals: Residuals, given: list[Parts], kept: list[Parts], room: int
) -> dict[Parts, float]:
    """The kept entities, then new ones for as long as one wins, each with its share of the loss."""
    # Early rows have short pasts, so the quick model alone leaves some of a given entity's worth to its near copies.
    for parts in given:
        residuals = residuals.after(search.bands(parts))
    whole, gains = residuals.loss, dict[Parts, float]()
    for parts in kept:
        gains[parts] = residuals.gain(search.bands(parts))
        residuals = residuals.after(search.bands(parts))
    found = misses = 0
    # Each search goes on from the last, so where some were found, one that fails is worth another.
    while found < room and misses <= found // _FINDS_PER_RETRY:
        if not (best := search.best(residuals, [*given, *kept, *gains])):
            break
        bands, weakest = search.bands(best), min(gains, key=gains.__getitem__) if len(gains) >= room else ()
        least = max(residuals.luck(bands, len(search.tried)), _WORTHWHILE * whole, gains.get(weakest, 0))
        if (gain := residuals.gain(bands)) < least * (_CLEARLY if kept else 1):
            misses += 1
            continue
        gains.pop(weakest, None)
        gains[best], residuals, found = gain, residuals.after(bands), found + 1
    if not kept and sum(gains.values()) < _WORTHWHILE_IN_ALL * whole:
        return {}
    return {parts: max(gain / whole, 0) for parts, gain in gains.items()}


def _gains(
    features: FeatureSet,
    plan: Plan,
    columns: Sequence[str],
    declared: list[Parts],
    kept: list[Parts],
    seed: int,
    n_jobs: int | None,
) -> dict[Parts, float]:
    assert plan.timeline is not None
    known = known_rows(plan)
    early, later = _halves(known, seed)
    if any(min(rows.frauds, len(rows) - rows.frauds) < _FEWEST_FRAUDS for rows in (early, later)):
        return dict.fromkeys(kept, 0.0)
    columns = [*dict.fromkeys([*columns[:MOST_COLUMNS], *(part for parts in kept for part in parts)])]
    pasts = Pasts(plan.timeline, known, early.positions, later.positions, columns, seed)
    at = np.append(early.positions, later.positions)
    seen = plan.timeline.tx[[name for name in columns if name in (AMOUNT, *features.named)]].take(at)
    time_of_day = (plan.timeline.time[at] - plan.timeline.first_day) / clock.DAY % 1
    given, kept = ([one for one in some if {*one} <= {*pasts.distinct}] for some in (_BUILT + declared, kept))
    X = np.column_stack(
        [as_numbers(seen, early.label), time_of_day.astype(np.float32), *map(pasts.table, given)]
    )
    residuals = Residuals(quick_fit(X, early.label, seed)[0], later.label).levelled()
    with ThreadPoolExecutor(effective_n_jobs(n_jobs)) as pool:
        search, room = Combinations(pasts, seed, pool.map), min(MOST_FOUND, MAX_ENTITIES - len(declared))
        return _take_best(search, residuals, given, kept, room)


def _spellings(tx: pd.DataFrame, columns: Sequence[str]) -> dict[str, str]:
    """Each column by the user's own name, where a role has renamed it."""
    own = {ROLES[role]: name for role, name in reading(tx).columns.items() if isinstance(name, str)}
    return {column: column if own.get(column, column) in tx else own[column] for column in columns}


def discover(
    tx: pd.DataFrame,
    features: FeatureSet,
    plan: Plan,
    seed: int,
    kept: Mapping[str, list[str]] = {},
    n_jobs: int | None = 1,
) -> Discovery:
    """The entities, among the roles and the named columns, that say most beyond what ``features`` know.

    Those that a project has ``kept`` stay, unless a column has gone or a new entity clearly wins their place.
    """
    roles = [role for role in (CARD, TERMINAL, AMOUNT) if role in features.columns]
    declared = [combined(*(features.spellings[part] for part in one)) for one in features.entities.values()]
    spelt = _spellings(tx, [*roles, *(part for one in declared for part in one), *features.named])
    if plan.timeline is None or not spelt:
        return Discovery()
    meant = {name: column for column, name in spelt.items()}
    old = [combined(*(meant[part] for part in one)) for one in kept.values() if {*one} <= {*meant}]
    old = [parts for parts in old if parts not in declared]

    entities, gains = {}, {}
    for parts, gain in _gains(features, plan, list(spelt), declared, old, seed, n_jobs).items():
        name = "+".join(columns := sorted(spelt[part] for part in parts))
        name += " (found)" * (name in features.entities)
        entities[name], gains[name] = columns, round(gain, 4)
    listed = ", ".join(f"{masked(name)} ({percent(gain)})" for name, gain in gains.items())
    text = f"Entities found, each with the share of a quick model's loss that its past takes away: {listed}."
    found = [Finding("entities_found", "note", text)] if gains else []
    return Discovery(entities=entities, gains=gains, findings=found)
