"""A file's bytes, unpacked within limits, and its text."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

from fraudsel.core.errors import InputError
from fraudsel.data.cells import flag

MAX_UNPACKED_BYTES = 16 << 30
# Transaction logs pack 3 to 20 times. Far beyond that a file is refused before it can fill the memory.
MAX_PACKING_RATIO = 100
_ALWAYS_ALLOWED_BYTES = 64 << 20


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        members = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
        if len(members) != 1:
            raise InputError(f"{path} holds {len(members)} files. Unzip it, and name the folder.")
        return archive.open(members[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": _only_member,
}


def check_size(path: Path, unpacked: int, *, by_ratio: bool = True) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB, the limit for one file. "
            "Split it into a file a day or a month."
        )
    if by_ratio and unpacked > max(_ALWAYS_ALLOWED_BYTES, MAX_PACKING_RATIO * path.stat().st_size):
        raise InputError(
            f"{path} unpacks to over {MAX_PACKING_RATIO} times its size, the limit for a packed file. "
            "If you trust it, unpack it yourself, or save it as plain CSV."
        )


def unpacked(path: Path) -> bytes:
    opener = OPENERS.get(path.suffix.lower())
    if opener is None:
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    blocks, size = [], 0
    with opener(path) as stream:
        while block := stream.read(1 << 24):
            blocks.append(block)
            size += len(block)
            check_size(path, size)
    return b"".join(blocks)


def as_utf8(path: Path, encoding: str | None, notes: list[str]) -> bytes:
    raw = unpacked(path)
    text = _decoded(raw, notes) if encoding is None else raw.decode(encoding).removeprefix("\ufeff")
    del raw
    if "\0" in text[:4]:
        raise UnicodeError
    if not text or text.isspace():
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    return text.encode()


def _decoded(raw: bytes, notes: list[str]) -> str:
    # Left to choose among all code pages, the library picks another one for each day's few accents.
    found = from_bytes(
        raw, cp_isolation=["ascii", "utf_8", "utf_16", "utf_32", "cp1252"], threshold=100
    ).best()
    if found is None:
        raise UnicodeError
    if found.encoding == "cp1252":
        notes.append("Text that is not UTF-8 was read as Windows-1252. --encoding names another encoding.")
    return str(found)


def encoding_error(path: Path, encoding: str | None) -> InputError:
    return InputError(
        f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
        f"Name its encoding with {flag('encoding', 'NAME')}, or give it the extension of its format."
    )
