"""A finished run: its results, its model, and its folder."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from fraudsel.core.clock import Day
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.core.findings import DataWarning
from fraudsel.data import conform, require_roles
from fraudsel.model import explain
from fraudsel.model.model import Model, Scored
from fraudsel.model.scorer import Scorer
from fraudsel.results import Results
from fraudsel.store import pipelines
from fraudsel.store.runs import ModelFile, read_run, write_run
from fraudsel.workflows import tracking
lazy from fraudsel.plots import overview
lazy from fraudsel.report import notebook_html, render
lazy from fraudsel.workflows.selection import refit_setup, run_selection


class Run(Results):
    """What `select` returns, and `load_run` opens. A stored model is loaded on first use."""

    def __init__(
        self, results: Results, model: Model | ModelFile | None, trusted: Iterable[Any] = ()
    ) -> None:
        super().__init__(results.record, results.scores, results.predictions)
        self._model, self.trusted = model, list(trusted)

    def __repr__(self) -> str:
        record = self.record
        figures = ", ".join(
            f"{name} {value:.3f}" for name, value in (record.test or record.validation).items()
        )
        said = [record.hardest.sentence] if record.hardest else []
        said += [finding.text for finding in self.findings if finding.severity == "problem"]
        remarks = ", optimistic" * record.optimistic + "".join(f"\n  {one}" for one in dict.fromkeys(said))
        return (
            f"<Run: {self.best.label} won among {len(self.candidates)}; {self.judged_on} {figures}{remarks}>"
        )

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def plot(self, grid: str | None = None) -> Figure:
        """Each metric against a family's parameter; with several families and no ``grid``, them side by side."""
        return overview(self, grid)

    @property
    def model(self) -> Model:
        """The winner, fitted on the latest labelled rows, with its calibration and its policy."""
        if self._model is None:
            raise InputError(
                "This run has no model: it was made with refit=False, or its model file is gone."
            )
        if isinstance(self._model, ModelFile):
            self._model = self._model.open(self.record, self.trusted)
        return self._model

    def refit(self, tx: pd.DataFrame, *, labels: Any = None, **settings: Any) -> Run:
        """A new run of the winner's recipe alone, on rows read as this run's were.

        It keeps this run's entities and settings, unless others are given. ``labels`` is a newer feed.
        """
        schema = self.record.data
        tx = conform(tx, schema, labels)
        require_roles(
            tx, *(role for role in ("declined", "weight") if role in schema.columns), purpose="This run"
        )
        made = run_selection(refit_setup(self, tx, self.trusted, settings))
        return tracking.logged(Run(made.results(), made.model, self.trusted), settings.get("mlflow"))

    def _scored(self, tx: pd.DataFrame, start: Day | None, accept_days: Iterable[Day], labels: Any) -> Scored:
        scored = self.model.score(tx, start or self.record.as_of, accept_days=accept_days, labels=labels)
        for finding in scored.findings:
            warnings.warn(str(finding), DataWarning, stacklevel=3)
        return scored

    def score(
        self,
        tx: pd.DataFrame,
        start: Day | None = None,
        *,
        accept_days: Iterable[Day] = (),
        labels: Any = None,
    ) -> pd.DataFrame:
        """The id, ``score`` and ``alert`` of the raw rows from ``start`` (the run's as_of) on, in time order.

        With the cost of a false decline there is an ``action`` too. Earlier rows are history for the features,
        and ``labels`` is a newer feed for them. The result keeps the index of ``tx``.
        """
        return self._scored(tx, start, accept_days, labels).table

    def top_cards(
        self,
        tx: pd.DataFrame,
        k: int = 100,
        start: Day | None = None,
        *,
        accept_days: Iterable[Day] = (),
        labels: Any = None,
    ) -> pd.DataFrame:
        """Each day's k most suspect cards among the rows that `score` scores, with the main reasons."""
        return explain.top_cards(self.model, self._scored(tx, start, accept_days, labels), k)

    def explain(
        self, tx: pd.DataFrame, transaction_id: Any, *, accept_days: Iterable[Day] = (), labels: Any = None
    ) -> pd.DataFrame:
        """Why one transaction got its score: each ``feature``, its ``value``, its ``contribution`` and a ``reason``.

        The largest contribution comes first. ``attrs`` holds the score and the alert.
        """
        return explain.explain(self.model, tx, transaction_id, accept_days=accept_days, labels=labels)

    def scorer(self, history: pd.DataFrame, *, labels: Any = None, accept_days: Iterable[Day] = ()) -> Scorer:
        """A scorer of one payment at a time, which starts from these raw rows and remembers those that follow."""
        return Scorer(self.model, history, labels=labels, accept_days=accept_days)

    def save(self, folder: StrPath) -> Path:
        """Write the run and its report to a new or empty folder, or over an earlier run."""
        stored = ModelFile.of(self._model) if isinstance(self._model, Model) else self._model
        write_run(folder, self, stored, render(self))
        return Path(folder)


def load_run(folder: StrPath, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
    """Open a saved run. No code runs from its files: a model made of your own classes needs them in ``trusted``.

    ``model=False`` opens the results alone, and needs no trust.
    """
    (results, stored), trusted = read_run(folder, model=model), list(trusted)
    if stored:
        pipelines.check_trust(stored.own_types, trusted)
    return Run(results, stored, trusted)
