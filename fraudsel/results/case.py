"""The case for a model, as stored: how it does against what is in use today, and for whom."""

from typing import Literal

import pandas as pd

from fraudsel.core import words
from fraudsel.core.options import Record
from fraudsel.model.tally import Count, Tally

RATES = {"alert_rate": "Alert rate", "false_alert_rate": "False-alert rate"}


class Figure(Record):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


class BaselineRow(Record):
    """A baseline's value and the model's, on the same rows, and the 95% interval of ``model - value``."""

    baseline: str
    metric: str
    value: float
    model: float
    low: float
    high: float


class Comparison(Record):
    """The model against one baseline. Both alert on their most suspect rows, ``alerts`` of them.

    That number is a rule's own; for a score, which has none, it is the model's.
    """

    baseline: str
    kind: Literal["score", "rule", "constant"]
    low_is_risky: bool
    blank_share: float
    alerts: float
    workload: str
    """The alerts as a team would say it, such as "40 alerts a day"."""
    caught: float
    model_caught: float
    more_caught: Figure
    in_use: Tally
    """What the baseline achieves under the run's own threshold rule or costs; a rule, as it is."""
    more_saved: Figure | None = None

    @property
    def outcome(self) -> Literal["wins", "ties", "loses"]:
        more = self.more_caught
        return (
            "ties"
            if more.low <= 0 <= more.high or abs(more.value) < 1e-6
            else "wins"
            if more.low > 0
            else "loses"
        )

    @property
    def sentence(self) -> str:
        more, name = self.more_caught, self.baseline
        size = round(abs(more.value))
        frauds = f"{size:,} {'more' if more.value > 0 else 'fewer'} fraud{'s' * (size != 1)} than"
        said = f"catches {frauds if size else 'as many frauds as'} {name}, at the same {self.workload}"
        ends = (more.low, more.high) if more.value > 0 or not size else (-more.high, -more.low)
        low, high = (words.amount(round(end)) for end in ends)
        figures = (
            f"{self.model_caught:,.0f} against {self.caught:,.0f}; 95% interval of the gap: {low} to {high}"
        )
        if self.outcome == "wins":
            return f"The model {said} ({figures})."
        if self.outcome == "ties" and size:
            verb = "does not clearly beat" if more.value > 0 else "does not beat"
            return f"The model {verb} {name}: it {said}, which luck could explain ({figures})."
        return f"The model does not beat {name}: it {said} ({figures})."

    @property
    def money(self) -> str:
        """The same in money; empty without costs."""
        if (more := self.more_saved) is None or (saved := self.in_use.savings) is None:
            return ""
        model, own, low, high = (
            words.amount(round(one)) for one in (saved + more.value, saved, more.low, more.high)
        )
        return (
            f"Against approving all, the model saves {model} and {self.baseline} saves {own} "
            f"(95% interval of the model's lead: {low} to {high})."
        )


class Segment(Record):
    """The judged rows that have one value in a column. ``figures`` lacks those that these rows cannot give."""

    column: str
    value: str
    rows: Count
    frauds: Count
    figures: dict[str, Figure]


class Case(Record):
    baselines: list[BaselineRow] = []
    comparisons: list[Comparison] = []
    segments: list[Segment] = []

    @property
    def hardest(self) -> Comparison | None:
        """The comparison to lead with: the one in which the model does least well."""
        order = ("loses", "ties", "wins")
        return min(
            self.comparisons,
            key=lambda one: (order.index(one.outcome), one.more_caught.value / max(one.model_caught, 1)),
            default=None,
        )

    def baseline_table(self) -> pd.DataFrame:
        return pd.DataFrame([dict(row) for row in self.baselines], columns=list(BaselineRow.model_fields))

    def segment_table(self, metrics: list[str]) -> pd.DataFrame:
        """The figures, and after them the ends of each one's interval, as NAME_low and NAME_high."""
        names, rows = [*metrics, *RATES], []
        for segment in self.segments:
            row = segment.model_dump(exclude={"figures"})
            for name, one in segment.figures.items():
                row |= {name: one.value, f"{name}_low": one.low, f"{name}_high": one.high}
            rows.append(row)
        ends = [f"{name}_{end}" for name in names for end in ("low", "high")]
        return pd.DataFrame(rows, columns=["column", "value", "rows", "frauds", *names, *ends])
