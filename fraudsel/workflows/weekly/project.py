"""A project folder: every week's run, and one small file that says which of them count.

A run's folder is written whole before ``project.json`` is replaced in one step, so a kill or a full disk
leaves the project as it was.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_file, remove_leftovers
from fraudsel.workflows.record import FORMAT
from fraudsel.workflows.run import REPORT, Run, load_run, read_record

STATE, WEEKS, CACHE, _LOCK = "project.json", "weeks", "cache", ".fraudsel-lock"


@dataclass(frozen=True)
class Week:
    """A line of the history. ``inputs`` is a digest of the data and settings; ``run`` is relative to the project."""

    week: str
    revision: int
    as_of: str
    verdict: str
    champion: str
    label: str
    inputs: str
    run: str


class Project:
    """Reads a folder that `reselect` keeps: ``history``, and the current ``champion()``."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.state = read_record(self.folder / STATE, "project")

    @property
    def weeks(self) -> list[Week]:
        """Every revision of every week, oldest first. The last one holds the champion."""
        return sorted((Week(**week) for week in self.state["history"]), key=lambda w: (w.week, w.revision))

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame(self.weeks).drop(columns="inputs", errors="ignore")

    def load(self, week: Week, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
        return load_run(self.folder / week.run, trusted, model=model)

    def champion(self, trusted: Iterable[Any] = (), *, model: bool = True) -> Run:
        """The latest week's run, whose model is the one to use."""
        if not self.weeks:
            raise InputError(f"The project {self.folder} has no champion yet. Run fraudsel reselect first.")
        return self.load(self.weeks[-1], trusted, model=model)

    def commit(self, week: Week | None = None, **changes: Any) -> None:
        state = (
            self.state | changes | {"history": [*self.state["history"], *([asdict(week)] if week else [])]}
        )
        _write_state(self.folder, state)
        self.state = state

    def publish(self) -> None:
        """Keep the champion's report at an address that never changes."""
        latest, copy = self.folder / self.weeks[-1].run / REPORT, self.folder / REPORT
        if not copy.exists() or copy.read_bytes() != latest.read_bytes():
            with new_file(copy) as scratch:
                shutil.copyfile(latest, scratch)


def _write_state(folder: Path, state: dict[str, Any]) -> None:
    with new_file(folder / STATE) as scratch:
        scratch.write_text(json.dumps(state, indent=1), encoding="utf-8")


@contextmanager
def opened(folder: StrPath) -> Iterator[Project]:
    """The project, made if it is new, and locked against a second job."""
    path = Path(folder)
    taken = (
        [] if (path / STATE).exists() else [path / name for name in (WEEKS, REPORT) if (path / name).exists()]
    )
    if taken := taken or [part for part in [path, *path.parents] if part.is_file()]:
        raise InputError(
            f"{taken[0]} is in the way, and is not part of a project. Choose another project folder."
        )
    path.mkdir(parents=True, exist_ok=True)
    try:
        # The system frees this lock when its holder dies, so a kill leaves none behind.
        held = filelock.FileLock(path / _LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another job is running on the project {path}. Run again when it has ended."
        ) from None
    with held:
        if not (path / STATE).exists():
            _write_state(
                path, {"format": FORMAT, "anchor": None, "sizing": None, "accept_days": [], "history": []}
            )
        project = Project(path)
        for place in (path, path / WEEKS):
            remove_leftovers(place)
        yield project
