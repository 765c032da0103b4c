"""Files as one table of columns, not yet typed."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa

from fraudsel.core.errors import InputError
from fraudsel.core.schema import ReadOptions
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Origin
from fraudsel.data.formats import Part, read_file
from fraudsel.data.naming import Wanted, find
from fraudsel.data.sources import File

_BATCH_FILES = 16
_BLOCK_BYTES = 256 << 20


@dataclass(frozen=True)
class Stack:
    columns: dict[str, Cells]
    roles: dict[str, list[str]]
    unread: list[str]
    origin: Origin
    glimpses: dict[str, Cells]
    """Some values of the unread columns, from the last files."""


def read_stack(files: Sequence[File], wanted: Wanted, options: ReadOptions, notes: list[str]) -> Stack:
    def read(file: File) -> Part:
        return read_file(file.path, file.partitions, wanted, options, glimpse=file in files[-2:])

    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    parts: list[Part] = []
    try:
        for at in range(0, len(files), _BATCH_FILES):
            batch = files[at : at + _BATCH_FILES]
            parts += _compacted([*pool.map(read, batch)])
    finally:
        pool.shutdown(cancel_futures=True)
    said = list(dict.fromkeys(note for part in parts for note in part.notes))
    notes += said[:3] + [f"{count(len(said) - 3, 'more note')} of this kind were left out."] * (len(said) > 3)
    if empty := [part.name for part in parts if not len(part.lines)]:
        notes.append(f"There are no rows in {c.listing(empty, 3)}.")
    parts = [part for part in parts if len(part.lines)] or parts[:1]

    # The first file to have a column gives its spelling.
    names: list[str] = []
    spellings: dict[tuple[str, ...], dict[str, str]] = {}
    for header in dict.fromkeys(tuple(part.header) for part in parts):
        free = [name for name in names if name not in header]
        spelling = {name if name in names else find(name, free) or name: name for name in header}
        names += [name for name in spelling if name not in names]
        spellings[header] = spelling
    roles = wanted.resolve(names, parts[0].name)
    own = [spellings[tuple(part.header)] for part in parts]
    columns: dict[str, Cells] = {}
    for name in names:
        pieces = [
            part.columns.pop(spelling.get(name, ""), None) for part, spelling in zip(parts, own, strict=True)
        ]
        lacking = [part for part, piece in zip(parts, pieces, strict=True) if piece is None]
        if len(lacking) == len(parts):
            continue
        if lacking:
            having = next(part for part, piece in zip(parts, pieces, strict=True) if piece is not None)
            _changed_header(name, lacking, having, roles, wanted, notes)
        columns[name] = _stacked(pieces, [len(part.lines) for part in parts])
    origin = Origin([part.name for part in parts], [part.lines for part in parts])
    glimpses = max((part.glimpses for part in parts), key=lambda some: sum(map(len, some.values())))
    return Stack(columns, roles, [name for name in names if name not in columns], origin, glimpses)


def _compacted(parts: list[Part]) -> list[Part]:
    """Move each column of small files into one block: Arrow cannot give scattered pieces back to the system."""
    for name, first in list(parts[0].columns.items()):
        alike = [part for part in parts if name in part.columns and part.columns[name].type == first.type]
        column = pa.chunked_array(
            [chunk for part in alike for chunk in part.columns[name].chunks], first.type
        )
        if len(alike) > 1 and column.nbytes < _BLOCK_BYTES:
            block = column.combine_chunks()
            for part in alike:
                rows = len(part.lines)
                part.columns[name], block = pa.chunked_array([block[:rows]]), block[rows:]
    return parts


def _changed_header(
    name: str,
    lacking: list[Part],
    having: Part,
    roles: dict[str, list[str]],
    wanted: Wanted,
    notes: list[str],
) -> None:
    """A column that the work depends on must be in every file. Any other is blank where it is absent."""
    held = [role for role, columns in roles.items() if name in columns]
    if any(role not in wanted.optional for role in held) or (not held and find(name, wanted.keep or ())):
        new = [c.masked(other) for other in lacking[0].header if find(other, having.header) is None]
        raise InputError(
            f"The header changed: {lacking[0].name} has no column {c.masked(name)}, which {having.name} has"
            + (f" (it has {c.listing(new, 5)} instead)" if new else "")
            + ". Give the files the same columns, or leave that file out."
        )
    files = c.listing([part.name for part in lacking], 2)
    notes.append(f"The header changed: {c.masked(name)} is not in {files}, and is blank for those rows.")


def _stacked(pieces: list[Cells], lengths: list[int]) -> Cells:
    """Where files disagree on a type, the column takes one that loses nothing: at worst, text."""
    filled = [None if piece is None or piece.null_count == len(piece) else piece for piece in pieces]
    kinds = {piece.type for piece in filled if piece is not None} or {pa.string()}
    kind = next(iter(kinds))
    if len(kinds) > 1:
        kind = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.string()
        if all(pa.types.is_timestamp(one) and one.tz is None for one in kinds):
            kind = pa.timestamp("ns")
        if kind == pa.string() or any(p is not None and c.cast(p, kind) is None for p in filled):
            kind, filled = pa.string(), [piece if piece is None else c.text(piece) for piece in filled]
    chunks = []
    for piece, length in zip(filled, lengths, strict=True):
        if piece is None:
            chunks.append(pa.nulls(length, kind))
        else:
            chunks += (piece if piece.type == kind else piece.cast(kind)).chunks
    return pa.chunked_array(chunks, kind)
