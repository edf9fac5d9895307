"""python3 permanental.py SITES LENGTH MEAN SAMPLES      prints Strawberry Fields' CPU seconds"""

import runpy
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

# This one module needs only The Walrus; the whole package would import its compilers as well.
package = find_spec("strawberryfields")
assert package and package.origin
points = runpy.run_path(str(Path(package.origin).parent / "apps" / "points.py"))
sites = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(0, 1))
length, mean = map(float, sys.argv[2:4])

start = time.process_time()
points["sample"](points["rbf_kernel"](sites, length), mean, int(sys.argv[4]))
print(time.process_time() - start)
