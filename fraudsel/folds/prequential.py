"""Time-ordered train, delay and test folds."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints
from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL, ROLES, TIME
from fraudsel.data import normalise, require_roles
from fraudsel.folds.dated import delay_shown, stage_folds
from fraudsel.folds.layout import Layout


@dataclass(frozen=True)
class PrequentialSplit(Layout):
    """Folds that count back from the last day whose labels are in. With two folds a stage::

        validation 0   train delay test
        validation 1         train delay test
        test 0                           train delay test
        test 1                                 train delay test  (maturing)
                                                                           ^ as_of

    Validation ends early enough that its labels are known before the first test day.
    `split` yields one ``stage``; `fraudsel.select` uses both. With ``anchor``, a day, the folds
    keep to a grid of ``test_days`` through that day, whichever day ``as_of`` is.

    ``block_cards`` leaves cards with a known fraud out of later test days: by default, unless they plainly go on
    paying. ``gap_days`` parts training from testing: by default the delay or, with label times, their maturity.
    """

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_folds

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test positions of each fold. The roles come from ``groups``, else ``X``."""
        source = X if groups is None else groups
        if not isinstance(source, pd.DataFrame) or TIME not in source:
            raise InputError(f"PrequentialSplit needs the {TIME} column: pass the transactions as groups=tx.")
        if len(source) != len(X) or (isinstance(X, pd.DataFrame) and not X.index.equals(source.index)):
            raise InputError("X and groups must hold the same rows in the same order. Take X from groups.")
        tx = source[[name for name in ROLES.values() if name in source]].reset_index(drop=True)
        if LABEL not in tx and y is not None:
            tx = tx.assign(**{LABEL: np.asarray(y)})
        tx = normalise(tx)
        require_roles(tx, "label", purpose="PrequentialSplit")
        timeline, cv, shown = delay_shown(tx, self, stated=self.delay_days != Layout.delay_days)
        if shown:
            warnings.warn(str(shown), stacklevel=2)
        given, fraud = tx.index.to_numpy(), clock.is_fraud(tx)
        for fold in stage_folds(timeline, cv, {self.stage: self.stage}, shown)[1]:
            # The caller's labels are the final ones, so a row whose label was still to change cannot train.
            train = fold.train.take(fold.train.label == fraud[fold.train.positions])
            yield given[train.positions], given[fold.test.positions]
