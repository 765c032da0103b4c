"""Our figures beside the handbook's: the comparison, its text and its folder."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_folder
from fraudsel.core.settings import Machine
from fraudsel.data import simulate
from fraudsel.handbook.compute import compare, compute, handbook_days
from fraudsel.handbook.published import CREDIT, FIRST_FOLD
from fraudsel.handbook.tables import ILLUSTRATIVE, TABLES, grids
from fraudsel.workflows.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """``rows`` has a row per published figure, and ``runs`` the run behind each table.

    A row that misses its bound has ``ok`` false. Its ``cause`` is filled if the miss has been traced.
    """

    rows: pd.DataFrame
    runs: dict[str, Run]

    @property
    def misses(self) -> pd.DataFrame:
        return self.rows[~self.rows["ok"]]

    @property
    def ok(self) -> bool:
        """Whether every figure is within its bound, but for misses that are named with a traced cause."""
        return bool((self.misses["cause"] != "").all())

    def __repr__(self) -> str:
        return f"<Reproduction of {', '.join(self.runs)}: {self._verdict()}>"

    def _verdict(self) -> str:
        traced, total = int((self.misses["cause"] != "").sum()), len(self.rows)
        counts = {
            "missed for a traced cause": traced,
            "missed with no known cause": len(self.misses) - traced,
        }
        rest = "".join(f"; {count} {what}" for what, count in counts.items() if count)
        return f"{total - len(self.misses)} of {total} figures are within their bounds{rest}"

    def text(self) -> str:
        """Each table beside the published one, with its summaries; then the misses and the verdict."""
        blocks = [block for table in self.runs for block in self._blocks(table)]
        for miss in self.misses.itertuples():
            candidate = f"{miss.family} {miss.params}".strip()
            line = (
                f"Missed: {miss.table}, {candidate}, {miss.stage} {miss.metric}: ours {miss.ours:.6f}, "
                f"published {miss.published:.6f}, bound {miss.bound:g}. {miss.cause}"
            )
            blocks.append(textwrap.fill(line, 110, subsequent_indent="  "))
        return "\n\n".join([*blocks, textwrap.fill(CREDIT, 110), f"{self._verdict()}."])

    def _blocks(self, table: str) -> Iterator[str]:
        run, rows = self.runs[table], self.rows[self.rows["table"] == table]
        yield f"{table}\n{'=' * len(table)}"
        for stage, figures in rows.groupby("stage", sort=False):
            digits = 0 if stage == FIRST_FOLD else 4
            cells: dict[str, dict[str, str]] = {}
            for row in figures.itertuples():
                cell = f"{row.ours:.{digits}f} ({row.published:.{digits}f}){' ' if row.ok else '*'}"
                column = cells.setdefault(run.titles.get(row.metric, row.metric.replace("_", " ")), {})
                column[f"{row.family} {row.params}"] = cell
            yield f"{stage.capitalize()}: ours (published)\n{pd.DataFrame(cells).to_string()}"
        if table == ILLUSTRATIVE:  # It has nothing to tune, and no test stage.
            return
        for family in _tuned(run):
            yield f"Summary of {family}\n{run.summary(grid=family).to_string()}"
        shown = ["Parameters summary", *(f"{title} Test" for title in run.titles.values())]
        chosen = (
            run.compare()[shown].astype({shown[0]: str}).to_string(float_format="%.3f", index_names=False)
        )
        yield f"Each family's best on validation, by {run.titles[run.metric()].lower()}\n{chosen}"

    def to_dict(self) -> dict[str, Any]:
        """The verdict and the rows as JSON-plain data."""
        rows = json.loads(self.rows.to_json(orient="records"))
        misses = [row for row in rows if not row["ok"]]
        return {"ok": self.ok, "tables": list(self.runs), "misses": misses, "rows": rows, "credit": CREDIT}

    def save(self, folder: StrPath) -> Path:
        """Write the comparison, as CSV and as text, and each table's figures."""
        with new_folder(folder) as scratch:
            self.rows.to_csv(scratch / "comparison.csv", index=False)
            (scratch / "comparison.txt").write_text(self.text() + "\n", encoding="utf-8")
            for table, run in self.runs.items():
                run.table().to_csv(scratch / f"{table}.csv", index=False)
                run.plot().savefig(scratch / f"{table}.png")
                for family in _tuned(run):
                    run.plot(family).savefig(scratch / f"{table}-{family.lower().replace(' ', '-')}.png")
        return Path(folder)


def _tuned(run: Run) -> list[str]:
    """The families that have more than one candidate."""
    return list(dict.fromkeys(entry.grid for entry in run.candidates if entry.varied))


def reproduce(
    tables: str | Sequence[str] | None = None, *, tx: pd.DataFrame | None = None, **machine: Any
) -> Reproduction:
    """Compute the handbook's tables (by default all of them) and compare them with the published ones.

    Without ``tx``, the handbook's transactions are simulated. ``machine`` takes `select`'s ``n_jobs``,
    ``scheduler``, ``cache``, ``cache_gb`` and ``progress``.

    >>> reproduce("illustrative", n_jobs=1)
    <Reproduction of illustrative: 30 of 30 figures are within their bounds>
    """
    options = Machine.of(machine).given
    names = TABLES if tables is None else [tables] if isinstance(tables, str) else tables
    # Built first, so that a wrong name or a missing extra stops the job before minutes of fitting.
    wanted = {table: grids(table) for table in names}
    if not wanted:
        raise InputError(f"No table is named. Choose from: {', '.join(TABLES)}; or give None for all.")
    if set(wanted) != {ILLUSTRATIVE}:
        tx = simulate() if tx is None else handbook_days(tx)
    runs = {table: compute(table, families, tx, **options) for table, families in wanted.items()}
    rows = [compare(table, wanted[table], run) for table, run in runs.items()]
    return Reproduction(pd.concat(rows, ignore_index=True), runs)
