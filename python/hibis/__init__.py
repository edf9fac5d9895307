"""Hierarchical Bayesian inverse problems: a binding of libhibis.

    result = hibis.run(data={"file": frame, "coordinates": ["x", "y"], "value": "rain"})
    result.field["mean"]

Keywords are the sections of a config file, and are laid over `config` if there is one. A setting
that takes a path also takes an array, a SciPy sparse matrix, a DataFrame or a dict of columns.
`forward` may have a `function(u)` and its `adjoint(u, r)`; `allow_code=True` is --allow-code.
`threads` is every core if 0. `progress(stage, done)` is called from the job's threads.
"""

import operator
import warnings
from collections.abc import Callable, Mapping
from ctypes import c_void_p
from typing import Any, Literal

from ._library import TASKS, Error, Progress, Stops, StrPath, aside, call, decode, encode, lib
from ._model import supply_model
from ._result import Result, Table
from ._settings import lay

__all__ = ["Error", "Result", "ResultWarning", "Table", "check", "design", "kernel", "load", "run"]
__version__ = decode(lib.hibis_version())

_MODEL = {"function", "adjoint"}
_Watcher = Callable[[str, float], object] | None


class ResultWarning(UserWarning):
    """A reason to doubt a result, which its summary lists too."""


def run(
    config: StrPath | None = None, *, threads: int = 0, progress: _Watcher = None, **sections: Any
) -> Result:
    """Infers the field and the hyperparameters, as `hibis run` does."""
    return _perform(lib.hibis_run, "run", config, threads, progress, sections)


def design(
    config: StrPath | None = None, *, threads: int = 0, progress: _Watcher = None, **sections: Any
) -> Result:
    """Chooses where to measure, as `hibis design` does."""
    return _perform(lib.hibis_run, "design", config, threads, progress, sections)


def kernel(
    config: StrPath | None = None, *, threads: int = 0, progress: _Watcher = None, **sections: Any
) -> Result:
    """Examines a covariance, as `hibis kernel` does."""
    return _perform(lib.hibis_run, "kernel", config, threads, progress, sections)


def check(
    config: StrPath | None = None,
    *,
    task: Literal["run", "design", "kernel"] = "run",
    threads: int = 0,
    progress: _Watcher = None,
    **sections: Any,
) -> Result:
    """Reads all input but skips the slow steps. The summary has the problem's size and `cost`."""
    if task not in TASKS:
        raise Error(f"there is no task {task!r}", hint=", ".join(TASKS))
    return _perform(lib.hibis_check, task, config, threads, progress, sections)


def load(folder: StrPath) -> Result:
    """Opens a folder that the command or `Result.save` wrote."""
    return aside(lambda: Result(lib.hibis_result_load, encode(folder)))


def _perform(
    function: Callable[..., int],
    task: str,
    config: StrPath | None,
    threads: int,
    progress: _Watcher,
    sections: dict[str, Any],
) -> Result:
    if not 0 <= operator.index(threads) < 2**31:
        raise Error(f"threads is {threads}", hint="a count, or 0 for every core")
    stops = Stops()

    def report(_context: object, stage: bytes, done: float) -> int:
        if progress:
            progress(decode(stage), done)
        return 0

    def work() -> Result:
        job, callbacks = c_void_p(), [Progress(stops.guard(report, 1))]
        try:
            if config is None:
                call(lib.hibis_job_from_text, b"", job)
            else:
                call(lib.hibis_job_from_file, encode(config), job)
            lib.hibis_job_allow_code(job, sections.pop("allow_code", False) is True)
            for key, value in sections.items():
                if key == "forward" and isinstance(value, Mapping) and value.keys() & _MODEL:
                    lay(job, key, {k: v for k, v in value.items() if k not in _MODEL})
                    model = value.get("function"), value.get("adjoint")
                    callbacks += supply_model(job, *model, stops)
                else:
                    lay(job, key, value)
            lib.hibis_job_set_threads(job, threads)
            lib.hibis_job_set_progress(job, callbacks[0], None)
            return Result(function, job, TASKS.index(task))
        finally:
            lib.hibis_job_free(job)
            if stops:
                raise stops[0] from stops[0].__cause__

    result = aside(work, cancel=lambda: stops.append(KeyboardInterrupt()))
    for warning in result.summary["warnings"]:
        warnings.warn(warning, ResultWarning, stacklevel=3)
    return result
