"""Show a function's ``**settings`` as the keywords that they are: to help(), to notebooks and to editors."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, Protocol, cast

from fraudsel.core.options import Options


class Search[**P, R](Protocol):
    def __call__(self, tx: Any, grids: Any = None, *args: P.args, **settings: P.kwargs) -> R: ...


class ProjectSearch[**P, R](Protocol):
    def __call__(
        self, tx: Any, project: Any, grids: Any = None, *args: P.args, **settings: P.kwargs
    ) -> R: ...


def _document(function: Any, options: Any) -> None:
    fields, own = options.model_fields, inspect.signature(function)
    listed = [one for one in own.parameters.values() if one.kind is not one.VAR_KEYWORD]
    listed += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
        for name, field in fields.items()
    ]
    function.__signature__ = own.replace(parameters=listed)
    lines = [
        textwrap.fill(f"{name}: {field.description}", 110, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, field in fields.items()
    ]
    function.__doc__ = "\n".join([f"{inspect.getdoc(function)}\n\nArgs:", *lines])


def takes[**P, R](options: Callable[P, Options]) -> Callable[[Callable[..., R]], Search[P, R]]:
    """For a function of (tx, grids, **settings)."""

    def decorate(function: Callable[..., R]) -> Search[P, R]:
        _document(function, options)
        return cast(Search[P, R], function)

    return decorate


def takes_project_and[**P, R](
    options: Callable[P, Options],
) -> Callable[[Callable[..., R]], ProjectSearch[P, R]]:
    """For a function of (tx, project, grids, **settings)."""
    return cast(Callable[[Callable[..., R]], ProjectSearch[P, R]], takes(options))
