"""From flags and a config file to transactions."""

from typing import Any

import pandas as pd

from fraudsel.cli import config as config_file
from fraudsel.cli import plugins
from fraudsel.cli.flags import ReadFlags
from fraudsel.core.errors import InputError
from fraudsel.core.schema import ReadOptions
from fraudsel.data import read_transactions


def given(*values: Any) -> Any:
    """The first value that was given: a flag's, then the config file's."""
    return next((value for value in values if value is not None and value != []), None)


class Source:
    """A command's data, config file and plugins."""

    def __init__(self, data: list[str], flags: ReadFlags) -> None:
        self.data, self.config = data, config_file.load(flags.config)
        self.trusted = plugins.load(flags.plugin or [])
        self.columns, self.labels = dict(self.config.columns), given(flags.labels, self.config.labels)
        for pair in flags.column or []:
            role, _, name = pair.partition("=")
            if not name:
                raise InputError(
                    f"--column {pair} lacks a role or a name. Write it as --column card=card_number."
                )
            self.columns[role.strip().lower().replace("-", "_")] = name
        options = {
            name: given(getattr(flags, name, None), getattr(self.config, name, None))
            for name in ReadOptions.model_fields
        }
        self.options = {name: value for name, value in options.items() if value is not None}

    def as_in(self, data: dict[str, Any]) -> None:
        """Read as a stored run did, except where flags or the config file say otherwise."""
        self.columns, self.options = data["columns"] | self.columns, data["options"] | self.options

    def read(self, **how: Any) -> pd.DataFrame:
        return read_transactions(self.data, self.columns, labels=self.labels, **self.options, **how)
