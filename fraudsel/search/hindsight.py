"""Columns that tell of an entity's frauds before they were known, such as a card's chargebacks at export time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Flags, Floats, Ints, is_text, spaced
from fraudsel.core.placeholders import identities
from fraudsel.core.roles import CARD, ROLES, TERMINAL, TIME
from fraudsel.search import signs

_FEWEST, _OTHER_KEYS, _PAIRS, _ROWS_FOR_PAIRS = 15, 12, 1000, 200_000


@dataclass(frozen=True)
class _Pairs:
    """Some rows, and the next row of the same entity."""

    earlier: Ints
    later: Ints

    @classmethod
    def of(cls, entity: Ints, offset: int = 0) -> _Pairs:
        order = np.argsort(entity, kind="stable")
        same = np.flatnonzero(np.diff(entity[order]) == 0)
        return cls(order[same] + offset, order[same + 1] + offset)

    def sample(self, label: Flags) -> _Pairs:
        kinds = (label[self.earlier], label[self.later], ~label[self.later])
        taken = np.unique(np.concatenate([spaced(np.flatnonzero(kind), _PAIRS // 2) for kind in kinds]))
        return _Pairs(self.earlier[taken], self.later[taken])

    def too_soon(self, tx: pd.DataFrame, delay_days: int) -> Flags:
        """Whether each later row came before the earlier one's label."""
        if TIME not in tx:
            return np.zeros(len(self.later), dtype=bool)
        known = clock.known_at(tx.filter(clock.COLUMNS).take(self.earlier), delay_days)
        return known > clock.times(tx)[self.later]


def _keys(tx: pd.DataFrame, entities: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The roles and the entities, and then the other columns that look most like ids."""
    sample, distinct = tx.iloc[spaced(np.arange(len(tx)), 3000)], {}
    for name, column in sample.items():
        whole = column.dtype.kind in "iu" or (column.dtype.kind == "f" and (column.dropna() % 1 == 0).all())
        if name not in ROLES.values() and (whole or (is_text(column) and column.dtype.kind not in "Mm")):
            distinct[name] = (
                is_text(column),
                column.astype(str).nunique() if column.dtype == object else column.nunique(),
            )
    others = [
        name
        for name in sorted(distinct, key=distinct.__getitem__, reverse=True)
        if distinct[name][1] > _FEWEST
    ]
    known = [[CARD], [TERMINAL], *entities, *([name] for name in others[:_OTHER_KEYS])]
    return list(dict.fromkeys(tuple(key) for key in known if set(key) <= set(tx.columns)))


def _entity(tx: pd.DataFrame, key: tuple[str, ...]) -> Ints:
    entity = np.zeros(len(tx), dtype=np.intp)
    for name in key:
        column = tx[name].astype(str).where(tx[name].notna()) if tx[name].dtype == object else tx[name]
        part = identities(column)
        entity = pd.factorize(entity * (part.max() + 1) + part)[0]
    return entity


def _differ(one: Floats, other: Floats) -> Flags:
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def _by_total(values: Floats, entity: Ints, label: Flags, *, text: bool) -> str | None:
    """For a column with one value per entity: does it say which entities ever have a fraud, or how many?"""
    rows, frauds = np.bincount(entity), np.bincount(entity, label)
    value, hit = np.empty(len(rows)), frauds > 0
    value[entity] = values
    if hit.sum() < _FEWEST:
        return None
    for total, slack in ((frauds, 0), (frauds / rows, 5e-4), (100 * frauds / rows, 0.05)):
        if np.mean(np.abs(value - total)[hit] <= slack) >= 0.8 and len(np.unique(total[hit])) > 2:
            return "counts the frauds, later ones included,"
    if (~hit).sum() < _FEWEST:
        return None
    which = pd.factorize(value, use_na_sentinel=False)[0]
    marked = which != np.bincount(which[~hit]).argmax()
    # An export's count also has the frauds of days that were not loaded, so it may exceed those seen.
    repeated = frauds > 1
    bounds = not text and repeated.sum() >= 5 and np.mean((value >= frauds)[repeated]) >= 0.95
    bounds = bounds and np.mean((value == frauds)[hit]) >= 0.25
    if marked[~hit].mean() < (0.5 if bounds else 0.2) and signs.marks(
        "", marked, hit, 0.9, 0.25 if bounds else 0.9
    ):
        return "tells of the frauds, later ones included,"
    return None if text or not signs.by_range(value, hit) else "tells of the frauds, later ones included,"


def _by_steps(before: Floats, after: Floats, pairs: _Pairs, label: Flags, too_soon: Flags) -> str | None:
    """For a running total: does it rise with a row's own fraud, or with one that was not yet reported?"""
    step = np.nan_to_num(after) - np.nan_to_num(before)
    rose = step > 0
    if np.count_nonzero(step < 0) > 0.5 * np.count_nonzero(rose):
        return None
    if label[pairs.later].sum() >= _FEWEST and signs.marks("", rose, label[pairs.later], 0.9):
        return "rises with each fraud"
    earlier = label[pairs.earlier][too_soon]
    if earlier.sum() >= _FEWEST and signs.marks("", rose[too_soon], earlier, 0.9):
        return "rises, before it is reported, with each fraud"
    return None


def hindsight(
    tx: pd.DataFrame, columns: Sequence[str], entities: Sequence[Sequence[str]], delay_days: int
) -> Iterator[tuple[str, str]]:
    """The columns that know an entity's frauds too soon, and why.

    A few pairs of rows show which columns and entities are worth a look at every row.
    """
    offset, label = max(len(tx) - _ROWS_FOR_PAIRS, 0), clock.is_fraud(tx)
    samples = {
        key: _Pairs.of(_entity(tx.iloc[offset:], key), offset).sample(label) for key in _keys(tx, entities)
    }
    samples = {key: pairs for key, pairs in samples.items() if len(pairs.later) >= _FEWEST}
    if not samples:
        return
    at = np.concatenate([rows for pairs in samples.values() for rows in (pairs.earlier, pairs.later)])
    edges = np.cumsum(np.repeat([len(pairs.later) for pairs in samples.values()], 2))[:-1]
    too_soon = {key: pairs.too_soon(tx, delay_days) for key, pairs in samples.items()}
    whole: dict[tuple[str, ...], Ints] = {}
    for name in columns:
        parts, text = np.split(signs.numbers(tx[name].take(at)), edges), is_text(tx[name])
        for (key, pairs), before, after in zip(samples.items(), parts[::2], parts[1::2], strict=True):
            why = None if text else _by_steps(before, after, pairs, label, too_soon[key])
            by_chance = _differ(before, np.roll(after, len(after) // 2)).sum()
            if not why and name not in key and _differ(before, after).sum() < 0.02 * by_chance:
                if key not in whole:
                    whole[key] = _entity(tx, key)
                why = _by_total(signs.numbers(tx[name]), whole[key], label, text=text)
            if why:
                yield name, f"it {why} of its {' and '.join(key)}"
                break
