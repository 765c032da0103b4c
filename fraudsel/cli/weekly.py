"""The commands of a project."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import fraudsel as fs
from fraudsel.cli.arguments import Data, Out
from fraudsel.cli.config import Inputs
from fraudsel.cli.request import Request
from fraudsel.cli.shell import Answer, command
from fraudsel.cli.text import run_text
from fraudsel.core.files import check_folder
from fraudsel.core.weekly_settings import BacktestSettings, WeeklySettings
from fraudsel.core.words import number
lazy from fraudsel.cli.search import Search
lazy from fraudsel.store.projects import is_project

HELD = 3

Folder = Annotated[Path, typer.Argument(help="The folder that reselect keeps.", metavar="PROJECT")]


@command(Inputs, WeeklySettings)
def reselect(
    data: Data,
    project: Annotated[Path, typer.Option(help="The folder that keeps every week.", metavar="FOLDER")],
    request: Request,
) -> Answer:
    """The weekly job: keep or switch the champion, refit it, and report. Exits with 3 if the model is held."""
    search = Search.of(request, WeeklySettings, user_cache=False)
    settings: dict[str, Any] = search.settings.given | {"trusted": request.trusted}
    # The folds may keep to a longer delay than this week's labels show, and so reach further back.
    weeks = fs.Project(project).state.history if is_project(project) else []
    tx = search.read(data, every_day=any(week.shown_delay for week in weeks))
    week = fs.reselect(tx, project, search.grids, **settings)
    return Answer(run_text(week.run, week.folder), week.to_dict(), HELD * (week.verdict == "hold"))


@command()
def rollback(
    project: Folder,
    to: Annotated[
        str | None, typer.Option(help="That week's model. Default: the previous one.", metavar="WEEK")
    ] = None,
) -> Answer:
    """Put an earlier week's model back to use."""
    (home := fs.Project(project)).rollback(to)
    line = home.state.history[-1]
    facts = line.model_dump(include={"verdict", "champion", "model_as_of", "reason"})
    return Answer(
        f"{line.reason} In use: {line.label}.", facts | {"run": str((project / line.run).resolve())}
    )


@command()
def history(project: Folder) -> Answer:
    """List a project's weeks, with their verdicts and figures."""
    if (table := fs.Project(project).history).empty:
        return Answer("The project has no week yet.", {"history": []})
    shown = table[["as_of", "revision", "verdict"]].assign(
        verdict=table["verdict"].mask(table["forced"], table["verdict"] + ", forced"),
        **table.loc[:, "in_use":].iloc[:, 1:].map(number),
        source=table["source"].fillna(""),
        model=table["label"],
        in_use=table["in_use"].map({True: "in use", False: ""}),
    )
    told = table[table["verdict"].isin(["hold", "rollback"]) | table["forced"]]
    reasons = "".join(f"\n{row.as_of} {row.verdict}: {row.reason}" for row in told.itertuples())
    text = shown.rename(columns={"in_use": ""}).to_string(index=False) + (reasons and f"\n{reasons}")
    return Answer(text, {"history": json.loads(table.to_json(orient="records"))})


@command(Inputs, BacktestSettings)
def backtest(data: Data, out: Out, request: Request) -> Answer:
    """Replay the weekly job and its gate over history, and compare rules for choosing."""
    check_folder(out)
    search = Search.of(request, BacktestSettings)
    result = fs.backtest(search.read(data, every_day=True), search.grids, **search.settings.given)
    return Answer(f"{result}\nReport: {result.save(out) / 'report.html'}", result.to_dict())
