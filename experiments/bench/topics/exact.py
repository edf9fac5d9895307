"""The exact sampler

Effective draws of δ (bulk ESS) a CPU second on the reference problem at N = 8192. Ours is the whole
process for 4 × 10,000 draws: start-up, simulation, sampling, the field, diagnostics and every file.
Stan runs NUTS on `experiments/bench/peers/marginal.stan`, where the field is integrated out and
never computed: one chain of 1,000 + 10,000 iterations, compiled with `--O1`, with neither compiling
nor summarising counted. gibbs.py's standard sampler is charged its loop alone; as it mixes too
slowly to measure in seconds, its ESS a draw comes from 4 × 100,000 draws of the same Markov chain
in hibis.
"""

import csv
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import (
    PEERS,
    REFERENCE,
    THEIRS,
    Bench,
    MissingPeerError,
    python_peer,
    run,
    self_timed,
)
from table import Row, at_least, duration, rate


@cache
def ours(bench: Bench, plots: str) -> tuple[float, float]:
    """CPU seconds and effective draws."""
    cpu = bench.hibis(REFERENCE, {"output.plots": plots}, repeats=7).cpu
    return cpu, bench.ess("delta")


def against(bench: Bench, name: str, peer: float, target: float) -> Iterator[Row]:
    for plots, what in (("none", "without figures"), ("png", "with figures and report")):
        cpu, ess = ours(bench, plots)
        speed = f"{rate(ess / cpu)} ({duration(cpu)})"
        yield at_least(what, speed, f"{name}: {rate(peer)}", ess / cpu / peer, target)


def stan_model(bench: Bench) -> Path:
    if not bench.cmdstan or not (Path(bench.cmdstan) / "bin/stansummary").exists():
        raise MissingPeerError(
            "Stan needs a built CmdStan (conda-forge: cmdstan). Pass its folder as `CMDSTAN=`."
        )
    model = bench.build.resolve() / "marginal"
    shutil.copy2(PEERS / "marginal.stan", bench.build)
    # conda-forge's CmdStan links only with the compiler that is installed beside it.
    compiler = [f"CXX={path}" for path in Path(bench.cmdstan).parent.glob("*-conda-*-g++")]
    run(["make", "-C", bench.cmdstan, "STANCFLAGS=--O1", *compiler, model], env=THEIRS)
    return model


def measure_stan(bench: Bench) -> Iterator[Row]:
    printed = run([*python_peer("stan_data.py", "numpy", "scipy"), 8192], env=THEIRS).stdout
    data, draws = bench.write("data.json", [printed]), bench.scratch / "stan.csv"
    sample = ["sample", "num_samples=10000", "random", "seed=1", "data", f"file={data}"]
    cpu = run([stan_model(bench), *sample, "output", f"file={draws}"], 2, THEIRS).cpu
    summary = bench.scratch / "summary.csv"
    run([Path(bench.cmdstan) / "bin/stansummary", "--csv_filename", summary, draws], env=THEIRS)
    rows = csv.DictReader(summary.read_text().splitlines())
    ess = next(float(row["ESS_bulk"]) for row in rows if row["name"] == "delta")
    yield from against(bench, "Stan", ess / cpu, 300)


def measure_numpy(bench: Bench) -> Iterator[Row]:
    gibbs = python_peer("gibbs.py", "numpy", "scipy")
    iteration = self_timed([*gibbs, "standard", 8192, 3000], 3, THEIRS)
    settings = {"output.plots": "none", "sampler.method": "standard", "sampler.draws": 100_000}
    bench.hibis(REFERENCE, {**settings, "sampler.burn_in": 10_000}, repeats=1, threads=2)
    yield from against(bench, "gibbs.py", bench.ess("delta") / 400_000 / iteration, 30_000)
