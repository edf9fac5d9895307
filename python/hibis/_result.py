"""What a run, a design or a kernel's examination found."""

import html
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Error, StrPath, aside, call, decode, encode, lib

Table = dict[str, NDArray[Any]]


class _Handle:
    """Owns a hibis_result, which one thread uses at a time."""

    def __init__(self, make: Callable[..., int], *arguments: object) -> None:
        self.pointer, self.lock = c_void_p(), threading.Lock()
        self.free = lib.hibis_result_free  # At exit, `lib` may go first.
        call(make, *arguments, self.pointer)

    def __del__(self) -> None:
        self.free(self.pointer)


def _read_table(result: c_void_p, table: bytes) -> Table:
    rows = lib.hibis_result_rows(result, table)
    every = (lib.hibis_result_column(result, table, j) for j in count())
    columns: Table = {}
    for column in takewhile(lambda c: c.name is not None, every):
        name = decode(column.name)
        while name in columns:
            name += "_"
        if column.texts:
            columns[name] = np.array([decode(text) for text in column.texts[:rows]], object)
        else:
            numbers = np.ctypeslib.as_array(column.numbers, (rows,)) if rows else ()
            columns[name] = np.array(numbers, np.float64)
    return columns


class Result:
    """`summary` is summary.json. `tables` has each CSV file as a dict of arrays.

    A table is an attribute too, as in `result.field["mean"]`.
    """

    summary: dict[str, Any]
    tables: dict[str, Table]

    def __init__(self, make: Callable[..., int], *arguments: object) -> None:
        self._handle = _Handle(make, *arguments)
        result = self._handle.pointer
        self.summary = json.loads(lib.hibis_result_summary(result))
        names = takewhile(bool, (lib.hibis_result_table(result, t) for t in count()))
        self.tables = {decode(name): _read_table(result, name) for name in names}
        self._text = decode(lib.hibis_result_text(result)).strip()

    def __getattr__(self, name: str) -> Table:
        tables: dict[str, Table] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"this result has no {name!r}; its tables are {list(tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return self._text or json.dumps(self.summary, indent=2, ensure_ascii=False)

    def save(self, folder: StrPath, replace: bool = False) -> None:
        """Writes the command's folder. It must be absent, empty or, to `replace`, a result."""

        def write() -> None:
            with self._handle.lock:
                call(lib.hibis_result_save, self._handle.pointer, encode(folder), bool(replace))
                self.summary = json.loads(lib.hibis_result_summary(self._handle.pointer))

        aside(write)

    @contextmanager
    def _saved(self, name: str, hint: str) -> Iterator[Path]:
        with TemporaryDirectory(prefix="hibis-") as scratch:
            path = Path(scratch, "result", name)
            self.save(path.parent)
            if not path.exists():
                raise Error(f"this result has no {name}", hint=hint)
            yield path

    def report(self) -> str:
        """report.html: one page, with its figures inside."""
        with self._saved("report.html", 'set output.plots to other than "none"') as path:
            return path.read_text("utf-8")

    def to_arviz(self) -> Any:
        """posterior.nc as ArviZ reads it: a DataTree, or before ArviZ 1 an InferenceData."""
        import arviz

        with self._saved("posterior.nc", "only hibis.run has a posterior") as path:
            return arviz.from_netcdf(str(path)).load()

    def _repr_html_(self) -> str | None:
        """The frame keeps the page's style out of the notebook."""
        try:
            page = html.escape(self.report())
        except Error:
            return None
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'
