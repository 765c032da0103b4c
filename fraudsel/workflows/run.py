"""A finished run: its results, its model, and its folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fraudsel.core.clock import Day
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_folder
from fraudsel.core.privacy import reason
from fraudsel.engine.engine import library_versions
from fraudsel.folds import TEST, VALIDATION
from fraudsel.model import Calibration, FraudModel, Rule, judge, scoring
from fraudsel.results import Results, truth_of
from fraudsel.store import pipelines as persist
from fraudsel.workflows.record import FORMAT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INFO, MODEL, REPORT = "run.json", "model.skops", "report.html"


class Run(Results):
    """What `select` returns. ``model`` is a fitted model, or the bytes of a stored one, loaded on first use."""

    def __init__(
        self,
        info: dict[str, Any],
        scores: pd.DataFrame,
        predictions: pd.DataFrame,
        model: FraudModel | bytes | None,
        trusted: Iterable[Any] = (),
    ) -> None:
        super().__init__(info, scores, predictions)
        self._model, self.trusted = model, list(trusted)

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in self.info[self.judged_on].items())
        caveat = ", optimistic" * self.info["optimistic"]
        return (
            f"<Run: {self.best.label} won among {len(self.candidates)}; {self.judged_on} {figures}{caveat}>"
        )

    def _repr_html_(self) -> str:
        from fraudsel.report import notebook_html

        return notebook_html(self)

    def plot(self, grid: str | None = None) -> "Figure":
        """Each metric against a family's parameter; with several families and no ``grid``, them side by side."""
        from fraudsel.plots import overview

        return overview(self, grid)

    @property
    def model(self) -> FraudModel:
        if self._model is None:
            raise InputError(
                "This run has no model: it was made with refit=False, or its model file is gone."
            )
        if isinstance(self._model, bytes):
            self._model = self._load(self._model)
        return self._model

    def _load(self, data: bytes) -> FraudModel:
        try:
            model = FraudModel(persist.loads(data, self.trusted), self.info["model"])
            if not np.allclose(model.probe, self.info["model"]["probe"], rtol=1e-6, atol=1e-9):
                raise ValueError("it no longer gives the scores that it gave when it was saved")
        except Exception as error:  # Another version of a library may fail in any way.
            now, then = library_versions(), self.info["versions"]
            changed = ", ".join(f"{name} {old}" for name, old in then.items() if now.get(name) != old)
            if isinstance(error, InputError) and not changed:
                raise
            saved = f"; it was saved with {changed}" * bool(changed)
            raise InputError(
                f"The stored model does not load here ({reason(error)}){saved}. "
                "Refit it from its recipe: fraudsel refit RUN DATA --out NEW, or run.refit(tx)."
            ) from error
        return model

    def refit(self, tx: pd.DataFrame, **settings: Any) -> "Run":
        """A new run of the winner's stored recipe alone, with this run's settings unless others are given."""
        from fraudsel.workflows.selection import refit

        return refit(self, scoring.through_the_door(tx, self.info["data"]), settings)

    def features_of(
        self, tx: pd.DataFrame, start: Day | None = None, accept_days: Iterable[Day] = ()
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows that `score` would score, and the model's input for them."""
        tx = scoring.through_the_door(tx, self.info["data"])
        return scoring.features_to_score(self.model, tx, start or self.info["as_of"], accept_days)

    def score(
        self, tx: pd.DataFrame, start: Day | None = None, *, accept_days: Iterable[Day] = ()
    ) -> pd.DataFrame:
        """The id, ``score`` and ``alert`` of the raw rows from ``start`` (the run's as_of) on, in time order.

        Earlier rows are history for the features. The result keeps the index of ``tx``.
        """
        return scoring.score_rows(self.model, *self.features_of(tx, start, accept_days))

    def top_cards(
        self, tx: pd.DataFrame, k: int = 100, start: Day | None = None, *, accept_days: Iterable[Day] = ()
    ) -> pd.DataFrame:
        """Each day's k most suspect cards among the rows that `score` scores, with the main reasons."""
        rows, X = self.features_of(tx, start, accept_days)
        return scoring.top_cards(self.model, rows, X, self.model.predict_proba(X)[:, 1], k)

    def thresholds(self, rule: str | None = None, costs: Costs | None = None) -> pd.DataFrame:
        """Apply a threshold rule to each validation fold, and judge each threshold on the test folds.

        ``threshold`` is on the classifier's own scale and ``probability`` on the calibrated one; ``met``
        says whether the rule could be met. Columns that start with ``test_`` are from the test rows.
        """
        costs = costs or self.costs
        parsed = Rule.parse(rule or self.info["decision"]["rule"], costs, dated="day" in self.predictions)
        calibrate, found = Calibration(**self.info["decision"]["calibration"]), []
        test = (
            (truth_of(self.rows(TEST)), self.rows(TEST)["raw_score"].to_numpy())
            if TEST in self.stages
            else None
        )
        for fold, rows in self.rows(VALIDATION).groupby("fold"):
            truth, score = truth_of(rows), rows["raw_score"].to_numpy()
            threshold, met = parsed.choose(truth, score)
            row = {
                "fold": fold,
                "threshold": threshold,
                "probability": calibrate(np.array([threshold]))[0],
                "met": met,
            }
            row |= judge(truth, score >= threshold, costs)
            if test:
                row |= {
                    f"test_{name}": value
                    for name, value in judge(test[0], test[1] >= threshold, costs).items()
                }
            found.append(row)
        return pd.DataFrame(found)

    def save(self, folder: StrPath) -> Path:
        """Write the run and its report to a new or empty folder, or over an earlier run."""
        from fraudsel.report import render

        with new_folder(folder, last=INFO) as scratch:
            if self._model is not None:
                data = self._model if isinstance(self._model, bytes) else persist.dumps(self._model.pipelines)
                if not isinstance(self._model, bytes):
                    self.info["model"]["own_types"] = persist.own_types(data)
                (scratch / MODEL).write_bytes(data)
            self.scores.to_parquet(scratch / "scores.parquet", index=False)
            self.predictions.to_parquet(scratch / "predictions.parquet", index=False)
            (scratch / REPORT).write_text(render(self), encoding="utf-8")
            (scratch / INFO).write_text(json.dumps(self.info, indent=1, allow_nan=False), encoding="utf-8")
        return Path(folder)


def read_record(path: Path, what: str) -> dict[str, Any]:
    """A run's or a project's JSON file, if this release can read it."""
    try:
        record = dict(json.loads(path.read_text(encoding="utf-8")))
        newer = record["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{path.parent} is not a fraudsel {what}: it has no {path.name}. Check the path."
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or not fraudsel's. Restore it, or choose another folder."
        ) from error
    if newer:
        raise InputError(
            f"{path} has format {record['format']}, and this fraudsel reads up to {FORMAT}. Upgrade it."
        )
    return record


def load_run(folder: StrPath, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
    """Open a saved run. No code runs from its files: a model made of your own classes needs them in ``trusted``.

    ``model=False`` opens the results alone, and needs no trust.
    """
    path, trusted = Path(folder), list(trusted)
    info, data = read_record(path / INFO, "run"), None
    if model and (path / MODEL).is_file():
        persist.check_trust(info["model"].get("own_types", []), trusted)
        data = (path / MODEL).read_bytes()
    try:
        scores, predictions = (
            pd.read_parquet(path / f"{name}.parquet") for name in ("scores", "predictions")
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"The run in {path} is damaged ({reason(error)}). Restore it, or select again."
        ) from error
    return Run(info, scores, predictions, data, trusted)
