"""What every command shares: its flags, clean standard output, and the exit status."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fraudsel.cli.flags import flags_of, merged
from fraudsel.cli.request import Request
from fraudsel.core.errors import InputError
from fraudsel.core.options import Options
from fraudsel.core.privacy import masked
from fraudsel.core.settings import MACHINE, Machine

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


class _Sectioned(TyperCommand):
    """Plain help, with the flags under their panels' headings. Rich's table is too narrow for this many."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for one in self.get_params(ctx):
            heading = getattr(one, "rich_help_panel", None) or f"{one.param_type_name.title()}s"
            sections.setdefault(heading, []).extend(filter(None, [one.get_help_record(ctx)]))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _flag(variable: str, kind: Any, default: Any, *names: str, **about: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(*names, show_default=False, **about)]
    return inspect.Parameter(variable, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_JSON = _flag("as_json", bool, False, "--json", help="Print one JSON object, and nothing else.")
_NO_CACHE = _flag("no_cache", bool, False, "--no-cache", help="Keep no predictions.", rich_help_panel=MACHINE)
_REQUEST = [
    _flag("config", Path | None, None, metavar="FILE.toml", help="Settings and grids. Flags win over it."),
    _flag(
        "plugin",
        list[str] | None,
        None,
        metavar="MODULE",
        help="Import and trust your estimators and metrics.",
    ),
]


@dataclass(frozen=True)
class Answer:
    """What a command prints: ``text`` for people, or ``data`` with --json."""

    text: str
    data: dict[str, Any]
    status: int = 0


@contextmanager
def _output_held() -> Iterator[None]:
    """Send whatever estimators and their worker processes print to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def command(*groups: type[Options]) -> Callable[[Callable[..., Answer]], None]:
    """Add a command. The fields of each group become its flags, and reach it as the argument ``request``."""
    flags = [flag for group in groups for flag in flags_of(group)]

    def request(given: dict[str, Any]) -> Request:
        values: dict[str, Any] = {}
        for flag in flags:
            if (value := given.pop(flag.variable)) not in (None, []):
                values = merged(values, {flag.field: flag.value(value)})
        values |= {"cache": None} if given.pop("no_cache", False) else {}
        return Request(values, given.pop("config"), given.pop("plugin") or [])

    def add(work: Callable[..., Answer]) -> None:
        def run(as_json: bool, **given: Any) -> None:
            try:
                with _output_held():
                    answer = work(request=request(given), **given) if groups else work(**given)
            except (InputError, OSError) as error:
                typer.echo(f"fraudsel: {masked(error)}", err=True)
                raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
            typer.echo(json.dumps(answer.data, indent=1) if as_json else answer.text)
            raise typer.Exit(answer.status)

        own = [one for name, one in inspect.signature(work).parameters.items() if name != "request"]
        listed = [one.replace(kind=one.KEYWORD_ONLY) for one in own] + _REQUEST * bool(groups) + [_JSON]
        listed += [flag.parameter() for flag in flags] + [_NO_CACHE] * any(
            issubclass(g, Machine) for g in groups
        )
        run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in listed}
        app.command(work.__name__, cls=_Sectioned, help=inspect.getdoc(work))(run)

    return add
