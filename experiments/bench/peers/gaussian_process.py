"""python3 gaussian_process.py simulate DIR      writes sites.csv and new.csv
python3 gaussian_process.py fit DIR           prints scikit-learn's CPU seconds and RMSE on them
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

SITES, NEW, LENGTH, NOISE = 2000, 1000, 0.15, 0.2


def simulate(folder: Path) -> None:
    rng = np.random.default_rng(1)
    places = rng.uniform(size=(SITES + NEW, 2))
    gram = Matern(LENGTH, nu=1.5)(places) + 1e-10 * np.eye(SITES + NEW)
    values = np.linalg.cholesky(gram) @ rng.normal(size=SITES + NEW)
    values[:SITES] += NOISE * rng.normal(size=SITES)
    tables = np.split(np.column_stack([places, values]), [SITES])
    for name, table in zip(("sites.csv", "new.csv"), tables, strict=True):
        np.savetxt(folder / name, table, delimiter=",", header="x,y,value", comments="")


def fit(folder: Path) -> None:
    sites, new = (
        np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("sites.csv", "new.csv")
    )
    start = time.process_time()
    kernel = ConstantKernel() * Matern(nu=1.5) + WhiteKernel()
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(sites[:, :2], sites[:, 2])
    mean, _ = model.predict(new[:, :2], return_std=True)
    print(time.process_time() - start, np.sqrt(np.mean((mean - new[:, 2]) ** 2)))


{"simulate": simulate, "fit": fit}[sys.argv[1]](Path(sys.argv[2]))
