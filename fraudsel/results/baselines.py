"""Is the model better than what is in use today: a vendor's score, or a rule?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fraudsel.core import words
from fraudsel.core.arrays import Floats, is_text
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding, Severity
from fraudsel.core.privacy import masked
from fraudsel.data import labels, status
from fraudsel.metrics import Metric, Truth
from fraudsel.metrics.influence import rate_among, top_shares
from fraudsel.metrics.ranking import roc_auc
from fraudsel.model.tally import Tally, days_in
from fraudsel.results.case import BaselineRow, Comparison
from fraudsel.results.judged import Contender, Judged, attempts, figure

_GRADES = {"low": 0, "medium": 0.5, "review": 0.5, "high": 1, "alert": 1, "flag": 1, "flagged": 1, "hit": 1}
_MANY_BLANKS = 0.05
# Standard errors below an AUC of 0.5, beyond which a score is taken to run the other way.
_PLAINLY = 2


def _grade(name: str, written: object) -> float:
    word = labels.word_of(str(written))
    try:
        return float(word)
    except ValueError:
        for known in (_GRADES.get(word), labels.meaning(word), status.meaning(word)):
            if known is not None:
                return float(known)
    raise InputError(
        f"The baseline {masked(name)!r} holds {masked(written)[:40]!r}, which is neither a number nor a word such "
        "as yes, no, review or decline. Give a column of scores, or of 0 and 1 for a rule."
    )


def numbers_of(name: str, column: pd.Series) -> Floats:
    """A baseline's column as numbers, with NaN for a blank.

    >>> numbers_of("rule", pd.Series(["Yes", None, "no"])).tolist()
    [1.0, nan, 0.0]
    """
    if not is_text(column):
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    which, distinct = pd.factorize(column)
    grades: Floats = np.array([*(_grade(name, written) for written in distinct), np.nan])
    return np.asarray(grades[which])


@dataclass(frozen=True)
class Baseline:
    """How to read a column as a risk. A column of at most two values is a rule, which alerts or does not."""

    name: str
    is_rule: bool
    low_is_risky: bool
    cut: float
    """Of a rule, its higher value."""

    @classmethod
    def of(cls, name: str, values: Floats, validation: Floats, truth: Truth) -> Self:
        """Only the labels of the validation rows, which are among ``values``, say which way it runs."""
        distinct, filled = pd.unique(values[~np.isnan(values)]), ~np.isnan(validation)
        known, turned = truth.take(filled), False
        if frauds := min(np.count_nonzero(known.label), np.count_nonzero(~known.label)):
            # Mann and Whitney's error, which ties make smaller.
            ties = np.unique(validation[filled], return_counts=True)[1] / len(known.label)
            error = np.sqrt((1 - np.sum(ties**3)) / 12 * (1 / frauds + 1 / (len(known.label) - frauds)))
            turned = bool(roc_auc(known, validation[filled]) < 0.5 - _PLAINLY * error - 1e-12)
        cut = 1.0 if set(distinct[:3]) <= {0.0} else float(distinct.max())
        return cls(masked(name), bool(np.isfinite(distinct).sum() <= 2), turned, cut)

    def risk(self, values: Floats) -> Floats:
        """Higher is riskier, and a blank is lowest."""
        if self.is_rule:
            return (values < self.cut if self.low_is_risky else values >= self.cut).astype(float)
        signed = -values if self.low_is_risky else values
        low, high = (end(signed[np.isfinite(signed)]) for end in (np.min, np.max))
        return np.nan_to_num(signed, nan=2 * low - high, neginf=2 * low - high, posinf=2 * high - low)


def metric_rows(
    name: str, judged: Judged, metrics: Sequence[Metric], model: Contender, other: Contender
) -> Iterator[BaselineRow]:
    leads = attempts(metrics, lambda metric: judged.lead(metric, model, other))
    for metric in metrics:
        if lead := leads.get(metric.name):
            own, (low, high) = judged.mean(metric, model), lead.interval()
            yield BaselineRow(
                baseline=name, metric=metric.name, value=own - lead.value, model=own, low=low, high=high
            )


def _workload(judged: Judged, alerts: float) -> str:
    truth = judged.truth
    if truth.day is None:
        return f"{words.rate(1000 * alerts / truth.weights.sum())} alerts per 1,000 rows"
    return f"{words.rate(alerts / judged.day_share / days_in(truth))} alerts a day"


def compare(
    baseline: Baseline, blank_share: float, judged: Judged, model: Contender, other: Contender
) -> Comparison:
    truth, weight, repeats = judged.truth, judged.truth.weights, judged.repeats
    own = float(weight @ other.score) if baseline.is_rule and not other.score.all() else 0.0
    alerts = own or float(weight @ model.decision) or float(weight @ truth.label)
    (ours, our_edge), (theirs, their_edge) = (top_shares(one.score, weight, alerts) for one in (model, other))
    caught = [float(taken @ (weight * truth.label)) / repeats for taken in (ours, theirs)]
    # One side sets the number of alerts. Each alert that it adds lets the other take a row from its edge.
    edge = rate_among(truth, our_edge if own else their_edge)
    more = judged.clusters.linear(
        caught[0] - caught[1], weight * (ours - theirs) * (truth.label - edge) / repeats
    )
    saved = judged.money("savings", model) - judged.money("savings", other) if judged.costs else None
    return Comparison(
        baseline=baseline.name,
        kind="constant" if np.ptp(other.score) == 0 else "rule" if baseline.is_rule else "score",
        low_is_risky=baseline.low_is_risky,
        blank_share=blank_share,
        alerts=alerts / repeats,
        workload=_workload(judged, alerts),
        caught=caught[1],
        model_caught=caught[0],
        more_caught=figure(more),
        in_use=Tally.of(truth, other.decision, judged.costs, other.declined),
        more_saved=None if saved is None else figure(judged.clusters.total(saved)),
    )


def findings(one: Comparison) -> Iterator[Finding]:
    name = one.baseline
    if one.outcome != "wins":
        first = "Judge it on more days" if one.more_caught.value >= 1 else f"Keep {name}"
        mend = f"{first}, or give the model more to learn from, such as {name} itself as a feature."
        severity: Severity = "problem" if one.outcome == "loses" else "warning"
        yield Finding("baseline_not_beaten", severity, one.sentence, mend)
    elif one.more_saved and one.more_saved.high < 0:
        yield Finding("baseline_saves_more", "warning", one.money)
    if one.low_is_risky:
        text = f"On the validation rows, frauds have the lower values of {name}, so low is read as risky."
        yield Finding("baseline_reversed", "note", text)
    if one.kind == "score" and one.blank_share >= _MANY_BLANKS:
        text = (
            f"{name} is blank in {words.percent(one.blank_share)} of the judged rows. They count as its safest, "
            "which favours the model."
        )
        yield Finding("baseline_blank", "warning", text, "Fill it in, or select on the rows that it scored.")
    if one.kind == "constant":
        text = f"{name} says the same of every judged row, so it is compared as a choice at random."
        yield Finding("baseline_constant", "warning", text, "Check that it is the right column.")
