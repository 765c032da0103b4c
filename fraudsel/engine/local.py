"""Fitting on this machine: in the calling process where that is safe and as fast, else in joblib's workers."""

import multiprocessing
import os
import pickle
import sys
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from typing import Any

import joblib
from joblib.externals import loky
from joblib.externals.loky.backend.reduction import dumps

from fraudsel.engine.chains import Node
from fraudsel.engine.fitting import Fitted, State, finish, pass_through
from fraudsel.engine.threads import TICK_SECONDS, fitting
from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, is_a, kind_of, parts_of
from fraudsel.estimators.recipe import own_objects
from fraudsel.estimators.responses import FORESTS

DIED = "it ended its worker process, by a crash, by sys.exit or for lack of memory"
# These spend their time in compiled code that releases the GIL, as the libraries' transformers and samplers do.
_THREADED = (
    *FORESTS, LIGHTGBM, XGBOOST, "sklearn.DecisionTreeClassifier", "sklearn.LogisticRegression",
    "sklearn.GaussianNB", "sklearn.KNeighborsClassifier",
)  # fmt: skip
# liblinear and libsvm have one random generator per process.
_ONE_AT_A_TIME = ("sklearn.BaseLibSVM", "sklearn.LinearSVC", "sklearn.LinearSVR", "imblearn.SVMSMOTE")
# Work that is done this soon is not worth starting processes for.
_HEAD_START_SECONDS = 0.3

# loky takes a large fold for a leak, replaces the worker between tasks, and warns from a thread of its own.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", module=".*loky")


def _suits_threads(node: Node) -> bool:
    for part in parts_of(node.step):
        if is_a(part, *_ONE_AT_A_TIME) or getattr(part, "solver", None) == "liblinear":
            return False
    return not node.ends or kind_of(node.step) in _THREADED


class _Rows:
    """A state, written to a file for the workers when the first one needs it, and for as long as any may."""

    def __init__(self, state: State) -> None:
        self.state, self._path, self._lock = state, "", threading.Lock()

    def path(self, folder: str) -> str:
        with self._lock:
            if not self._path:
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                    weakref.finalize(self, Path(file.name).unlink, missing_ok=True)
                    pickle.dump(self.state, file, pickle.HIGHEST_PROTOCOL)
                self._path = file.name
        return self._path


@cache
def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would hold its output open."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _in_worker(rows: str, call: bytes, import_path: list[str]) -> Any:
    _end_with_parent()
    sys.path += [folder for folder in import_path if folder not in sys.path]  # The worker may be an old one.
    function, arguments = pickle.loads(call)
    with Path(rows).open("rb") as file, fitting():
        return function(pickle.load(file), *arguments)


def _result(executor: Any, *arguments: Any) -> Any:
    future = executor.submit(_in_worker, *arguments)
    try:
        while not wait([future], TICK_SECONDS).done:
            pass
    except BaseException:  # Ctrl-C, or SIGTERM.
        executor.shutdown(kill_workers=True)
        raise
    if isinstance(future.exception(), SystemExit):
        raise ChildProcessError
    return future.result()


class LocalPool:
    """With ``isolate``, the user's own code runs in a worker even when there is one job."""

    def __init__(self, threads: int, folder: str, isolate: bool) -> None:
        self.threads, self._folder, self._isolate = threads, folder, isolate or threads > 1
        self._here, self._starting = threading.Lock(), threading.Lock()
        self._seconds_here, self._killers = 0.0, set[str]()
        self._started: Future[Any] | None = None
        self._workers: Any = None
        self._warm = any("Loky" in child.name for child in multiprocessing.active_children())

    def hold(self, state: State) -> _Rows:
        return _Rows(state)

    def advance(self, rows: _Rows, node: Node) -> _Rows:
        return _Rows(self._run(rows, node, pass_through, node.step))

    def finish(self, rows: _Rows, node: Node, threads: int) -> list[Fitted]:
        return list(self._run(rows, node, finish, node.step, [size for size, _ in node.ends], threads))

    def close(self) -> None:
        """joblib keeps its workers for the next search, and ends them when Python does."""

    def _run(self, rows: _Rows, node: Node, function: Callable[..., Any], *arguments: Any) -> Any:
        own = any(True for _ in own_objects(node.step))
        if rows.state.failure or (not self._isolate if own else self.threads == 1 or _suits_threads(node)):
            return function(rows.state, *arguments)
        if not own and self._takes_a_turn():
            start = time.perf_counter()
            try:
                return function(rows.state, *arguments)
            finally:
                self._seconds_here += time.perf_counter() - start
                self._here.release()
        try:
            return self._away(node, rows.path(self._folder), bytes(dumps((function, arguments))), sys.path)
        except loky.BrokenProcessPool, ChildProcessError:
            return function(State(failure=DIED), *arguments)
        except (
            Exception
        ):  # It cannot be pickled, or a worker cannot import it. A fit's own errors are results.
            with self._here:
                return function(rows.state, *arguments)

    def _takes_a_turn(self) -> bool:
        """Until the workers are up, steps run here one at a time, so that none waits for them to start."""
        since = time.perf_counter()
        while not (self._warm or (self._started and self._started.done())):
            if self._here.acquire(timeout=TICK_SECONDS / 5):
                return True
            if not self._started and self._seconds_here + time.perf_counter() - since > _HEAD_START_SECONDS:
                # Each worker imports this module to run the call.
                self._started = [self._executor().submit(_end_with_parent) for _ in range(self.threads)][-1]
        return False

    def _executor(self, broken: Any = None) -> Any:
        """joblib's own pool, made as joblib would make it, so that neither has to restart it for the other."""
        with self._starting:
            if self._workers is broken:
                joblib.Parallel(max(self.threads, 2), backend="loky")([])
                self._workers = loky.get_reusable_executor(self.threads, reuse=True)
            return self._workers

    def _away(self, node: Node, *arguments: Any) -> Any:
        """One worker's death breaks the whole pool, so each step that was in it is tried again by itself."""
        if node.key in self._killers:
            raise loky.BrokenProcessPool
        shared = self._executor()
        try:
            return _result(shared, *arguments)
        except loky.BrokenProcessPool, loky.process_executor.ShutdownExecutorError:
            self._executor(broken=shared)
        try:
            with loky.ProcessPoolExecutor(1) as alone:
                return _result(alone, *arguments)
        except loky.BrokenProcessPool:
            self._killers.add(node.key)
            raise
