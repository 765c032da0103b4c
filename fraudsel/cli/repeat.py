"""A command that is run again on the same files, with its output still in place, has nothing left to do."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from fraudsel.cli.request import Request
from fraudsel.cli.shell import Answer
from fraudsel.core.arrays import digest
from fraudsel.core.files import check_folder
from fraudsel.core.options import listed
from fraudsel.core.settings import Settings
from fraudsel.data import sources
from fraudsel.engine.cache import Store, code_digest

# Past this, reading every file to compare it would cost more than the imports that it can save.
_MOST_BYTES = 500e6


def _contents(paths: Iterable[Path]) -> list[tuple[str, str]]:
    def content(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return [(str(path.resolve()), content(path)) for path in paths]


def _output(out: Path) -> str:
    return digest(_contents(out / name for name in sorted(check_folder(out))))


def unless_done(request: Request, data: list[str], out: Path, work: Callable[[], Answer]) -> Answer:
    """The answer that the cache has for these very inputs and this very output; or else that of the work."""
    settings, reading = request.settings(Settings), request.reading
    # A plugin's code may have changed, a budget buys what the clock allows, and a log wants every run.
    if not (settings.cache and settings.cache_gb) or request.trusted or settings.budget or settings.mlflow:
        return work()
    beside = [
        one for name in ("labels", "rates") for one in listed(reading.get(name)) if isinstance(one, str)
    ]
    paths = [file.path for source in (data, beside) if source for file in sources.list_files(source, [])]
    if not all(path.is_file() for path in paths) or sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        return work()
    asked = [sorted(given.items()) for given in (settings.given, reading)]
    key = digest("command", data, str(out), asked, request.config, _contents(paths), code_digest())
    store = Store(settings.cache, settings.cache_gb * 1024**3)
    if (done := store.get_record(key)) and done["output"] == _output(out):
        return Answer(done["text"], done["data"] | {"fits": 0})
    answer = work()
    store.put_record(key, {"text": answer.text, "data": answer.data, "output": _output(out)})
    return answer
