"""The door: any table in, transactions out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fraudsel import clock, roles
from fraudsel.data.options import Reading, reading, record
from fraudsel.roles import AMOUNT, CARD, ID, LABEL, LABEL_TIME, ROLES, TIME


def normalise(frame: pd.DataFrame) -> pd.DataFrame:
    tx = frame.copy(deep=False)
    for name in (TIME, LABEL_TIME):
        if name in tx and tx[name].dtype != "datetime64[ns]":
            tx[name] = pd.to_datetime(tx[name], utc=True).dt.tz_localize(None).dt.as_unit("ns")
    if LABEL in tx and tx[LABEL].dtype == bool:
        tx[LABEL] = tx[LABEL].astype("int64")
    if TIME in tx:
        keys = [pd.factorize(tx[ID], sort=True)[0]] if ID in tx else []
        tx = tx.take(np.lexsort([*keys, tx[TIME].to_numpy()]))
    if ID not in tx:
        tx[ID] = np.arange(len(tx))
        record(tx, Reading(has_id=False))
    return tx


def as_transactions(frame: pd.DataFrame, columns: Any = None, **options: Any) -> pd.DataFrame:
    tx = frame.copy(deep=False)
    for role, name in (columns or {}).items():
        names = name.split("+") if isinstance(name, str) else name
        tx[ROLES[role]] = tx.pop(names[0]) if len(names) == 1 else tx.pop(names[0]) + " " + tx.pop(names[1])
    return normalise(tx).reset_index(drop=True)


def read_transactions(
    source: Any, columns: Any = None, *, start: Any = None, end: Any = None, **options: Any
) -> pd.DataFrame:
    files = sorted(Path(source).glob("*.*")) if Path(source).is_dir() else [Path(source)]
    parts = [
        pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file, sep=None, engine="python")
        for file in files
    ]
    tx = as_transactions(pd.concat(parts, ignore_index=True), columns)
    if start is not None:
        tx = tx[tx[TIME] >= clock.midnight(start)]
    if end is not None:
        tx = tx[tx[TIME] < clock.midnight(end) + clock.DAY]
    return tx.reset_index(drop=True)


def inspect(tx: pd.DataFrame) -> dict[str, Any]:
    return {
        "rows": len(tx),
        "frauds": int(tx[LABEL].sum()) if LABEL in tx else None,
        "cards": int(tx[CARD].nunique()) if CARD in tx else None,
        "first": tx[TIME].min().isoformat() if TIME in tx else None,
        "last": tx[TIME].max().isoformat() if TIME in tx else None,
        "total_amount": float(tx[AMOUNT].sum()) if AMOUNT in tx else None,
        "notes": reading(tx).notes,
    }


def require_roles(tx: pd.DataFrame, *needed: str, purpose: str) -> None:
    roles.require(tx.columns, *needed, purpose=purpose)
