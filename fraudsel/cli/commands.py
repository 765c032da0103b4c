"""The commands. Each imports what it needs when it runs, so that --help is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fraudsel as fs
from fraudsel.cli.flags import MachineFlags, Names, ReadFlags, SearchFlags
from fraudsel.cli.shell import Answer, command
from fraudsel.cli.text import facts_text, run_text
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.files import check_folder, new_folder, write_table

if TYPE_CHECKING:
    from fraudsel.cli.reading import Source
    from fraudsel.cli.request import Request

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Data = Annotated[
    list[str], typer.Argument(help="Files, patterns or folders of transactions.", metavar="DATA")
]
Out = Annotated[
    Path, typer.Option(help="A new or empty folder, or an earlier output to replace.", metavar="FOLDER")
]
Stored = Annotated[
    Path, typer.Argument(help="A run's folder, or a project's for its champion.", metavar="RUN")
]
Accept = Annotated[Names, typer.Option(help="A day that really was quiet. Repeatable.", metavar="DATE")]
HANDBOOK_AS_OF = "2018-09-12"


def _source(data: list[str], flags: ReadFlags) -> "Source":
    from fraudsel.cli.reading import Source

    return Source(data, flags)


def _request(
    source: "Source", search: SearchFlags, machine: MachineFlags, *, user_cache: bool = True
) -> "Request":
    from fraudsel.cli.request import Request

    return Request(source, search, machine, user_cache=user_cache)


def _saved(run: "fs.Run", out: Path) -> Answer:
    run.save(out)
    return Answer(run_text(run, out), run.info)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"fraudsel {fs.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Choose fraud-detection models honestly: time-ordered folds, late labels, card precision and money."""


@app.command()
@command
def demo(machine: MachineFlags, out: Out = Path("reports/demo")) -> Answer:
    """Simulate the handbook's data, select a model, and write the report."""
    check_folder(out)
    settings = _request(_source([], ReadFlags()), SearchFlags(as_of=HANDBOOK_AS_OF), machine).settings
    return _saved(fs.select(fs.simulate(), **settings), out)


@app.command()
@command
def simulate(
    folder: Path, cards: int = 5000, terminals: int = 10000, days: int = 183, seed: int = 0
) -> Answer:
    """Write simulated transactions, one Parquet file a day. The defaults give the handbook's data."""
    from fraudsel.data import write_days

    tx = fs.simulate(n_cards=cards, n_terminals=terminals, n_days=days, seed=seed)
    write_days(tx, folder)
    facts = {"folder": str(folder), "days": days, "rows": len(tx), "frauds": int(tx["TX_FRAUD"].sum())}
    return Answer(facts_text(facts), facts)


@app.command()
@command
def inspect(data: Data, read: ReadFlags) -> Answer:
    """Say what was read, and how."""
    facts = fs.inspect(_source(data, read).read())
    return Answer(facts_text(facts), facts)


@app.command()
@command
def select(data: Data, out: Out, read: ReadFlags, search: SearchFlags, machine: MachineFlags) -> Answer:
    """Choose a model on validation folds, estimate it on test folds, and write it with its report."""
    check_folder(out)
    request = _request(_source(data, read), search, machine)
    return _saved(fs.select(request.read(), request.grids, **request.settings), out)


@app.command()
@command
def reselect(
    data: Data,
    project: Annotated[Path, typer.Option(help="The folder that keeps every week.", metavar="FOLDER")],
    read: ReadFlags,
    search: SearchFlags,
    machine: MachineFlags,
    accept_day: Accept = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Choose as in a first week.")] = False,
) -> Answer:
    """The weekly job: keep or switch the champion, refit it, and report."""
    request = _request(source := _source(data, read), search, machine, user_cache=False)
    own: dict[str, Any] = {"trusted": source.trusted, "accept_days": accept_day or [], "fresh": fresh}
    week = fs.reselect(request.read(), project, request.grids, **own, **request.settings)
    return Answer(run_text(week.run, week.folder), week.to_dict())


@app.command()
@command
def score(
    run: Stored,
    data: Data,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.", metavar="FILE")],
    read: ReadFlags,
    start: Annotated[
        str | None, typer.Option(help="The first day to score. Default: the run's as_of.", metavar="DATE")
    ] = None,
    top: Annotated[
        int | None, typer.Option(help="Also list each day's top cards, with reasons.", metavar="K")
    ] = None,
    accept_day: Accept = None,
) -> Answer:
    """Score new rows with a run's model or a project's champion. Earlier rows are history."""
    from fraudsel.cli.scores import score_files

    facts = score_files(run, _source(data, read), out, start, top, accept_day or [])
    return Answer(facts_text(facts), facts)


@app.command()
@command
def backtest(
    data: Data,
    out: Out,
    read: ReadFlags,
    search: SearchFlags,
    machine: MachineFlags,
    weeks: Annotated[int | None, typer.Option(help="Replay only the latest weeks.")] = None,
) -> Answer:
    """Replay the weekly job over history, and compare rules for choosing."""
    check_folder(out)
    request = _request(_source(data, read), search, machine)
    result = fs.backtest(request.read(everything=True), request.grids, weeks=weeks, **request.settings)
    return Answer(f"{result}\nReport: {result.save(out) / 'report.html'}", result.to_dict())


@app.command()
@command
def refit(run: Stored, data: Data, out: Out, read: ReadFlags, machine: MachineFlags) -> Answer:
    """Fit a stored winner's recipe again, as after an upgrade of the libraries."""
    from fraudsel.cli.request import machine_settings
    from fraudsel.cli.scores import open_run

    check_folder(out)
    stored, _ = open_run(run, (source := _source(data, read)).trusted, model=False)
    source.as_in(stored.info["data"])
    return _saved(stored.refit(source.read(), **machine_settings(machine, source.config)), out)


@app.command()
@command
def study(
    kind: Annotated[str, typer.Argument(help="sweep or leak.")],
    data: Data,
    out: Out,
    read: ReadFlags,
    search: SearchFlags,
    machine: MachineFlags,
) -> Answer:
    """Sweep a sampler's ratio, or show how much resampling before the split flatters it."""
    from fraudsel.cli.request import estimator, steps

    check_folder(out)
    request = _request(source := _source(data, read), search, machine)
    if kind not in ("sweep", "leak"):
        raise InputError(f"There is no study {kind!r}. {nearest(kind, ['sweep', 'leak'])}")
    if (section := source.config.study) is None:
        raise InputError(
            "A study needs a --config file with a [study] table that names a classifier and a sampler."
        )
    arguments = (
        request.read(dated=kind == "sweep"),
        estimator(section.classifier),
        estimator(section.sampler),
    )
    settings: dict[str, Any] = (
        request.settings
        | {"steps": steps(section.steps)}
        | ({"ratios": section.ratios} if section.ratios else {})
    )
    if kind == "sweep":
        sweep = fs.ratio_sweep(*arguments, refit=False, **settings)
        table, drawn, facts = sweep.table, sweep.plot(), {"meet": sweep.meet}
    else:
        table = fs.resampling_leak(*arguments, **settings)
        drawn, facts = fs.plots.leak(table), {}
    with new_folder(out) as scratch:
        write_table(table.reset_index(), scratch / f"{kind}.csv")
        drawn.figure.savefig(scratch / f"{kind}.png", dpi=150)
    text = f"{table.round(4)}\n{facts_text(facts | {'folder': str(out)})}"
    return Answer(text, facts | {"rows": table.dropna().reset_index().to_dict("records")})


@app.command()
@command
def reproduce(
    machine: MachineFlags,
    tables: Annotated[
        Names,
        typer.Argument(
            help="resampling, illustrative, model-selection, cost-sensitive, ensembles. Default: all."
        ),
    ] = None,
    data: Annotated[
        Names, typer.Option(help="The handbook's files. Default: simulate them.", metavar="DATA")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if a figure misses its bound.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Also write the tables and figures here.", metavar="FOLDER")
    ] = None,
) -> Answer:
    """Compute the handbook's tables, and show them beside the published ones."""
    from fraudsel.cli.request import machine_settings

    if out:
        check_folder(out)
    source = _source(data or [], ReadFlags())
    result = fs.handbook.reproduce(
        tables or None, tx=source.read() if data else None, **machine_settings(machine, source.config)
    )
    if out:
        result.save(out)
    return Answer(result.text(), result.to_dict(), int(check and not result.ok))
