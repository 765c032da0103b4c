"""`Project`: a front for the folder that `reselect` keeps."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.store import projects
from fraudsel.store.projects import Week
from fraudsel.workflows.run import Run, load_run


class Project:
    """Reads a folder that `reselect` keeps: ``history``, and the current ``champion()``."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.state = projects.read_state(self.folder)

    @property
    def weeks(self) -> list[Week]:
        """Every revision of every week, oldest first. The last one holds the champion."""
        return sorted(self.state.history, key=lambda week: (week.week, week.revision))

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame([week.model_dump(exclude={"inputs"}) for week in self.weeks])

    def load(self, week: Week, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
        return load_run(self.folder / week.run, trusted, model=model)

    def champion(self, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
        """The latest week's run, whose model is the one to use."""
        if not self.weeks:
            raise InputError(f"The project {self.folder} has no champion yet. Run fraudsel reselect first.")
        return self.load(self.weeks[-1], trusted, model=model)

    def commit(self, week: Week, **changes: Any) -> None:
        state = self.state.replace(history=[*self.state.history, week], **changes)
        projects.write_state(self.folder, state)
        self.state = state
