"""From what the user names to a list of files, and the files that a range of days can do without."""

import datetime as dt
import glob
import os
import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.words import count
from fraudsel.data.cells import listing
from fraudsel.data.formats import FORMATS, suffix_of
from fraudsel.data.packing import OPENERS

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Span = tuple[np.datetime64, np.datetime64]

_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_MONTH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)(?![-_.]?\d)")
_PARTITION = re.compile(r"(?i)\b(?:year|month|day)=(\d+)(?=/)")
EARLIEST, LATEST = np.datetime64("1678-01-01"), np.datetime64("2261-01-01")


@dataclass(frozen=True)
class File:
    path: Path
    partitions: dict[str, str]
    named: Span | None
    """The first and last day that its name speaks of."""


def named_days(name: str) -> Span | None:
    """The days in a file's path.

    >>> [str(day) for day in named_days("year=2024/month=2/part-0.parquet")]
    ['2024-02-01', '2024-02-29']
    """
    name = _PARTITION.sub(lambda found: found[1].zfill(2), name)
    try:
        if days := [np.datetime64(dt.date(int(y), int(m), int(d))) for y, _, m, d in _DAY.findall(name)]:
            return min(days), max(days)
        if found := _MONTH.search(name):
            month = np.datetime64(f"{found[1]}-{found[2]}")
            return month.astype("datetime64[D]"), (month + np.timedelta64(1, "M")) - DAY
    except ValueError:
        pass
    return None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "_", "~$")) or name.lower().startswith("readme")


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}. Check the path and its rights.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (Path(parent, name) for name in names if not _is_hidden(name))


def _tables(paths: Iterable[Path], notes: list[str]) -> list[Path]:
    """The files of the surest kind there is: a .txt or .json file beside others is likely a log or a manifest."""
    paths = sorted(paths)
    suffixes = {path: suffix_of(path) or path.suffix.lower() for path in paths}
    # Warehouses number their parts, often with no extension, and leave some of them empty.
    parts = {path for path in paths if re.search(r"^part-\d" if path.suffix else r"\d", path.name)}
    tables = (
        [path for path in paths if suffixes[path] in {*FORMATS, *OPENERS} - {".json"}]
        or [path for path in paths if path in parts and not path.suffix]
        or [path for path in paths if suffixes[path] in (".txt", ".json", ".dat")]
    )
    if others := sorted(path.name for path in set(paths).difference(tables)):
        notes.append(f"{count(len(others), 'file')} of another kind went unread: {listing(others, 5)}.")
    empty = {path for path in parts.intersection(tables) if path.exists() and not path.stat().st_size}
    if empty:
        notes.append(
            f"{count(len(empty), 'empty part')} went unread: {listing(sorted(p.name for p in empty), 5)}."
        )
    return [path for path in tables if path not in empty]


def _expand(item: str | os.PathLike[str], notes: list[str]) -> list[File]:
    root = Path(os.path.expanduser(item))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if os.path.isfile(root):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        paths, root = [root], root.parent
    elif os.fspath(item) and os.path.isdir(root):  # noqa: PTH112
        paths = _tables(_walk(root), notes)
    elif glob.has_magic(str(root)):
        hits = [Path(hit) for hit in glob.glob(str(root), recursive=True)]  # noqa: PTH207
        hits = [path for hit in hits for path in (_walk(hit) if hit.is_dir() else [hit])]
        paths = _tables({path for path in hits if not _is_hidden(path.name)}, notes)
        root = next(parent for parent in root.parents if not glob.has_magic(str(parent)))
    else:
        raise InputError(f"There is no file or folder {os.fspath(item)!r}. Check the path.")
    if not paths:
        kinds = ", ".join(dict.fromkeys(FORMATS.values()))
        raise InputError(f"No data file was found in {os.fspath(item)}. Name files of these kinds: {kinds}.")
    files = []
    for path in paths:
        inner = path.parts[len(root.parts) :]
        partitions = dict(part.split("=", 1) for part in inner[:-1] if "=" in part)
        files.append(File(path, partitions, named_days("/".join(inner))))
    return sorted(files, key=_oldest_first)


def _oldest_first(file: File) -> tuple[np.datetime64, list[str]]:
    """By the date in the name, then by name with export 9 before export 10."""
    words = re.split(r"(\d+)", str(file.path.with_suffix("")))
    return file.named[1] if file.named else EARLIEST, [w.zfill(20) if w.isdigit() else w for w in words]


def exists(item: str) -> bool:
    return os.path.exists(item) or bool(glob.glob(item, recursive=True))  # noqa: PTH110, PTH207


def absolute(source: Source) -> list[str]:
    """The source as it can be found again from any folder. A folder or a pattern stays one, to take in new files."""
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    return [os.path.abspath(os.path.expanduser(item)) for item in items]  # noqa: PTH100, PTH111 (links stay links)


def list_files(source: Any, notes: list[str], without: Iterable[Any] = ()) -> list[File]:
    """Each file once, in the order in which a later one corrects an earlier."""
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError(
            f"Cannot read from this {type(source).__name__}. Name a file, a pattern, a folder or a list of "
            "these; a DataFrame goes to as_transactions."
        )
    files = {os.path.realpath(file.path): file for item in items for file in _expand(item, notes)}
    others = {os.path.realpath(path) for path in without}
    return [file for real, file in files.items() if real not in others] or list(files.values())


def needed(
    files: list[File], days: Span, peek: Callable[[File], Span | None], notes: list[str]
) -> list[File]:
    """The files that may hold rows of these days.

    A name is only a hint, so the search goes outward from the files named within the range, looking at the
    times in each, until it meets a date whose rows all lie outside. ``peek`` gives None for what it cannot read.
    """
    first, last = days
    dated = sorted(((file.named, file) for file in files if file.named), key=lambda pair: pair[0])
    before = [pair for pair in dated if pair[0][1] < first]
    after = [pair for pair in dated if pair[0][0] > last]
    if not before and not after:
        return files
    inside = [pair for pair in dated if pair[0][1] >= first and pair[0][0] <= last]
    sizes = {file.path: file.path.stat().st_size if file.path.exists() else 0 for _, file in dated}
    # A dump of the whole history among daily files is named for one day too, but is larger.
    large = 3 * statistics.median(sizes.values())
    skipped: set[Path] = set()

    def true_to_name(named: Span, file: File) -> bool:
        span = peek(file)
        return span is not None and bool(named[0] <= span[0] and span[1] <= named[1])

    for outward, edge, earlier in ((before[::-1], inside[:1], True), (after, inside[-1:], False)):
        ended = False
        for _, group in groupby(outward, key=lambda pair: pair[0]):
            same_date = [file for _, file in group]
            for file in same_date:
                if ended and sizes[file.path] <= large:
                    skipped.add(file.path)
                elif (span := peek(file)) is not None:
                    if span[1] < first if earlier else span[0] > last:
                        skipped.add(file.path)
                elif ended or any(true_to_name(*pair) for pair in edge):
                    notes.append(f"{file.path} was skipped by its name alone: its times could not be read.")
                    skipped.add(file.path)
            ended = ended or all(file.path in skipped for file in same_date)
    return [file for file in files if file.path not in skipped]
