"""A run's folder."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationError

from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_folder, whole
from fraudsel.core.privacy import reason
from fraudsel.engine.cache import library_versions
from fraudsel.model.model import Model
from fraudsel.results import Results, RunRecord
from fraudsel.results.record import FORMAT
from fraudsel.results.review import reviewed
from fraudsel.store import format1, pipelines

RECORD, MODEL, REPORT = "run.json", "model.skops", "report.html"
_TABLES = ("scores", "predictions")


def read_json(path: Path, what: str) -> dict[str, Any]:
    """A run's or a project's JSON file, if this release can read it."""
    try:
        stored = dict(json.loads(path.read_text(encoding="utf-8")))
        newer = stored["format"] > FORMAT
    except FileNotFoundError, NotADirectoryError:
        raise InputError(
            f"{path.parent} is not a fraudsel {what}: it has no {path.name}. Check the path."
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path) from error
    if newer:
        raise InputError(
            f"{path} has format {stored['format']}, and this fraudsel reads up to {FORMAT}. Upgrade it."
        )
    return stored


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or not fraudsel's. Restore it, or choose another folder.")


@dataclass(frozen=True)
class ModelFile:
    """A model's bytes, and the types in them that belong to none of the libraries."""

    data: bytes
    own_types: list[str]

    @classmethod
    def of(cls, model: Model) -> Self:
        data = pipelines.dumps(model.pipelines)
        return cls(data, pipelines.own_types(data))

    def open(self, record: RunRecord, trusted: Iterable[Any]) -> Model:
        """The model, if it still gives the scores that it gave when it was saved."""
        assert record.model is not None
        try:
            model = Model(pipelines.loads(self.data, trusted), record.model)
            if record.model.probe and not np.allclose(
                model.probe(), record.model.probe, rtol=1e-6, atol=1e-9
            ):
                raise ValueError("it no longer gives the scores that it gave when it was saved")
        except Exception as error:  # Another version of a library may fail in any way.
            now = library_versions()
            changed = ", ".join(
                f"{name} {old}" for name, old in record.versions.items() if now.get(name) != old
            )
            if isinstance(error, InputError) and not changed:
                raise
            saved = f"; it was saved with {changed}" * bool(changed)
            raise InputError(
                f"The stored model does not load here ({reason(error)}){saved}. "
                "Refit it from its recipe: fraudsel refit RUN DATA --out NEW, or run.refit(tx)."
            ) from error
        return model


def write_run(folder: StrPath, results: Results, model: ModelFile | None, report: str) -> None:
    record = results.record
    with new_folder(folder) as scratch:
        if model and record.model:
            record = record.replace(model=record.model.replace(own_types=model.own_types))
            (scratch / MODEL).write_bytes(model.data)
        for name in _TABLES:
            getattr(results, name).to_parquet(scratch / f"{name}.parquet", index=False)
        (scratch / REPORT).write_text(report, encoding="utf-8")
        (scratch / RECORD).write_text(json.dumps(record.plain(), indent=1), encoding="utf-8")


def read_run(folder: StrPath, *, model: bool = True) -> tuple[Results, ModelFile | None]:
    """A run of any format, as the current one. Its files are left as they are."""
    path = whole(Path(folder))
    stored = read_json(path / RECORD, "run")
    old = stored["format"] == 1
    try:
        record = RunRecord.model_validate(format1.record(stored) if old else stored)
    except (ValidationError, KeyError, TypeError) as error:
        raise damaged(path / RECORD) from error
    try:
        tables = [pd.read_parquet(path / f"{name}.parquet") for name in _TABLES]
    except (OSError, ValueError) as error:
        raise InputError(
            f"The run in {path} is damaged ({reason(error)}). Restore it, or select again."
        ) from error
    results = Results(reviewed(Results(record, *tables)) if old else record, *tables)
    if not (model and record.model and (path / MODEL).is_file()):
        return results, None
    data = (path / MODEL).read_bytes()
    return results, ModelFile(format1.model_file(data) if old else data, record.model.own_types)
