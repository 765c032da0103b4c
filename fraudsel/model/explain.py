"""Why a model gave a row its score, in a reviewer's words."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, codes
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.findings import DataWarning
from fraudsel.core.placeholders import id_text
from fraudsel.core.privacy import masked
from fraudsel.core.roles import CARD, ID, TIME
from fraudsel.data import require_roles
from fraudsel.model import history
from fraudsel.model.contributions import contributions
from fraudsel.model.model import Model, Scored

REASONS, _EXPLAINED_ROWS, _NEIGHBOURS = 3, 100, 500


def _position(tx: pd.DataFrame, transaction_id: Any) -> int:
    """An id matches as text, since the command line knows no other kind."""
    wanted = id_text(transaction_id).strip()
    if not len(found := np.flatnonzero(tx[ID].astype(str) == wanted)):
        first, last = (masked(tx[ID].iloc[end]) for end in (0, -1))
        raise InputError(
            f"No row has the transaction id {masked(wanted)!r}. The first row's is {first!r}, and the last's is "
            f"{last!r}. Check the id, and that the rows reach its day."
        )
    return int(found[0])


def _its_day(model: Model, tx: pd.DataFrame, at: int, accept_days: Iterable[Day]) -> slice:
    """The rows of this one's day, once their history is checked; without times, its neighbours."""
    if TIME not in tx:
        return slice(max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS, len(tx)))
    days, spec = clock.times(tx).astype("datetime64[D]"), model.spec
    start, stop = np.searchsorted(days, np.array([days[at], days[at] + DAY]))
    # A row from the first weeks has all the history that there ever was.
    whole = spec.history_from and days[0] <= clock.midnight(spec.history_from)
    if not (whole and days[at] < days[0] + spec.features.lookback_days * DAY):
        for finding in history.check(spec, tx.iloc[:stop], days[at], accept_days):
            warnings.warn(str(finding), DataWarning, stacklevel=4)
    return slice(int(start), int(stop))


def _shown(value: Any) -> Any:
    """A value as it is, unless it is a card number or an address."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if pd.isna(value) or masked(id_text(value)) == id_text(value) else masked(id_text(value))


def explain(
    model: Model, frame: Any, transaction_id: Any, *, accept_days: Iterable[Day] = (), labels: Any = None
) -> pd.DataFrame:
    """A row per feature: its ``value``, its ``contribution`` and a ``reason`` in words, most suspect first.

    ``attrs`` holds the transaction's ``score``, ``alert``, any ``action`` and ``raw_score``, and the ``base``
    from which the contributions lead to the raw score; to its log-odds, if it is a probability.
    """
    tx, features = model.history(frame, labels), model.spec.features
    at = _position(tx, transaction_id)
    day = _its_day(model, tx, at, accept_days)
    X, row = model.typed(features.table(tx, day)), at - day.start
    raw = model.decision_function(X)
    probability, parts = model.calibration(raw), contributions(model, X, np.array([row]))
    values = [X[name].iloc[row] for name in X]
    table = pd.DataFrame({
        "feature": [masked(name) for name in X],
        "value": pd.Series([*map(_shown, values)], dtype=object),
        "contribution": parts.each[0],
        "reason": [*map(features.phrase, X, values, strict=True)],
    }).sort_values("contribution", ascending=False, kind="stable", ignore_index=True)  # fmt: skip
    facts = {"score": probability, **model.decide(probability, tx.iloc[day]).columns, "raw_score": raw}
    table.attrs = {name: each[row].item() for name, each in facts.items()} | {"base": float(parts.base[0])}
    return table


def importance(model: Model, X: pd.DataFrame, score: Floats) -> dict[str, float]:
    """Each feature's share of what moves the scores of the most suspect of these rows, largest first."""
    suspects = np.argsort(-score, kind="stable")[:_EXPLAINED_ROWS]
    push = pd.Series(np.abs(contributions(model, X, suspects).each).mean(axis=0), model.features)
    return dict((push / (push.sum() or 1)).sort_values(ascending=False, kind="stable").to_dict())


def top_cards(model: Model, scored: Scored, k: int) -> pd.DataFrame:
    """Each day's k most suspect cards, with the transaction and the features that put them there."""
    rows, X = scored.rows, scored.X
    require_roles(rows, "card", "time", purpose="A list of top cards")
    whole_number("The number of top cards", k, most=10**9)
    day = clock.times(rows).astype("datetime64[D]")
    ranked = pd.DataFrame({"day": day, "card": codes(rows[CARD]), "score": scored.table["score"].to_numpy()})
    ranked = ranked.sort_values(["day", "score"], ascending=[True, False], kind="stable")
    top = ranked.drop_duplicates(["day", "card"]).groupby("day").head(k)
    at, phrase = top.index.to_numpy(), model.spec.features.phrase
    reasons = []
    for values, pushes in zip(
        X.iloc[at].to_numpy(dtype=object), contributions(model, X, at).each, strict=True
    ):
        strongest = [j for j in np.argsort(-pushes, kind="stable")[:REASONS] if pushes[j] > 0]
        reasons.append("; ".join(phrase(X.columns[j], values[j]) for j in strongest))
    listed = {"day": top["day"].to_numpy(), "rank": top.groupby("day").cumcount().to_numpy() + 1}
    ids = {name: rows[name].array[at] for name in (CARD, ID)}
    return pd.DataFrame(listed | ids).assign(score=top["score"].to_numpy(), reasons=reasons)
