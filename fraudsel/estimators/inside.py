"""Reading a fitted pipeline: which input each of its classifier's columns came from, and a fast way for one row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fraudsel.estimators.kinds import LIGHTGBM, is_a, kind_of
from fraudsel.estimators.responses import gives_probability, log_odds

Row = Sequence[Any]
_IN_PLACE = ("fraudsel.Categories", "sklearn.OneToOneFeatureMixin")
_WIDENING = ("fraudsel.EncodeCategories", "fraudsel.FillGaps")


def sources(pipeline: Any, inputs: int) -> list[int] | None:
    """For each column that the classifier sees, the position of the input that it was made from.

    Sum a booster's contributions by these to get the inputs'. None if some step may mix or move columns.
    """
    found = list(range(inputs))
    for _, step in pipeline.steps[:-1]:
        if is_a(step, *_WIDENING):
            found += [found[place] for place in step.sources_]
        elif not is_a(step, *_IN_PLACE):
            return None
    return found


def _encoding(steps: Sequence[Any]) -> Callable[[Row], list[Any]] | None:
    """What the steps before a booster do to one row, if they only encode."""
    if not steps:
        return list
    if [kind_of(step) for step in steps] != ["fraudsel.Categories", "fraudsel.EncodeCategories"] or steps[
        1
    ].flagged_:
        return None
    categories, encoder = steps
    rates = {place: encoder.log_odds(place) for place in encoder.rated_}
    codes = [categories.coder(which) for which in range(len(categories.places_))]

    def encode(row: Row) -> list[Any]:
        row = list(row)
        for place, code in zip(categories.places_, codes, strict=True):
            row[place] = rates[place][code(row[place])] if place in rates else code(row[place])
        return row

    return encode


def _blend_scorer(members: Sequence[Any]) -> Callable[[Row], float] | None:
    scorers = [scorer for member in members if (scorer := row_scorer(member, prefer_probability=True))]
    if len(scorers) < len(members):
        return None
    bounded = [gives_probability(member) for member in members]

    def score(row: Row) -> float:
        says = [log_odds(one(row), is_probability=kind) for one, kind in zip(scorers, bounded, strict=True)]
        return float(np.mean(says))

    return score


def row_scorer(pipeline: Any, *, prefer_probability: bool = False) -> Callable[[Row], float] | None:
    """`ranking_score` for one row's values, in the order of the training columns, with no DataFrame.

    It knows LightGBM and its blends. For any other pipeline it is None.
    """
    *steps, model = (step for _, step in pipeline.steps)
    if kind_of(model) == "fraudsel.Blend" and not prefer_probability:
        return _blend_scorer(model.members)
    if kind_of(model) != LIGHTGBM or not (encode := _encoding(steps)):
        return None
    booster, raw = model.booster_, hasattr(model, "decision_function") and not prefer_probability
    return lambda row: float(
        booster.predict(np.array([encode(row)], dtype=float), raw_score=raw, num_threads=1)[0]
    )
