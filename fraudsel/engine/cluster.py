"""Fitting on a Dask cluster. Rows stay there from step to step, and only predictions come back."""

import pickle
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from typing import Any

from joblib.externals.loky.backend.reduction import dumps

from fraudsel.core.errors import InputError, import_extra
from fraudsel.core.privacy import reason
from fraudsel.engine.chains import Node
from fraudsel.engine.fitting import Fitted, State, finish, pass_through
from fraudsel.engine.local import DIED
from fraudsel.engine.threads import TICK_SECONDS, fitting

_WAIT_SECONDS = 60
_ATTEMPTS = 4


def _in_worker(state: State, function: Callable[..., Any], step: bytes, *arguments: Any) -> Any:
    """The step comes as bytes, since a task that Dask itself cannot unpickle takes the worker down."""
    try:
        estimator = pickle.loads(step)
    except Exception as error:  # The worker lacks the user's module, most often.
        state, estimator = State(failure=f"the cluster's workers cannot load it ({reason(error)})"), None
    with fitting():
        return function(state, estimator, *arguments)


class _Rows:
    """A state on the cluster, which is sent or worked out again only if the worker that held it died."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, self._lock = make, threading.Lock()
        self._future: Any = None

    def future(self) -> Any:
        with self._lock:
            if self._future is None or self._future.status not in ("pending", "finished"):
                self._future = self._make()
            return self._future


class DaskPool:
    def __init__(self, scheduler: Any) -> None:
        self._dask = import_extra("distributed", "dask")
        self._owned = isinstance(scheduler, str)
        self._suspect, self._killers = threading.Lock(), set[str]()
        try:
            self.client = self._dask.Client(scheduler, set_as_default=False) if self._owned else scheduler
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r}. Start one, or check the address (tcp://HOST:8786)."
            ) from error

    @property
    def threads(self) -> int:
        """Two for each of the cluster's, so that a task is always on its way."""
        try:
            self.client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError("The Dask cluster has no worker. Start one with: dask worker ADDRESS") from error
        return 2 * int(sum(self.client.nthreads().values()))

    def hold(self, state: State) -> _Rows:
        return _Rows(lambda: self.client.scatter([state], hash=False)[0])

    def _then(self, rows: _Rows, function: Callable[..., Any], step: Any, *arguments: Any) -> _Rows:
        call = function, bytes(dumps(step)), *arguments
        return _Rows(lambda: self.client.submit(_in_worker, rows.future(), *call, pure=False))

    def advance(self, rows: _Rows, node: Node) -> _Rows:
        after = self._then(rows, pass_through, node.step)
        return after if self._attempt(after, node, lambda future: True) else self.hold(State(failure=DIED))

    def finish(self, rows: _Rows, node: Node, threads: int) -> list[Fitted]:
        sizes = [size for size, _ in node.ends]
        results = self._attempt(
            self._then(rows, finish, node.step, sizes, 1), node, lambda future: future.result()
        )
        return list(results or [Fitted(failure=DIED)] * len(sizes))

    def _attempt(self, task: _Rows, node: Node, fetch: Callable[[Any], Any]) -> Any:
        """None if workers keep dying under it. Further attempts take turns, so that no other task is blamed."""
        for attempt in range(_ATTEMPTS):
            lost = suppress(CancelledError, OSError, self._dask.KilledWorker)
            with self._suspect if attempt else nullcontext(), lost:
                if node.key in self._killers:
                    return None
                if attempt:
                    _ = self.threads  # It waits for a worker to come back.
                return fetch(self._done(task.future()))
        self._killers.add(node.key)
        return None

    def _done(self, future: Any) -> Any:
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not ended.wait(TICK_SECONDS) and not future.done():
            pass
        if future.status != "finished":
            future.result()  # It raises the cause.
        return future

    def close(self) -> None:
        if self._owned:
            self.client.close()
