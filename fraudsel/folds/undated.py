"""Folds from any scikit-learn splitter, with a hold-out as the test stage."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection as ms

from fraudsel.core.arrays import Ints, codes
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import CARD
from fraudsel.folds.fold import TEST, VALIDATION, Fold, Rows

MAX_SPLITS = 2000
_BY_GROUP = (
    ms.GroupKFold,
    ms.StratifiedGroupKFold,
    ms.GroupShuffleSplit,
    ms.LeaveOneGroupOut,
    ms.LeavePGroupsOut,
)


def _groups(tx: pd.DataFrame, splitters: list[Any], name: str | None) -> Ints | None:
    if not any(isinstance(splitter, _BY_GROUP) for splitter in splitters) and name is None:
        return None
    if (name or CARD) not in tx:
        hint = nearest(name, map(str, tx.columns)) if name else "Name it with groups=, or map the card role."
        raise InputError(f"The splitter needs a column of groups, and there is no {name or CARD!r}. {hint}")
    return codes(tx[name or CARD])


def _holdout_like(cv: Any, share: float, n_rows: int, seed: int) -> Any:
    if not 0 < share < 1:
        raise InputError(f"holdout is {share!r}. Give a share between 0 and 1, a splitter, or None.")
    if isinstance(cv, _BY_GROUP):
        return ms.GroupShuffleSplit(1, test_size=share, random_state=seed)
    if isinstance(cv, ms.TimeSeriesSplit):
        start = n_rows - max(round(share * n_rows), 1)
        return [(np.arange(start - cv.gap), np.arange(start, n_rows))]
    return ms.StratifiedShuffleSplit(1, test_size=share, random_state=seed)


def _split(splitter: Any, stage: str, rows: Rows, groups: Ints | None, seed: int) -> list[Fold]:
    splitter = copy.deepcopy(ms.check_cv(splitter, rows.label, classifier=True))
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = seed
    own = type(splitter).__module__.partition(".")[0] != "sklearn"
    group = (
        groups[rows.positions] if groups is not None and (own or isinstance(splitter, _BY_GROUP)) else None
    )
    arguments = (rows.positions[:, None], rows.label.astype(int), group)
    try:
        if (count := splitter.get_n_splits(*arguments)) > MAX_SPLITS:
            raise ValueError(f"it makes {count} splits, and the limit is {MAX_SPLITS}")
        splits = list(splitter.split(*arguments))
    except ValueError as error:
        raise InputError(f"{splitter!r} cannot split these rows: {error}. Change its settings.") from error
    return [Fold(stage, i, rows.take(train), rows.take(test)) for i, (train, test) in enumerate(splits)]


def splitter_folds(
    tx: pd.DataFrame, rows: Rows, cv: Any, holdout: Any, groups: str | None, seed: int
) -> list[Fold]:
    """Validation folds over the rows that no test fold scores, then the test folds."""
    if not isinstance(cv, int | list) and not hasattr(cv, "get_n_splits"):
        raise InputError(
            f"cv is {cv!r}. Give a PrequentialSplit, a scikit-learn splitter or a number of folds."
        )
    if isinstance(cv, list) and holdout is not None:
        raise InputError(
            "A list of splits leaves no rows to hold out. Give holdout=None, or a splitter as cv."
        )
    group = _groups(tx, [cv, holdout], groups)
    if holdout is None:
        return _split(cv, VALIDATION, rows, group, seed)
    if isinstance(holdout, int | float):
        holdout = _holdout_like(cv, holdout, len(rows), seed)
    tests = _split(holdout, TEST, rows, group, seed)
    free = np.logical_and.reduce([np.isin(rows.positions, fold.train.positions) for fold in tests])
    if not free.any():
        raise InputError(
            f"The hold-out {holdout!r} tests every row, which leaves none to choose on. "
            "Give a share such as holdout=0.2, or use this splitter as cv with holdout=None."
        )
    return _split(cv, VALIDATION, rows.take(free), group, seed) + tests
