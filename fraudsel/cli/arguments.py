"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    list[str], typer.Argument(help="Files, patterns or folders of transactions.", metavar="DATA")
]
Out = Annotated[
    Path, typer.Option(help="A new or empty folder, or an earlier output to replace.", metavar="FOLDER")
]
Stored = Annotated[
    Path, typer.Argument(help="A run's folder, or a project's for its champion.", metavar="RUN")
]
Accept = Annotated[
    list[str] | None, typer.Option(help="A day that really was quiet. Repeatable.", metavar="DATE")
]
Count = Annotated[int, typer.Option(metavar="N")]
