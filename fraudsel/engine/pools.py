"""Where tasks run: in this process, in joblib's workers, or on a Dask cluster."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import joblib

from fraudsel.core.errors import InputError, import_extra
from fraudsel.engine.fitting import Fitted, fit_all, fit_each
from fraudsel.engine.tasks import Task, balance, total_seconds

Results = Iterator[tuple[Task, Fitted]]

# Starting workers takes about this long, so less work than this stays in the calling process.
_START_SECONDS = 3.0
_WAIT_SECONDS = 60
_ATTEMPTS = 4

# loky takes a large fold for a leak, replaces the worker between tasks, and warns from a thread of its own.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", module=".*loky")


def _numbered(number: int, *arguments: Any) -> tuple[int, list[Fitted]]:
    return number, fit_all(*arguments)


class LocalPool:
    def __init__(self, n_jobs: int | None) -> None:
        if n_jobs == 0:
            raise InputError("The number of jobs is 0. Give 1 or more, or -1 for every core.")
        self.workers, self._seen_seconds = joblib.effective_n_jobs(n_jobs), 0.0

    def run(self, tasks: Sequence[Task]) -> Results:
        self._seen_seconds += total_seconds(tasks)
        if self.workers == 1 or self._seen_seconds < _START_SECONDS:
            for task in tasks:
                for fitted in fit_each(task.chains, *(piece.make() for piece in task.pieces)):
                    yield task, fitted
            return
        tasks = balance(tasks, self.workers)
        calls = (
            joblib.delayed(_numbered)(number, task.chains, *(piece.make() for piece in task.pieces))
            for number, task in enumerate(tasks)
        )
        parallel = joblib.Parallel(
            self.workers,
            backend="loky",
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch="n_jobs+1",
            max_nbytes=None,
        )
        for number, results in parallel(calls):
            yield from ((tasks[number], fitted) for fitted in results)

    def close(self) -> None:
        """joblib keeps its workers for the next search."""


class DaskPool:
    """Each piece of data goes to the cluster once, and again only if the worker that held it died."""

    def __init__(self, scheduler: Any) -> None:
        self._dask = import_extra("distributed", "dask")
        self._owned = isinstance(scheduler, str)
        self._sent: dict[str, Any] = {}
        try:
            self.client = self._dask.Client(scheduler, set_as_default=False) if self._owned else scheduler
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r}. Start one, or check the address (tcp://HOST:8786)."
            ) from error

    def _submit(self, task: Task) -> Any:
        for piece in task.pieces:
            if piece.key not in self._sent or self._sent[piece.key].status != "finished":
                self._sent[piece.key] = self.client.scatter([piece.make()], hash=False)[0]
        data = [self._sent[piece.key] for piece in task.pieces]
        return self.client.submit(fit_all, _Opaque(task.chains), *data, pure=False)

    def _threads(self) -> int:
        try:
            self.client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError("The Dask cluster has no worker. Start one with: dask worker ADDRESS") from error
        return int(sum(self.client.nthreads().values()))

    def run(self, tasks: Sequence[Task]) -> Results:
        threads = self._threads()
        waiting, running, attempts = balance(tasks, threads)[::-1], dict[Any, Task](), Counter[int]()
        finished = self._dask.as_completed(loop=self.client.loop)
        while waiting or running:
            try:
                # Few tasks are out at a time, so results never pile up on the workers.
                if waiting and len(running) < 2 * threads:
                    future = self._submit(task := waiting.pop())
                    running[future] = task
                    finished.add(future)
                    continue
                task = running.pop(future := next(finished))
                results = future.result()
            except (CancelledError, OSError, self._dask.KilledWorker):
                # A worker died while it held the task's data, or while that was on its way.
                attempts[id(task)] += 1
                if attempts[id(task)] == _ATTEMPTS:
                    raise
                self._threads()
                waiting.append(task)
            else:
                yield from ((task, fitted) for fitted in results)

    def close(self) -> None:
        self._sent.clear()
        if self._owned:
            self.client.close()


class _Opaque(tuple[Any, ...]):
    """Dask searches plain lists and tuples for task keys; it leaves a subclass alone."""
