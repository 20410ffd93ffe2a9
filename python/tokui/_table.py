"""A path, a dict of columns or a data frame as the library's table."""

import ctypes
import datetime
import math
import numbers
import os
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arguments import FilePath, encode, encode_all, encode_path, filled
from ._call import Handle, InputError, call

_MAX_EXACT_INTEGER = 2**53
_READABLE_DATES = np.datetime64("1000-01-01"), np.datetime64("2501-01-01")


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Data = FilePath | Mapping[str, ArrayLike] | Frame


def _named_columns(data: Any, name: str) -> list[tuple[Any, Any]]:
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(field, data[field]) for field in data.dtype.names]
    if hasattr(data, "get_columns"):
        return [(series.name, series) for series in data.get_columns()]
    if isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items")):
        return list(data.items())
    raise TypeError(
        f"{name} must be a path, a dict of columns, or a pandas or polars DataFrame, "
        f"not {type(data).__name__}"
    )


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell))


def cells_of(column: Any, what: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A column's values, and which of them are missing."""
    # Left to itself, NumPy turns [1.5, nan, "a"] into text and nullable integers into floats.
    if isinstance(getattr(column, "dtype", None), np.dtype):
        values = np.asarray(column)
    else:
        values = np.array(column.to_list() if hasattr(column, "to_list") else column, dtype=object)
    if values.ndim != 1:
        raise InputError(f"{what} has shape {values.shape}; it must be one-dimensional")
    if hasattr(column, "isna"):
        return values, np.asarray(column.isna())
    if values.dtype == object:
        missing = np.array([_is_missing(cell) for cell in values], bool)
    else:
        missing = values != values
    return values, missing | (column.mask if isinstance(column, np.ma.MaskedArray) else False)


def _fits_doubles(values: NDArray[Any]) -> bool:
    """Integers past 2**53 are identifiers that a double would merge."""
    if values.dtype.kind in "iu":
        return bool(np.all((values <= _MAX_EXACT_INTEGER) & (values >= -_MAX_EXACT_INTEGER)))
    if values.dtype != object:
        return values.dtype.kind in "fb"
    kinds = set(map(type, values))
    return all(issubclass(kind, numbers.Real | np.bool_) for kind in kinds) and not any(
        isinstance(cell, int | np.integer) and abs(int(cell)) > _MAX_EXACT_INTEGER
        for cell in values
    )


def as_text(cell: Any) -> str:
    """A cell as it would stand in a file."""
    return cell.decode(errors="surrogateescape") if isinstance(cell, bytes) else str(cell)


def _levels_of(column: Any) -> list[Any] | None:
    """The levels of a categorical column, in their order."""
    kind = type(getattr(column, "dtype", None)).__name__
    if kind in ("CategoricalDtype", "Enum"):
        return list(column.dtype.categories)
    return list(column.drop_nulls().unique(maintain_order=True)) if kind == "Categorical" else None


def _add_levels(table: Handle, name: str, column: Any, levels: list[Any]) -> None:
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_of.get(cell, -1) for cell in column], np.intc)
    texts = encode_all(map(as_text, levels), f"column '{name}'")
    call("table_add_levels", table, encode(name, "a name"), codes.ctypes.data, texts, len(texts))


def _all_are(kind: type, values: NDArray[Any]) -> bool:
    return values.dtype == object and len(values) > 0 and all(isinstance(x, kind) for x in values)


def _readable_dates(dates: NDArray[Any]) -> NDArray[Any]:
    """Dates whose text the library knows for a date, or else their distance from 1970."""
    days = dates.astype("M8[D]")
    if np.any((days < _READABLE_DATES[0]) | (days >= _READABLE_DATES[1])):
        return np.asarray(dates.astype("M8[us]") - np.datetime64("1970-01-01"))
    return dates.astype("M8[m]") if dates.dtype == "M8[h]" else dates


def _add_column(
    table: Handle, name: str, values: NDArray[Any], missing: NDArray[np.bool_], is_typed: bool
) -> None:
    encoded = encode(name, "a column's name")
    if values.dtype.kind == "M":
        values = _readable_dates(values)
    if values.dtype.kind == "m" or _all_are(datetime.timedelta, values[~missing]):
        durations, values = values[~missing], np.zeros(len(values))
        values[~missing] = durations.astype("m8[us]") / np.timedelta64(1, "D")
    if _fits_doubles(values[~missing]):
        doubles = np.full(len(values), np.nan)
        doubles[~missing] = values[~missing]
        is_logical = values.dtype.kind == "b" or _all_are(bool, values[~missing])
        call(
            "table_add_logicals" if is_logical else "table_add_numbers",
            table,
            encoded,
            doubles.ctypes.data,
        )
    else:
        cells = (None if gap else as_text(x) for x, gap in zip(values, missing, strict=True))
        adder = "strings" if is_typed and _all_are(str, values[~missing]) else "text"
        texts = encode_all(cells, f"column '{name}'", missing=True)
        call(f"table_add_{adder}", table, encoded, texts)


def table_of(data: Data, name: str, options: Mapping[str, Any]) -> Handle:
    """`name` stands for data in memory in messages, and `options` say how to read a file."""
    table = Handle("table")
    if isinstance(data, str | os.PathLike):
        reading = filled(_abi.TableOptions, options)
        call("table_read", encode_path(data), ctypes.byref(reading), table.place)
        return table
    columns = [(str(key), column) for key, column in _named_columns(data, name)]
    if not columns:
        raise InputError(f"{name} has no columns")
    first, rows = columns[0][0], 0
    for key, column in columns:
        values, missing = cells_of(column, f"{name}, column '{key}'")
        if not table.pointer:
            rows = len(values)
            call("table_new", name.encode(), rows, table.place)
        if len(values) != rows:
            raise InputError(
                f"{name}: column '{key}' has {len(values)} rows, but '{first}' has {rows}"
            )
        if levels := _levels_of(column):
            _add_levels(table, key, column, levels)
        else:
            _add_column(table, key, values, missing, is_typed=hasattr(column, "to_list"))
    return table
