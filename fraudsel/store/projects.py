"""A project's folder: every week's run, and one small file that says which of them count.

A run's folder is written whole before ``project.json`` is replaced in one step, so a kill or a full disk
leaves the project as it was.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
from pydantic import ValidationError

from fraudsel.core.errors import InputError
from fraudsel.core.files import new_file, remove_leftovers
from fraudsel.core.options import Record
from fraudsel.results.record import FORMAT
from fraudsel.results.weekly import Verdict
from fraudsel.search.portfolio import Sizing
from fraudsel.store import format1
from fraudsel.store.runs import REPORT, damaged, read_json

STATE, WEEKS, CACHE, _LOCK = "project.json", "weeks", "cache", ".fraudsel-lock"


class Week(Record):
    """A line of the history. ``inputs`` is a digest of the data and settings; ``run`` is relative to the project."""

    week: str
    revision: int
    as_of: str
    verdict: Verdict
    champion: str
    label: str
    inputs: str
    run: str


class ProjectState(Record):
    """The content of ``project.json``."""

    format: int = FORMAT
    anchor: str | None = None
    """A day of the grid that every week's folds keep to."""
    sizing: Sizing | None = None
    entities: dict[str, list[str]] = {}
    """The discovered entities, which stay until new ones win."""
    accept_days: list[str] = []
    history: list[Week] = []


def is_project(folder: Path) -> bool:
    return (folder / STATE).exists()


def read_state(folder: Path) -> ProjectState:
    stored = read_json(folder / STATE, "project")
    try:
        return ProjectState.model_validate(format1.project(stored) if stored["format"] == 1 else stored)
    except (ValidationError, KeyError, TypeError) as error:
        raise damaged(folder / STATE) from error


def write_state(folder: Path, state: ProjectState) -> None:
    with new_file(folder / STATE) as scratch:
        scratch.write_text(state.model_dump_json(indent=1), encoding="utf-8")


def run_folder(week: str, revision: int) -> str:
    return f"{WEEKS}/{week}" + f"-r{revision}" * (revision > 1)


def publish(folder: Path, week: Week) -> None:
    """Keep a week's report at an address that never changes."""
    latest, copy = folder / week.run / REPORT, folder / REPORT
    if not copy.exists() or copy.read_bytes() != latest.read_bytes():
        with new_file(copy) as scratch:
            shutil.copyfile(latest, scratch)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the project if it is new, and hold it against a second job."""
    taken = (
        [] if is_project(folder) else [folder / name for name in (WEEKS, REPORT) if (folder / name).exists()]
    )
    if taken := taken or [part for part in [folder, *folder.parents] if part.is_file()]:
        raise InputError(
            f"{taken[0]} is in the way, and is not part of a project. Choose another project folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The system frees this lock when its holder dies, so a kill leaves none behind.
        held = filelock.FileLock(folder / _LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another job is running on the project {folder}. Run again when it has ended."
        ) from None
    with held:
        if not is_project(folder):
            write_state(folder, ProjectState())
        for place in (folder, folder / WEEKS):
            remove_leftovers(place)
        yield
