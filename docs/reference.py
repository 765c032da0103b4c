"""Write api.md from the docstrings, and settings.md from the options' fields: python docs/reference.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import fraudsel as fs
from fraudsel.cli.config import Inputs
from fraudsel.cli.flags import flags_of
from fraudsel.core.settings import Settings
from fraudsel.core.weekly_settings import WeeklySettings
from fraudsel.model.model import Model
from fraudsel.model.scorer import Scorer
from fraudsel.workflows.weekly.job import Reselection

MADE = "Made by `python docs/reference.py`, from {}. Change those, and run it again."
GROUPS = [
    ("Reading", "`read_transactions`, `as_transactions` and every command that reads data", Inputs, ()),
    ("Selecting", "`select`, `reselect`, `backtest`, `refit` and the studies", Settings, ()),
    ("The weekly job", "`reselect`, beside those above", WeeklySettings, Settings.model_fields),
]


def _cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def settings_page():
    lines = ["# Settings", "", MADE.format("the options' own fields"), ""]
    lines += ["Each name is a Python keyword and a key of the [config file](commands.md#the-config-file)."]
    for title, takers, options, skip in GROUPS:
        lines += [
            "",
            f"## {title}",
            "",
            f"For {takers}.",
            "",
            "| Name | Flag | Default | Meaning |",
            "| --- " * 4 + "|",
        ]
        for name, field in options.model_fields.items():
            own = [one for one in flags_of(options) if one.field == name]
            flags = ", ".join(f"`{' '.join(filter(None, [one.name, one.flag.metavar]))}`" for one in own)
            default = "" if field.default in (None, [], {}, ()) else f"`{field.default!r}`"
            meaning = field.description or own[0].flag.help
            lines += [f"| `{name}` | {_cell(flags)} | {default} | {_cell(meaning)} |"] * (name not in skip)
    return "\n".join(lines) + "\n"


def _signature(thing):
    """Without types, and with the settings folded back into one word."""
    parameters = [
        one for one in inspect.signature(thing).parameters.values() if one.name not in ("self", "cls")
    ]
    folded = {*Settings.model_fields} <= {one.name for one in parameters}
    kept = [
        one.replace(annotation=one.empty) for one in parameters if not folded or one.kind != one.KEYWORD_ONLY
    ]
    return str(inspect.Signature(kept))[:-1] + ", **settings" * folded + ")"


def _text(thing):
    """A docstring as Markdown. Its examples and indented parts become code."""
    text = (
        (inspect.cleandoc(thing.__doc__ or ""))
        .replace(":func:", "")
        .replace(":class:", "")
        .replace("``", "`")
        .replace("::\n", ":\n")
    )
    text = re.sub(r"\n\nArgs:\n    n_jobs:.*", "\n\nIt takes the [settings](settings.md).", text, flags=re.S)
    parts = [part.strip("\n") for part in text.split("\n\n")]
    return "\n\n".join(
        f"```\n{part}\n```" if part.startswith((">>>", "Args:", "    ")) else part for part in parts
    )


def _members(kind):
    own = {
        name: one
        for base in reversed(kind.__mro__)
        if base.__module__.startswith("fraudsel")
        for name, one in vars(base).items()
    }
    for name, member in own.items():
        is_value = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_value or inspect.isfunction(member)) and member.__doc__:
            first = _text(member).split("\n\n```")[0]
            yield f"- `.{name}{'' if is_value else _signature(member)}`: {' '.join(first.split())}"


def _entry(name, thing, *, made_by_users=True):
    call = (
        _signature(thing)
        if made_by_users and not (inspect.isclass(thing) and issubclass(thing, Exception))
        else ""
    )
    members = list(_members(thing)) if inspect.isclass(thing) else []
    return ["", f"### `{name}{call}`", "", _text(thing), *[""] * bool(members), *members]


def api_page():
    lines = ["# API reference", "", MADE.format("the docstrings"), "", "## `import fraudsel as fs`"]
    for name in sorted(fs.__all__, key=str.lower):
        if callable(thing := getattr(fs, name)):
            lines += _entry(f"fs.{name}", thing, made_by_users=thing is not fs.Run)
    lines += ["", "## What those return"]
    for kind in (Model, Reselection, Scorer):
        lines += _entry(kind.__name__, kind, made_by_users=False)
    lines += ["", "## `fs.handbook`"]
    for name in ("reproduce", "grids", "illustrative_data"):
        lines += _entry(f"fs.handbook.{name}", getattr(fs.handbook, name))
    return "\n".join([*lines, "", "`fs.plots` has [a page of its own](plots.md)."]) + "\n"


PAGES = {"settings.md": settings_page, "api.md": api_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        Path(__file__).with_name(page).write_text(make(), encoding="utf-8")
