"""Writing that survives a kill, and never touches what fraudsel did not write."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import pandas as pd

from fraudsel.core.errors import InputError

StrPath = str | os.PathLike[str]

# Lists the files that fraudsel put in a folder, which are the only ones it may replace.
MANIFEST = ".fraudsel-files"
_PARTIAL = ".fraudsel-partial-"
# A whole copy of a folder's earlier files, for as long as they are being replaced.
_PREVIOUS = ".fraudsel-previous"


def _partial(path: Path) -> Path:
    return path.with_name(f"{_PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def new_file(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes ``path`` in one step, once it is whole."""
    scratch = _partial(path)
    try:
        yield scratch
        if durable:
            _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_folder(folder: StrPath) -> list[str]:
    """Refuse an output folder that is not new, empty or fraudsel's own. Returns fraudsel's files in it."""
    path = Path(folder)
    if blocker := next((part for part in [path, *path.parents] if part.is_file()), None):
        raise InputError(f"{blocker} is a file, and a folder is needed there. Choose another place.")
    if manifests := [one for one in (path / MANIFEST, path / _PREVIOUS / MANIFEST) if one.is_file()]:
        listed = {name for one in manifests for name in one.read_text(encoding="utf-8").splitlines()}
        return [entry.name for entry in path.iterdir() if entry.name in listed]
    if path.is_dir() and any(not entry.name.startswith(".") for entry in path.iterdir()):
        raise InputError(f"{path} holds files that fraudsel did not write. Choose a new or empty folder.")
    return []


def whole(folder: Path) -> Path:
    """Where to read a folder's files: the earlier ones, if a kill stopped their replacement halfway."""
    return folder / _PREVIOUS if (folder / _PREVIOUS).is_dir() else folder


def _swap_in(source: Path, path: Path) -> None:
    """Make fraudsel's files in ``path`` those of ``source``, then let go of the earlier ones."""
    names = {entry.name for entry in source.iterdir()}
    for name in set(check_folder(path)) - names:
        (path / name).unlink()
    for name in sorted(names, key=lambda name: name != MANIFEST):
        with new_file(path / name) as scratch:
            shutil.copyfile(source / name, scratch)
    shutil.rmtree((path / _PREVIOUS).rename(_partial(path / "x")), ignore_errors=True)


def _replace_files(scratch: Path, path: Path, ours: list[str]) -> None:
    if whole(path) == path:
        (earlier := scratch.with_name(f"{scratch.name}-earlier")).mkdir()
        try:
            for name in [*ours, *[MANIFEST] * (path / MANIFEST).is_file()]:
                _flush(Path(shutil.copyfile(path / name, earlier / name)))
            earlier.rename(path / _PREVIOUS)
        finally:
            shutil.rmtree(earlier, ignore_errors=True)
    try:
        _swap_in(scratch, path)
    except BaseException:
        with suppress(OSError):  # If they cannot be put back now, readers still find them.
            _swap_in(path / _PREVIOUS, path)
        raise


@contextmanager
def new_folder(folder: StrPath) -> Iterator[Path]:
    """Yield a scratch folder whose files take the place of fraudsel's earlier ones in ``folder``.

    A new folder appears in one step. In an old one, `whole` finds either all the earlier files or all the new.
    """
    path = Path(folder).resolve()
    ours = check_folder(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _partial(path / "x" if path.is_dir() else path)
    scratch.mkdir()
    try:
        yield scratch
        names = sorted(entry.name for entry in scratch.iterdir())
        if taken := [name for name in names if (path / name).exists() and name not in ours]:
            raise InputError(
                f"{path / taken[0]} was not written by fraudsel. Move it, or choose a new folder."
            )
        (scratch / MANIFEST).write_text("\n".join(names), encoding="utf-8")
        if path.exists():
            _replace_files(scratch, path, ours)
            return
        for entry in scratch.iterdir():
            _flush(entry)
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_leftovers(folder: Path) -> None:
    """Delete the scratch that a killed writer left. Call it only while holding the folder's lock."""
    for entry in folder.glob(f"{_PARTIAL}*"):
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _as_text(column: pd.Series) -> pd.Series:
    """A spreadsheet runs a cell that starts like a formula; a leading apostrophe keeps it text."""
    if column.dtype.kind in "biufM":
        return column
    text = column.astype("string")
    formula = text.str.match(r"\s*[=+\-@]|[\t\r]") & ~text.str.fullmatch(r"[+-]?\d+(\.\d+)?")
    return text.mask(formula.fillna(False), "'" + text)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV or Parquet, by the file's ending."""
    with new_file(path) as scratch:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(scratch, index=False)
        else:
            table.assign(**{name: _as_text(column) for name, column in table.items()}).to_csv(
                scratch, index=False
            )
