"""A project's folder: every week's run, and one small file that says which of them count.

A run's folder is written whole before ``project.json`` is replaced in one step, so a kill or a full disk
leaves the project as it was.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import filelock
from pydantic import ValidationError

from fraudsel.core.errors import InputError
from fraudsel.core.files import MANIFEST, check_folder, new_file, remove_leftovers
from fraudsel.core.options import Record
from fraudsel.folds.dated import DELAY_SHOWN
from fraudsel.results import Results, RunRecord
from fraudsel.results.record import FORMAT
from fraudsel.results.traits import Traits, rule_of, traits_of
from fraudsel.results.weekly import PastWeek, Source
from fraudsel.search.records import Sizing
from fraudsel.store import format1
from fraudsel.store.runs import RECORD, REPORT, damaged, read_json, read_run

STATE, WEEKS, CACHE, _LOCK = "project.json", "weeks", "cache", ".fraudsel-lock"


class Week(PastWeek):
    """A line of the history. A rollback's line repeats that of the run which it brought back."""

    champion: str
    inputs: str
    """A digest of the data, the settings and the code."""
    run: str
    """Its folder, relative to the project."""
    reason: str = ""
    figures: dict[str, float] = {}
    source: Source | None = None
    """Where the figures come from."""
    traits: Traits = {}
    rule: str = ""
    """Equal for models whose thresholds were chosen in one way."""
    entities: dict[str, list[str]] = {}
    """The discovered entities, which the next week keeps until new ones win."""
    shown_delay: int | None = None
    """The delay that immature labels showed, which the next week keeps unless they show a longer one."""

    @property
    def brief(self) -> PastWeek:
        return PastWeek(**{name: getattr(self, name) for name in PastWeek.model_fields})

    def described(self, record: RunRecord) -> Self:
        """With what the history must still know of its run when the run's folder is gone."""
        assert record.weekly
        return self.replace(
            reason=record.weekly.reason,
            figures=record.weekly.how_good.values,
            source=record.weekly.how_good.source,
            traits=traits_of(record) | self.traits,
            rule=rule_of(record),
            shown_delay=record.delay_days
            if any(one.code == DELAY_SHOWN for one in record.findings)
            else None,
            entities=record.discovery.entities if record.discovery else {},
        )


class ProjectState(Record):
    """The content of ``project.json``."""

    format: int = FORMAT
    anchor: str | None = None
    """A day of the grid that every week's folds keep to."""
    sizing: Sizing | None = None
    accept_days: list[str] = []
    history: list[Week] = []


def is_project(folder: Path) -> bool:
    return (folder / STATE).exists()


def results_of(folder: Path, week: Week) -> Results | None:
    """A week's results, unless its folder has been deleted, wholly or in part."""
    try:
        return read_run(folder / week.run, model=False)[0]
    except InputError:
        return None


def _migrated(folder: Path, stored: dict[str, Any]) -> ProjectState:
    """Format 1 kept a week's figures in its run alone, and a revision of an early week after the later weeks."""
    state, history = ProjectState.model_validate(format1.project(stored)), []
    for week in sorted(state.history, key=lambda week: (week.week, week.revision)):
        try:
            run = format1.record(read_json(folder / week.run / RECORD, "run"))
        except InputError:
            history.append(week)
        else:
            history.append(week.described(RunRecord.model_validate(run)))
    return state.replace(history=history)


def read_state(folder: Path) -> ProjectState:
    stored = read_json(folder / STATE, "project")
    try:
        return _migrated(folder, stored) if stored["format"] == 1 else ProjectState.model_validate(stored)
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
    if latest.exists() and (not copy.exists() or copy.read_bytes() != latest.read_bytes()):
        with new_file(copy) as scratch:
            shutil.copyfile(latest, scratch)


def remove_run(folder: Path, week: Week) -> None:
    """Delete fraudsel's files of a week. Their list goes last, so that a later call can finish the work."""
    path = folder / week.run
    # Only the job's own folders are deleted, whatever an edited history names.
    if path.resolve().parent != (folder / WEEKS).resolve() or not (path / MANIFEST).is_file():
        return
    for name in [*check_folder(path), MANIFEST]:
        (path / name).unlink()
    if not any(path.iterdir()):
        path.rmdir()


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
