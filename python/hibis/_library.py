"""hibis.h, through ctypes."""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, TypeVar

# NumPy must load its BLAS and LAPACK first. Under conda, libhibis would bring half of the system's,
# and NumPy would crash on the mixture.
import numpy.linalg  # noqa: F401

T = TypeVar("T")
StrPath = str | os.PathLike[str]

TASKS = ("run", "design", "kernel")


class Error(Exception):
    """Bad input, or work that failed. `where` and `hint` may be empty."""

    def __init__(self, cause: str, where: str = "", hint: str = "") -> None:
        super().__init__(cause, where, hint)
        self.cause, self.where, self.hint = cause, where, hint

    def __str__(self) -> str:
        where = self.where and f"{self.where}: "
        return where + self.cause + (self.hint and f"\n  try: {self.hint}")


class _Fault(ctypes.Structure):
    _fields_ = tuple((name, c_char * 1024) for name in ("where", "cause", "hint"))


class Column(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("numbers", POINTER(c_double)), ("texts", POINTER(c_char_p)))


Progress = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_double)
Forward = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p)
Adjoint = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p, c_void_p)

try:
    lib = ctypes.CDLL(str(Path(__file__).with_name("libhibis.abi3.so")))
except OSError as error:
    raise ImportError(f"{error}; hibis needs the libraries that it was built on") from error

# netCDF silences HDF5 only on the thread that first uses it. Were that one of ours, the user's own
# reading of netCDF files would print pages of harmless errors.
lib.nc_initialize()

_OUT, _FAULT = POINTER(c_void_p), POINTER(_Fault)
_SUPPLY = (c_void_p, c_char_p, c_size_t, c_size_t)
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # The result's type, then the arguments'.
    "version": (c_char_p,),
    "takes_file": (c_int, c_char_p),
    "job_from_file": (c_int, c_char_p, _OUT, _FAULT),
    "job_from_text": (c_int, c_char_p, _OUT, _FAULT),
    "job_free": (None, c_void_p),
    "job_set": (c_int, c_void_p, c_char_p, c_char_p, _FAULT),
    "job_supply_array": (c_int, *_SUPPLY, c_void_p, _FAULT),
    "job_supply_sparse": (c_int, *_SUPPLY, c_size_t, c_void_p, c_void_p, c_void_p, _FAULT),
    "job_supply_table": (c_int, *_SUPPLY, POINTER(Column), _FAULT),
    "job_supply_function": (c_int, c_void_p, Forward, Adjoint, c_void_p, c_int, _FAULT),
    "job_allow_code": (None, c_void_p, c_int),
    "job_set_threads": (None, c_void_p, c_int),
    "job_set_progress": (None, c_void_p, Progress, c_void_p),
    "check": (c_int, c_void_p, c_int, _OUT, _FAULT),
    "run": (c_int, c_void_p, c_int, _OUT, _FAULT),
    "result_summary": (c_char_p, c_void_p),
    "result_text": (c_char_p, c_void_p),
    "result_table": (c_char_p, c_void_p, c_size_t),
    "result_rows": (c_size_t, c_void_p, c_char_p),
    "result_column": (Column, c_void_p, c_char_p, c_size_t),
    "result_save": (c_int, c_void_p, c_char_p, c_int, _FAULT),
    "result_load": (c_int, c_char_p, _OUT, _FAULT),
    "result_free": (None, c_void_p),
}
for _name, (_returned, *_taken) in _SIGNATURES.items():
    _function = getattr(lib, f"hibis_{_name}")
    _function.restype, _function.argtypes = _returned, _taken


def encode(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{text!r:.100} holds a null character")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function whose last argument is a hibis_error, and raises that."""
    fault = _Fault()
    if function(*arguments, fault):
        raise Error(decode(fault.cause), decode(fault.where), decode(fault.hint))


class Stops(list[BaseException]):
    """Why a job must end. An exception cannot pass through the library, so it waits here."""

    def guard(self, callback: Callable[..., int], stop: int) -> Callable[..., int]:
        def guarded(*arguments: object) -> int:
            try:
                return stop if self else callback(*arguments)
            except BaseException as error:
                self.append(error)
                return stop

        return guarded


def aside(work: Callable[[], T], cancel: Callable[[], None] = lambda: None) -> T:
    """Does the work on a thread of its own, since only a waiting thread can see Ctrl-C.

    OpenMP's threads end with that thread, which leaves the process safe to fork. A second Ctrl-C
    stops the wait, so `work` must own whatever it gives to the library.
    """
    with ThreadPoolExecutor(1, "hibis") as pool:
        try:
            return pool.submit(work).result()
        finally:
            cancel()
