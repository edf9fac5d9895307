"""Kernel priors

A Matérn 3/2 field is observed with noise at 2,000 random sites and predicted at 1,000 others. hibis
chooses its prior, integrates over its parameters, and is timed as a whole process, no figures.
scikit-learn makes one maximum-likelihood fit of the true model from its default start, and is
charged only for `fit` and `predict`. It makes no map, while hibis makes one of 10,000 nodes. The
RMSE is against the true field. The last row is `configs/map.cfg`.
"""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, THEIRS, Bench, python_peer, run
from table import Row, duration, faster, megabytes, under


def column(path: Path, name: str) -> list[float]:
    return [float(row[name]) for row in csv.DictReader(path.read_text().splitlines())]


def measure_scikit_learn(bench: Bench) -> Iterator[Row]:
    peer = python_peer("gaussian_process.py", "numpy", "sklearn")
    run([*peer, "simulate", bench.scratch], env=THEIRS)
    seconds, their_rmse = map(float, run([*peer, "fit", bench.scratch], env=THEIRS).stdout.split())
    lines = [
        'data = { file = "sites.csv"; coordinates = ["x", "y"]; };',
        'output = { predict = "new.csv"; };',
    ]
    config = bench.write("sites.cfg", lines)
    whole = bench.hibis(config, NO_FIGURES, repeats=1)
    yield faster("2,000 sites, 1,000 predictions", whole.cpu, "scikit-learn", seconds, 5)
    yield Row("its peak memory", megabytes(whole.peak))
    truth = column(bench.scratch / "new.csv", "value")
    rmse = math.dist(column(bench.out / "predictions.csv", "mean"), truth) / math.sqrt(len(truth))
    theirs = f"scikit-learn: {their_rmse:.5f}"
    met = rmse <= 1.001 * their_rmse
    yield Row("RMSE of the predictions", f"{rmse:.5f}", theirs, target="≤ theirs + 0.1%", met=met)


def measure_small_map(bench: Bench) -> Iterator[Row]:
    settings = {**NO_FIGURES, "domain.points": "[100,100]"}
    cpu = bench.hibis(Path("configs/map.cfg"), settings, repeats=5).cpu
    yield under("100 sites, a 100 × 100 map", cpu, 0.5, duration)
