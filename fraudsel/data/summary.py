"""Telling the user about a table: what it holds, what it lacks, and what deserves a look."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.privacy import masked
from fraudsel.core.roles import (
    AMOUNT,
    CARD,
    CURRENCY,
    DECLINED,
    FILE,
    LABEL,
    LINE,
    RESERVED,
    ROLES,
    TERMINAL,
    TIME,
)
from fraudsel.core.words import count, percent
from fraudsel.data import cells as c
from fraudsel.data import currencies, feed, suggest
from fraudsel.data.naming import joined
from fraudsel.data.record import reading

_SAMPLE_ROWS = 2000


def _present(tx: pd.DataFrame) -> dict[str, str]:
    """The roles that the user's data holds, each with its name there."""
    how = reading(tx)
    roles = [role for role, name in ROLES.items() if name in tx and (role != "id" or how.has_id)]
    return {role: masked(joined(how.columns.get(role, ROLES[role]))) for role in roles}


def _others(tx: pd.DataFrame) -> list[Any]:
    added = (FILE, LINE) if FILE in tx and LINE in tx else ()
    return [name for name in tx if name not in RESERVED and name not in added]


def _suggestions(tx: pd.DataFrame, roles: Collection[str] = ROLES, *, sure: bool) -> dict[str, str]:
    present = _present(tx)
    roles = [role for role in roles if role not in present]
    if not roles:
        return {}
    rows = tx if sure else tx.iloc[:: len(tx) // _SAMPLE_ROWS + 1]
    columns = {str(name): c.from_series(rows[name]) for name in _others(tx)}
    found = reading(tx).unread_roles | suggest.guess(columns, roles, sure=sure)
    if (
        "label" not in found | present
    ):  # With no label, a date of a report or a dispute is nobody's label time.
        found.pop("label_time", None)
    return {role: masked(found[role]) for role in roles if role in found}


def likely_time(tx: pd.DataFrame) -> str | None:
    """The column with no role, read or not, that plainly holds the transactions' own dates."""
    return _suggestions(tx, ["time"], sure=False).get("time")


def require_roles(tx: pd.DataFrame, *roles: str, purpose: str) -> None:
    """Refuse a table that lacks a role, listing its own columns and the flags that probably map them."""
    missing = [role for role in roles if ROLES[role] not in tx]
    if missing:
        raise lacking(tx, missing, purpose)


def lacking(tx: pd.DataFrame, missing: list[str], purpose: str) -> InputError:
    how = reading(tx)
    own = [c.masked(name) for name in (*_present(tx).values(), *_others(tx), *how.unread)]
    likely = _suggestions(tx, sure=True)
    likely |= _suggestions(tx, [role for role in missing if role not in likely], sure=False)
    likely |= {role: "NAME" for role in missing if role not in likely}
    before = [c.masked(joined(how.columns[role])) for role in missing if role in how.columns]
    before = [name for name in before if name not in RESERVED]
    return InputError(
        f"{purpose} needs the {' and '.join(missing)} column{'s' * (len(missing) > 1)}"
        + (f" ({', '.join(before)})" if before else "")
        + f", and none is named among {c.listing(own, 40)}. "
        f"Try {suggest.flags(likely)} (in Python, columns={json.dumps(likely, ensure_ascii=False)})."
    )


def _kind(column: pd.Series) -> str:
    kinds = {"b": "boolean", "i": "integer", "u": "integer", "f": "number", "M": "time"}
    return kinds.get(column.dtype.kind, "text")


def describe(tx: pd.DataFrame) -> dict[str, Any]:
    how = reading(tx)
    dated = TIME in tx and len(tx) > 0
    summable = AMOUNT in tx and not currencies.are_mixed(tx)
    return {
        "rows": len(tx),
        "frauds": int((tx[LABEL] == 1).sum()) if LABEL in tx else None,
        "unlabelled": int(tx[LABEL].isna().sum()) if LABEL in tx else None,
        "declined": int(tx[DECLINED].sum()) if DECLINED in tx else None,
        "cards": int(tx[CARD].nunique()) if CARD in tx else None,
        "terminals": int(tx[TERMINAL].nunique()) if TERMINAL in tx else None,
        "first": tx[TIME].iloc[0].isoformat() if dated else None,
        "last": tx[TIME].iloc[-1].isoformat() if dated else None,
        # Rounding drops the noise of the sum, not cents.
        "total_amount": round(float(np.nansum(tx[AMOUNT])), 6) if summable else None,
        "currencies": sorted(map(masked, tx[CURRENCY].dropna().unique()))[:200] if CURRENCY in tx else None,
        "files": how.files,
        "skipped_files": how.skipped_files,
        "roles": _present(tx),
        "suggested_roles": _suggestions(tx, sure=True),
        "other_columns": {masked(name): _kind(tx[name]) for name in _others(tx)},
        "unread_columns": [masked(name) for name in how.unread],
        "notes": how.notes,
    }


def findings(tx: pd.DataFrame, delay_days: int = 7) -> list[Finding]:
    """What a run should say about its transactions."""
    how, likely = reading(tx), _suggestions(tx, ["declined", "currency"], sure=False)
    found = [Finding("reading", "note", note) for note in how.notes]
    if stale := feed.staleness(tx, how, delay_days):
        found.append(stale)
    if "declined" in likely:
        text = (
            f"{likely['declined']} shows that some payments were declined. They can bring no chargeback, yet count "
            "as genuine, so the model learns that the worst rows are safe."
        )
        found.append(Finding("declined_unmapped", "warning", text, _name_it("declined", likely["declined"])))
    signs = likely.get("currency")
    if AMOUNT in tx and signs and (signs not in tx or tx[signs].nunique() > 1):
        text = f"{signs} holds several currencies, and the amounts were taken to be in one."
        mend = f"If they are not: {_name_it('currency', likely['currency'])} {currencies.RATES_MEND}"
        found.append(Finding("currency_unmapped", "warning", text, mend))
    if DECLINED in tx and LABEL in tx and (unseen := int((tx[DECLINED] & tx[LABEL].isna()).sum())):
        text = (
            f"The figures cannot speak for {percent(unseen / len(tx))} of the rows: {count(unseen, 'payment')} were "
            "declined, so nobody knows whether they were frauds. They count as history alone."
        )
        found.append(Finding("declined", "note", text))
    return found


def _name_it(role: str, name: str) -> str:
    python = json.dumps({role: name}, ensure_ascii=False)
    return f"Name it with {suggest.flags({role: name})} (in Python, columns={python})."
