"""From Python's values to a job's settings, arrays and tables."""

import os
import re
from collections.abc import Iterable, Mapping
from ctypes import c_char_p, c_double, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Column, Error, call, encode, lib


def lay(job: c_void_p, key: str, value: object) -> None:
    """Lays one keyword over the job, as --set would."""
    data: dict[str, object] = {}
    call(lib.hibis_job_set, job, encode(key), encode(_spell(key, value, data)))
    for name, item in data.items():
        try:
            _supply(job, encode(name), item)
        except (TypeError, ValueError, OverflowError) as error:
            raise Error(f"{name} cannot be read: {error}") from error


def _spell(key: str, value: Any, data: dict[str, object]) -> str:
    """A value in the config's syntax. Arrays and tables go to `data`, and leave a stand-in."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if value is None:
        return "[]"
    if isinstance(value, bool | int | float):
        return str(value)
    if isinstance(value, os.PathLike):
        value = str(Path(value).absolute())
    if isinstance(value, str):
        return '"' + re.sub(r'["\\\x01-\x1f]', lambda c: f"\\x{ord(c[0]):02x}", value) + '"'
    if lib.hibis_takes_file(encode(key)):
        data[key] = value
        return '"/"'
    if isinstance(value, Mapping):
        members = (f"{k} = {_spell(f'{key}.{k}', v, data)};" for k, v in value.items())
        return "{" + " ".join(members) + "}"
    if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1:
        return "[" + ", ".join(_spell(f"{key}[{i}]", v, data) for i, v in enumerate(value)) + "]"
    hint = "check its name; only a setting that takes a path takes an array or a table"
    raise Error(f"{key} cannot be given this {type(value).__name__}", hint=hint)


def _supply(job: c_void_p, key: bytes, value: Any) -> None:
    if hasattr(value, "tocoo"):
        _supply_sparse(job, key, value.tocoo())
    elif isinstance(value, Mapping):
        _supply_table(job, key, value, value)
    elif hasattr(value, "columns"):
        _supply_table(job, key, value, value.columns)
    elif isinstance(value, np.ndarray) and value.dtype.names:
        _supply_table(job, key, value, value.dtype.names)
    else:
        array = _numbers(value)
        if np.ndim(value) not in (1, 2):
            raise ValueError(f"an array has one or two axes, not {np.ndim(value)}")
        rows, columns = (*array.shape, 1)[:2]
        call(lib.hibis_job_supply_array, job, key, rows, columns, array.ctypes.data)


def _numbers(value: Any) -> NDArray[np.float64]:
    """In C's order, with NaN for what is masked."""
    array = np.asarray(value)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"it holds {array.dtype}, not real numbers")
    if isinstance(value, np.ma.MaskedArray):
        array = np.where(value.mask, np.nan, array)
    return np.ascontiguousarray(array, np.float64)


def _supply_sparse(job: c_void_p, key: bytes, matrix: Any) -> None:
    rows, columns = matrix.shape
    parts = [np.ascontiguousarray(index, np.uintp) for index in (matrix.row, matrix.col)]
    values = _numbers(matrix.data)
    pointers = (part.ctypes.data for part in (*parts, values))
    call(lib.hibis_job_supply_sparse, job, key, rows, columns, len(values), *pointers)


def _column(name: object, value: Any) -> Column:
    """What is no double is given as the text that a CSV file would hold."""
    array = np.asarray(value)
    kind = array.dtype.kind
    long_integers = kind in "iu" and np.any(abs(array) > 2**53)
    if kind not in "OSTUM" and not long_integers:
        numbers = (c_double * len(array)).from_buffer_copy(_numbers(value).data)
        return Column(encode(str(name)), numbers)
    texts = np.datetime_as_string(array, "auto") if kind == "M" else array.astype(str)
    if isinstance(value, np.ma.MaskedArray):
        texts = np.where(value.mask, "", texts)
    return Column(encode(str(name)), None, (c_char_p * len(texts))(*map(encode, texts.tolist())))


def _supply_table(job: c_void_p, key: bytes, table: Any, names: Iterable[object]) -> None:
    shapes = {name: np.shape(table[name]) for name in names}
    first = next(iter(shapes.values()), (0,))
    for name, shape in shapes.items():
        if len(shape) != 1 or shape != first:
            raise ValueError(f"columns must be of one length, but {name!r} has the shape {shape}")
    kept = [_column(name, table[name]) for name in shapes]
    call(lib.hibis_job_supply_table, job, key, first[0], len(kept), (Column * len(kept))(*kept))
