"""Flags, made from the fields of an `Options` class. A flag that is not given leaves the config file's value."""

import inspect
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer
from pydantic.fields import FieldInfo

from fraudsel.core.errors import InputError
from fraudsel.core.options import Flag, Options


def _kinds(annotation: Any) -> Iterator[Any]:
    """The members of a union, each without its parameters; of a Literal, its values."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        yield from members
    elif origin in (None, list, dict):
        yield origin or annotation
    else:
        for member in members[:1] if origin is Annotated else members:
            yield from _kinds(member)


def is_nullable(field: FieldInfo) -> bool:
    return bool({type(None), Any} & {*_kinds(field.annotation)})


@dataclass(frozen=True)
class FieldFlag:
    field: str
    info: FieldInfo
    flag: Flag

    @property
    def name(self) -> str:
        return self.flag.name or f"--{self.field.replace('_', '-')}"

    @property
    def variable(self) -> str:
        return "flag" + self.name.partition("/")[0].replace("-", "_")

    @property
    def is_mapping(self) -> bool:
        return "=" in (self.flag.metavar or "")

    def parameter(self) -> inspect.Parameter:
        kinds, name, default = list(_kinds(self.info.annotation)), self.name, self.info.default
        text = (self.flag.help or self.info.description or "").replace("`", "")
        kind: Any = next((one for one in (bool, int, float) if one in kinds), str)
        metavar = self.flag.metavar or ("N" if kind in (int, float) else None)
        if choices := [one for one in kinds if isinstance(one, str)]:
            metavar = "|".join([*choices, *["none"] * (default is not None and is_nullable(self.info))])
        if self.is_mapping or list in kinds:
            kind, text = list[str], f"{text} Repeatable."
        elif kind is bool and "/" not in name and default is not False:
            name = f"{name}/--no-{name[2:]}"
        elif kind is not bool and default is not None:
            text = f"{text} Default: {default}."
        option = typer.Option(
            name, help=text, metavar=metavar, rich_help_panel=self.flag.panel, show_default=False
        )
        return inspect.Parameter(
            self.variable,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, option],
        )

    def value(self, given: Any) -> Any:
        if self.flag.key:
            return {self.flag.key: given}
        if not self.is_mapping:
            return given
        if bare := [pair for pair in given if not all(pair.partition("="))]:
            raise InputError(
                f"{self.name} {bare[0]} lacks one side of its =. Write it as {self.name} {self.flag.metavar}."
            )
        return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}


def flags_of(options: type[Options]) -> list[FieldFlag]:
    fields = options.model_fields.items()
    return [
        FieldFlag(name, info, one) for name, info in fields for one in info.metadata if isinstance(one, Flag)
    ]


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """The values of ``over`` win. Where both have a table, they win key by key."""
    both = [name for name in over if isinstance(over[name], dict) and isinstance(under.get(name), dict)]
    return {**under, **over, **{name: under[name] | over[name] for name in both}}
