"""The features of many rows at once, a block of entities at a time."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from joblib import cpu_count

from fraudsel.core.placeholders import are_codes
from fraudsel.core.roles import TIME
from fraudsel.features import inputs
from fraudsel.features.entities import Entity, Telling, entity_codes
from fraudsel.features.feature import Feature
from fraudsel.features.history import DAY, History, Past
from fraudsel.features.ranges import Ints, Values, sort_by, unpack

# Small enough for a block's temporaries to stay in the processor's cache.
_BLOCK_ROWS = 2**15
_MAX_THREADS = 4


@dataclass
class Group:
    """The features that read one entity's history. Each comes with whether it sees ties in row order."""

    entity: Entity
    features: list[tuple[Feature, bool]] = field(default_factory=list)
    sources: list[tuple[Feature, bool]] = field(default_factory=list)

    def values(self, history: History, asked: Ints | slice | int) -> Iterator[tuple[Feature, Values]]:
        pasts: dict[bool, Past] = {}
        for feature, in_row_order in self.features:
            # Where no two rows share a time there is no order to see, and all features share their steps.
            if (ordered := in_row_order and history.has_ties()) not in pasts:
                pasts[ordered] = Past(history, asked, ordered)
            yield feature, feature.aggregate(pasts[ordered], feature)

    def store_sources(self, history: History) -> None:
        """Write, beside each fraud, what the features of other entities will read off it."""
        if self.sources and len(frauds := history.column(inputs.ACCUSED).nonzero()[0]):
            for source, ordered in self.sources:
                found = source.aggregate(Past(history, frauds, ordered), source)
                history.columns[source.name][history.rows[frauds]] = found


def groups(features: list[Feature], in_row_order: Collection[str]) -> list[Group]:
    """The features by entity. Those with sources come first, since the others read them."""
    found: dict[str, Group] = {}

    def group(entity: Entity) -> Group:
        return found.setdefault(entity.key, Group(entity))

    for feature in features:
        ordered = feature.name in in_row_order
        group(feature.entity).features.append((feature, ordered))
        if feature.source:
            group(feature.source.entity).sources.append((feature.source, ordered))
    return sorted(found.values(), key=lambda one: not one.sources)


def batch_values(
    tx: pd.DataFrame,
    first_row: int,
    features: list[Feature],
    delay_days: int,
    telling: Mapping[str, Telling],
    in_row_order: Collection[str],
) -> dict[str, Values]:
    """The features of a normalised frame's rows from ``first_row`` on. Earlier ones are history."""
    out: dict[str, Values] = {f.name: np.empty(len(tx) - first_row, f.dtype) for f in features}
    if first_row == len(tx):
        return out
    columns = inputs.numbers_of(tx, features)
    if any(feature.uses_labels for feature in features):
        columns |= inputs.labels_of(tx, delay_days)
    time = columns[TIME] = inputs.micros(tx)
    columns |= {one.key: _codes(tx, one, telling) for one in inputs.entities_of(features)}
    columns |= {f.source.name: np.zeros(len(tx), np.float32) for f in features if f.source}
    # Keys must leave room for a look back from an entity's first row, and for a report after its last.
    reach = round(max(f.lookback_days(delay_days) for f in features) * DAY)
    stride = int(time[-1] - time[0]) + 2 * reach + DAY

    def fill(group: Group, block: tuple[Ints, Ints]) -> None:
        rows, entity = block
        history = History(columns, rows, (entity - entity[0]) * stride, delay_days * DAY)
        group.store_sources(history)
        asked = np.flatnonzero(rows >= first_row) if first_row else slice(None)
        if len(places := rows[asked] - first_row):
            for feature, values in group.values(history, asked):
                out[feature.name][places] = values.astype(feature.dtype, copy=False)

    with ThreadPoolExecutor(min(cpu_count(), _MAX_THREADS)) as pool:
        for group in groups(features, in_row_order):
            if group.entity.columns:
                blocks = _by_entity(columns[group.entity.key], 2**61 // stride)
            else:
                blocks = _in_turn(first_row, len(tx))
            list(pool.map(partial(fill, group), blocks))
    return out


def _codes(tx: pd.DataFrame, entity: Entity, telling: Mapping[str, Telling]) -> Values:
    """Each row with no history stands alone, under a negative code of its own."""
    parts, first = inputs.telling_of(entity, telling), tx[entity.columns[0]]
    if len(entity.columns) == 1 and not any(parts.values()) and are_codes(first):
        return np.asarray(first)
    codes = entity_codes(tx, entity.columns, parts).astype(np.int32)
    alone = np.flatnonzero(codes < 0)
    codes[alone] = -1 - np.arange(len(alone))
    return codes


def _in_turn(first: int, end: int) -> Iterator[tuple[Ints, Ints]]:
    for start in range(first, end, _BLOCK_ROWS):
        yield np.arange(start, min(start + _BLOCK_ROWS, end)), np.zeros(1, dtype=np.int64)


def _by_entity(codes: Values, most_entities: int) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of whole entities: the positions of their rows, entity after entity, and each row's code."""
    packed = sort_by(codes)
    start = 0
    while start < len(packed):
        last = packed[min(start + _BLOCK_ROWS, len(packed)) - 1] >> 32
        last = min(last, (packed[start] >> 32) + most_entities - 1)
        end = int(np.searchsorted(packed, (last + 1) << 32))
        yield unpack(packed[start:end])
        start = end
