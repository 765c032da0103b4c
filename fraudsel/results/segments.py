"""For whom does the model work? Its figures for each value of a column, such as the country."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Ints, is_text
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


def groups(column: pd.Series, judged: Judged) -> dict[str, Ints]:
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
    return {name: np.flatnonzero(named[name]) for name in order if named[name].any()}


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


def _findings(
    segment: Segment, rows: Ints, judged: Judged, model: Contender, looks: int
) -> Iterator[Finding]:
    """Where a segment is far worse off than the other rows. The error rate is shared among ``looks`` segments."""
    inside, truth, alpha = np.zeros(len(judged.fold), dtype=bool), judged.truth, ALPHA / looks
    inside[rows] = True
    sides, where = (inside, ~inside), f"Where {segment.column} is {segment.value}"

    def far_apart(among: Flags, higher: Flags) -> list[float]:
        """The share of alerts here and elsewhere, if it is far and surely higher on that side."""
        weights = [truth.weights * (among & side) for side in (higher, ~higher)]
        if not all(weight.any() for weight in weights):
            return []
        high, low = (float(weight @ model.decision / weight.sum()) for weight in weights)
        shares = (
            judged.clusters.share(model.decision, among & side, truth.weights) for side in (higher, ~higher)
        )
        far = high >= _FAR * low and _above(next(shares), next(shares), alpha)
        return ([high, low] if higher is inside else [low, high]) if far else []

    if rates := far_apart(~truth.label, inside):
        text = f"{where}, {percent(rates[0])} of genuine rows get a false alert, and {percent(rates[1])} elsewhere."
        yield Finding("segment_false_alerts", "warning", text, "Check that this is fair to those customers.")
    mend = "Give the model features that tell these frauds apart, or keep other checks on these rows."
    if all(0 < np.count_nonzero(truth.label[side]) < np.count_nonzero(side) for side in sides):
        area = resolve("roc_auc")[0]
        here, elsewhere = (area.compute(truth.take(side), model.take(side)) for side in sides)
        areas = (judged.take(side).pooled(area, model.take(side)) for side in sides[::-1])
        if elsewhere - 0.5 > max(_FAR * (here - 0.5), 0) and _above(next(areas), next(areas), alpha):
            text = f"{where}, the model fails: its AUC ROC is {number(here)}, against {number(elsewhere)} elsewhere."
            yield Finding("segment_fails", "warning", text, mend)
            return
    if rates := far_apart(truth.label, ~inside):
        text = f"{where}, the model catches {percent(rates[0])} of the frauds, against {percent(rates[1])} elsewhere."
        yield Finding("segment_fails", "warning", text, mend)


def break_down(
    columns: Mapping[str, pd.Series], judged: Judged, metrics: Sequence[Metric], model: Contender
) -> tuple[list[Segment], list[Finding]]:
    """Each column's segments. ``columns`` holds the values of the judged rows."""
    split = {masked(name): groups(column, judged) for name, column in columns.items()}
    looks, segments, found = sum(map(len, split.values())), [], list[Finding]()
    for column, parts in split.items():
        for value, rows in parts.items():
            segments.append(_measure(column, value, judged.take(rows), metrics, model.take(rows)))
            found += _findings(segments[-1], rows, judged, model, looks)
        if set(parts) <= {BLANK, OTHER}:
            text = (
                f"No value of {column} can be shown as a segment. That takes {FEWEST_ROWS} judged rows from "
                f"{FEWEST_CARDS} cards, and a name that is no card number or e-mail address."
            )
            found.append(Finding("segments_pooled", "note", text, "Name a column with broader groups."))
    return segments, found
