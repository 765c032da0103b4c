"""Logging a run to MLflow, and the model that MLflow loads from it."""

import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from fraudsel.core.arrays import digest
from fraudsel.core.errors import InputError, import_extra
from fraudsel.core.files import StrPath
from fraudsel.core.findings import DataWarning, Finding, worst_first
from fraudsel.core.privacy import masked, reason
from fraudsel.model.model import Model
from fraudsel.results import RunRecord
from fraudsel.store.runs import RECORD, REPORT, read_run

# What MLflow is told unless the user's environment says otherwise.
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # By its own defaults it would try a store that is down for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    # It would upload the project files of whatever folder the job runs in.
    "MLFLOW_UV_AUTO_DETECT": "false",
}
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_LONGEST_PARAMETER = 6000


class Saveable(Protocol):
    """A `Run`, which logs itself after a refit and so cannot be imported here."""

    record: RunRecord

    def save(self, folder: StrPath) -> Path: ...


@dataclass(frozen=True)
class _Served:
    model: Model
    as_of: str | None

    def predict(self, model_input: pd.DataFrame, params: dict[str, str] | None = None) -> pd.DataFrame:
        scored = self.model.score(model_input, (params or {}).get("start") or self.as_of)
        for finding in scored.findings:
            warnings.warn(str(finding), DataWarning, stacklevel=2)
        return scored.table


def _load_pyfunc(path: str) -> _Served:
    """MLflow's entry point. Its models name the code that loads them, so loading one is trusting it."""
    results, stored = read_run(path)
    assert stored
    return _Served(stored.open(results.record, stored.own_types), results.record.as_of)


@contextmanager
def _environment() -> Iterator[None]:
    added = {name: value for name, value in _ENVIRONMENT.items() if name not in os.environ}
    os.environ.update(added)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*input example")  # An example would be someone's payment.
            yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _reach_database(uri: str) -> str | None:
    """Connect once, since MLflow would retry for minutes. Returns a place for artifacts beside an SQLite file."""
    engine = import_extra("sqlalchemy", "mlflow").create_engine(uri)
    folder = Path(engine.url.database).resolve().parent if engine.name == "sqlite" else None
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    engine.connect().close()
    engine.dispose()
    return (folder / "mlartifacts").as_uri() if folder else None


def _figures(record: RunRecord) -> dict[str, float]:
    stages = {"validation": record.validation, "test": record.test}
    if record.weekly:
        stages["headline"] = record.weekly.how_good.values
    stages["alerts"] = (record.decision.test or record.decision.validation).model_dump(exclude_none=True)
    named = {f"{stage}_{name}": value for stage, values in stages.items() for name, value in values.items()}
    return {re.sub(r"[^\w.-]", "_", name.replace("@", "_at_")): value for name, value in named.items()}


def _parameters(record: RunRecord) -> dict[str, str]:
    given = record.plain()["settings"] | {"best": record.best, "as_of": record.as_of}
    return {name: masked(value)[:_LONGEST_PARAMETER] for name, value in given.items() if value is not None}


def _tags(record: RunRecord) -> dict[str, str]:
    tags = {"fraudsel.version": record.versions["fraudsel"], "fraudsel.data": record.data.fingerprint}
    if weekly := record.weekly:
        week = digest(weekly.history, weekly.reason, record.data.fingerprint, record.validation)
        tags |= {"fraudsel.verdict": weekly.verdict, "fraudsel.week": week}
    return tags


def _write_artifacts(mlflow: Any, run: Saveable, scratch: Path) -> Path:
    saved, artifacts = run.save(scratch / "run"), scratch / "artifacts"
    artifacts.mkdir()
    for name in (REPORT, RECORD):
        (artifacts / name).write_bytes((saved / name).read_bytes())
    if run.record.model:
        # The model scores without the rows that judged it, which hold ids, amounts and labels.
        pd.read_parquet(rows := saved / "predictions.parquet")[:0].to_parquet(rows, index=False)
        start = mlflow.types.ParamSchema([mlflow.types.ParamSpec("start", "string", "")])
        mlflow.pyfunc.save_model(
            artifacts / "model",
            loader_module=__name__,
            data_path=str(saved),
            signature=mlflow.models.ModelSignature(params=start),
            # fraudsel comes from a checkout, and a package of that name in an index would be a stranger's.
            pip_requirements=[
                f"{name}=={at}" for name, at in run.record.versions.items() if name != "fraudsel"
            ],
        )
    return artifacts


def _log(mlflow: Any, run: Saveable, uri: str) -> None:
    place = _reach_database(uri) if re.split("[+:]", uri)[0] in _DATABASES else None
    client, name = mlflow.MlflowClient(uri), os.environ.get("MLFLOW_EXPERIMENT_NAME", "fraudsel")
    found, tags = client.get_experiment_by_name(name), _tags(run.record)
    experiment = found.experiment_id if found else client.create_experiment(name, place)
    if week := tags.get("fraudsel.week"):
        # A repeated week is logged only if its first logging did not finish.
        same = f"tags.`fraudsel.week` = '{week}' and attributes.status = 'FINISHED'"
        if client.search_runs([experiment], same, max_results=1):
            return
    label = next(entry.label for entry in run.record.candidates if entry.name == run.record.best)
    title = " ".join(filter(None, [run.record.as_of, label]))
    run_id = client.create_run(experiment, tags=tags, run_name=title[:250]).info.run_id
    try:
        params = [mlflow.entities.Param(*pair) for pair in _parameters(run.record).items()]
        now = int(pd.Timestamp.now("UTC").timestamp() * 1000)
        client.log_batch(
            run_id, [mlflow.entities.Metric(*pair, now, 0) for pair in _figures(run.record).items()], params
        )
        with tempfile.TemporaryDirectory(prefix="fraudsel-") as scratch:
            client.log_artifacts(run_id, str(_write_artifacts(mlflow, run, Path(scratch))))
    except Exception:
        with suppress(Exception):
            client.set_terminated(run_id, "FAILED")
        raise
    client.set_terminated(run_id)


def log(run: Saveable, uri: str) -> list[Finding]:
    """Log a run's settings, figures, report and model. Whatever goes wrong comes back as a warning."""
    try:
        with _environment():
            _log(import_extra("mlflow", "mlflow"), run, uri)
    except Exception as error:  # A store can fail in any way, and none of them may cost the run.
        # An address can hold a password.
        hidden = Exception(re.sub(r"://[^/\s]*@", "://", str(error)))
        why = str(error) if isinstance(error, InputError) else reason(hidden).removeprefix("Exception: ")
        text = f"The run was not logged to MLflow: {why.rstrip('.')}."
        return [
            Finding("mlflow_failed", "warning", text, "The run itself is whole. Mend that, and run again.")
        ]
    return []


def logged[AnyRun: Saveable](run: AnyRun, uri: str | None) -> AnyRun:
    """The run, after logging it if there is a store, and with any failure to do so among its findings."""
    if uri and (failed := log(run, uri)):
        run.record = run.record.replace(findings=worst_first([*run.record.findings, *failed]))
        vars(run).pop("info", None)  # A view of the record, which is kept once it has been asked for.
    return run
