"""What a project's history says of its models: which is in use, and which a rollback took out of use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fraudsel.results.traits import Traits, changed
from fraudsel.store.projects import Week


def succession(history: Sequence[Week]) -> list[Week]:
    """The runs that were put to use and not rolled back, oldest first. The last is in use."""
    line: list[Week] = []
    runs = {week.run: week for week in history if week.verdict != "rollback"}
    for week in history:
        if week.verdict == "rollback" and runs[week.run] in line:
            del line[line.index(runs[week.run]) :]
        if week.verdict != "hold":
            line.append(runs[week.run])
    return line


def in_use(history: Sequence[Week]) -> Week | None:
    return next(reversed(succession(history)), None)


def is_like(week: Week, name: str, traits: Traits) -> bool:
    """Whether a week's model is this one, fitted on other days."""
    return week.champion == name and not changed(week.traits, traits)


def _rolled_back(history: Sequence[Week]) -> list[Week]:
    """The runs that a rollback took out of use, unless one of their kind has been put to use since."""
    found: list[Week] = []
    for at, week in enumerate(history):
        if week.verdict == "rollback":
            before, after = succession(history[:at]), succession(history[: at + 1])
            found += [one for one in before if one not in after]
        if week.verdict != "hold":
            found = [one for one in found if not is_like(one, week.champion, week.traits)]
    return found


@dataclass(frozen=True)
class Standing:
    """The history as a run of one week finds it."""

    week: str
    history: list[Week]
    runs: list[Week]
    """The week's earlier revisions."""
    champion: Week | None
    """The run whose recipe defends its place. A revision meets the champion that the week's first run met."""
    in_use: Week | None
    barred: list[Week]

    @classmethod
    def of(cls, history: Sequence[Week], week: str) -> Self:
        past = [one for one in history if one.week <= week]
        runs = [one for one in past if one.week == week and one.verdict != "rollback"]
        settled = max((at + 1 for at, one in enumerate(past) if one not in runs), default=0)
        return cls(week, past, runs, in_use(past[:settled]), in_use(past), _rolled_back(past))

    @property
    def undone(self) -> bool:
        """Whether a rollback took this very week's model out of use."""
        return any(one.verdict != "hold" for one in self.runs) and self.in_use not in self.runs

    @property
    def restored(self) -> bool:
        """Whether it was a rollback that put the model in use."""
        return [one.verdict for one in self.history if one.verdict != "hold"][-1:] == ["rollback"]

    def bars(self, name: str, traits: Traits) -> bool:
        return any(is_like(week, name, traits) for week in self.barred)
