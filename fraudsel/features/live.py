"""The features of one row at a time, from a memory of the rows within the look-back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.placeholders import id_text
from fraudsel.core.roles import DECLINED, ID, LABEL, LABEL_TIME, REVERSED_TIME, TIME
from fraudsel.features import inputs
from fraudsel.features.batch import groups
from fraudsel.features.entities import Entity, entity_codes, identity
from fraudsel.features.history import DAY, History
from fraudsel.features.inputs import ACCUSED, LABELLED, NO_TIME, REPORTED, WITHDRAWN
from fraudsel.features.ranges import Values
from fraudsel.features.shelf import Shelf
from fraudsel.features.table import FeatureSet

LATE_DAYS = 2
"""How long after newer rows a row may still arrive, or be sent again."""
_LONGEST_SILENCE_DAYS = 30
_TIDY_EVERY = 100
_NO_DATE = pd.Timestamp(0)


def _moment(value: Any) -> np.datetime64:
    return NO_TIME if value is None or value is pd.NaT else np.datetime64(value.value, "ns")


def _shown(time: int) -> str:
    return str(np.datetime64(time, "us").astype("datetime64[s]")).replace("T", " ")


class LiveFeatures:
    """It asks the declarations that a batch asks, about one row of one entity's history. One thread at a time."""

    def __init__(self, features: FeatureSet, tx: pd.DataFrame, *, dated: bool, has_id: bool) -> None:
        declared = features.features
        self._delay_days, self._reach = features.delay_days, features.lookback_days * DAY
        self._groups = groups(declared, features.in_row_order)
        self._entities = {
            one: inputs.telling_of(one, features.telling) for one in inputs.entities_of(declared)
        }
        self._numbers = inputs.number_columns(declared)
        self._place = {feature.name: place for place, feature in enumerate(declared)}
        self._single = np.array([feature.dtype == np.float32 for feature in declared], dtype=bool)
        self._spans = {
            group.entity.key: round(
                DAY * max((f.lookback_days(self._delay_days) for f, _ in group.features), default=0)
            )
            for group in self._groups
        }
        self._recent: list[int] = []
        tx = tx if dated else tx[:0].assign(**{TIME: _NO_DATE})
        self._dated, has_id = dated, has_id and dated

        time = inputs.micros(tx)
        self._newest = int(time[-1]) if len(time) else 0
        first = int(time.searchsorted(self._newest - self._reach - LATE_DAYS * DAY))
        self._forgotten = int(time[first - 1]) if first else None
        tx = tx.iloc[first:]
        columns = (
            {TIME: time[first:]} | inputs.numbers_of(tx, declared) | inputs.labels_of(tx, self._delay_days)
        )
        columns |= {entity.key: self._codes(tx, entity) for entity in self._entities}
        columns |= {f.source.name: np.zeros(len(tx), np.float32) for f in declared if f.source}
        columns[DECLINED] = np.asarray(tx.get(DECLINED, False), dtype=bool)
        ids = list(map(id_text, tx[ID].tolist())) if has_id else None
        self._shelf = Shelf(columns, ids, [g.entity.key for g in self._groups if g.entity.columns])
        self._renew_sources(np.flatnonzero(columns[ACCUSED]))

    def __len__(self) -> int:
        return len(self._shelf)

    def _codes(self, tx: pd.DataFrame, entity: Entity) -> Values:
        telling = self._entities[entity]
        codes = entity_codes(tx, entity.columns, telling)
        known = np.flatnonzero(codes >= 0)
        _, first, which = np.unique(codes[known], return_index=True, return_inverse=True)
        examples = zip(*(tx[column].take(known[first]).tolist() for column in entity.columns), strict=True)
        hashed = -1 - np.arange(len(tx))
        hashed[known] = np.array([identity(entity.columns, one, telling) for one in examples], np.int64)[
            which
        ]
        return hashed

    def add(self, row: Mapping[str, Any]) -> Values:
        """Remember a row as the reader gives it, unless its id is known, and return its built features."""
        if not self._dated:
            # Without times there is no history to keep.
            row = {**row, TIME: _NO_DATE, ID: None}
            self._shelf.forget_before(1)
        time, name = row[TIME].value // 1000, None if row.get(ID) is None else id_text(row[ID])
        self._check_time(time)
        facts: dict[str, Any] = {TIME: time} | {
            column: float(inputs.numbers(row[column])) for column in self._numbers
        }
        for entity, telling in self._entities.items():
            facts[entity.key] = identity(entity.columns, [row[column] for column in entity.columns], telling)
        if (slot := self._shelf.slots.get(name)) is not None:
            if not self._shelf.holds(slot, facts):
                raise InputError(
                    "This id was sent before with another time, amount or entity. Give each transaction its own id."
                )
            return self._values(slot)
        # A row that comes without a label field is genuine until a chargeback says otherwise.
        label, declined = np.float64(row.get(LABEL, 0)), bool(row.get(DECLINED))
        paid, *later = (_moment(row.get(column)) for column in (TIME, LABEL_TIME, REVERSED_TIME))
        labels = inputs.report_inputs(paid, label, later[0], later[1], self._delay_days)
        facts |= {LABELLED: inputs.is_labelled(label, declined), DECLINED: declined}
        slot = self._shelf.put(name, facts | labels)
        if time <= self._newest or labels[ACCUSED]:
            self._renew_sources([slot])
        values = self._values(slot)
        self._tidy(time)
        return values

    def label(self, name: Any, fraud: bool, known_at: pd.Timestamp | None) -> bool:
        """Whether the row is remembered. Saying that a reported fraud is genuine withdraws the report."""
        if (slot := self._shelf.slots.get(id_text(name))) is None:
            return False
        columns = self._shelf.columns
        time = np.datetime64(int(columns[TIME][slot]) * 1000, "ns")
        new = inputs.report_inputs(time, np.float64(1), _moment(known_at), NO_TIME, self._delay_days)
        stands = columns[ACCUSED][slot] and columns[WITHDRAWN][slot] == inputs.NEVER
        columns[LABELLED][slot] = not columns[DECLINED][slot]
        if fraud:
            if stands:
                new[REPORTED] = min(columns[REPORTED][slot], new[REPORTED])
            for column, value in new.items():
                columns[column][slot] = value
            self._renew_sources([slot])
        elif stands:
            columns[WITHDRAWN][slot] = self._newest if known_at is None else new[REPORTED]
        return True

    def _check_time(self, time: int) -> None:
        if not self._reach:
            return
        if self._forgotten is not None and time - self._reach < self._forgotten:
            raise InputError(
                f"This row is of {_shown(time)}, and the scorer has forgotten part of the history that it needs: "
                f"rows may come up to {LATE_DAYS} days late. Check its time, or score old rows with run.score."
            )
        if time - self._newest > max(self._reach, _LONGEST_SILENCE_DAYS * DAY):
            raise InputError(
                f"This row is of {_shown(time)}, and the scorer's history ends on {_shown(self._newest)}. "
                "Check the row's time, or make a new scorer from recent history."
            )

    def _history(self, rows: Any) -> History:
        return History(self._shelf.columns, np.array(rows, dtype=np.intp), None, self._delay_days * DAY)

    def _values(self, slot: int) -> Values:
        values = np.empty(len(self._place))
        for group in self._groups:
            rows = self._shelf.leading_to(slot, group.entity.key, self._spans[group.entity.key])
            for feature, value in group.values(self._history(rows), len(rows) - 1):
                values[self._place[feature.name]] = value
        return np.where(self._single, values.astype(np.float32), values)

    def _renew_sources(self, slots: Any) -> None:
        """A new fraud, or a row that came late, changes what is read off the frauds of its entity."""
        for group in filter(lambda one: one.sources, self._groups):
            key = group.entity.key
            for slot in {int(self._shelf.columns[key][slot]): slot for slot in slots}.values():
                group.store_sources(self._history(self._shelf.beside(slot, key)))

    def _tidy(self, time: int) -> None:
        """Forget by the median of the latest rows' times, so that one mistyped date cannot empty the memory."""
        self._newest = max(self._newest, time)
        self._recent.append(time)
        if len(self._recent) == _TIDY_EVERY:
            horizon = sorted(self._recent)[_TIDY_EVERY // 2] - self._reach - LATE_DAYS * DAY
            if (latest := self._shelf.forget_before(horizon)) is not None:
                self._forgotten = latest if self._forgotten is None else max(latest, self._forgotten)
            self._recent.clear()
