"""The checks that need no label: are the latest rows like those of the weeks before?

Each span of days is set against the same weekdays of earlier weeks, so that a weekend is no surprise.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from fraudsel.core.arrays import codes, is_text, spaced
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.privacy import masked
from fraudsel.core.roles import AMOUNT
from fraudsel.core.words import amount, percent, some, span
from fraudsel.folds import VALIDATION, Rows
from fraudsel.results.weekly import Check
from fraudsel.workflows.weekly.gate.trial import Fitted, Span, Trial, features_for, raw_scores

_EARLIER_WEEKS, _SAMPLE_ROWS = 4, 3000
# A share has collapsed below this part of the usual, if the usual would have given this many rows.
_COLLAPSE, _TELLING_ROWS = 0.1, 30
# A model leans on some features if it loses this share of its average precision without them.
_LEANS = 0.05
# Where no row is left to measure that on, this share of its recorded importance stands in.
_IMPORTANT = 0.02
_OTHER_UNIT = 10
# The alerts are far from those expected by this factor: in the last week, and on its last day.
_FAR = {7: 5, 1: 10}
# Frauds come in bursts, so alerts vary more than independent rows would.
_ERRORS, _ENOUGH_ALERTS = 6, 200


def _against_earlier(
    trial: Trial, measure: Callable[[Span], pd.Series]
) -> Iterator[tuple[Span, pd.Series, pd.Series]]:
    """A measure of the last week, the last day and the newest training days, each with its earlier median."""
    step = 7 * math.ceil(trial.setup.plan.cv.test_days / 7) * DAY
    latest = [(trial.as_of - days * DAY, trial.as_of) for days in (7, 1)]
    for first, end in [*latest, trial.newest_training]:
        spans = [(first - back * step, end - back * step) for back in range(_EARLIER_WEEKS + 1)]
        usable = [one for one in spans if trial.has(one[0]) and len(trial.positions(one)) >= _TELLING_ROWS]
        if len(usable) > 1 and usable[0] == spans[0]:
            now, *before = map(measure, usable)
            yield (first, end), now, pd.DataFrame(before).median()


def _collapses(trial: Trial, shares: Callable[[Span], pd.Series]) -> dict[str, tuple[str, str]]:
    """The columns whose share has collapsed, each with the days and the figures."""
    found: dict[str, tuple[str, str]] = {}
    for days, now, usual in _against_earlier(trial, shares):
        rows = min(len(trial.positions(days)), _SAMPLE_ROWS)
        for name in now.index[(now < _COLLAPSE * usual) & (usual * rows >= _TELLING_ROWS)]:
            figures = f"{percent(now[name])} of the rows, against {percent(usual[name])} before"
            found.setdefault(name, (_on(days), figures))
    return found


def _on(days: Span) -> str:
    return f"on {span(days[0], days[1] - DAY)}"


def _sample(trial: Trial, days: Span) -> pd.DataFrame:
    return trial.setup.dataset.matrix(spaced(trial.positions(days), _SAMPLE_ROWS))


def _varied(column: pd.Series) -> float:
    """The share of rows that hold a value other than the middle one."""
    values = pd.factorize(column.dropna())[0] if is_text(column) else column.dropna().to_numpy()
    return float(np.sum(values != np.sort(values)[len(values) // 2]) / len(column)) if len(values) else 0.0


def _leans_on(trial: Trial, fitted: Fitted, names: list[str]) -> bool:
    """Whether shuffling these features costs a model average precision, on days before they were lost."""
    folds = [*islice(trial.unseen_by(fitted), _EARLIER_WEEKS)][::-1]
    folds = folds or [fold.test for fold in trial.setup.plan.stage(VALIDATION)]
    rows = Rows(*(np.concatenate([getattr(one, part) for one in folds]) for part in ("positions", "label")))
    rows = rows.take(np.union1d(np.flatnonzero(rows.label), spaced(np.arange(len(rows)), 50_000)))
    order = np.random.default_rng(0).permutation(len(rows))
    try:
        X = features_for(trial.setup, fitted.model, rows.positions)
        shuffled = X.assign(**{name: X[name].array[order] for name in names if name in X})
        whole, without = (
            average_precision_score(rows.label, raw_scores(fitted.model, one)) for one in (X, shuffled)
        )
    except InputError:  # The model in use cannot score these rows, which the comparison with it reports.
        return False
    return bool(without < (1 - _LEANS) * whole)


def _lost_throughout(trial: Trial) -> list[str]:
    """What the model in use leant on, and the whole history lacks, as after a broken join."""
    shares, X = trial.stored.importance if trial.stored else None, trial.setup.dataset.X
    leant_on = [name for name, share in (shares or {}).items() if share >= _IMPORTANT and name in X]
    return [name for name in leant_on if X[name].iloc[:_SAMPLE_ROWS].nunique() < 2 and X[name].nunique() < 2]


def features(trial: Trial) -> Iterator[Check]:
    """The model in use is asked too, since one that has trained on blank days leans on nothing there."""

    def varied(days: Span) -> pd.Series:
        return pd.Series({name: _varied(column) for name, column in _sample(trial, days).items()})

    gone, lost = _collapses(trial, varied), dict.fromkeys(_lost_throughout(trial), "in the whole history")
    if gone and any(_leans_on(trial, one, [*gone]) for one in (trial.new, trial.stored) if one):
        lost |= {name: on for name, (on, _) in gone.items()}
    describe = trial.setup.dataset.features.describe
    text = "No feature that the model leans on has gone blank or constant."
    if lost:
        listed = some([f"{masked(describe(name))}, {on}" for name, on in lost.items()], 2)
        text = f"The model leans on what has gone blank or constant: {listed}."
    yield Check(name="features", passed=not lost, text=text)


def ids(trial: Trial) -> Iterator[Check]:
    """Ids that are hashed anew have no past, though every column is full."""
    dataset, row_at = trial.setup.dataset, trial.timeline.row_at
    if not (names := dataset.features.id_columns):
        return

    def familiar(days: Span) -> pd.Series:
        past = np.arange(row_at(days[0] - 21 * DAY), row_at(days[0] - 7 * DAY))
        rows, shares = np.append(past, spaced(trial.positions(days), _SAMPLE_ROWS)), {}
        for name in names:
            then, now = np.split(codes(dataset.tx[name].take(rows)), [len(past)])
            shares[name] = np.isin(now, then, kind="table").mean() if len(past) else np.nan
        return pd.Series(shares)

    broken = [
        f"{masked(name)} {on} was seen before in {figures}"
        for name, (on, figures) in _collapses(trial, familiar).items()
    ]
    text = (
        f"The ids have lost their histories: {some(broken, 2)}."
        if broken
        else "The ids keep their histories."
    )
    yield Check(name="ids", passed=not broken, text=text)


def _medians(trial: Trial) -> Iterator[tuple[str, float, float]]:
    """Where, the median amount there, and the usual one."""

    def middle(days: Span) -> pd.Series:
        sizes = trial.setup.dataset.tx[AMOUNT].take(trial.positions(days)).abs()
        return pd.Series({AMOUNT: sizes[sizes > 0].median()})

    for days, now, usual in _against_earlier(trial, middle):
        yield _on(days), float(now[AMOUNT]), float(usual[AMOUNT])
    # An export can change the unit of its whole history at once, which only the stored model remembers.
    new, old = (one.model.spec.typical.get(AMOUNT, [0])[0] for one in (trial.new, trial.stored or trial.new))
    if new > 0 and old > 0:
        yield "in this week's training rows", new, old


def amounts(trial: Trial) -> Iterator[Check]:
    if AMOUNT not in trial.setup.dataset.features.columns and not trial.new.model.spec.policy.needs_amount:
        return
    odd = [
        f"The amounts seem to be in another unit: the median is {amount(now)} {where}, against {amount(usual)} before."
        for where, now, usual in _medians(trial)
        if now > usual * _OTHER_UNIT or now < usual / _OTHER_UNIT
    ]
    yield Check(
        name="amounts", passed=not odd, text=odd[0] if odd else "The amounts are of their usual size."
    )


def _is_far(now: float, expected: float, rows: int, factor: float) -> bool:
    """Whether a share is beyond a factor of the expected one, and well beyond chance."""
    # Anscombe's transform gives a count a standard error of 1, however small it is.
    seen, usual = (2 * np.sqrt(share * rows + 3 / 8) for share in (now, expected))
    return not expected / factor <= now <= expected * factor and bool(abs(seen - usual) > _ERRORS)


def alerts(trial: Trial) -> Iterator[Check]:
    """With no limit on the reviews, which would hide a flood."""
    folds, policy = trial.predictions, trial.new.model.spec.policy.replace(reviews_per_day=None)
    sizes = folds["amount"].to_numpy() if "amount" in folds else None
    alert = pd.Series(policy.decide(folds["score"].to_numpy(), sizes).alert)
    expected, by_fold = float(alert.mean()), alert.groupby(folds["fold"].to_numpy()).mean()
    sample = max(20_000, int(_ENOUGH_ALERTS * len(alert) / max(alert.sum(), 1)))
    rows = trial.latest.take(spaced(np.arange(len(trial.latest)), sample))
    if not len(rows):
        return
    raised, found = trial.choices(rows, limited=False).alert, []
    for days, factor in _FAR.items():
        first = trial.as_of - days * DAY
        if not len(recent := raised[rows.positions >= trial.timeline.row_at(first)]):
            continue
        now = float(recent.mean())
        # Each fold had a fit of its own, so their range shows how far a sound refit moves the volume.
        nearest = float(np.clip(now, by_fold.min(), by_fold.max()))
        far = _is_far(now, expected, len(recent), factor) and _is_far(now, nearest, len(recent), factor / 2)
        text = (
            f"The alerts are {'far from' if far else 'near'} the volume expected: {percent(now)} of the rows "
            f"{_on((first, trial.as_of))}, against {percent(expected)} on the folds."
        )
        found.append(Check(name="alerts", passed=not far, text=text))
    yield min(found, key=lambda check: bool(check.passed))
