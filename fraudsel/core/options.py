"""How options and records are declared. Keywords, TOML keys, flags and stored values all follow from a field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from fraudsel.core.errors import InputError, nearest


class Record(BaseModel):
    """Frozen, typed data that is stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, protected_namespaces=())

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Flag:
    """Gives a field a flag, which is spelt like the field unless it has a ``name``.

    A list's flag is repeated, and a mapping's takes KEY=VALUE. With ``key``, the flag sets that one key.
    """

    panel: str
    name: str | None = None
    metavar: str | None = None
    key: str | None = None
    help: str | None = None


class Options(Record):
    """Fields that users set. Each one's docstring is its help, and a bad value is an `InputError`."""

    model_config = ConfigDict(use_attribute_docstrings=True, coerce_numbers_to_str=True)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        if unknown := [name for name in given if name not in cls.model_fields]:
            raise InputError(f"There is no option {unknown[0]!r}. {nearest(unknown[0], cls.model_fields)}")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(complaint(error)) from None

    @property
    def given(self) -> dict[str, Any]:
        """The options that were set, rather than left at their default."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def complaint(error: ValidationError) -> str:
    """Pydantic's first objection, as a sentence that names the option and quotes the value."""
    first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return str(cause)
    # The names of a union's members are part of the location, and mean nothing to a user.
    parts = [str(part) for part in first["loc"]]
    place = ".".join(part for part in parts if part.replace("_", "").isalnum() and part not in _TYPE_NAMES)
    if first["type"] == "missing":
        return f"{place} is missing. Give it a value."
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no key {place!r}. Check its spelling, or remove it."
    wish = first["msg"].removeprefix("Value error, ").replace("Input should", "It must").rstrip(".")
    return f"{place} is {first['input']!r}. {wish}."


_TYPE_NAMES = ("str", "int", "float", "bool")


def listed(value: Any) -> list[Any]:
    """One value or several, as a list.

    >>> listed("V1"), listed(("V1", "V2")), listed(None)
    (['V1'], ['V1', 'V2'], [])
    """
    several = hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping)
    return [] if value is None else list(value) if several else [value]


Names = Annotated[list[str], BeforeValidator(lambda value: [str(name) for name in listed(value)])]
