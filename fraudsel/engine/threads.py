"""Running jobs in threads, and the settings of the whole process that those must share."""

import ctypes
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

# A job returns the jobs that it has made possible.
type Job = Callable[[], Sequence[Job]]

# A wait is cut into pieces this long, between which an interruption can arrive.
TICK_SECONDS = 0.1
UNCONVERGED = "A solver stopped before it converged"
_STOP_SECONDS = 3
_listening = threading.local()


@lru_cache(1)
def _libraries(_modules: int) -> Any:
    """Finding the BLAS and OpenMP libraries is slow, and only an import can add one."""
    return ThreadpoolController()


def _hear(message: Any, category: type, *_: Any, **__: Any) -> None:
    getattr(_listening, "heard", []).append(category)


@contextmanager
def fitting() -> Iterator[None]:
    """One BLAS and OpenMP thread per fit, and warnings go to `noting`. One thread enters it for the process."""
    with _libraries(len(sys.modules)).limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("always", ConvergenceWarning)
        warnings.showwarning = _hear
        yield


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Add to the notes what this thread is warned of."""
    heard = _listening.heard = list[type]()
    yield
    if any(issubclass(category, ConvergenceWarning) for category in heard):
        notes.append(UNCONVERGED)


def release_memory() -> None:
    """glibc keeps what each thread has freed for that thread, which on a wide table adds up to gigabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _interrupt(thread: int) -> None:
    """Stop a thread as Ctrl-C stops the main one: at its next line of Python, so between two trees."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))


def run(jobs: Sequence[Job], threads: int) -> None:
    """Run the jobs in order. Those that a job returns go first, so that few folds are in memory at a time."""
    waiting = list(jobs)[::-1]
    with fitting():
        if threads > 1:
            _in_threads(waiting, threads)
        while waiting:
            waiting += waiting.pop()()[::-1]


def _in_threads(waiting: list[Job], threads: int) -> None:
    busy, running, guard = set[int](), set[Future[Sequence[Job]]](), threading.Lock()

    def work(job: Job) -> Sequence[Job]:
        busy.add(threading.get_ident())
        try:
            return job()
        finally:
            with guard:
                busy.discard(threading.get_ident())

    # OpenMP's limit, unlike that of BLAS, is each thread's own.
    openmp = _libraries(len(sys.modules)).select(user_api="openmp")
    pool = ThreadPoolExecutor(threads, "fraudsel", initializer=lambda: openmp.limit(limits=1))
    try:
        while waiting or running:
            while waiting and len(running) < threads:
                running.add(pool.submit(work, waiting.pop()))
            for done in wait(running, TICK_SECONDS, FIRST_COMPLETED).done:
                running.remove(done)
                waiting += done.result()[::-1]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        with guard:
            for thread in list(busy):
                _interrupt(thread)
        wait([future for future in running if future.running()], _STOP_SECONDS)
