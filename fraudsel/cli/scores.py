"""The work of `fraudsel score`."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from fraudsel.cli.reading import Source
from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.files import write_table
from fraudsel.core.roles import FILE, LINE
from fraudsel.data import reading
from fraudsel.features import lookback_days
from fraudsel.model import scoring
from fraudsel.workflows import Run, load_run
from fraudsel.workflows.weekly.project import STATE, Project

# Read beyond the look-back, so that a missing day has the weeks around it to be compared with.
_SPARE_DAYS = 14


def open_run(folder: Path, trusted: list[Any], *, model: bool = True) -> tuple[Run, list[str]]:
    """A run, or a project's champion with the quiet days that the project accepts."""
    if not (folder / STATE).exists():
        return load_run(folder, trusted, model=model), []
    project = Project(folder)
    return project.champion(trusted, model=model), project.state["accept_days"]


def _check_target(path: Path, table: pd.DataFrame) -> None:
    """An existing file is replaced only if it is an earlier output of this kind, known by its columns."""
    if not path.exists():
        return
    try:
        columns = (
            pq.read_schema(path).names
            if path.suffix.lower() == ".parquet"
            else list(pd.read_csv(path, nrows=0))
        )
    except (OSError, ValueError):
        columns = []
    if columns != list(table.columns):
        raise InputError(f"{path} exists, and fraudsel did not write it. Choose another name, or move it.")


def score_files(
    folder: Path, source: Source, out: Path, start: str | None, top: int | None, accept_days: list[str]
) -> dict[str, Any]:
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out is {out}. Give a file that ends in .csv or .parquet.")
    run, accepted = open_run(folder, source.trusted)
    spec, data, start = run.model.spec, run.info["data"], start or run.info["as_of"]
    source.as_in(data)
    how = {"keep": spec["named"], "labelled": False, "provenance": not data["has_id"]}
    if start and data["has_id"] and run.info["as_of"]:
        back = lookback_days(spec["build"], spec["delay_days"]) if spec["build"] else 0
        how["start"] = str(clock.midnight(start, "--start") - (back + _SPARE_DAYS) * clock.DAY)
    tx = source.read(**how)
    rows, X = scoring.features_to_score(run.model, tx, start, [*accepted, *accept_days])
    scores = scoring.score_rows(run.model, rows, X)
    tables = {out: scores.join(rows[[FILE, LINE]]) if how["provenance"] else scores}
    if top is not None:
        tables[out.with_stem(f"{out.stem}-top")] = scoring.top_cards(
            run.model, rows, X, scores["score"].to_numpy(), top
        )
    for path, table in tables.items():
        _check_target(path, table)
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, table in tables.items():
        write_table(table, path)
    counts = {"rows": len(scores), "alerts": int(scores["alert"].sum()), "threshold": run.model.threshold}
    return counts | {
        "start": start,
        "model": run.best.name,
        "files": [*map(str, tables)],
        "notes": reading(tx).notes,
    }
