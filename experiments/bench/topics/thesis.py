"""The thesis's figures, and sweeps

The first row is all that `make figures` does once it is built: the runs, five figures as PNG and
PDF, and the findings. gibbs.py is charged only its loops, for the eleven chains that the figures
show. The second row sets that study's sweep against its cases run one by one, less the start-up of
each process.
"""

from collections.abc import Iterator
from pathlib import Path

from harness import THEIRS, Bench, python_peer, run, self_timed
from table import Row, faster, within

GRIDS = (32, 128, 512, 2048, 8192)


def measure_figures(bench: Bench) -> Iterator[Row]:
    gibbs = python_peer("gibbs.py", "numpy", "scipy")
    chains = [("standard", n) for n in GRIDS] + [("reparametrized", n) for n in (*GRIDS, 512)]
    numpy = sum(10_000 * self_timed([*gibbs, *chain, 10_000], 2, THEIRS) for chain in chains)
    ours = run(["make", "thesis", f"BUILD={bench.build}", f"RESULTS={bench.scratch}"], 3).cpu
    yield faster("`make figures`", ours, "gibbs.py's chains alone", numpy, 1)


def measure_sweep(bench: Bench) -> Iterator[Row]:
    whole = bench.hibis(Path("experiments/thesis/thesis.cfg"), {}, repeats=5).cpu
    cases = sorted(bench.out.rename(bench.scratch / "sweep").glob("*/config.cfg"))
    start_up = run([bench.build / "hibis", "--version"], 5).cpu
    alone = sum(bench.hibis(case, {}, repeats=5).cpu - start_up for case in cases)
    yield within(f"a sweep of {len(cases)} cases", whole - start_up, "its cases", alone, 1.05)
