"""Runs the benchmarks and prints them as Markdown.

A topic is a file in topics/. The first line of its docstring is a heading and the rest is its
method. Each of its functions called measure_* takes a harness.Bench and yields table.Row values.
"""

import argparse
import importlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from harness import Bench, MissingPeerError
from table import HEADER, Row

TOPICS = sorted(path.stem for path in (Path(__file__).parent / "topics").glob("*.py"))


def rows(topic: ModuleType, bench: Bench) -> Iterator[Row]:
    for name, measure in vars(topic).items():
        if name.startswith("measure_"):
            try:
                yield from measure(bench)
            except MissingPeerError as missing:
                yield Row(f"Not measured: {missing}", "")


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{found[1] if found else os.uname().machine}, {os.cpu_count()} cores"


def section(name: str, bench: Bench) -> Iterator[str]:
    topic = importlib.import_module(f"topics.{name}")
    load = os.getloadavg()[0]
    yield f"## {(topic.__doc__ or name).strip()}\n\n{HEADER}"
    yield from (row.markdown() for row in rows(topic, bench))
    yield f"\n`make bench ONLY={name}` on {processor()}; load average {load:.1f} at the start.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)} (all)")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cmdstan", default="", help="CmdStan's folder")
    options = parser.parse_args()
    names = " ".join(options.topics).replace(",", " ").split() or TOPICS
    for name in set(names) - set(TOPICS):
        sys.exit(f"There is no topic {name!r}. Try one of: {', '.join(TOPICS)}")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=options.build) as scratch:
            for line in section(name, Bench(options.build, Path(scratch), options.cmdstan)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
