"""Point sets on the sphere

Each side times its own call. The peers are SciPy's QZ eigensolver, NumPy's companion-matrix roots,
Levenberg-Marquardt written in NumPy with exact derivatives and a Cholesky solve, and SciPy's
`cdist` in tiles. A set of 2,500 points is checked by its squared worst-case error, which should lie
within a tenth of the closed form's mean.
"""

from collections.abc import Iterator

from harness import THEIRS, Bench, python_peer, run, self_timed
from table import Row, duration, faster, megabytes, under


def ours(bench: Bench, task: str, size: int) -> tuple[float, float]:
    """Seconds, and the set's wce² over its expected value."""
    program = bench.program("sphere_sets")
    runs = [run([program, task, size]).stdout.split() for _ in range(3)]
    return min(float(words[0]) for words in runs), float(runs[0][1])


def theirs(task: str, size: int, repeats: int) -> float:
    return self_timed([*python_peer("sphere_sets.py", "scipy"), task, size], repeats, THEIRS)


def measure_ensembles(bench: Bench) -> Iterator[Row]:
    for family, peer, target in (("spherical_ensemble", "QZ", 20), ("elliptic_zeros", "roots", 15)):
        seconds = ours(bench, family, 500)[0]
        yield faster(f"`{family}`, 500 points", seconds, peer, theirs(family, 500, 3), target)
        seconds, ratio = ours(bench, family, 2500)
        what = f"`{family}`, 2,500 points: wce² over its mean"
        yield Row(what, duration(seconds), "", ratio, "0.9 to 1.1×", abs(ratio - 1) <= 0.1)


def measure_design(bench: Bench) -> Iterator[Row]:
    seconds = ours(bench, "t_design", 30)[0]
    yield faster("a 30-design", seconds, "NumPy", theirs("t_design", 30, 1), 5)


def measure_scores(bench: Bench) -> Iterator[Row]:
    usage = run([bench.program("sphere_sets"), "scores", 10**5])
    seconds = float(usage.stdout.split()[0])
    yield faster("scores of 10⁵ points", seconds, "SciPy", theirs("scores", 10**5, 1), 1)
    yield under("their peak memory", usage.peak, 50e6, megabytes)
