"""A Gibbs iteration

The reference problem, against `experiments/bench/peers/gibbs.py`: NumPy in the sine basis, with no
transform in its loop. Our time is the difference between two runs of `hibis run` with different
`sampler.burn_in`; NumPy times its own loop. The AVX2 rows use a build with
`CPPFLAGS=-DHB_NO_AVX512`, while NumPy keeps every instruction that the CPU has. The row for two
threads is wall time, for the whole process.
"""

from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, REFERENCE, THEIRS, Bench, python_peer, run, self_timed
from table import Row, at_least, duration, faster

TARGETS = {"AVX-512": 6, "AVX2": 3.5}


def builds(bench: Bench) -> dict[str, Path]:
    """A binary for each vector width that this CPU has."""
    widest, narrow = bench.build / "hibis", bench.build / "avx2"
    version = run([widest, "--version"]).stdout
    if "AVX-512" not in version:
        return {"AVX2": widest} if "AVX2" in version else {}
    avx2 = bench.make(narrow / "hibis", f"BUILD={narrow}", "CPPFLAGS=-DHB_NO_AVX512")
    return {"AVX-512": widest, "AVX2": avx2}


def iteration(bench: Bench, binary: Path, method: str, n: int) -> float:
    extra = 150_000_000 // (n + 100)
    settings = {**NO_FIGURES, "domain.points": n, "sampler.method": method}
    settings |= {"sampler.chains": 1, "sampler.draws": 100}
    if method == "reparametrized":  # The prior that gibbs.py gives it.
        settings["prior.tau"] = '{ distribution = "normal"; mean = 1; sd = 100; }'
    short, long = (
        bench.hibis(REFERENCE, {**settings, "sampler.burn_in": 1000 + more}, binary=binary).cpu
        for more in (0, extra)
    )
    return (long - short) / extra


def measure_iterations(bench: Bench) -> Iterator[Row]:
    gibbs = python_peer("gibbs.py", "numpy", "scipy")
    binaries = builds(bench)
    for width in TARGETS.keys() - binaries.keys():
        yield Row(f"Not measured: this CPU has no {width}.", "")
    for method in ("standard", "reparametrized"):
        for n in (128, 512, 2048, 8192):
            numpy = self_timed([*gibbs, method, n, 20_000_000 // (n + 500)], 3, THEIRS)
            for width, binary in binaries.items():
                ours = iteration(bench, binary, method, n)
                yield faster(f"{method}, N = {n}, {width}", ours, "NumPy", numpy, TARGETS[width])


def measure_threads(bench: Bench) -> Iterator[Row]:
    settings = {**NO_FIGURES, "sampler.method": "standard", "sampler.draws": 30_000}
    walls, results = [], []
    for threads in (1, 2):
        walls.append(bench.hibis(REFERENCE, settings, threads=threads).wall)
        results.append([(bench.out / name).read_bytes() for name in ("draws.csv", "field.csv")])
    one, two = walls
    what = "4 × 30,000 standard draws, N = 8192, two threads"
    yield at_least(what, duration(two), f"one thread: {duration(one)}", one / two, 1.8)
    same = results[0] == results[1]
    yield Row("their draws and field", "same bits" if same else "differ", target="same", met=same)
