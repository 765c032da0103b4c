"""The progress bar."""

import sys
from typing import Any, Self


class Bar:
    """Counts fits on standard error, and leaves no trace. By default it shows in terminals and notebooks."""

    def __init__(self, shown: bool | None, total: int) -> None:
        notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._progress: Any = None
        if sys.stderr.isatty() or notebook if shown is None else shown:
            from rich import console, progress

            # A notebook follows a terminal's carriage returns, and needs no widget for that.
            screen = console.Console(
                stderr=True, force_terminal=True, force_interactive=True, force_jupyter=False
            )
            columns = (
                "Fitting",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
            )
            self._progress = progress.Progress(
                *columns, console=screen, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._task = self._progress.add_task("", total=total)

    def __enter__(self) -> Self:
        if self._progress:
            self._progress.start()
        return self

    def advance(self) -> None:
        if self._progress:
            self._progress.advance(self._task)

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()
