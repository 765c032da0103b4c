"""Why a model gave a row its score."""

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, codes
from fraudsel.core.errors import whole_number
from fraudsel.core.roles import CARD, ID
from fraudsel.data import require_roles
from fraudsel.model.calibration import stretch
from fraudsel.model.model import Model, Scored

REASONS, _EXPLAINED_ROWS = 3, 200


def contributions(model: Model, X: pd.DataFrame) -> pd.DataFrame:
    """How far each row's score would fall if one feature had its typical value, on a log-odds-like scale."""
    X, typical = (
        model.typed(X).reset_index(drop=True),
        {name: rows[0] for name, rows in model.spec.typical.items()},
    )
    if not model.spec.probe:  # The pipeline knows no tokens, so text is compared with these rows' commonest.
        typical |= {
            name: X[name].mode(dropna=False)[0] for name, one in typical.items() if isinstance(one, str)
        }
    variants = [X, *(X.assign(**{name: usual}) for name, usual in typical.items())]
    scores = stretch(
        model.decision_function(pd.concat(variants, ignore_index=True)), model.calibration.bounded
    )
    scores = scores.reshape(len(variants), len(X))
    return pd.DataFrame((scores[0] - scores[1:]).T, columns=list(typical))


def importance(model: Model, X: pd.DataFrame, score: Floats) -> dict[str, float]:
    """Each feature's share of what moves the scores of the most suspect of these rows, largest first."""
    push = contributions(model, X.iloc[np.argsort(-score, kind="stable")[:_EXPLAINED_ROWS]]).abs().mean()
    return dict((push / (push.sum() or 1)).sort_values(ascending=False).to_dict())


def top_cards(model: Model, scored: Scored, k: int) -> pd.DataFrame:
    """Each day's k most suspect cards, with the transaction and the features that put them there."""
    rows, X = scored.rows, scored.X
    require_roles(rows, "card", "time", purpose="A list of top cards")
    whole_number("The number of top cards", k, most=10**9)
    day = clock.times(rows).astype("datetime64[D]")
    ranked = pd.DataFrame({"day": day, "card": codes(rows[CARD]), "score": scored.table["score"].to_numpy()})
    ranked = ranked.sort_values(["day", "score"], ascending=[True, False], kind="stable")
    top = ranked.drop_duplicates(["day", "card"]).groupby("day").head(k)
    at = top.index.to_numpy()
    pushes = contributions(model, X.iloc[at])
    strongest = np.argsort(-pushes.to_numpy(), axis=1)[:, :REASONS]
    values, strength = X.iloc[at][pushes.columns].to_numpy(dtype=object), pushes.to_numpy()

    def phrase(row: int, column: int) -> str:
        value, meaning = values[row, column], model.spec.features.describe(pushes.columns[column])
        return f"{meaning}: {round(value, 2) if isinstance(value, float) else value}"

    reasons = [
        "; ".join(phrase(i, j) for j in best if strength[i, j] > 0) for i, best in enumerate(strongest)
    ]
    listed = pd.DataFrame({"day": top["day"], "rank": top.groupby("day").cumcount() + 1}).reset_index(
        drop=True
    )
    ids = {name: rows[name].array[at] for name in (CARD, ID)}
    return listed.assign(**ids, score=top["score"].to_numpy(), reasons=reasons)
