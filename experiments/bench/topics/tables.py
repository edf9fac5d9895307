"""Reading a table

A CSV file with a header and three columns of numbers, read into arrays of doubles. Each side times
its own call, so neither start-up nor importing pandas counts. pandas has its default settings.
"""

import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from harness import THEIRS, Bench, python_peer, self_timed
from table import Row, faster, within


def table(bench: Bench, rows: int, digits: int) -> Path:
    rng = random.Random(1)
    lines = (
        ",".join(f"{rng.uniform(-1e3, 1e3):.{digits}g}" for _ in range(3)) for _ in range(rows)
    )
    return bench.write("table.csv", chain(["x,y,value"], lines))


def ours(bench: Bench, path: Path) -> float:
    return self_timed([bench.program("files"), "table", path], 5)


def measure_pandas(bench: Bench) -> Iterator[Row]:
    pandas = python_peer("read_csv.py", "pandas")
    for digits in (7, 17):
        path = table(bench, 10**6, digits)
        peer = self_timed([*pandas, path], 5, THEIRS)
        yield faster(f"10⁶ rows, {digits} digits", ours(bench, path), "pandas", peer, 1)


def measure_growth(bench: Bench) -> Iterator[Row]:
    small, large = (ours(bench, table(bench, rows, 7)) for rows in (250_000, 2_000_000))
    yield within("2 × 10⁶ rows", large, "an eighth of them", small, 10)
