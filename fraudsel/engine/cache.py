"""Predictions, scores and models on disk. Whatever is missing or damaged is simply computed again."""

import io
import json
import os
import re
import zlib
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from fraudsel.core import __version__
from fraudsel.core.arrays import digest
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath, new_file
from fraudsel.metrics import Predictions

_OURS = re.compile(r"([0-9a-f]{40}|\.fraudsel-partial-\w+)\.fsc")
_BLOCK = 4096
_PACKAGES = "numpy scipy pandas scikit-learn imbalanced-learn lightgbm xgboost xgboost-cpu skops"


@cache
def library_versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES.split()}
    return {"fraudsel": __version__} | {name: package.version for name, package in found.items() if package}


@cache
def code_digest() -> str:
    """Of the libraries' versions and fraudsel's source, which can change between two of its version numbers."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest(library_versions(), *(np.fromfile(path, np.uint8) for path in sources))


class Store:
    """One checksummed file per key, renamed into place, so concurrent runs and kills need no lock.

    Past ``max_bytes``, the entries that were used longest ago go first.
    """

    def __init__(self, folder: StrPath, max_bytes: float) -> None:
        self.folder, self.max_bytes = Path(folder).expanduser(), max_bytes
        self._written = 0
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(
                f"The cache folder {folder} cannot be made ({error.strerror}). Choose another, or use no cache."
            ) from error

    def get(self, key: str) -> bytes | None:
        path = self.folder / f"{key}.fsc"
        try:
            data = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        return data[4:] if data[4:] and zlib.crc32(memoryview(data)[4:]).to_bytes(4) == data[:4] else None

    def put(self, key: str, data: bytes) -> None:
        # A full disk costs a later run some time, and must not cost this one its result.
        with suppress(OSError), new_file(self.folder / f"{key}.fsc", durable=False) as scratch:
            scratch.write_bytes(zlib.crc32(data).to_bytes(4) + data)
        self._written += len(data)
        if self._written > self.max_bytes / 8:
            self.trim()

    def trim(self) -> None:
        if not self._written:
            return
        self._written, entries = 0, []
        for path in self.folder.glob("*.fsc"):
            with suppress(OSError):
                if _OURS.fullmatch(path.name):
                    entries.append(((stat := path.stat()).st_mtime, max(stat.st_size, _BLOCK), path))
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            if (total := total + size) > self.max_bytes:
                with suppress(OSError):  # Another run has removed it, or on Windows is reading it.
                    path.unlink()

    def get_record(self, key: str) -> dict[str, Any]:
        return dict(json.loads(self.get(key) or b"{}"))

    def put_record(self, key: str, record: dict[str, Any]) -> None:
        self.put(key, json.dumps(record).encode())

    def get_predictions(self, key: str) -> tuple[Predictions, dict[str, Any]] | None:
        if (data := self.get(key)) is None:
            return None
        stream = io.BytesIO(data)
        facts, score, decision = json.loads(stream.readline()), np.load(stream), np.load(stream)
        kind = facts.pop("probability")
        probability = None if kind == "none" else score if kind == "score" else np.load(stream)
        return Predictions(score, decision, probability), facts

    def put_predictions(self, key: str, made: Predictions, facts: dict[str, Any]) -> None:
        kind = "none" if made.probability is None else "score" if made.probability is made.score else "own"
        stream = io.BytesIO()
        stream.write(json.dumps({**facts, "probability": kind}).encode() + b"\n")
        for values in (made.score, made.decision, made.probability)[: 3 if kind == "own" else 2]:
            np.save(stream, np.asarray(values))
        self.put(key, stream.getvalue())
