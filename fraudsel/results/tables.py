"""Views of the long table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError, nearest
from fraudsel.folds import TEST, VALIDATION
from fraudsel.results.record import Entry, RunRecord
from fraudsel.search import compare

SUMMARY_ROWS = (
    "Best estimated parameters",
    "Validation performance",
    "Test performance",
    "Optimal parameter(s)",
    "Optimal test performance",
)


class Tables:
    """``scores`` is the result, and ``record`` says what its candidates, folds and metrics are."""

    def __init__(self, record: RunRecord, scores: pd.DataFrame) -> None:
        self.record, self.scores = record, scores

    @property
    def candidates(self) -> list[Entry]:
        return self.record.candidates

    @property
    def best(self) -> Entry:
        """The winner: its ``name``, ``label`` and ``params``."""
        return next(entry for entry in self.candidates if entry.name == self.record.best)

    @property
    def titles(self) -> dict[str, str]:
        """Each metric's title by its name. The first metric chose."""
        return {metric.name: metric.title for metric in self.record.metrics}

    @property
    def folds(self) -> pd.DataFrame:
        """Each fold's first and last days, its counts, and why it was left out if it was."""
        table = pd.DataFrame([dict(fold) for fold in self.record.folds])
        return table.loc[:, table.notna().any() | (table.columns == "left_out")]

    @cached_property
    def stages(self) -> list[str]:
        return [stage for stage in (TEST, VALIDATION, "train") if stage in set(self.scores["stage"].unique())]

    def metric(self, name: str | None = None) -> str:
        """A metric's name from its name or title; by default, the one that chose."""
        names = {text: key for key, title in self.titles.items() for text in (key, title)}
        if name is not None and name not in names:
            raise InputError(f"This run has no metric {name!r}. {nearest(name, self.titles)}")
        return next(iter(self.titles)) if name is None else names[name]

    def sign(self, metric: str) -> int:
        return next(1 if one.greater_is_better else -1 for one in self.record.metrics if one.name == metric)

    def family(self, grid: str | None = None) -> list[Entry]:
        entries = [entry for entry in self.candidates if grid in (None, entry.grid)]
        if not entries:
            raise InputError(
                f"This run has no grid {grid!r}. {nearest(str(grid), (e.grid for e in self.candidates))}"
            )
        return entries

    def by_fold(self, stage: str, metric: str | None = None) -> pd.DataFrame:
        """A row per candidate name and a column per fold. NaN marks a fold that was not scored."""
        rows = self.scores[(self.scores["stage"] == stage) & (self.scores["metric"] == self.metric(metric))]
        names = list(dict.fromkeys(entry.name for entry in self.candidates))
        return rows.pivot(index="candidate", columns="fold", values="value").reindex(names)

    @cached_property
    def _moments(self) -> dict[tuple[str, str], pd.DataFrame]:
        wide = {
            (stage, metric): self.by_fold(stage, metric) for stage in self.stages for metric in self.titles
        }
        return {
            key: pd.DataFrame(
                {"mean": one.mean(axis=1, skipna=False), "std": one.std(axis=1, ddof=0, skipna=False)}
            )
            for key, one in wide.items()
        }

    def means(self, stage: str, metric: str | None, entries: Sequence[Entry]) -> pd.DataFrame:
        """The mean and spread (ddof 0) of each entry. Both are NaN unless it has every fold of the stage."""
        empty = pd.DataFrame(columns=["mean", "std"], dtype=float)
        return self._moments.get((stage, self.metric(metric)), empty).reindex(
            [entry.name for entry in entries]
        )

    def chosen(
        self, stage: str = VALIDATION, metric: str | None = None, grid: str | None = None
    ) -> Entry | None:
        """The best of a family, or of all, on one stage. Of equal means, the first wins."""
        entries = self.family(grid)
        means = self.sign(self.metric(metric)) * self.means(stage, metric, entries)["mean"].to_numpy()
        return None if np.isnan(means).all() else entries[int(np.nanargmax(means))]

    def _table(self, entries: Sequence[Entry]) -> pd.DataFrame:
        table: dict[str, Any] = {"Parameters": [entry.params for entry in entries]}
        for stage in self.stages:
            for metric, title in self.titles.items():
                moments = self.means(stage, metric, entries)
                table[f"{title} {stage.title()}"] = moments["mean"].to_numpy()
                table[f"{title} {stage.title()} Std"] = moments["std"].to_numpy()
        table["Parameters summary"] = [entry.summary for entry in entries]
        table["Execution time"] = np.array([entry.seconds for entry in entries], dtype=float)
        for column, field in (("Grid", "grid"), ("Candidate", "name"), ("Status", "status")):
            table[column] = [getattr(entry, field) for entry in entries]
        return pd.DataFrame(table)

    def table(self, grid: str | None = None) -> pd.DataFrame:
        """The handbook's table: a row per candidate. "Execution time" is seconds per fold."""
        return self._table(self.family(grid))

    def compare(self, metric: str | None = None) -> pd.DataFrame:
        """Each family's chosen candidate, side by side. A family with none shows why in "Status"."""
        grids = dict.fromkeys(entry.grid for entry in self.candidates)
        longest = {grid: max(self.family(grid), key=lambda entry: entry.dropped_after or 0) for grid in grids}
        return self._table(
            [self.chosen(VALIDATION, metric, grid) or longest[grid] for grid in grids]
        ).set_index("Grid")

    def summary(self, grid: str | None = None, metrics: Sequence[str] | None = None) -> pd.DataFrame:
        """The handbook's five rows for each metric. The last two use hindsight: they show what the choice cost."""
        several = len({entry.grid for entry in self.family(grid)}) > 1

        def name(entry: Entry | None) -> Any:
            return None if entry is None else entry.label if several or not entry.varied else entry.summary

        def figure(stage: str, metric: str, entry: Entry | None) -> str | None:
            mean, std = self.means(stage, metric, [entry]).iloc[0] if entry else (np.nan, np.nan)
            return None if np.isnan(mean) else f"{mean:.3f}+/-{std:.3f}"

        columns = {}
        for metric in map(self.metric, metrics or self.titles):
            pick, best = self.chosen(VALIDATION, metric, grid), self.chosen(TEST, metric, grid)
            figures = [figure(stage, metric, pick) for stage in (VALIDATION, TEST)]
            columns[self.titles[metric]] = [name(pick), *figures, name(best), figure(TEST, metric, best)]
        return pd.DataFrame(columns, index=SUMMARY_ROWS, dtype=object)

    @cached_property
    def tie_margin(self) -> float:
        """The largest gap to the best that the validation folds' noise explains. It is one for all candidates."""
        values = self.sign(self.metric()) * self.by_fold(VALIDATION).to_numpy()
        return compare.margin(values, self.record.overlap)

    def leaderboard(self) -> pd.DataFrame:
        """Candidates by the metric that chose, best first.

        ``gap`` is how far one trails the best, on the validation folds that both have. It is ``tied``
        when that gap is within `tie_margin`.
        """
        wide = self.sign(self.metric()) * self.by_fold(VALIDATION)
        first = {entry.name: entry for entry in self.candidates[::-1]}
        entries = [first[name] for name in wide.index]
        gap = compare.gaps(wide.to_numpy())
        sound = np.array([entry.failure is None for entry in entries])
        complete = wide.notna().all(axis=1).to_numpy()
        board = pd.DataFrame({
            "candidate": wide.index.to_numpy(),
            "label": [entry.label for entry in entries],
            VALIDATION: self.means(VALIDATION, None, entries)["mean"].to_numpy(),
            TEST: self.means(TEST, None, entries)["mean"].to_numpy(),
            "gap": gap,
            "tied": (complete | sound) & (gap <= self.tie_margin),
            "seconds": np.array([entry.seconds for entry in entries], dtype=float),
            "status": [entry.status for entry in entries],
        })  # fmt: skip
        return board.iloc[np.lexsort((gap, ~complete))].reset_index(drop=True)
