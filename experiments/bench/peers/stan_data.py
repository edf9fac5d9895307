"""python3 stan_data.py N      prints gibbs.py's problem as data for marginal.stan"""

import json
import sys

import numpy as np
from gibbs import RATE, SHAPE, whitened_problem

n = int(sys.argv[1])
s, z = whitened_problem(n, np.random.default_rng(1))
modes = {"z": z.tolist(), "k": s.tolist(), "c0": [1] * n, "c1": [1] * n}
json.dump({"N": n, "shape": SHAPE, "rate": RATE, **modes}, sys.stdout)
