"""What every command shares: groups of flags, clean standard output, and the exit status."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, is_dataclass
from typing import Annotated, Any

import typer

from fraudsel.core.errors import InputError

_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]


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


def command(work: Callable[..., Answer]) -> Callable[..., None]:
    """Make a Typer command. An argument whose type is a dataclass becomes that class's flags."""
    own = inspect.signature(work).parameters
    groups = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @functools.wraps(work)
    def run(as_json: bool, **given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in flags[name]})  # type: ignore[operator]
        try:
            with _output_held():
                answer = work(**given)
        except (InputError, OSError) as error:
            typer.echo(f"fraudsel: {error}", err=True)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        typer.echo(json.dumps(answer.data, indent=1) if as_json else answer.text)
        raise typer.Exit(answer.status)

    listed = [
        flag for name, one in own.items() for flag in (flags[name].values() if name in flags else [one])
    ]
    listed.append(
        inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_JSON)
    )
    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in listed])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in listed}
    del run.__wrapped__
    return run
