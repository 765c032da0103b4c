"""The days that a reading asks for: which files to open, and which rows to return."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.schema import ReadOptions
from fraudsel.data import order, sources, times
from fraudsel.data.cells import Intake, Origin
from fraudsel.data.formats import read_file
from fraudsel.data.naming import Columns, Wanted
from fraudsel.data.sources import EARLIEST, LATEST, File, Span


@dataclass(frozen=True)
class Period:
    first: np.datetime64 = EARLIEST
    last: np.datetime64 = LATEST
    last_days: int | None = None

    @classmethod
    def of(cls, start: clock.Day | None, end: clock.Day | None, last_days: int | None) -> Period:
        first = EARLIEST if start is None else clock.midnight(start, "start")
        last = LATEST if end is None else clock.midnight(end, "end")
        if first > last:
            raise InputError(f"start ({first}) is after end ({last}). Swap them.")
        return cls(
            first, last, None if last_days is None else whole_number("last_days", last_days, 0, 100_000)
        )

    @property
    def bounded(self) -> bool:
        return bool(self.first != EARLIEST or self.last != LATEST)

    def __str__(self) -> str:
        ends = (
            f"from {self.first}" * bool(self.first != EARLIEST),
            f"up to {self.last}" * bool(self.last != LATEST),
        )
        return " ".join(ends).strip()

    def files(
        self, files: list[File], mapping: Columns, options: ReadOptions, notes: list[str]
    ) -> list[File]:
        first, last = self.first, self.last
        dated = [(file.named[1], place) for place, file in enumerate(files) if file.named]
        if len(files) == 1 or not dated:
            return files
        if self.last_days is not None:
            newest, place = max(dated)
            span = _peek(files[place], mapping, options)
            newest = min(last, newest, span[1] if span else newest)
            first = max(first, newest - self.last_days * clock.DAY)
        needed = sources.needed(files, (first, last), lambda file: _peek(file, mapping, options), notes)
        if not needed:
            raise self._no_rows(f"the files are named from {min(dated)[0]} to {max(dated)[0]}")
        return needed

    def rows(self, tx: pd.DataFrame) -> pd.DataFrame:
        if not self.bounded:
            return tx
        time = clock.times(tx)
        inside = (time >= self.first) & (time < self.last + clock.DAY)
        if not inside.any():
            first, last = _span(time)
            raise self._no_rows(f"those read run from {first} to {last}")
        return tx if inside.all() else order.take(tx, np.flatnonzero(inside))

    def _no_rows(self, there: str) -> InputError:
        return InputError(f"There are no rows {self}: {there}. Choose other days.")


def _span(time: clock.Times) -> Span:
    return time.min().astype("datetime64[D]"), time.max().astype("datetime64[D]")


def _peek(file: File, mapping: Columns, options: ReadOptions) -> Span | None:
    """The days in one file, from its time column alone."""
    wanted = Wanted({role: name for role, name in mapping.items() if role == "time"}, keep=())
    spans = []
    with suppress(InputError):
        part = read_file(file.path, file.partitions, wanted, options)
        names = wanted.resolve(part.header, part.name).get("time") if len(part.lines) else None
        # One day's file cannot show whether days come first. The reading nearer to its name is taken.
        for day_first in (True, False) if options.day_first is None else (options.day_first,):
            intake = Intake(options.replace(day_first=day_first), Origin([part.name], [part.lines]))
            with suppress(InputError):
                if names:
                    spans.append(
                        _span(times.moments("", [part.columns[n] for n in names], intake, required=True))
                    )
    named = file.named[1] if file.named else LATEST
    return min(spans, key=lambda span: abs(span[1] - named), default=None)
