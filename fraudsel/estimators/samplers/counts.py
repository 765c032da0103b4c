"""Samplers that state their target as a size, a share or a multiple, and leave the drawing to imblearn."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions


class CountSampler(BaseSampler):
    """Works out how many frauds and genuine rows to end with.

    As in imblearn, the frauds are the rarest class. Every other class counts as genuine.
    """

    # imblearn's own reading of the strategy is switched off, but it still looks the attribute up.
    _sampling_type = "bypass"
    sampling_strategy: Any = "auto"

    @abstractmethod
    def _target(self, frauds: int, genuine: int) -> tuple[int, int]:
        """The numbers of frauds and of genuine rows after sampling."""

    def _plan(self, y: NDArray[Any]) -> tuple[Any, tuple[int, int], tuple[int, int]]:
        """The frauds' label, and the two counts before and after."""
        labels, counts = np.unique(y, return_counts=True)
        rarest = np.flatnonzero(counts == counts.min())[-1]  # Of equal classes, 1 is the fraud.
        before = int(counts[rarest]), len(y) - int(counts[rarest])
        after = self._target(*before)
        if min(after) < 1:
            raise ValueError(
                f"{self!r} would leave {after[0]} frauds and {after[1]} genuine rows, from {before[0]} "
                f"and {before[1]}. Choose a target that leaves rows of both classes."
            )
        return labels[rarest], before, after

    def changes_nothing(self, y: NDArray[Any]) -> bool:
        """Whether rows with these labels already meet the target."""
        self._validate_params()
        _, before, after = self._plan(y)
        return before == after


class _RowPicker(CountSampler):
    """Reaches the counts by repeating or dropping rows at random, so any kind of column will do."""

    _check_X_y = RandomUnderSampler._check_X_y

    def _fit_resample(self, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        fraud, before, after = self._plan(y)
        random = check_random_state(self.random_state)
        # Positions are sampled in the rows' place: imblearn would take mixed columns through `object`.
        positions, is_fraud = np.arange(len(y)).reshape(-1, 1), (y == fraud).astype(int)
        for label, now, wanted in zip((1, 0), before, after, strict=True):
            if wanted != now:
                draw = RandomOverSampler if wanted > now else RandomUnderSampler
                sampler = draw(sampling_strategy={label: wanted}, random_state=random)
                positions, is_fraud = sampler.fit_resample(positions, is_fraud)
        self.sample_indices_ = positions.ravel()
        return _safe_indexing(X, self.sample_indices_), y[self.sample_indices_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.sampler_tags.sample_indices = True
        return tags


class SizeSampler(_RowPicker):
    """Repeat frauds, drop genuine rows, or both, to a total size and a fraud share, as R's ``ovun.sample``.

    ``method="over"`` keeps the genuine rows and ``"under"`` keeps the frauds, so either takes a
    ``size`` or a ``share``, not both. ``"both"`` takes both. The share is a half by default, and for
    ``"both"`` the size is that of the input. The counts are exact, not drawn at random.

    >>> X, y = np.arange(100).reshape(-1, 1), np.array([0] * 90 + [1] * 10)
    >>> np.bincount(SizeSampler(size=60, share=0.25).fit_resample(X, y)[1])
    array([45, 15])
    >>> np.bincount(SizeSampler(method="over", size=120).fit_resample(X, y)[1])
    array([90, 30])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "method": [StrOptions({"over", "under", "both"})],
        "size": [Interval(Integral, 2, None, closed="left"), None],
        "share": [Interval(Real, 0, 1, closed="neither"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        method: str = "both",
        size: int | None = None,
        share: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.size = size
        self.share = share
        self.random_state = random_state

    def _target(self, frauds: int, genuine: int) -> tuple[int, int]:
        share, rows, over = self.share or 0.5, frauds + genuine, self.method == "over"
        if self.method == "both":
            size = self.size or rows
            return round(size * share), size - round(size * share)
        if self.size is None:
            odds = share / (1 - share)
            if over:
                return max(frauds, round(genuine * odds)), genuine
            return frauds, min(genuine, round(frauds / odds))
        if self.share is not None:
            raise ValueError(
                f"With method={self.method!r} one class stays as it is, so the size settles the share. "
                "Give only one of them, or use method='both'."
            )
        if self.size < rows if over else self.size > rows:
            raise ValueError(
                f"method={self.method!r} cannot turn {rows} rows into size={self.size}. "
                f"Choose a {'larger' if over else 'smaller'} size, or use method='both'."
            )
        return (self.size - genuine, genuine) if over else (frauds, self.size - frauds)


class PercentSampler(_RowPicker):
    """Repeat frauds and drop genuine rows by one percentage, the one that gives the ratio.

    ``sampling_strategy`` is frauds per genuine row, as in imblearn. The frauds never more than double.
    Here, 50% more frauds and 50% fewer genuine rows make one to three:

    >>> X, y = np.arange(100).reshape(-1, 1), np.array([0] * 90 + [1] * 10)
    >>> np.bincount(PercentSampler(sampling_strategy=1 / 3).fit_resample(X, y)[1])
    array([45, 15])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "sampling_strategy": [Interval(Real, 0, 1, closed="right")],
        "random_state": ["random_state"],
    }

    def __init__(self, *, sampling_strategy: float = 1.0, random_state: Any = None) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state

    def _target(self, frauds: int, genuine: int) -> tuple[int, int]:
        # frauds × (1 + step) = ratio × genuine × (1 − step)
        wanted = self.sampling_strategy * genuine
        step = max(0.0, (wanted - frauds) / (wanted + frauds))
        return round(frauds * (1 + step)), round(genuine * (1 - step))


class MultipleSMOTE(CountSampler):
    """SMOTE that adds ``dup_size`` synthetic rows per fraud, as R's smotefamily.

    ``dup_size=0`` takes the largest multiple that does not outnumber the genuine rows.

    >>> X, y = np.arange(200.0).reshape(-1, 1), np.array([0] * 190 + [1] * 10)
    >>> np.bincount(MultipleSMOTE(dup_size=10).fit_resample(X, y)[1])
    array([190, 110])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "dup_size": [Interval(Integral, 0, None, closed="left")],
        "k_neighbors": SMOTE._parameter_constraints["k_neighbors"],
        "random_state": ["random_state"],
    }

    def __init__(self, *, dup_size: int = 0, k_neighbors: Any = 5, random_state: Any = None) -> None:
        self.dup_size = dup_size
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def _target(self, frauds: int, genuine: int) -> tuple[int, int]:
        return frauds * (1 + self.dup_size if self.dup_size else max(1, genuine // frauds)), genuine

    def _fit_resample(self, X: Any, y: NDArray[Any]) -> Any:
        fraud, _, (wanted, _) = self._plan(y)
        return SMOTE(
            sampling_strategy={fraud: wanted}, k_neighbors=self.k_neighbors, random_state=self.random_state
        ).fit_resample(X, y)
