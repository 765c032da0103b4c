"""Folds from any scikit-learn splitter or list of splits, with a hold-out as the test stage.

scikit-learn is slow to import, and dated folds and scoring do without it, so each function imports it.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn import model_selection as ms
lazy from sklearn.model_selection import GroupKFold, check_cv

from fraudsel.core.arrays import Ints, codes
from fraudsel.core.errors import InputError, nearest, whole_number
from fraudsel.core.placeholders import identities
from fraudsel.core.roles import CARD
from fraudsel.core.settings import Settings
from fraudsel.folds.fold import Fold
from fraudsel.folds.rows import TEST, VALIDATION, Rows

MAX_SPLITS = 2000
_BY_GROUP = ("GroupKFold", "StratifiedGroupKFold", "GroupShuffleSplit", "LeaveOneGroupOut", "LeavePGroupsOut")
# Stratifying places one group at a time, and so many groups even out by themselves.
_MANY_GROUPS = 10_000
# With fewer defrauded cards than this, a hold-out of whole cards may well have none.
_CARDS_PER_FOLD = 5


def _is(splitter: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(splitter).__mro__)


def keeps_order(cv: Any) -> bool:
    return _is(cv, "TimeSeriesSplit")


def is_explicit(cv: Any) -> bool:
    """Whether it lists rows, which are then those of the user's frame as it was given."""
    listed = isinstance(cv, Iterable) and not isinstance(cv, str | dict) and not hasattr(cv, "split")
    return listed or _is(cv, "PredefinedSplit")


def default_splitter(n_folds: int, settings: Settings) -> Any:
    kind = ms.StratifiedKFold if settings.groups is None else ms.StratifiedGroupKFold
    return kind(whole_number("n_folds", n_folds, 2, MAX_SPLITS), shuffle=True, random_state=settings.seed)


def by_card(tx: pd.DataFrame, rows: Rows, cv: Any, settings: Settings) -> Any:
    """The default folds with each card whole, or None where cards do not repeat or too few have a fraud.

    Rows of one card share their label and much else, so a model can score them by knowing the card again.
    """
    if CARD not in tx or settings.groups is not None or hasattr(settings.holdout, "split"):
        return None
    card = identities(tx[CARD])[rows.positions]
    cards, defrauded = len(np.unique(card)), len(np.unique(card[rows.label]))
    if cards == len(card) or defrauded < _CARDS_PER_FOLD * cv.n_splits:
        return None
    kind = ms.GroupKFold if cards > _MANY_GROUPS else ms.StratifiedGroupKFold
    return kind(cv.n_splits, shuffle=True, random_state=settings.seed)


def _groups(tx: pd.DataFrame, splitters: list[Any], name: str | None) -> Ints | None:
    if not any(_is(splitter, *_BY_GROUP) for splitter in splitters) and name is None:
        return None
    if (name or CARD) not in tx:
        hint = nearest(name, map(str, tx.columns)) if name else "Name it with groups=, or map the card role."
        raise InputError(f"The splitter needs a column of groups, and there is no {name or CARD!r}. {hint}")
    return codes(tx[name]) if name else identities(tx[CARD])


def _holdout_like(share: float, seed: int, *, grouped: bool) -> Any:
    if not 0 < share < 1:
        raise InputError(f"holdout is {share!r}. Give a share between 0 and 1, a splitter, or None.")
    return (ms.GroupShuffleSplit if grouped else ms.StratifiedShuffleSplit)(
        1, test_size=share, random_state=seed
    )


def _listed(splits: Any, rows: Rows, given: Ints) -> list[tuple[Rows, Rows]]:
    """Splits by position in the user's frame. Rows that have no label, or are held out, drop out of them."""
    size, found = int(given.max()) + 1, list[tuple[Rows, Rows]]()
    if _is(splits, "PredefinedSplit"):
        if len(splits.test_fold) < size:
            raise InputError(
                f"test_fold has {len(splits.test_fold):,} values for {size:,} rows. Give one a row."
            )
        splits = splits.split()
    for pair in splits:
        try:
            train, test = (np.bincount(np.arange(size)[np.asarray(part)], minlength=size) for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"Each split must be a pair (train, test) of positions among the {size:,} rows given: {error}."
            ) from error
        if (train * test).any():
            raise InputError("A split trains on some of the rows that it tests. Give it two separate sets.")
        if len(found) == MAX_SPLITS:
            raise InputError(f"There are more splits than the limit of {MAX_SPLITS}. Give fewer.")
        at, here = given[rows.positions], np.arange(len(rows))
        found.append((rows.take(np.repeat(here, train[at])), rows.take(np.repeat(here, test[at]))))
    if not found:
        raise InputError("There are no splits: a generator is empty after one use. Give a list of them.")
    return found


def _drawn(splitter: Any, rows: Rows, groups: Ints | None, seed: int) -> list[tuple[Rows, Rows]]:
    if not isinstance(splitter, int | np.integer) and not hasattr(splitter, "get_n_splits"):
        raise InputError(
            f"cv is {splitter!r}. Give a PrequentialSplit, a scikit-learn splitter or a number of folds."
        )
    try:
        splitter = copy.deepcopy(check_cv(splitter, rows.label, classifier=True))
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
        takes_groups = _is(splitter, *_BY_GROUP) or not type(splitter).__module__.startswith("sklearn.")
        group = groups[rows.positions] if groups is not None and takes_groups else None
        arguments = (rows.positions[:, None], rows.label.astype(int), group)
        if (count := splitter.get_n_splits(*arguments)) > MAX_SPLITS:
            raise ValueError(f"it makes {count} splits, and the limit is {MAX_SPLITS}")
        return [(rows.take(train), rows.take(test)) for train, test in splitter.split(*arguments)]
    except ValueError as error:
        raise InputError(f"{splitter!r} cannot split these rows: {error}. Change its settings.") from error


def _refuse_split_groups(folds: list[Fold], group: Ints, name: str) -> None:
    for fold in folds:
        if np.isin(group[fold.test.positions], group[fold.train.positions]).any():
            option, kind = ("holdout", "a share") if fold.stage == TEST else ("cv", "a number of folds")
            raise InputError(
                f"{option} puts rows of one {name!r} on both sides of a split. Give {kind} or a group splitter "
                "such as GroupKFold, or leave groups out."
            )


def splitter_folds(
    tx: pd.DataFrame, rows: Rows, cv: Any, settings: Settings, given: Ints | None = None
) -> list[Fold]:
    """Validation folds over the rows that no test fold scores, then the test folds."""
    holdout, seed = settings.holdout, settings.seed
    group = _groups(tx, [cv, holdout], settings.groups)
    if group is not None and settings.groups is not None:
        cv = default_splitter(int(cv), settings) if isinstance(cv, int | np.integer) else cv
        if cv is not settings.cv and group.max() > _MANY_GROUPS:
            cv = GroupKFold(cv.n_splits, shuffle=True, random_state=seed)

    def split(splitter: Any, stage: str, rows: Rows) -> list[Fold]:
        if is_explicit(splitter):
            pairs = _listed(splitter, rows, np.arange(len(tx)) if given is None else given)
        else:
            pairs = _drawn(splitter, rows, group, seed)
        return [Fold(stage, i, *pair) for i, pair in enumerate(pairs)]

    tests: list[Fold] = []
    if isinstance(holdout, int | float) and is_explicit(cv):
        if "holdout" in settings.given:
            raise InputError(
                "A list of splits leaves no share of rows to hold out. Give holdout=None, or a splitter as cv."
            )
    elif isinstance(holdout, int | float) and keeps_order(cv) and 0 < holdout < 1:
        start, order = len(rows) - max(round(holdout * len(rows)), 1), np.arange(len(rows))
        tests = [Fold(TEST, 0, rows.take(order < start - cv.gap), rows.take(order >= start))]
    elif isinstance(holdout, int | float):
        tests = split(_holdout_like(holdout, seed, grouped=group is not None), TEST, rows)
    elif holdout is not None:
        tests = split(holdout, TEST, rows)
    for fold in tests:
        rows = rows.take(np.isin(rows.positions, fold.train.positions))
    if tests and not len(rows):
        raise InputError(
            "The hold-out tests every row, which leaves none to choose on. "
            "Give a share such as holdout=0.2, or use its splitter as cv with holdout=None."
        )
    folds = split(cv, VALIDATION, rows) + tests
    if group is not None and settings.groups is not None:
        _refuse_split_groups(folds, group, settings.groups)
    return folds
