"""What a run has to tell its reader. The terminal, the JSON and the report all show this one list."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["problem", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """A "problem" says not to use the model as it is, a "warning" to look first, and a "note" what was assumed.

    ``code`` is for programs and never changes. ``text`` says what was seen, and ``mend`` what to do about it.
    """

    code: str
    severity: Severity
    text: str
    mend: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.mend}".strip()


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once. Those of one severity keep their order."""
    return sorted(dict.fromkeys(findings), key=lambda finding: get_args(Severity).index(finding.severity))


class DataWarning(UserWarning):
    """A finding about rows that are being scored, where there is no run to hold it."""
