"""Pickled DataFrames, read without running anything that the file names.

Unpickling yields inert records of the calls that the file asks for. The columns are then built from the
bytes in those records, so no constructor of pandas or NumPy ever sees them, whichever version wrote them.
"""

import datetime as dt
import decimal
import io
import pickle
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fraudsel.core.errors import InputError
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells

_VALUES = {
    "builtins.slice": slice,
    "datetime.date": dt.date,
    "datetime.datetime": dt.datetime,
    "datetime.time": dt.time,
    "datetime.timedelta": dt.timedelta,
    "datetime.timezone": dt.timezone,
    "decimal.Decimal": decimal.Decimal,
}
# By package, because the modules within it move from version to version.
_RECORDS = {
    "numpy": "dtype ndarray _reconstruct _frombuffer scalar",
    "pandas": "DataFrame BlockManager _unpickle_block new_block _new_Index _new_DatetimeIndex Index RangeIndex "
    "Int64Index UInt64Index Float64Index DatetimeIndex __pyx_unpickle_NDArrayBacked DatetimeArray "
    "DatetimeTZDtype TimedeltaArray Categorical CategoricalDtype StringArray ArrowStringArray StringDtype "
    "IntegerArray FloatingArray BooleanArray BooleanDtype Float32Dtype Float64Dtype Int8Dtype Int16Dtype "
    "Int32Dtype Int64Dtype UInt8Dtype UInt16Dtype UInt32Dtype UInt64Dtype NA _unpickle_timestamp "
    "_nat_unpickle __nat_unpickle",
    "pyarrow": "_restore_array py_buffer type_for_alias",
    "pytz": "_p _UTC",
    "zoneinfo": "ZoneInfo",
    "builtins": "bytearray getattr",  # a ZoneInfo is pickled by way of getattr
}
_TIMESTAMP_UNITS = {7: "s", 8: "ms", 9: "us", 10: "ns"}


class _Record:
    kind: str
    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any) -> _Record:
        record = super().__new__(cls)
        record.args = args
        return record

    def __call__(self, *args: Any) -> _Record:
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" in _VALUES:
            return _VALUES[f"{module}.{name}"]
        if name not in _RECORDS.get(module.partition(".")[0], "").split():
            raise pickle.UnpicklingError(
                f"it asks for {module}.{name}, which a plain DataFrame does not need"
            )
        return None if name == "NA" else type(name, (_Record,), {"kind": name})


def _dtype(record: _Record) -> np.dtype[Any]:
    code, order = record.args[0], record.state[1]
    unit = f"[{record.state[8][1][0].decode()}]" if code[0] in "Mm" else ""
    return np.dtype(f"{order}{code}{unit}")


def _numpy(record: _Record) -> NDArray[Any]:
    if record.kind == "_frombuffer":
        data, dtype, shape, order = record.args[:4]
    else:
        _, shape, dtype, fortran, data = record.state
        order = "F" if fortran else "C"
    if isinstance(data, list):  # objects are always listed row by row
        return np.fromiter(map(_scalar, data), object, len(data)).reshape(shape)
    return np.frombuffer(_bytes(data), _dtype(dtype)).reshape(shape, order=order)


def _bytes(data: Any) -> Any:
    return _bytes(data.args[0]) if isinstance(data, _Record) else data


def _scalar(value: Any) -> Any:
    if not isinstance(value, _Record):
        return value
    if value.kind == "_unpickle_timestamp":
        ticks, _, zone, *resolution = value.args
        unit = _TIMESTAMP_UNITS[resolution[0]] if resolution else "ns"
        return pd.Timestamp(int(ticks), unit=unit, tz=None if zone is None else "UTC")
    if value.kind.endswith("nat_unpickle"):
        return None
    return np.frombuffer(value.args[1], _dtype(value.args[0]))[0]


def _rows(values: NDArray[Any]) -> list[Cells]:
    return [c.from_series(pd.Series(row, dtype=row.dtype)) for row in np.atleast_2d(values)]


def _columns(record: _Record) -> list[Cells]:
    """The columns in one of pandas' blocks, arrays or indexes."""
    if record.kind in ("_reconstruct", "_frombuffer"):
        return _rows(_numpy(record))
    if record.kind in ("_new_Index", "_new_DatetimeIndex"):
        index = record.args[1]
        if "data" in index:
            return _columns(index["data"])
        return _rows(np.arange(index["start"], index["stop"], index["step"]))
    if record.kind == "_restore_array":
        kind, length, nulls, offset, buffers = record.args[0][:5]
        buffers = [buffer and pa.py_buffer(_bytes(buffer)) for buffer in buffers]
        array = pa.Array.from_buffers(pa.type_for_alias(kind.args[0]), length, buffers, nulls, offset)
        array.validate(full=True)
        return [pa.chunked_array([array])]
    state = record.state
    if isinstance(state, tuple):
        state = {"_dtype": state[0], "_data": state[1]}
    values = next(state[key] for key in ("_pa_array", "_data", "_ndarray", "_codes") if key in state)
    if "_mask" in state:
        return [pa.chunked_array([pa.array(_numpy(values), mask=_numpy(state["_mask"]))])]
    dtype = getattr(state.get("_dtype"), "kind", None)
    if dtype == "CategoricalDtype":
        codes = _numpy(values)
        return [_columns(state["_dtype"].state["categories"])[0].take(pa.array(codes, mask=codes < 0))]
    if dtype == "DatetimeTZDtype":
        return [column.cast(pa.timestamp(column.type.unit, "UTC")) for column in _columns(values)]
    return _columns(values)


def read_pickle(name: str, raw: bytes) -> tuple[list[str], list[Cells]]:
    try:
        frame = _Unpickler(io.BytesIO(raw)).load()
        if getattr(frame, "kind", None) != "DataFrame":
            raise pickle.UnpicklingError("it does not hold a DataFrame")
        manager = frame.state.get("_mgr") or frame.state["_data"]
        if manager.state is None:
            blocks, axes = [block.args[:2] for block in manager.args[0]], manager.args[1]
        else:
            old = manager.state[3]["0.14.1"]
            blocks, axes = [(block["values"], block["mgr_locs"]) for block in old["blocks"]], old["axes"]
        header = [str(label) for label in _columns(axes[0])[0].to_pylist()]
        placed: dict[int, Cells] = {}
        for values, places in blocks:
            where = range(len(header))[places] if isinstance(places, slice) else _numpy(places).tolist()
            placed.update(zip(where, _columns(values), strict=True))
        columns = [placed[place] for place in range(len(header))]
        if (index_name := axes[1].args[1].get("name")) is not None and index_name not in header:
            header, columns = [str(index_name), *header], [*_columns(axes[1]), *columns]
        if len({len(column) for column in columns}) > 1:
            raise pickle.UnpicklingError("its columns differ in length")
    except Exception as error:  # a damaged pickle can fail in any way at all
        reason = (
            error if isinstance(error, pickle.UnpicklingError) else "it is damaged, or not a plain DataFrame"
        )
        raise InputError(f"{name} was not read: {reason}. Save the table as Parquet or CSV.") from error
    return header, columns
