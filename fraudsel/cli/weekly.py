"""The commands of a project."""

from pathlib import Path
from typing import Annotated

import typer

import fraudsel as fs
from fraudsel.cli.arguments import Data, Out
from fraudsel.cli.config import Inputs
from fraudsel.cli.request import Request
from fraudsel.cli.shell import Answer, command
from fraudsel.cli.text import run_text
from fraudsel.core.files import check_folder
from fraudsel.core.settings import Settings
from fraudsel.core.weekly_settings import WeeklySettings


@command(Inputs, WeeklySettings)
def reselect(
    data: Data,
    project: Annotated[Path, typer.Option(help="The folder that keeps every week.", metavar="FOLDER")],
    request: Request,
) -> Answer:
    """The weekly job: keep or switch the champion, refit it, and report."""
    from fraudsel.cli.search import Search

    search = Search.of(request, WeeklySettings, user_cache=False)
    settings = search.settings.given | {"trusted": request.trusted}
    week = fs.reselect(search.read(data), project, search.grids, **settings)
    return Answer(run_text(week.run, week.folder), week.to_dict())


@command(Inputs, Settings)
def backtest(
    data: Data,
    out: Out,
    request: Request,
    weeks: Annotated[int | None, typer.Option(help="Replay only the latest weeks.", metavar="N")] = None,
) -> Answer:
    """Replay the weekly job over history, and compare rules for choosing."""
    from fraudsel.cli.search import Search

    check_folder(out)
    search = Search.of(request)
    result = fs.backtest(
        search.read(data, every_day=True), search.grids, **search.settings.given | {"weeks": weeks}
    )
    return Answer(f"{result}\nReport: {result.save(out) / 'report.html'}", result.to_dict())
