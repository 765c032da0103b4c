"""The migration from format 1: its records, its projects and its model files, as format 2 has them."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from fraudsel.core.roles import ROLES

_MOVED = {
    "fraudsel.search.prepare": __name__,
    "fraudsel.search.scaling": "fraudsel.estimators.scaling",
    "fraudsel.sampling": "fraudsel.estimators.samplers",
}


def _with_new_paths(text: str) -> str:
    """JSON text in which each class is named by the module that holds it now."""
    for old, new in _MOVED.items():
        text = text.replace(f'"{old}', f'"{new}')
    # scikit-learn 1.6 gave its compiled losses a module name that later releases do not have.
    return text.replace('"__module__": "_loss"', '"__module__": "sklearn._loss._loss"')


def record(stored: dict[str, Any]) -> dict[str, Any]:
    run: dict[str, Any] = json.loads(_with_new_paths(json.dumps(stored)))
    settings, model, decision = run["settings"], run["model"], run["decision"]
    named = model["named"] if model else []
    built = [name for name in run["features"] if name not in named]
    features = {
        "build": settings["build"],
        "delay_days": settings["delay_days"],
        "built": built,
        "named": named,
    }
    features["in_row_order"] = built
    schema = {key: run["data"][key] for key in ("columns", "options", "has_id")}
    if model:
        own = [name for name in named if name not in ROLES.values()]
        schema["types"] = {name: "text" if name in model["text"] else "number" for name in own}
        # Its alerts come from one threshold, also with costs.
        policy = {key: decision[key] for key in ("rule", "threshold", "met")}
        gone = ("named", "text", "build", "delay_days", "roles", "threshold")
        model = {key: value for key, value in model.items() if key not in gone}
        model |= {"data_schema": schema, "features": features, "policy": policy}
    return run | {
        "format": 2,
        "feature_set": features,
        "data": run["data"] | schema,
        "model": model,
        "findings": [{"code": "note", "severity": "note", "text": note} for note in run["notes"]],
    }


def project(stored: dict[str, Any]) -> dict[str, Any]:
    sizing = stored["sizing"] and dict(zip(("rows_per_day", "frauds_per_day"), stored["sizing"], strict=True))
    return stored | {"format": 2, "sizing": sizing}


def model_file(data: bytes) -> bytes:
    """A file that cannot be read is left for the loader to refuse."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
            for name in old.namelist():
                content = old.read(name)
                new.writestr(name, _with_new_paths(content.decode()) if name == "schema.json" else content)
    except zipfile.BadZipFile, UnicodeError:
        return data
    return out.getvalue()


def _words(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "(missing)").astype(str).astype(object)


class _Fitted(TransformerMixin, BaseEstimator):
    """A step that format 1 put into pipelines. It comes fitted from a file, and only transforms."""

    def fit(self, X: Any, y: Any = None) -> None:
        raise TypeError("This step came from a stored model. To fit the model again, call run.refit(tx).")


class Impute(_Fitted):
    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        changed = {name: X[name].fillna(value) for name, value in self.medians_.items()}
        changed |= {name: _words(X[name]).astype("category") for name in self.text_}
        flags = pd.DataFrame({f"{name} is missing": X[name].isna() for name in self.flagged_}, index=X.index)
        return pd.concat([X.assign(**changed), flags.astype(np.int8)], axis=1)


class Encode(_Fitted):
    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if self.text_:
            hot = pd.DataFrame(self.encoder_.transform(X[self.text_].apply(_words)), index=X.index)
            X = pd.concat([X.drop(columns=self.text_), hot], axis=1)
        return X.set_axis(self.names_, axis=1)
