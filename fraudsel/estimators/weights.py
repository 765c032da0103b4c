"""Row weights: carried through samplers, and handed to the classifiers that take them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.metrics import get_scorer
from sklearn.utils.validation import has_fit_parameter

from fraudsel.core.arrays import Floats, is_text
from fraudsel.estimators.kinds import is_a, library_of, parts_of

# They hand sample_weight on to their members unasked, though their fit() does not name it.
_FORWARDING = ("sklearn.StackingClassifier", "sklearn.VotingClassifier", "sklearn.BaseSearchCV")
# They hand it on only by metadata routing.
_ROUTING = ("sklearn.BaseThresholdClassifier", "sklearn.Pipeline", "sklearn.OneVsRestClassifier")


def _row_hashes(X: Any, y: Any) -> Any:
    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).normal(size=X.shape[1])
    columns = [column if is_text(column) else column.astype(float) for _, column in pd.DataFrame(X).items()]
    table = pd.DataFrame(dict(enumerate([*(column.array for column in columns), np.asarray(y)])))
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def carried(sampler: Any, weight: Floats, before: tuple[Any, Any], after: tuple[Any, Any]) -> Floats:
    """The weights of a sampler's rows and labels. A real row keeps its own; a made-up one gets its class's mean."""
    picked = getattr(sampler, "sample_indices_", None)
    if picked is not None and len(picked) == len(after[1]):
        return np.asarray(weight[picked])
    # The other samplers do not say which rows they kept, so those are found by their values.
    own = pd.Series(weight).groupby(_row_hashes(*before)).mean().reindex(_row_hashes(*after)).to_numpy()
    typical = pd.Series(weight).groupby(before[1]).mean().reindex(after[1]).to_numpy()
    return np.asarray(np.where(np.isnan(own), typical, own))


def _takes_weights(model: Any) -> bool:
    return has_fit_parameter(model, "sample_weight") or is_a(model, *_FORWARDING, *_ROUTING)


def unweighted_part(classifier: Any) -> Any:
    """The classifier, or one inside it, that takes no weights; else None."""
    classifier = classifier.detector if is_a(classifier, "fraudsel.Outliers") else classifier
    parts = [part for part in parts_of(classifier) if hasattr(part, "fit") and not hasattr(part, "transform")]
    learners = [classifier, *(part for part in parts if not hasattr(part, "fit_resample"))]
    return next((part for part in learners if not _takes_weights(part)), None)


def fit_weighted(classifier: Any, X: Any, y: Any, weight: Floats) -> None:
    """Fit with weights, asking scikit-learn to route them wherever it would not by itself."""
    parts = list(parts_of(classifier))
    if not get_config()["enable_metadata_routing"] and not any(is_a(part, *_ROUTING) for part in parts):
        classifier.fit(X, y, sample_weight=weight)
        return
    with config_context(enable_metadata_routing=True):
        for part in parts:
            if hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight"):
                # As outside a meta-estimator, classifiers are weighted and scalers are not.
                part.set_fit_request(sample_weight=not hasattr(part, "transform"))
            if is_a(part, "sklearn.TunedThresholdClassifierCV"):
                part.scoring = get_scorer(part.scoring).set_score_request(sample_weight=True)
        classifier.fit(X, y, sample_weight=weight)


def _estimators_in(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    if hasattr(value, "get_params") or library_of(value) == "sklearn":
        yield value
        value = getattr(value, "__dict__", None)
    if isinstance(value, dict | list | tuple):
        for item in list(value.values() if isinstance(value, dict) else value):
            yield from _estimators_in(item, seen)


def forget_requests(fitted: Any) -> None:
    """Drop what metadata routing leaves on estimators. Scoring needs none of it, and it cannot be stored."""
    for estimator in _estimators_in(fitted, set()):
        getattr(estimator, "__dict__", {}).pop("_metadata_request", None)
