"""Large grids and long chains

The reference problem, whole process, with the exact sampler's 4 × 10,000 draws unless a row says
otherwise. Storing the field at each of the last row's draws would take 2.6 GB.
"""

from collections.abc import Iterator

from harness import NO_FIGURES, REFERENCE, Bench
from table import Row, at_most, megabytes, under, within


def measure_grid(bench: Bench) -> Iterator[Row]:
    small, large = (bench.hibis(REFERENCE, {**NO_FIGURES, "domain.points": 2**k}) for k in (17, 20))
    yield within("N = 2²⁰ without figures", large.cpu, "N = 2¹⁷", small.cpu, 12)
    drawn = bench.hibis(REFERENCE, {"domain.points": 2**20}, repeats=1)
    yield under("N = 2²⁰ with figures, peak memory", drawn.peak, 400e6, megabytes)


def measure_draws(bench: Bench) -> Iterator[Row]:
    for method, power, n, most in (
        ("exact", "2¹⁷", 2**17, 10_000),
        ("standard", "2¹⁵", 2**15, 2500),
    ):
        settings = {**NO_FIGURES, "domain.points": n, "sampler.method": method}
        few, many = (
            bench.hibis(REFERENCE, {**settings, "sampler.draws": draws}, repeats=1).peak
            for draws in (most // 10, most)
        )
        what = f"{method}, N = {power}, 4 × {most:,} draws, peak memory"
        yield at_most(what, megabytes(many), f"a tenth of them: {megabytes(few)}", many / few, 1.2)
