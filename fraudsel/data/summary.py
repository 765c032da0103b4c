"""Telling the user about a table: what it holds, and what it lacks."""

import json
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CARD, FILE, LABEL, LINE, ROLES, TERMINAL, TIME
from fraudsel.data import cells as c
from fraudsel.data import naming
from fraudsel.data.options import reading


def _present(tx: pd.DataFrame) -> dict[str, str]:
    """The roles that the user's data holds, each with its name there."""
    how = reading(tx)
    names = {role: how.columns.get(role, name) for role, name in ROLES.items() if name in tx}
    return {
        role: name if isinstance(name, str) else "+".join(name)
        for role, name in names.items()
        if role != "id" or how.has_id
    }


def _others(tx: pd.DataFrame) -> list[Any]:
    added = (FILE, LINE) if FILE in tx and LINE in tx else ()
    return [name for name in tx if name not in ROLES.values() and name not in added]


def _suggestions(tx: pd.DataFrame) -> dict[str, str]:
    samples = {str(name): naming.sample_of(c.from_series(tx[name].iloc[:1000])) for name in _others(tx)}
    present = _present(tx)
    return naming.guess(samples | dict.fromkeys(reading(tx).unread), [r for r in ROLES if r not in present])


def require_roles(tx: pd.DataFrame, *roles: str, purpose: str) -> None:
    """Refuse a table that lacks a role, listing its own columns and the flags that probably map them."""
    missing = [role for role in roles if ROLES[role] not in tx]
    if missing:
        raise lacking(tx, missing, purpose)


def lacking(tx: pd.DataFrame, missing: list[str], purpose: str) -> InputError:
    own = [c.masked(name) for name in (*_present(tx).values(), *_others(tx), *reading(tx).unread)]
    likely = _suggestions(tx)
    likely |= {role: "NAME" for role in missing if role not in likely}
    python = json.dumps(likely, ensure_ascii=False)
    return InputError(
        f"{purpose} needs the {' and '.join(missing)} column{'s' * (len(missing) > 1)}, and none is named among "
        f"{c.listing(own, 40)}. Try {naming.flags(likely)} (in Python, columns={python})."
    )


def _kind(column: pd.Series) -> str:
    kinds = {"b": "boolean", "i": "integer", "u": "integer", "f": "number", "M": "time"}
    return kinds.get(column.dtype.kind, "text")


def describe(tx: pd.DataFrame) -> dict[str, Any]:
    how = reading(tx)
    dated = TIME in tx and len(tx) > 0
    return {
        "rows": len(tx),
        "frauds": int((tx[LABEL] == 1).sum()) if LABEL in tx else None,
        "unlabelled": int(tx[LABEL].isna().sum()) if LABEL in tx else None,
        "cards": int(tx[CARD].nunique()) if CARD in tx else None,
        "terminals": int(tx[TERMINAL].nunique()) if TERMINAL in tx else None,
        "first": tx[TIME].iloc[0].isoformat() if dated else None,
        "last": tx[TIME].iloc[-1].isoformat() if dated else None,
        # Rounding drops the noise of the sum, not cents.
        "total_amount": round(float(np.nansum(tx[AMOUNT])), 6) if AMOUNT in tx else None,
        "files": how.files,
        "skipped_files": how.skipped_files,
        "roles": _present(tx),
        "suggested_roles": _suggestions(tx),
        "other_columns": {str(name): _kind(tx[name]) for name in _others(tx)},
        "unread_columns": how.unread,
        "notes": how.notes,
    }
