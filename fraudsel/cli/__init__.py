"""The command line. Only the command that runs imports the numerical libraries."""

import gc
import io
import signal
import sys

from fraudsel.cli import commands, weekly
from fraudsel.cli.shell import app

__all__ = ["app", "commands", "main", "weekly"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A code page such as 1252 lacks most characters.
    # As an exception, SIGTERM lets the workers and the scratch folders be cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The libraries' imports make many objects that last, which the collector would go through again and again.
    gc.set_threshold(100_000)
    try:
        app(
            prog_name="fraudsel", windows_expand_args=False
        )  # --feature '*' is a pattern of columns, not of files.
    finally:
        gc.freeze()
