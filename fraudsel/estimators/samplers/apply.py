"""Run any sampler on a fold's training rows."""

from numbers import Real
from typing import Any

import numpy as np
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN
from imblearn.under_sampling import RandomUnderSampler
from imblearn.utils import check_neighbors_object
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_random_state

from fraudsel.estimators.samplers.counts import CountSampler


def resample(sampler: Any, X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any], bool]:
    """The sampler's rows and labels, and whether it passed them through with its ratio already met.

    imblearn raises in that case, which would fail a candidate only because one week had more
    fraud. In every other case the result, or the error, is imblearn's own.

    >>> from imblearn.over_sampling import RandomOverSampler
    >>> X, y = np.arange(10.0).reshape(-1, 1), np.array([0] * 8 + [1] * 2)
    >>> for ratio in 0.5, 0.1:
    ...     _, labels, passed = resample(RandomOverSampler(sampling_strategy=ratio), X, y)
    ...     print(np.bincount(labels), passed)
    [8 4] False
    [8 2] True
    """
    counts = np.unique(y, return_counts=True)[1]
    if isinstance(sampler, CountSampler) and len(counts) > 1 and sampler.changes_nothing(y):
        return X, y, True
    # Given smote=, the combined samplers take that one's ratio.
    overridden = isinstance(sampler, SMOTEENN | SMOTETomek) and sampler.smote is not None
    deciding = sampler.smote if overridden else sampler
    if _ratio_is_met(deciding, counts) or _adasyn_adds_nothing(deciding, X, y, counts):
        if hasattr(sampler, "_parameter_constraints"):
            sampler._validate_params()  # A bad parameter is an error whichever fold meets it.
        return X, y, True
    if overridden and _ratio_is_met(sampler, counts):
        # They still refuse their own ratio, although they never use it.
        sampler = clone(sampler).set_params(sampling_strategy="auto")
    if (
        type(sampler) is RandomUnderSampler
        and isinstance(X, np.ndarray)
        and _ratio(sampler, counts)
        and np.ptp(counts)
    ):
        kept = _undersample(sampler, y, counts)
        return X[kept], y[kept], False
    X, y = sampler.fit_resample(X, y)
    return X, y, False


def _undersample(sampler: Any, y: NDArray[Any], counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The very rows that the sampler picks. It would count the labels one by one, holding up every thread."""
    sampler._validate_params()
    random, rarer = check_random_state(sampler.random_state), counts.argmin()
    size = int(counts[rarer] / sampler.sampling_strategy)
    picked = random.choice(counts[1 - rarer], size, sampler.replacement).copy()  # Not a view of every row's.
    classes = [np.flatnonzero(y == label) for label in (y.min(), y.max())]
    classes[1 - rarer] = classes[1 - rarer][picked]
    sampler.sample_indices_ = kept = np.concatenate(classes)
    return kept


def _ratio(sampler: Any, counts: NDArray[np.intp]) -> Any:
    """The target ratio, or None where there is none or it is imblearn's to refuse."""
    ratio: Any = getattr(sampler, "sampling_strategy", None)
    return ratio if isinstance(ratio, Real) and 0 < float(ratio) <= 1 and len(counts) == 2 else None


def _ratio_is_met(sampler: Any, counts: NDArray[np.intp]) -> bool:
    # The same arithmetic as imblearn's, so that the two agree at the boundary.
    if (ratio := _ratio(sampler, counts)) is None:
        return False
    few, many = sorted(counts)
    kind = getattr(sampler, "_sampling_type", None)
    if kind == "over-sampling":
        return int(many * ratio - few) <= 0
    if kind == "under-sampling":
        return bool(int(few / ratio) > many)
    return False


def _adasyn_adds_nothing(sampler: Any, X: Any, y: NDArray[Any], counts: NDArray[np.intp]) -> bool:
    """ADASYN shares the missing rows among the frauds and rounds each share, perhaps all to zero."""
    if not isinstance(sampler, ADASYN) or (ratio := _ratio(sampler, counts)) is None:
        return False
    few, many = sorted(counts)
    missing = int(many * ratio - few)
    if missing > few:  # Some share is then over one row: spare the search for neighbours.
        return False
    sampler._validate_params()
    rows, rare = np.asarray(X), np.unique(y)[counts.argmin()]
    search = check_neighbors_object("n_neighbors", sampler.n_neighbors, additional_neighbor=1).fit(rows)
    neighbours = search.kneighbors(rows[y == rare], return_distance=False)[:, 1:]
    hardness = (y[neighbours] != rare).mean(axis=1)
    # With no hard row at all the classes are too far apart for ADASYN, which is a real failure.
    return bool(hardness.any() and not np.rint(hardness / hardness.sum() * missing).any())
