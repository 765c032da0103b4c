"""The progress bar."""

import sys
from typing import Any

lazy from rich import console, progress


class Bar:
    """Counts fits on standard error, from the first one on. By default it shows in terminals and notebooks."""

    def __init__(self, shown: bool | None) -> None:
        notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._shown = (notebook or sys.stderr.isatty()) if shown is None else shown
        self._progress: Any = None
        self._total = 0

    def _start(self) -> None:
        # A notebook follows a terminal's carriage returns, and needs no widget for that.
        screen = console.Console(
            stderr=True, force_terminal=True, force_interactive=True, force_jupyter=False
        )
        columns = "Fitting", progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
        self._progress = progress.Progress(
            *columns,
            console=screen,
            refresh_per_second=2,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._progress.add_task("")
        self._progress.start()

    def expect(self, fits: int) -> None:
        self._total += fits
        if self._shown and not self._progress:
            self._start()
        if self._progress:
            self._progress.update(self._task, total=self._total)

    def advance(self) -> None:
        if self._progress:
            self._progress.advance(self._task)

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
