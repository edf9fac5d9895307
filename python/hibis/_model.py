"""Python functions as the forward model."""

from collections.abc import Callable
from ctypes import c_void_p, memmove
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Adjoint, Error, Forward, Stops, call, lib

Vector = NDArray[np.float64]
_UNDEFINED, _FAILED = 1, 2


def _take(address: int, count: int) -> Vector:
    """A copy, which the function may keep or change."""
    vector = np.empty(count)
    memmove(vector.ctypes.data, address, vector.nbytes)
    return vector


def _give(key: str, answer: ArrayLike | None, address: int, count: int) -> int:
    if answer is None:
        return _UNDEFINED
    array = np.asarray(answer)
    if array.size != count or array.dtype.kind not in "biuf":
        cause = f"{key} returned {array.dtype} of shape {array.shape}"
        raise Error(cause, hint=f"return {count} real numbers, or None where it is not defined")
    vector = np.ascontiguousarray(array, np.float64)
    memmove(address, vector.ctypes.data, vector.nbytes)
    return 0


def supply_model(
    job: c_void_p,
    function: Callable[[Vector], ArrayLike | None] | None,
    adjoint: Callable[[Vector, Vector], ArrayLike | None] | None,
    stops: Stops,
) -> Any:
    """Returns the callbacks, which must outlive the job."""
    if not callable(function) or not (adjoint is None or callable(adjoint)):
        hint = "give function(u) = y and, if you can, adjoint(u, r) = F'(u)^T r"
        raise Error("forward.function and forward.adjoint must be functions", hint=hint)

    def forward(_context: object, n: int, u: int, m: int, y: int) -> int:
        assert function is not None
        return _give("forward.function", function(_take(u, n)), y, m)

    def back(_context: object, n: int, u: int, m: int, r: int, g: int) -> int:
        assert adjoint is not None
        return _give("forward.adjoint", adjoint(_take(u, n), _take(r, m)), g, n)

    callbacks = (
        Forward(stops.guard(forward, _FAILED)),
        Adjoint(0) if adjoint is None else Adjoint(stops.guard(back, _FAILED)),
    )
    call(lib.hibis_job_supply_function, job, *callbacks, None, False)
    return callbacks
