"""`Project`: a front for the folder that `reselect` keeps."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.clock import Day
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.model.scorer import Scorer
from fraudsel.store import projects
from fraudsel.store.projects import ProjectState
from fraudsel.workflows.run import Run, load_run
from fraudsel.workflows.weekly.rollback import roll_back
from fraudsel.workflows.weekly.standing import in_use

_COLUMNS = ["week", "revision", "as_of", "verdict", "champion", "label", "run", "forced", "reason", "source"]


class Project:
    """A folder that `reselect` keeps. Each call reads it anew, so a long-lived object sees every later week."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        projects.read_state(self.folder)

    @property
    def state(self) -> ProjectState:
        return projects.read_state(self.folder)

    @property
    def history(self) -> pd.DataFrame:
        """A row per run or rollback, oldest first, with its headline figures. ``in_use`` marks the champion's run.

        ``source`` says on which days the figures were measured: ``deployed`` (when earlier fits were in use), ``test``
        (the first week's test folds) or ``optimistic`` (the folds that also chose the model).
        """
        history = self.state.history
        current = in_use(history)
        facts = pd.DataFrame([dict(week) for week in history], columns=_COLUMNS)
        figures = pd.DataFrame([week.figures for week in history])
        return pd.concat([facts.assign(in_use=[week is current for week in history]), figures], axis=1)

    def champion(self, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
        """The run whose model is in use: the latest that was neither held nor rolled back."""
        history = self.state.history
        if (week := in_use(history)) is None:
            mend = "Run fraudsel reselect first."
            if history:
                mend = (
                    f"Its model was held. {history[-1].reason} Mend that and reselect again, or pass --force."
                )
            raise InputError(f"The project {self.folder} has no champion yet. {mend}")
        if not (self.folder / week.run).is_dir():
            raise InputError(
                f"The model in use, {self.folder / week.run}, is gone. Restore it, run fraudsel reselect "
                "again, or go back to an earlier one with fraudsel rollback."
            )
        return load_run(self.folder / week.run, trusted, model=model)

    def scorer(self, history: pd.DataFrame, *, labels: Any = None, trusted: Iterable[Any] = ()) -> Scorer:
        """The champion's scorer of one payment at a time, with the quiet days that the project accepts."""
        return self.champion(trusted).scorer(history, labels=labels, accept_days=self.state.accept_days)

    def rollback(self, to: Day | None = None) -> Run:
        """Put the previous model back to use, or that of the week ``to``, and return its run."""
        return roll_back(self.folder, to)
