"""The work of `fraudsel score` and `fraudsel explain`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from fraudsel.cli.request import Request
from fraudsel.cli.shell import Answer
from fraudsel.cli.text import facts_text, lines
from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.files import write_table
from fraudsel.core.findings import Finding, worst_first
from fraudsel.core.roles import FILE, LINE
from fraudsel.data import read_as, reading
from fraudsel.model.explain import top_cards
from fraudsel.model.model import Scored
from fraudsel.store.projects import is_project
from fraudsel.workflows.run import Run, load_run
from fraudsel.workflows.weekly.project import Project

# Read beyond the look-back, so that a missing day has the weeks around it to be compared with.
_SPARE_DAYS = 14
_REASONS_SHOWN = 8


def open_run(folder: Path, trusted: list[Any], *, model: bool = True) -> tuple[Run, list[str]]:
    """A run, or a project's champion with the quiet days that the project accepts."""
    if not is_project(folder):
        return load_run(folder, trusted, model=model), []
    project = Project(folder)
    return project.champion(trusted, model=model), project.state.accept_days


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
    except OSError, ValueError:
        columns = []
    if columns != list(table.columns):
        raise InputError(f"{path} exists, and fraudsel did not write it. Choose another name, or move it.")


def read_for(run: Run, data: list[str], request: Request, start: str | None) -> pd.DataFrame:
    """The rows and columns that a model needs to score from a day on, read as its own were."""
    spec = run.model.spec
    # Without ids, a row's id is its position among all rows, so every file is read.
    how = {"keep": [*spec.features.columns], "labelled": False, "provenance": not spec.data_schema.has_id}
    if start and spec.data_schema.has_id and run.record.as_of:
        how["start"] = str(
            clock.midnight(start, "--start") - (spec.features.lookback_days + _SPARE_DAYS) * clock.DAY
        )
    return read_as(data, spec.data_schema, **how, **request.reading)


def _write(run: Run, scored: Scored, out: Path, top: int | None) -> list[str]:
    origin = [] if run.model.spec.data_schema.has_id else [FILE, LINE]
    tables = {out: scored.table.join(scored.rows[origin])}
    if top is not None:
        tables[out.with_stem(f"{out.stem}-top")] = top_cards(run.model, scored, top)
    for path, table in tables.items():
        _check_target(path, table)
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, table in tables.items():
        write_table(table, path)
    return [*map(str, tables)]


def score_files(
    folder: Path,
    data: list[str],
    request: Request,
    out: Path,
    start: str | None,
    top: int | None,
    accepted: list[str],
) -> Answer:
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out is {out}. Give a file that ends in .csv or .parquet.")
    run, remembered = open_run(folder, request.trusted)
    tx = read_for(run, data, request, start := start or run.record.as_of)
    scored = run.model.score(tx, start, accept_days=[*remembered, *accepted])
    facts: dict[str, Any] = {"rows": len(scored.table), "alerts": int(scored.table["alert"].sum())}
    if "action" in scored.table:
        facts["actions"] = scored.table["action"].value_counts().to_dict()
    threshold = None if run.model.spec.policy.costs else run.model.threshold
    facts |= {
        "threshold": threshold,
        "start": start,
        "model": run.best.label,
        "files": _write(run, scored, out, top),
    }
    notes = [Finding("reading", "note", note) for note in reading(tx).notes]
    findings = worst_first([*scored.findings, *notes])
    told = {"model": run.best.name, "findings": [*map(asdict, findings)], "notes": [*map(str, findings)]}
    return Answer(facts_text(facts, findings), facts | told)


def explain_one(
    folder: Path, data: list[str], request: Request, transaction: str, accepted: list[str]
) -> Answer:
    run, remembered = open_run(folder, request.trusted)
    table = run.explain(read_for(run, data, request, None), transaction, accept_days=[*remembered, *accepted])
    outcome = {name: table.attrs[name] for name in ("score", "alert", "action") if name in table.attrs}
    strongest = table.loc[table["contribution"].abs().nlargest(_REASONS_SHOWN).index].sort_index()
    reasons = [
        (f"{push:+.2f}", reason)
        for push, reason in zip(strongest["contribution"], strongest["reason"], strict=True)
    ]
    text = f"{facts_text(outcome)}\n\nWhat moved its score most, up (+) and down (-):\n{lines(reasons)}"
    return Answer(
        text, table.attrs | {"features": json.loads(table.to_json(orient="records", double_precision=15))}
    )
