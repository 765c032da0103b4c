"""What the columns that no model saw would have added."""

import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from fraudsel.core.arrays import Flags, Floats, is_text, spaced
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import masked
from fraudsel.core.words import count, some
from fraudsel.engine.dataset import Dataset
from fraudsel.folds import ALL_HISTORY, VALIDATION, Plan, Rows
from fraudsel.search.leaks import suspects
from fraudsel.search.pasts import MOST_COLUMNS, Pasts, known_rows
from fraudsel.search.quick import Matrix, as_numbers, quick_fit, sampled

_FEWEST_FRAUDS, _MOST_FRAUDS = 10, 3000
# The columns help clearly if they add this much average precision, and the loss falls by so many standard errors.
_CLEAR_GAIN, _CLEAR_ERRORS = 0.03, 3
_MOST_IDS, _FEWEST_VALUES_OF_AN_ID, _MOST_FLAGS = 6, 50, 6


def _may_help(column: pd.Series, dated: bool) -> bool:
    """Dates cannot be features, and a number that only counts the time or the rows says nothing of later ones."""
    if column.dtype.kind in "Mm":
        return False
    values = column.take(spaced(np.arange(len(column)), 20_000))
    counter = dated and not is_text(values) and values.is_monotonic_increasing
    return not counter and values.nunique(dropna=False) > 1


def _split(plan: Plan, first_row: int) -> tuple[Rows, Rows]:
    """The rows that have features before the last two dated validation folds, and theirs; or one undated fold."""
    folds = plan.stage(VALIDATION)
    folds = folds[-2:] if folds[0].dates else folds[-1:]
    train = folds[0].training(ALL_HISTORY)
    test = Rows(*(np.concatenate([getattr(f.test, part) for f in folds]) for part in ("positions", "label")))
    return train.take(train.positions >= first_row), test


def _with_pasts(
    table: pd.DataFrame, plan: Plan, train: Rows, test: Rows, seed: int
) -> list[tuple[str, Matrix]]:
    """A device's id says little by itself. Named as a feature, discovery would give it a past."""
    ids = [name for name, column in table.items() if is_text(column) or column.dtype.kind in "iu"]
    values = table[ids].nunique().astype(int).nlargest(_MOST_IDS)
    if plan.timeline is None or not (ids := list(values.index[values >= _FEWEST_VALUES_OF_AN_ID])):
        return []
    pasts = Pasts(plan.timeline, known_rows(plan), train.positions, test.positions, ids, seed)
    return [(name, pasts.table([name])) for name in pasts.distinct]


def _loss_falls(before: Floats, after: Floats, label: Flags) -> bool:
    sign = np.where(label, -1, 1)
    fall = np.logaddexp(0, sign * before) - np.logaddexp(0, sign * after)
    return bool(fall.mean() > _CLEAR_ERRORS * fall.std() / np.sqrt(len(fall)))


def _finding(before: float, after: float, by_use: list[str], leaks: list[str]) -> Finding:
    def quoted(names: list[str]) -> list[str]:
        return [repr(masked(name)) for name in names]

    text = (
        f"{count(len(by_use), 'unused column')} would help: a quick model's average precision on the validation "
        f"folds goes from {before:.3f} to {after:.3f}. The most useful: {', '.join(quoted(by_use[:3]))}."
    )
    if leaks:
        text += f" Left aside, as they look filled in after the fraud was known: {some(quoted(leaks), 10)}."
    flags = [("--feature", name) for name in by_use]
    if len(by_use) > _MOST_FLAGS:
        flags = [("--feature", "*"), *(("--exclude", name) for name in leaks)]
    spelt = " ".join(f"{flag} {shlex.quote(masked(name))}" for flag, name in flags)
    mend = f"If they are known at payment time, add {spelt} (in Python, features= and exclude=)."
    return Finding("unused_columns", "warning", text, mend)


def left_on_the_table(
    tx: pd.DataFrame, dataset: Dataset, plan: Plan, columns: Sequence[str], seed: int
) -> list[Finding]:
    """A warning, if a quick model does clearly better on validation folds with these unused columns too."""
    columns = [name for name in columns[:MOST_COLUMNS] if _may_help(tx[name], plan.timeline is not None)]
    leaks = list(suspects(tx, columns, plan)) if columns else []
    if not (honest := [name for name in columns if name not in leaks]):
        return []
    rng, (all_train, all_test) = np.random.default_rng(seed), _split(plan, dataset.first_row)
    train, test = sampled(all_train, _MOST_FRAUDS, rng), sampled(all_test, _MOST_FRAUDS, rng)
    if any(min(rows.frauds, len(rows) - rows.frauds) < _FEWEST_FRAUDS for rows in (train, test)):
        return []

    at = np.append(train.positions, test.positions)
    used, table = as_numbers(dataset.matrix(at), train.label), tx[honest].take(at)
    pasts = _with_pasts(table, plan, train, test, seed) if dataset.features.build == "extended" else []
    before, _ = quick_fit(used, train.label, seed)
    wider = np.hstack([used, as_numbers(table, train.label), *(past for _, past in pasts)])
    after, importance = quick_fit(wider, train.label, seed)

    shares = all_test.frauds / test.frauds, (len(all_test) - all_test.frauds) / (len(test) - test.frauds)
    own = dataset.weights(test.positions)
    weight = np.where(test.label, *shares) * (1 if own is None else own)
    old, new = (average_precision_score(test.label, one, sample_weight=weight) for one in (before, after))
    if new - old < _CLEAR_GAIN or not _loss_falls(before, after, test.label):
        return []
    sources = [*honest, *(name for name, past in pasts for _ in past.T)]
    use = pd.Series(importance[used.shape[1] :], sources).groupby(level=0).sum()
    return [_finding(old, new, list(use.sort_values(ascending=False, kind="stable").index), leaks)]
