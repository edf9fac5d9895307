"""python3 ginibre.py COUNT      prints the CPU seconds that NumPy takes for the eigenvalues"""

import sys
import time

import numpy as np

real, imaginary = np.random.default_rng(1).normal(size=(2, int(sys.argv[1]), int(sys.argv[1])))
matrix = real + 1j * imaginary
start = time.process_time()
np.linalg.eigvals(matrix)
print(time.process_time() - start)
