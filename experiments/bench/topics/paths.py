"""Every path

A row times one path at a small size, a usual one and ten times that, on prime or odd sizes and on
sites in clusters of very unequal width. The brackets give each time over its floor, and the ratio
is the worst of the three. Commands are whole processes, without figures except for `plot`.

A floor is the sum of the start-up (`hibis --version`), the work that its column names, and putting
the result's bytes on the disk, with a division for each digit of text. `experiments/bench/floor.c`
times each step on the same libraries. An FFT is FFTW's transform of a real grid of that size.
Readers and writers time their own calls, and the start-up is added to both sides.

A case that takes over a second runs again on two threads, and must give the same bytes. Those rows
are wall time, so they need an idle machine.

| where a ratio passes 3 | why |
|---|---|
| spectral in 3-D | each node's variance sums eight mirror images, at each λ |
| few sites, dense or kernel | the hyperparameters are uncertain, so more values are visited |
| `exact`, many chains | R̂ and the ESS sort all the draws |
| `marginal` | small cases take two steps a draw, and a short column fills few vectors |
| D-optimal design | each pick reads all earlier columns, at the speed of memory |
| a sweep | each case is a process and a folder of its own, so that a crash loses no other |
| `check` | it builds the model as well as reading the data |
| `plot`, SVG and PDF | gnuplot colours and compresses the maps at 300 dots an inch |

| where two threads gain under 1.6 | what stays on one |
|---|---|
| spectral | the set-up's passes over fresh memory, and the transform of a single line |
| dense, kernel, `kernel`, k-DPP | LAPACK's eigensolver: threads inside BLAS would change the bits |
| optimal designs | the picks, each of which depends on the last |
| sparse; a short iterative run | the analysis of the pattern; the probes for the preconditioner |
| a sweep of tiny cases | forking them, and gathering their results |
"""

import hashlib
import random
import struct
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from math import isqrt, prod
from pathlib import Path

from harness import NO_FIGURES, REFERENCE, Bench, Usage, run, self_timed
from table import Row, at_most, duration, speed_up
from topics.images import EDGES, chains, picture
from topics.problems import surface

Settings = Mapping[str, object]
Shape = tuple[int, ...]
Times = tuple[float, float]  # Ours, and the floor's.

BLUR = 'forward.operator = "exp(-A / 20000)"; prior.precision = "(10 + A)^2";'
TRUTH = 'data = { truth = "prior"; sigma = 1e6; };'
KERNEL = '{ type = "matern"; nu = 1.5; length = 0.1; }'


@cache
def program(bench: Bench, name: str) -> Path:
    return bench.program(name)


@cache
def floor(bench: Bench, step: str, *sizes: object) -> float:
    return self_timed([program(bench, "floor"), step, *sizes], 1)


def scan(bench: Bench, *paths: Path) -> float:
    return sum(self_timed([program(bench, "floor"), "scan", path], 1) for path in paths)


def store(bench: Bench, *paths: Path) -> float:
    steps = (("print" if path.suffix == ".csv" else "write", path) for path in paths)
    return sum(floor(bench, step, bench.scratch / "bytes", p.stat().st_size) for step, p in steps)


def fft(bench: Bench, shape: Shape) -> float:
    return floor(bench, "fft", *(*shape, 1, 1)[:3])


def products(bench: Bench, count: float) -> float:
    return count * floor(bench, "dgemm", 500) / 500**3


def exponentials(bench: Bench, count: float) -> float:
    return count * floor(bench, "exp", 10_000) / 10_000


@cache
def start_up(bench: Bench) -> float:
    return run([bench.build / "hibis", "--version"], 9).cpu


def result_files(bench: Bench) -> list[Path]:
    return sorted(path for path in bench.out.rglob("*") if path.suffix in (".csv", ".nc"))


@dataclass(frozen=True)
class Case:
    config: Path
    settings: Settings
    work: float  # Seconds of the floor, start-up and files aside.
    command: str = "run"

    def usage(self, bench: Bench, threads: int = 1, repeats: int = 1) -> Usage:
        settings = {**NO_FIGURES, **self.settings}
        return bench.hibis(
            self.config, settings, repeats=repeats, threads=threads, command=self.command
        )

    def times(self, bench: Bench) -> tuple[Usage, float]:
        used = self.usage(bench)
        if used.cpu < 0.2:
            used = self.usage(bench, repeats=3)
        return used, start_up(bench) + self.work + store(bench, *result_files(bench))


def label(size: int | Shape) -> str:
    return f"{size:,}" if isinstance(size, int) else "×".join(map(str, size))


def row(what: str, sizes: Sequence[int | Shape], floor_name: str, times: Sequence[Times]) -> Row:
    ours = "; ".join(f"{duration(cpu)} ({cpu / least:.1f}×)" for cpu, least in times)
    worst = max(cpu / least for cpu, least in times)
    return at_most(f"{what}: {'; '.join(map(label, sizes))}", ours, floor_name, worst, 3)


def digests(bench: Bench) -> list[bytes]:
    found = []
    for path in result_files(bench):
        with path.open("rb") as file:
            if path.name != "sweep.csv":  # It records times.
                found.append(hashlib.file_digest(file, "sha256").digest())
    return found


def rows(
    bench: Bench,
    what: str,
    floor_name: str,
    case_of: Callable[..., Case],
    *sizes: int | Shape,
) -> Iterator[Row]:
    """A path's row and, if its largest case takes over a second, a row for two threads."""
    times = []
    for size in sizes:
        case = case_of(bench, size)
        one, least = case.times(bench)
        times.append((one.cpu, least))
    yield row(what, sizes, floor_name, times)
    if one.cpu > 1:
        before, two = digests(bench), case.usage(bench, threads=2)
        if digests(bench) != before:
            raise SystemExit(f"{what}: the results on two threads differ from those on one.")
        yield speed_up("the last", one.wall, two.wall, 1.6)


def clustered(bench: Bench, count: int, width: float = 1) -> Path:
    """Seven clusters in a box of height 1, whose sizes range over a factor of 30."""
    rng = random.Random(count)
    centres = [(rng.random(), rng.random(), 0.3 / 1.76**k) for k in range(7)]
    picks = (rng.choice(centres) for _ in range(count))
    sites = ((rng.gauss(x, sd) % 1, rng.gauss(y, sd) % 1) for x, y, sd in picks)
    lines = (f"{width * x:.6f},{y:.6f},{surface(x, y) + rng.gauss(0, 0.1):.6f}" for x, y in sites)
    return bench.write("sites.csv", chain(["x,y,value"], lines))


def on_sites(bench: Bench, count: int, *model: str, width: float = 1) -> Path:
    data = (
        f'data = {{ file = "{clustered(bench, count, width).name}"; coordinates = ["x", "y"]; }};'
    )
    return bench.write(
        "sites.cfg", [data, f"domain.lower = 0; domain.upper = [{width:f}, 1.0];", *model]
    )


def spectral(bench: Bench, shape: Shape) -> Case:
    domain = f'domain = {{ points = {list(shape)}; boundary = "neumann"; }};'
    work = 10 * fft(bench, shape) + exponentials(bench, 50 * prod(shape))
    return Case(bench.write("blur.cfg", [domain, BLUR, TRUTH]), {}, work)


def dense(bench: Bench, count: int) -> Case:
    shape = (97, 101)
    model = f'domain.points = {list(shape)}; prior.covariance = "(10 + A)^(-2.5)";'
    work = floor(bench, "dsyevd", count) + 2 * count * fft(bench, shape)
    return Case(on_sites(bench, count, model), {"sampler.backend": "dense"}, work)


def kernel_prior(bench: Bench, count: int) -> Case:
    nodes = 97 * 101
    work = 8 * floor(bench, "dsytrd", count) + products(bench, 3 * nodes * count**2 / 2)
    work += exponentials(bench, 8 * count**2 / 2 + 3 * nodes * count)
    return Case(on_sites(bench, count, "domain.points = [97, 101];"), {}, work)


def sparse(bench: Bench, shape: Shape) -> Case:
    model = f'domain.points = {list(shape)}; prior.precision = "(10 + A)^2";'
    config = on_sites(bench, prod(shape) // 3, model, width=shape[0] / shape[1])
    return Case(config, {"sampler.backend": "sparse"}, 25 * floor(bench, "cholmod", *shape))


def iterative(bench: Bench, shape: Shape) -> Case:
    settings = {"domain.points": list(shape), "sampler.backend": "iterative", **chains(2, 7, 13)}
    padded = fft(bench, (256, 256)) * prod(shape) / 256**2  # A convolution may choose its size.
    return Case(picture(bench, 1), settings, 40 * 40 * (2 * fft(bench, shape) + 4 * padded))


def measure_back_ends(bench: Bench) -> Iterator[Row]:
    work = "10 FFTs, 50 N exponentials"
    yield from rows(bench, "spectral", work, spectral, (101,), (100_003,), (1_000_003,))
    yield from rows(bench, "spectral", work, spectral, (31, 37), (509, 521), (1601, 1657))
    yield from rows(bench, "spectral", work, spectral, (3, 337), (7, 14_293), (100_003, 11))
    yield from rows(bench, "spectral", work, spectral, (7, 11, 13), (43, 47, 53), (97, 101, 103))
    yield from rows(bench, "dense, sites", "dsyevd, 2 FFTs a site", dense, 23, 211, 2111)
    work = "8 dsytrd, 3 triangular solves a node"
    yield from rows(bench, "kernel, sites", work, kernel_prior, 23, 151, 1511)
    work = "25 factorisations"
    yield from rows(bench, "sparse", work, sparse, (19, 23), (97, 101), (307, 317))
    yield from rows(bench, "sparse", work, sparse, (101, 5), (1999, 5), (19_997, 5))
    work = "40 steps of 6 FFTs a draw"
    yield from rows(bench, "iterative", work, iterative, (19, 23), (67, 71), (211, 223))


def exact(bench: Bench, count: int) -> Case:
    settings = {"domain.points": 1009, "sampler.chains": count, "sampler.draws": 1009}
    return Case(REFERENCE, settings, count * 2 * 8 * fft(bench, (2048,)))


def gibbs(method: str) -> Callable[[Bench, int], Case]:
    def case(bench: Bench, nodes: int) -> Case:
        settings = {"domain.points": nodes, "sampler.method": method, **chains(37, 500, 501)}
        return Case(REFERENCE, settings, 37 * 1001 * floor(bench, "normals", nodes))

    return case


def marginal(bench: Bench, count: int) -> Case:
    lengths = '{ distribution = "lognormal"; meanlog = -1; sdlog = 1; }'
    model = (
        'prior.kernel = { type = "matern"; nu = 1.5; length = ["a", "b"]; angle = "c"; };'
        f"domain.points = [23, 29]; parameters = {{ a = {lengths}; b = {lengths};"
        'c = { distribution = "uniform"; lower = 0; upper = 90; }; };'
    )
    step = floor(bench, "dpotrf", count) + exponentials(bench, count**2 / 2)
    return Case(on_sites(bench, count, model), {}, 8000 * step)


def edges(bench: Bench, nodes: int) -> Case:
    settings = {"domain.points": nodes, **chains(4, 100, 101)}
    return Case(
        EDGES, settings, 804 * (floor(bench, "dpotrf", nodes) + 6 * fft(bench, (nodes + 1,)))
    )


def measure_samplers(bench: Bench) -> Iterator[Row]:
    yield from rows(
        bench, "exact, chains", "8 FFTs a chain and hyperparameter, to diagnose", exact, 3, 97, 997
    )
    for method in ("standard", "reparametrized"):
        yield from rows(
            bench, f"{method}, 37 chains, N", "N normals a draw", gibbs(method), 31, 3001, 30_011
        )
    yield from rows(
        bench, "marginal, sites", "a kernel matrix and dpotrf a step", marginal, 11, 23, 233
    )
    yield from rows(
        bench, "interwoven, horseshoe, N", "dpotrf and 6 FFTs a draw", edges, 13, 67, 673
    )


def examination(bench: Bench, count: int) -> Case:
    config = on_sites(bench, count, f"prior.kernel = {KERNEL};")
    return Case(config, {}, floor(bench, "dsyevd", count), "kernel")


def d_optimal(bench: Bench, count: int) -> Case:
    lines = [
        f"prior = {{ kernel = {KERNEL}; delta = 1; }}; noise.sigma = 100;",
        f'design = {{ candidates = "{clustered(bench, count).name}"; coordinates = ["x", "y"];',
        'method = "d_optimal"; count = 97; exchange = false; };',
    ]
    work = exponentials(bench, 97 * count) + products(bench, 97**2 * count)
    return Case(bench.write("design.cfg", lines), {}, work, "design")


def a_optimal(bench: Bench, shape: Shape) -> Case:
    settings = {"domain.points": list(shape), "design.count": 53, "design.exchange": "false"}
    return Case(Path("configs/design.cfg"), settings, 53 * 6 * fft(bench, shape), "design")


def k_dpp(bench: Bench, count: int) -> Case:
    lines = [
        f'design = {{ candidates = "{clustered(bench, count).name}"; coordinates = ["x", "y"];',
        f'method = "k_dpp"; count = 17; samples = 101; kernel = {KERNEL}; }};',
    ]
    return Case(bench.write("design.cfg", lines), {}, floor(bench, "dsyevd", count), "design")


def sweep(bench: Bench, count: int) -> Case:
    axis = f'sweep = ({{ key = "seed"; values = {list(range(count))}; }});'
    config = bench.write("sweep.cfg", ["domain.points = 101;", BLUR, TRUTH, axis])
    return Case(config, {}, count * spectral(bench, (101,)).work)


def measure_commands(bench: Bench) -> Iterator[Row]:
    yield from rows(bench, "`kernel`, sites", "dsyevd", examination, 23, 211, 2111)
    yield from rows(
        bench,
        "`design`, D-optimal, candidates",
        "n k kernel values, n k² products",
        d_optimal,
        211,
        10_007,
        100_003,
    )
    yield from rows(
        bench, "`design`, A-optimal", "6 FFTs a point", a_optimal, (19, 23), (97, 101), (307, 317)
    )
    yield from rows(bench, "`design`, k-DPP, candidates", "dsyevd", k_dpp, 23, 211, 2111)
    yield from rows(bench, "a sweep, cases", "as for spectral", sweep, 3, 23, 233)


def measure_check(bench: Bench) -> Iterator[Row]:
    shapes, times = ((19, 23), (97, 101), (307, 317)), []
    for shape in shapes:
        config = sparse(bench, shape).config
        cpu = run([bench.build / "hibis", "check", config, "--threads", 1], 3).cpu
        times.append((cpu, start_up(bench) + scan(bench, config.with_suffix(".csv"))))
    yield row("`check`, sparse", shapes, "the bytes", times)


def blank_figures(bench: Bench, figures: Sequence[Path]) -> float:
    """gnuplot's time for as many empty plots, of the same sizes."""
    lines = []
    for figure in figures:
        terminal = {".pdf": "pdfcairo", ".svg": "svg"}.get(figure.suffix)
        width, height = struct.unpack(">II", figure.read_bytes()[16:24])
        lines.append(f"set terminal {terminal or f'pngcairo size {width},{height}'}")
        lines.append(f"set output '{bench.scratch / 'blank'}'; plot [0:1] x; unset output")
    return run(["gnuplot", "-d", bench.write("blank.gp", lines)], 2).cpu


def measure_figures(bench: Bench) -> Iterator[Row]:
    line, plane = ((101,), (10_007,), (100_003,)), ((31, 37), (157, 163), (509, 521))
    for kind, shapes in (("png", line), ("png", plane), ("svg", plane), ("pdf", plane)):
        times = []
        for shape in shapes:
            bench.hibis(spectral(bench, shape).config, {"output.plots": kind}, repeats=1)
            cpu = run([bench.build / "hibis", "plot", bench.out, "--threads", 1], 2).cpu
            figures = list((bench.out / "figures").iterdir())
            reading = scan(bench, *bench.out.glob("*.csv"))
            times.append((cpu, start_up(bench) + reading + blank_figures(bench, figures)))
        yield row(f"`plot`, {kind}", shapes, "the bytes, and empty figures", times)


def files(bench: Bench, *words: object) -> float:
    return start_up(bench) + self_timed([program(bench, "files"), *words], 3)


def matrix_market(bench: Bench, count: int) -> Path:
    rng, side = random.Random(1), 5 * isqrt(count) + 1
    head = ["%%MatrixMarket matrix coordinate real general", f"{side} {side} {count}"]
    places = (divmod(k * 1_000_000_007 % side**2, side) for k in range(count))
    lines = (f"{i + 1} {j + 1} {rng.gauss(0, 1):.15g}" for i, j in places)
    return bench.write("matrix.mtx", chain(head, lines))


def measure_text_readers(bench: Bench) -> Iterator[Row]:
    counts = (1009, 100_003, 1_000_003)
    for what, kind, make in (
        ("a table, rows", "table", clustered),
        ("Matrix Market, entries", "matrix", matrix_market),
    ):
        paths = (make(bench, count) for count in counts)
        times = [(files(bench, kind, path), start_up(bench) + scan(bench, path)) for path in paths]
        yield row(f"reading {what}", counts, "the bytes", times)


def measure_writers(bench: Bench) -> Iterator[Row]:
    counts = (1009, 100_003, 1_000_003)
    for kind, suffix in (("CSV", ".csv"), ("netCDF", ".nc")):
        times = []
        for count in counts:
            cpu = files(bench, kind.lower(), bench.scratch / kind, count)
            written = (bench.scratch / kind / "file").rename(bench.scratch / f"file{suffix}")
            times.append((cpu, start_up(bench) + store(bench, written)))
        yield row(f"writing {kind}, rows", counts, "the bytes", times)


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def measure_png(bench: Bench) -> Iterator[Row]:
    shapes, rng, path = (
        ((67, 71), (509, 521), (1601, 1657)),
        random.Random(1),
        bench.scratch / "png",
    )
    reading, writing = [], []
    for width, height in shapes:
        pixels = b"".join(
            bytes(
                [
                    0,
                    *(
                        int(rng.gauss(128 + 90 * surface(x / width, y / height), 3))
                        for x in range(width)
                    ),
                ]
            )
            for y in range(height)
        )
        start = time.process_time()
        packed = zlib.compress(pixels)
        middle = time.process_time()
        zlib.decompress(packed)
        reading_floor = time.process_time() - middle
        head = chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8))
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", packed) + chunk(b"IEND", b""))
        reading.append((files(bench, "image", path), start_up(bench) + reading_floor))
        writing.append((files(bench, "png", path), start_up(bench) + middle - start))
    yield row("reading PNG", shapes, "zlib's inflate", reading)
    yield row("writing PNG", shapes, "zlib's deflate", writing)
