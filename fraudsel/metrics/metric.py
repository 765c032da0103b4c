"""All that is known of one metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from fraudsel.core.arrays import Floats
from fraudsel.metrics.inputs import Predictions, Truth

Needs = Literal["score", "probability", "class", "money"]
Compute = Callable[[Truth, Predictions], float]


@dataclass(frozen=True)
class Metric:
    """``key`` names the computation for the cache; it is None for the user's own, which may change.

    ``needs`` is what it reads of the predictions, and ``weighs`` whether it honours the rows' weights.
    ``no_skill`` gives what a model that knows nothing would score on some rows, where that is known.
    """

    name: str
    title: str
    compute: Compute
    greater_is_better: bool = True
    roles: tuple[str, ...] = ()
    key: str | None = None
    needs: Needs = "score"
    weighs: bool = False
    meaning: str = ""
    no_skill: Callable[[Truth], float | None] = lambda _: None
    at_alerts: Compute | None = None

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    def in_use(self, truth: Truth, made: Predictions) -> float:
        """Its value for a finished model, whose ``decision`` holds its real alerts.

        It differs from ``compute`` for money alone, where a candidate's alerts are still to be worked out.
        """
        return (self.at_alerts or self.compute)(truth, made)


def probability(made: Predictions) -> Floats:
    if made.probability is None:
        raise ValueError("the metric needs probabilities, and the classifier has no predict_proba")
    return made.probability
