"""What a command was asked: its flags over its config file, and the plugins that it may trust."""

from pathlib import Path
from typing import Any

import platformdirs

from fraudsel.cli import config as config_file
from fraudsel.cli import plugins
from fraudsel.cli.flags import is_nullable, merged
from fraudsel.core.options import Options
from fraudsel.core.settings import Machine


class Request:
    def __init__(self, flags: dict[str, Any], config: Path | None, plugin: list[str]) -> None:
        self.config, self.trusted = config_file.load(config), plugins.load(plugin)
        self._given = merged(self.config.options, flags)

    def _options[T: Options](self, kind: type[T], **defaults: Any) -> T:
        """One config file serves every command, so each takes only its own keys. TOML has no None but "none"."""
        fields = kind.model_fields
        own = {name: value for name, value in self._given.items() if name in fields}
        return kind.of(
            defaults | own | {name: None for name in own if own[name] == "none" and is_nullable(fields[name])}
        )

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments of the reader that were given."""
        return self._options(config_file.Inputs).given

    def settings[T: Machine](self, kind: type[T], *, user_cache: bool = True) -> T:
        cache = {"cache": platformdirs.user_cache_dir("fraudsel")} if user_cache else {}
        return self._options(kind, isolate=True, **cache)
