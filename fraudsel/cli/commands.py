"""The commands. What they need is imported lazily, so that --help is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fraudsel as fs
from fraudsel.cli.arguments import Accept, Count, Data, Out, Stored
from fraudsel.cli.config import Inputs
from fraudsel.cli.request import Request
from fraudsel.cli.shell import Answer, app, command
from fraudsel.cli.text import facts_text, run_text
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.files import check_folder, new_folder, write_table
from fraudsel.core.settings import Machine, Settings
lazy from fraudsel.cli.repeat import unless_done
lazy from fraudsel.cli.scores import explain_one, open_run, score_files
lazy from fraudsel.cli.search import Search, estimator, steps
lazy from fraudsel.data import read_as, write_days
lazy from fraudsel.workflows.run import Run

HANDBOOK_AS_OF = "2018-09-12"


def _saved(run: Run, out: Path) -> Answer:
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


@command(Machine)
def demo(request: Request, out: Out = Path("reports/demo")) -> Answer:
    """Simulate the handbook's data, select a model, and write the report."""
    check_folder(out)
    return _saved(fs.select(fs.simulate(), as_of=HANDBOOK_AS_OF, **request.settings(Machine).given), out)


@command()
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")],
    cards: Count = 5000,
    terminals: Count = 10000,
    days: Count = 183,
    seed: Count = 0,
) -> Answer:
    """Write simulated transactions, one Parquet file a day. The defaults give the handbook's data."""
    tx = fs.simulate(n_cards=cards, n_terminals=terminals, n_days=days, seed=seed)
    write_days(tx, folder)
    facts = {"folder": str(folder), "days": days, "rows": len(tx), "frauds": int(tx["TX_FRAUD"].sum())}
    return Answer(facts_text(facts), facts)


@command(Inputs)
def inspect(data: Data, request: Request) -> Answer:
    """Say what was read, and how."""
    facts = fs.inspect(fs.read_transactions(data, **request.reading))
    return Answer(facts_text(facts), facts)


@command(Inputs, Settings)
def select(data: Data, out: Out, request: Request) -> Answer:
    """Choose a model on validation folds, estimate it on test folds, and write it with its report."""

    def work() -> Answer:
        search = Search.of(request)
        return _saved(fs.select(search.read_all_columns(data), search.grids, **search.settings.given), out)

    check_folder(out)
    return unless_done(request, data, out, work)


@command(Inputs)
def score(
    run: Stored,
    data: Data,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.", metavar="FILE")],
    request: Request,
    start: Annotated[
        str | None, typer.Option(help="The first day to score. Default: the run's as_of.", metavar="DATE")
    ] = None,
    top: Annotated[
        int | None, typer.Option(help="Also list each day's top cards, with reasons.", metavar="K")
    ] = None,
    accept_day: Accept = None,
) -> Answer:
    """Score new rows with a run's model or a project's champion. Earlier rows are history."""
    return score_files(run, data, request, out, start, top, accept_day or [])


@command(Inputs)
def explain(
    run: Stored,
    data: Data,
    transaction: Annotated[str, typer.Argument(help="The transaction's id.", metavar="ID")],
    request: Request,
    accept_day: Accept = None,
) -> Answer:
    """Say why a transaction got its score."""
    return explain_one(run, data, request, transaction, accept_day or [])


@command(Inputs, Settings)
def refit(run: Stored, data: Data, out: Out, request: Request) -> Answer:
    """Fit a stored winner's recipe again, on newer rows or after an upgrade of the libraries."""
    check_folder(out)
    stored, _ = open_run(run, request.trusted, model=False)
    tx = read_as(data, stored.record.data, **request.reading)
    return _saved(stored.refit(tx, **Search.of(request).settings.given), out)


@command(Inputs, Settings)
def study(
    kind: Annotated[str, typer.Argument(help="Which study.", metavar="sweep|leak")],
    data: Data,
    out: Out,
    request: Request,
) -> Answer:
    """Sweep a sampler's ratio, or show how much resampling before the split flatters it."""
    check_folder(out)
    if kind not in ("sweep", "leak"):
        raise InputError(f"There is no study {kind!r}. {nearest(kind, ['sweep', 'leak'])}")
    if (section := request.config.study) is None:
        raise InputError(
            "A study needs a --config file with a [study] table that names a classifier and a sampler."
        )
    search = Search.of(request)
    arguments = (
        search.read(data, every_day=kind == "leak"),
        estimator(section.classifier),
        estimator(section.sampler),
    )
    settings: dict[str, Any] = search.settings.given | {"steps": steps(section.steps), "refit": False}
    settings |= {"ratios": section.ratios} if section.ratios else {}
    if kind == "sweep":
        sweep = fs.ratio_sweep(*arguments, **settings)
        table, drawn, facts = sweep.table, sweep.plot(), {"meet": sweep.meet}
    else:
        table = fs.resampling_leak(*arguments, **settings)
        drawn, facts = fs.plots.leak(table), {}
    with new_folder(out) as scratch:
        write_table(table.reset_index(), scratch / f"{kind}.csv")
        drawn.figure.savefig(scratch / f"{kind}.png", dpi=150)
    text = f"{table.round(4)}\n{facts_text(facts | {'folder': str(out)})}"
    return Answer(text, facts | {"rows": table.dropna().reset_index().to_dict("records")})


@command(Machine)
def reproduce(
    request: Request,
    tables: Annotated[
        list[str] | None,
        typer.Argument(
            help="resampling, illustrative, model-selection, cost-sensitive, ensembles. Default: all.",
            metavar="TABLE",
        ),
    ] = None,
    data: Annotated[
        list[str] | None, typer.Option(help="The handbook's files. Default: simulate them.", metavar="FILES")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if a figure misses its bound.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Also write the tables and figures here.", metavar="FOLDER")
    ] = None,
) -> Answer:
    """Compute the handbook's tables, and show them beside the published ones."""
    if out:
        check_folder(out)
    tx = fs.read_transactions(data) if data else None
    result = fs.handbook.reproduce(tables or None, tx=tx, **request.settings(Machine).given)
    if out:
        result.save(out)
    return Answer(result.text(), result.to_dict(), int(check and not result.ok))
