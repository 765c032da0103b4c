"""--plugin: the one way in which a command runs the user's code."""

import importlib
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fraudsel.core.errors import InputError
lazy from fraudsel.estimators.names import register, registered_types
lazy from fraudsel.metrics.named import is_registered, register_metric


def _takes_labels(thing: Any) -> bool:
    return inspect.isfunction(thing) and next(iter(inspect.signature(thing).parameters), None) == "y_true"


def load(names: Iterable[str]) -> list[Any]:
    """Import modules, by name or path, and return the classes and functions to trust.

    A module's estimators are registered under their class names, and its functions of
    ``(y_true, ...)`` as metrics, unless the module registers them itself.
    """
    trusted: list[Any] = []
    for name in names:
        folder, module_name = (Path(name).parent, Path(name).stem) if name.endswith(".py") else (Path(), name)
        sys.path.append(str(folder.resolve()))  # Worker processes inherit the path, and so find the module.
        try:
            module = importlib.import_module(module_name)
        except ImportError as error:
            raise InputError(
                f"The plugin {name!r} cannot be imported ({error}). Give a module's name, or a .py file's path."
            ) from error
        for label, thing in vars(module).items():
            if getattr(thing, "__module__", "").partition(".")[0] != module_name.partition(".")[0]:
                continue
            if inspect.isclass(thing) and hasattr(thing, "get_params") and thing not in registered_types():
                register(label, thing)
            elif _takes_labels(thing) and not is_registered(label):
                register_metric(label, thing)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                trusted.append(thing)
        trusted += registered_types()
    return trusted
