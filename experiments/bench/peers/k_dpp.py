"""python3 k_dpp.py SITES rbf|exponential LENGTH COUNT SAMPLES

Prints the CPU seconds that DPPy takes to its first sample, and for the others together.
"""

import sys
import time

import numpy as np
from dppy.finite_dpps import FiniteDPP
from scipy.spatial.distance import cdist

sites = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(0, 1))
smooth, length = sys.argv[2] == "rbf", float(sys.argv[3])
count, samples = map(int, sys.argv[4:])
rng = np.random.RandomState(1)

start = time.process_time()
apart = cdist(sites, sites) / length
process = FiniteDPP("likelihood", L=np.exp(-(apart**2) / 2 if smooth else -apart))
process.sample_exact_k_dpp(count, random_state=rng)
first = time.process_time()
for _ in range(samples - 1):
    process.sample_exact_k_dpp(count, random_state=rng)
print(first - start, time.process_time() - first)
if not 0 < process.E_poly[count, -1] < np.inf:
    sys.exit("DPPy's normalising constant is out of range, so it drew from another law.")
