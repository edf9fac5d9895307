"""Non-linear maps

The first rows are `configs/poisson64.cfg`, on data simulated with four times finer elements and no
noise. The peer is `experiments/bench/peers/poisson64.py`: Hamiltonian Monte Carlo with an adjoint,
LAPACK's banded Cholesky and a tuned diagonal metric, for 30 s. ESS is ArviZ's bulk ESS in the worst
of the 64 cells; ours is from 4 chains of 2,500 draws, over the whole process's time. Rare
excursions decide it, so it can differ twofold between seeds. `field.ess` also counts the tails.
"""

from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, THEIRS, Bench, python_peer, run
from table import Row, at_least, duration, number, rate, under

PROBLEM = Path("configs/poisson64.cfg")


def measure_benchmark(bench: Bench) -> Iterator[Row]:
    draws = {"sampler.draws": 2500, "output.field_draws": 10000}
    seconds = bench.hibis(PROBLEM, {**NO_FIGURES, **draws}, repeats=1).cpu
    summary = bench.summary()
    yield Row("a step, with its solve and adjoint", duration(seconds / summary["solves"]))
    yield Row("`field.ess` a second", rate(summary["field"]["ess"] / seconds))
    peer = python_peer("poisson64.py", "scipy", "arviz")
    ours = float(run([*peer, bench.out / "field_draws.csv"], env=THEIRS).stdout) / seconds
    theirs = float(run([*peer, "configs/data/poisson64.csv", 30], env=THEIRS).stdout)
    yield at_least("least ESS a second", rate(ours), f"SciPy: {rate(theirs)}", ours / theirs, 4)


def measure_aquifer(bench: Bench) -> Iterator[Row]:
    seconds = bench.hibis(Path("configs/permeability.cfg"), NO_FIGURES, repeats=1).cpu
    least = min(bench.summary()["field"]["ess"], *map(bench.ess, ("noise_sd", "tau", "length")))
    yield under(
        f"`permeability.cfg`, 64² cells, to an ESS of {number(least)}", seconds, 60, duration
    )
