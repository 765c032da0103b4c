"""Rows kept in arrays, found by their id or by their entity in a time that does not depend on the other rows."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fraudsel.core.roles import TIME
from fraudsel.features.ranges import Values

_VACANT = np.iinfo(np.int64).max


class Shelf:
    """Each row has a slot in the ``columns``, which a later row takes over once it is forgotten.

    The columns named in ``keys`` hold entities' codes. A negative code is a row that stands alone.
    """

    def __init__(self, columns: Mapping[str, Values], ids: list[str] | None, keys: Sequence[str]) -> None:
        size = len(columns[TIME])
        self.columns = {name: np.array(np.broadcast_to(values, size)) for name, values in columns.items()}
        self.slots: dict[str | None, int] = {name: slot for slot, name in enumerate(ids or ())}
        self._ids: list[str | None] = [*ids] if ids else [None] * size
        self._vacant: list[int] = []
        self._rows_of = {key: _slots_by_code(self.columns[key]) for key in keys}

    def __len__(self) -> int:
        return len(self._ids) - len(self._vacant)

    def put(self, name: str | None, facts: Mapping[str, Any]) -> int:
        """Keep a row. A fact of None is a blank id."""
        if not self._vacant:
            self._grow()
        slot = self._vacant.pop()
        for column, value in facts.items():
            self.columns[column][slot] = -1 - slot if value is None else value
        self._ids[slot] = name
        if name is not None:
            self.slots[name] = slot
        for key, rows_of in self._rows_of.items():
            if facts[key] is not None:
                insort(rows_of.setdefault(facts[key], array("i")), slot, key=self.columns[TIME].item)
        return slot

    def holds(self, slot: int, facts: Mapping[str, Any]) -> bool:
        kept = [self.columns[column].item(slot) for column in facts]
        given = [-1 - slot if value is None else value for value in facts.values()]
        return all(a == b or (a != a and b != b) for a, b in zip(kept, given, strict=True))

    def beside(self, slot: int, key: str) -> Sequence[int]:
        """The slots of all the rows of this row's entity, in time order."""
        return (
            self._rows_of[key].get(self.columns[key].item(slot), [slot]) if key in self._rows_of else [slot]
        )

    def leading_to(self, slot: int, key: str, span: int) -> Sequence[int]:
        """Those less than ``span`` older, with this row last."""
        rows, time = self.beside(slot, key), self.columns[TIME].item
        end = len(rows) if rows[-1] == slot else rows.index(slot) + 1
        return rows[bisect_right(rows, time(slot) - span, hi=end - 1, key=time) : end]

    def forget_before(self, horizon: int) -> int | None:
        """Returns the latest time forgotten, if any."""
        time = self.columns[TIME]
        if not len(old := np.flatnonzero(time < horizon)):
            return None
        for key, rows_of in self._rows_of.items():
            for code in {code for code in self.columns[key][old].tolist() if code >= 0}:
                rows = rows_of[code]
                del rows[: bisect_right(rows, horizon - 1, key=time.item)]
                if not rows:
                    del rows_of[code]
        for slot in old.tolist():
            self.slots.pop(self._ids[slot], None)
            self._ids[slot] = None
            self._vacant.append(slot)
        latest, time[old] = int(time[old].max()), _VACANT
        return latest

    def _grow(self) -> None:
        size = len(self._ids)
        more = max(size // 4, 256)
        self.columns = {name: np.append(old, np.zeros(more, old.dtype)) for name, old in self.columns.items()}
        self.columns[TIME][size:] = _VACANT
        self._ids += [None] * more
        self._vacant += range(size, size + more)


def _slots_by_code(codes: Values) -> dict[int, array[int]]:
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    distinct, starts = np.unique(codes[order], return_index=True)
    slots, edges = array("i", order.astype(np.intc).tobytes()), [*starts.tolist(), len(order)]
    return {code: slots[edges[i] : edges[i + 1]] for i, code in enumerate(distinct.tolist())}
