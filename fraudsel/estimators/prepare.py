"""Where imputing and encoding go in a pipeline: only where its own steps could not cope."""

from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from fraudsel.estimators.categories import MOST_ONE_HOT, Categories, EncodeCategories
from fraudsel.estimators.columns import FillGaps, OnNumbers, ZeroBlankColumns
from fraudsel.estimators.kinds import ESTIMATOR_LIBRARIES, LIGHTGBM, XGBOOST, is_a, library_of, parts_of
from fraudsel.estimators.recipe import Steps
from fraudsel.estimators.responses import Outliers

# Past this many values, a booster's own splits see too few rows of each, and fraud rates do better.
MOST_NATIVE = 250
_HISTOGRAMS = "sklearn.HistGradientBoostingClassifier"
_READ_TEXT = (
    "sklearn.ColumnTransformer",
    "sklearn.OneHotEncoder",
    "sklearn.OrdinalEncoder",
    "sklearn.TargetEncoder",
)
_IMPUTERS = ("sklearn.SimpleImputer", "sklearn.KNNImputer", "sklearn.IterativeImputer")
_LISTS_CATEGORIES = (
    "categorical_feature",
    "categorical_features",
    "categorical_column",
    "cat_feature",
    "cat_column",
)
# Parameters with an entry per column, which further columns would put out of step.
_PER_COLUMN = (
    "monoton", "mc", "interaction_c", "feature_contri", "feature_penalty", "feature_weights", "feature_types",
    "max_bin_by_feature", "cegb_penalty_feature", *_LISTS_CATEGORIES,
)  # fmt: skip


def takes_raw_rows(sampler: Any) -> bool:
    """Whether the sampler only picks or repeats rows, and so accepts text and missing values.

    >>> from imblearn.over_sampling import ADASYN, RandomOverSampler
    >>> takes_raw_rows(RandomOverSampler()), takes_raw_rows(ADASYN())
    (True, False)
    """
    if not hasattr(sampler, "fit_resample") or not hasattr(sampler, "__sklearn_tags__"):
        return False
    if getattr(sampler, "shrinkage", None) is not None:
        return False  # RandomOverSampler then adds noise to the copies, whatever its tags say.
    tags = get_tags(sampler)
    picks_rows = getattr(getattr(tags, "sampler_tags", None), "sample_indices", False)
    return bool(picks_rows and tags.input_tags.allow_nan and tags.input_tags.string)


def _pickers(steps: Steps) -> Steps:
    return list(takewhile(lambda named: takes_raw_rows(named[1]), steps[:-1]))


def prepares_itself(steps: Steps) -> bool:
    """Whether the first step after any pickers and imputers is the user's own way with text and gaps."""
    step = next(step for _, step in steps[len(_pickers(steps)) :] if not is_a(step, *_IMPUTERS))
    if any(is_a(part, *_READ_TEXT) for part in parts_of(step)):
        return True
    composite = is_a(step, "sklearn.Pipeline", "sklearn.FeatureUnion", "sklearn.FunctionTransformer")
    return hasattr(step, "transform") and (composite or library_of(step) not in ESTIMATOR_LIBRARIES)


def _scales(step: Any) -> bool:
    return is_a(step, "sklearn.OneToOneFeatureMixin") and hasattr(step, "transform")


def _refuses_gaps(steps: Steps) -> bool:
    for _, step in steps:
        if is_a(step, *_IMPUTERS):
            return False
        if not hasattr(step, "__sklearn_tags__") or not get_tags(step).input_tags.allow_nan:
            return True
        if getattr(step, "monotonic_cst", None) is not None and not is_a(step, _HISTOGRAMS):
            return True  # Constrained trees take none, though the tags of scikit-learn 1.6's forests say so.
    return False


def _given(steps: Steps, names: tuple[str, ...]) -> list[Any]:
    """The values of the parameters whose names start so. "auto" and "from_dtype" leave it to the data."""
    return [
        value
        for _, step in steps
        for name, value in step.get_params().items()
        if name.rpartition("__")[2].startswith(names) and str(value) not in ("None", "auto", "from_dtype")
    ]


def _listed(value: Any) -> list[str]:
    """Columns as the boosters list them: positions, names, a mask, or LightGBM's "0,2" and "name:a,b"."""
    items = np.atleast_1d(value.removeprefix("name:").split(",") if isinstance(value, str) else value)
    return [str(item) for item in (np.flatnonzero(items) if items.dtype == bool else items)]


def _most_native(classifier: Any) -> int:
    """The most values that a category may have, for the classifier to split on it as it is."""
    params = classifier.get_params(deep=False)
    if is_a(classifier, _HISTOGRAMS):
        return min(MOST_NATIVE, int(params["max_bins"]) - 1) if params["categorical_features"] else 0
    if is_a(classifier, XGBOOST):
        return MOST_NATIVE * bool(
            params.get("tree_method") != "exact" and params.get("booster") != "gblinear"
        )
    declares = library_of(classifier) == "fraudsel" and get_tags(classifier).input_tags.categorical
    return MOST_NATIVE * (declares or is_a(classifier, LIGHTGBM))


def _encoder(rest: Steps, widen: bool) -> EncodeCategories:
    one_hot = MOST_ONE_HOT * widen
    if lists := _given(rest[-1:], _LISTS_CATEGORIES):
        return EncodeCategories(one_hot=0, listed=_listed(lists[0]))
    direct = len(_pickers(rest)) == len(rest) - 1
    return EncodeCategories(_most_native(rest[-1][1]) if direct else 0, one_hot)


def _facing_fraud(classifier: Any) -> Any:
    """scikit-learn's outlier detectors score normal rows high. PyOD's, which share the tag, do not."""
    tagged = hasattr(classifier, "__sklearn_tags__") and library_of(classifier) != "pyod"
    detects = tagged and get_tags(classifier).estimator_type == "outlier_detector"
    return Outliers(classifier) if detects else classifier


def arrange(steps: Steps, gappy: bool, encode: bool) -> Steps:
    """The steps as they are fitted: with gaps filled if the rows are ``gappy``, and text encoded if ``encode``.

    A pipeline that copes alone is left as it is, so that it gives the numbers it would give in scikit-learn.
    """
    steps = [*steps[:-1], (steps[-1][0], _facing_fraud(steps[-1][1]))]
    if not (gappy or encode) or prepares_itself(steps):
        return steps
    pickers = _pickers(steps)
    rest, widen = steps[len(pickers) :], not _given(steps, _PER_COLUMN)
    fill: Steps = [("fraudsel_gaps", FillGaps(widen))] if gappy and _refuses_gaps(rest) else []
    arranged = _encoded(pickers, fill, rest, widen) if encode else [*pickers, *fill, *rest]
    if gappy and len(rest) == 1 and is_a(rest[0][1], _HISTOGRAMS):
        arranged.insert(-1, ("fraudsel_blanks", ZeroBlankColumns()))
    return arranged


def _encoded(pickers: Steps, fill: Steps, rest: Steps, widen: bool) -> Steps:
    categories = ("fraudsel_categories", Categories())
    # SMOTENC and SMOTEN take categories as they are, so the scalers before them pass those by.
    scalers = list(takewhile(lambda named: _scales(named[1]), rest[:-1]))
    if is_a(rest[len(scalers)][1], "imblearn.SMOTENC", "imblearn.SMOTEN"):
        before = [*pickers, categories, *fill, *((name, OnNumbers(step)) for name, step in scalers)]
        before, after = [*before, rest[len(scalers)]], rest[len(scalers) + 1 :]
    else:
        # Copies of a row would teach the encoder that row's label, so only undersamplers go before it.
        thinners = list(takewhile(lambda named: is_a(named[1], "imblearn.BaseUnderSampler"), pickers))
        before, after = [*thinners, categories], [*pickers[len(thinners) :], *fill, *rest]
    encoder, (name, classifier) = _encoder(after, widen), after[-1]
    if encoder.native and is_a(classifier, XGBOOST):
        classifier = clone(classifier).set_params(enable_categorical=True)
    return [*before, ("fraudsel_encode", encoder), *after[:-1], (name, classifier)]
