"""For whom does the model work? Its figures for each value of a column, such as the country."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, is_text
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import masked
from fraudsel.core.words import number, percent
from fraudsel.metrics import Metric, resolve
from fraudsel.metrics.intervals import ALPHA, Estimate
from fraudsel.model.tally import count
from fraudsel.results.case import Segment
from fraudsel.results.judged import Contender, Judged, attempts, figure

BLANK, OTHER = "(blank)", "(other)"
MOST_VALUES, FEWEST_ROWS, FEWEST_CARDS, BANDS = 30, 100, 5, 5
_LONGEST_NAME = 60
# A segment is a finding at twice the false alerts of the other rows, or at half of their skill.
_FAR = 2


def _banded(column: pd.Series) -> pd.Series:
    """Measurements, such as amounts, in bands of equal size. Whole numbers are codes, and stay."""
    if column.dtype.kind != "f" or not (column.dropna() % 1).any() or column.nunique() <= MOST_VALUES:
        return column
    bands = pd.qcut(column.replace([np.inf, -np.inf], np.nan), BANDS, duplicates="drop")
    ends = [np.format_float_positional(end, 4, fractional=False, trim="-") for end in
            (*bands.cat.categories.left, *bands.cat.categories.right[-1:])]  # fmt: skip
    return bands.cat.codes.map({at: f"{low} to {high}" for at, (low, high) in enumerate(pairwise(ends))})


def _name(value: object) -> str:
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    return OTHER if masked(text) != text else text[:_LONGEST_NAME] or BLANK


def groups(column: pd.Series, judged: Judged) -> dict[str, Flags]:
    """The rows of each value. Values that are rare, or that could identify someone, are pooled."""
    which, values = pd.factorize(_banded(column))
    size = np.bincount(which + 1, minlength=len(values) + 1)[1:] / judged.repeats
    named = {BLANK: which < 0}
    largest = np.argsort(-size, kind="stable")[: min(MOST_VALUES, np.count_nonzero(size >= FEWEST_ROWS))]
    # Numbers and bands read best in their own order.
    for code in largest if is_text(column) else sorted(largest, key=lambda code: column[which == code].min()):
        rows, name, card = which == code, _name(values[code]), judged.truth.card
        if name != OTHER and (card is None or len(pd.unique(card[rows])) >= FEWEST_CARDS):
            named[name] = named.get(name, False) | rows
    named |= {BLANK: named.pop(BLANK), OTHER: ~np.any([*named.values(), which < 0], axis=0)}
    order = sorted(named, key=lambda name: name in (BLANK, OTHER))
    return {name: named[name] for name in order if named[name].any()}


def _rates(judged: Judged, alert: Flags) -> dict[str, Estimate]:
    label = judged.truth.label
    among = {"alert_rate": np.ones_like(label), "false_alert_rate": ~label}
    found = {name: judged.clusters.share(alert, rows, judged.truth.weights) for name, rows in among.items()}
    return {name: one for name, one in found.items() if one}


def _measure(column: str, value: str, judged: Judged, metrics: Sequence[Metric], model: Contender) -> Segment:
    truth = judged.truth
    both = truth.label.any() and not truth.label.all()
    possible = [metric for metric in metrics if both or metric.needs in ("money", "probability")]
    found = attempts(possible, lambda metric: judged.pooled(metric, model)) | _rates(judged, model.decision)
    return Segment(
        column=column,
        value=value,
        rows=count(np.ones_like(truth.label), truth),
        frauds=count(truth.label, truth),
        figures={name: figure(one) for name, one in found.items()},
    )


def _above(higher: Estimate | None, lower: Estimate | None, alpha: float) -> bool:
    """Whether luck cannot explain the gap, by Newcombe's interval for a difference of shares."""
    if higher is None or lower is None:
        return False
    reach = np.hypot(higher.value - higher.interval(alpha)[0], lower.interval(alpha)[1] - lower.value)
    return bool(higher.value - lower.value > reach)


def _alerted_far_more(judged: Judged, alert: Flags, higher: Flags, lower: Flags, alpha: float) -> list[float]:
    """The shares of two sets of rows that raise an alert, if the first is far and surely the higher."""
    weight = judged.truth.weights
    if not (higher.any() and lower.any()):
        return []
    high, low = (float(weight @ (rows & alert) / (weight @ rows)) for rows in (higher, lower))
    shares = (judged.clusters.share(alert, rows, weight) for rows in (higher, lower))
    return [high, low] if high >= _FAR * low and _above(next(shares), next(shares), alpha) else []


def _ranked_far_worse(judged: Judged, model: Contender, inside: Flags, alpha: float) -> list[float]:
    """The AUC here and elsewhere, if here is far and surely nearer to chance."""
    truth, area, sides = judged.truth, resolve("roc_auc")[0], (inside, ~inside)
    if not all((truth.label & side).any() and (side & ~truth.label).any() for side in sides):
        return []
    values = (area.compute(truth.take(side), model.take(side)) for side in sides)
    # The other rows are many, and are not ranked where even an AUC of 1 would not be far enough.
    needed = 0.5 + max(_FAR * ((here := next(values)) - 0.5), 0)
    if needed >= 1 or (elsewhere := next(values)) <= needed:
        return []
    ours, theirs = (judged.take(side).pooled(area, model.take(side)) for side in sides)
    return [here, elsewhere] if _above(theirs, ours, alpha) else []


def _findings(where: str, inside: Flags, judged: Judged, model: Contender, alpha: float) -> Iterator[Finding]:
    """How a segment is far worse off than the other rows."""
    fraud, alert = judged.truth.label, model.decision
    if rates := _alerted_far_more(judged, alert, inside & ~fraud, ~inside & ~fraud, alpha):
        here, elsewhere = map(percent, rates)
        text = f"{where}, {here} of genuine rows get a false alert, against {elsewhere} elsewhere."
        yield Finding("segment_false_alerts", "warning", text, "Check that this is fair to those customers.")
    mend = "Give the model features that tell these frauds apart, or keep other checks on these rows."
    if areas := _ranked_far_worse(judged, model, inside, alpha):
        here, elsewhere = map(number, areas)
        text = f"{where}, the model fails: its AUC ROC is {here}, against {elsewhere} elsewhere."
        yield Finding("segment_fails", "warning", text, mend)
    elif rates := _alerted_far_more(judged, alert, ~inside & fraud, inside & fraud, alpha):
        elsewhere, here = map(percent, rates)
        text = f"{where}, the model catches {here} of the frauds, against {elsewhere} elsewhere."
        yield Finding("segment_fails", "warning", text, mend)


def break_down(
    columns: Mapping[str, pd.Series], judged: Judged, metrics: Sequence[Metric], model: Contender
) -> tuple[list[Segment], list[Finding]]:
    """Each column's segments. ``columns`` holds the judged rows' values. All segments share one error rate."""
    split = {masked(name): groups(column, judged) for name, column in columns.items()}
    looks, segments, found = sum(map(len, split.values())), [], list[Finding]()
    for column, parts in split.items():
        for value, rows in parts.items():
            at = np.flatnonzero(rows)
            segments.append(_measure(column, value, judged.take(at), metrics, model.take(at)))
            found += _findings(f"Where {column} is {value}", rows, judged, model, ALPHA / looks)
        if set(parts) <= {BLANK, OTHER}:
            text = (
                f"No value of {column} can be shown as a segment. That takes {FEWEST_ROWS} judged rows from "
                f"{FEWEST_CARDS} cards, and a name that is no card number or e-mail address."
            )
            found.append(Finding("segments_pooled", "note", text, "Name a column with broader groups."))
    return segments, found
