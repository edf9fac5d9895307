"""Runs and times programs. Only the standard library is used here and in the topics.

On Linux a child's peak memory is at least its parent's, so topics stream their input files and
leave large arrays to the peers' processes.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PEERS = Path(__file__).resolve().parent / "peers"
REFERENCE = Path("configs/reference.cfg")
NO_FIGURES = {"output.plots": "none"}

OURS = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# A kernel pinned for the system's old OpenBLAS would slow a peer that brings a newer one, and
# this project's make variables are not for a peer's makefile.
THEIRS = {
    name: value
    for name, value in OURS.items()
    if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "MAKEFLAGS")
}


class MissingPeerError(Exception):
    """Says which peer is missing and how to install it."""


@dataclass(frozen=True)
class Usage:
    cpu: float  # Seconds, user and system, children included.
    wall: float
    peak: float  # Bytes resident.
    stdout: str


def run(
    command: Sequence[object],
    repeats: int = 1,
    env: Mapping[str, str] = OURS,
    output: Path | None = None,
) -> Usage:
    """The least of each cost over the repeats, before each of which `output` is removed.

    A command that fails ends the benchmark.
    """
    words, costs = [str(word) for word in command], []
    for _ in range(repeats):
        if output:
            shutil.rmtree(output, ignore_errors=True)
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            start = time.perf_counter()
            child = subprocess.Popen(words, stdout=stdout, stderr=stderr, env=env)
            _, child.returncode, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            stdout.seek(0)
            stderr.seek(0)
            printed = stdout.read()
            if child.returncode:
                sys.exit(f"This failed: {' '.join(words)}\n{printed[-2000:]}{stderr.read()}")
        costs.append((used.ru_utime + used.ru_stime, wall, used.ru_maxrss * 1024.0))
    cpu, wall, peak = map(min, zip(*costs, strict=True))
    return Usage(cpu, wall, peak, printed)


def self_timed(command: Sequence[object], repeats: int, env: Mapping[str, str] = OURS) -> float:
    """The least of the seconds that a command prints."""
    return min(float(run(command, env=env).stdout) for _ in range(repeats))


def python_peer(script: str, *packages: str) -> list[object]:
    """The command for a script in peers/, to be run with env=THEIRS."""
    if missing := [package for package in packages if not find_spec(package)]:
        raise MissingPeerError(
            f"{script} needs {' and '.join(missing)}. Install them with pip or conda, and pass "
            "that interpreter as `PYTHON=`."
        )
    return [sys.executable, "-B", PEERS / script]


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path  # Emptied after each topic.
    cmdstan: str

    @property
    def out(self) -> Path:
        """The folder of the latest result."""
        return self.scratch / "out"

    def make(self, target: Path, *variables: str) -> Path:
        run(["make", f"-j{os.cpu_count()}", f"BUILD={self.build}", *variables, target])
        return target

    def program(self, name: str, folder: str = "bench") -> Path:
        """Builds experiments/FOLDER/NAME.c."""
        return self.make(self.build / "experiments" / folder / name)

    def write(self, name: str, lines: Iterable[str]) -> Path:
        path = self.scratch / name
        with path.open("w") as file:
            file.writelines(line + "\n" for line in lines)
        return path

    def hibis(
        self,
        config: Path,
        settings: Mapping[str, object],
        *,
        repeats: int = 3,
        threads: int = 1,
        command: str = "run",
        binary: Path | None = None,
    ) -> Usage:
        """Times the whole process, which prints its table and leaves its result in self.out."""
        sets = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        options = ["--threads", threads, "--out", self.out, *sets]
        return run(
            [binary or self.build / "hibis", command, config, *options], repeats, output=self.out
        )

    def summary(self) -> dict[str, Any]:
        """The latest result's summary.json."""
        return dict(json.loads((self.out / "summary.json").read_text()))

    def ess(self, parameter: str) -> float:
        return float(self.summary()["parameters"][parameter]["ess_bulk"])
