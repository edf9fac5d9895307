"""python3 permanental.py SITES LENGTH MEAN SAMPLES      prints Strawberry Fields' CPU seconds"""

import sys
import time
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.spatial  # noqa: F401 (or the timed call would import it)


def import_alone(name: str) -> ModuleType:
    """One module, without the rest of its package and the compilers which that needs."""
    package, *rest = name.split(".")
    found = find_spec(package)
    assert found and found.origin
    path = Path(found.origin).parent.joinpath(*rest).with_suffix(".py")
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


import_alone("thewalrus.csamples")
points = import_alone("strawberryfields.apps.points")
sites = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(0, 1))
length, mean = map(float, sys.argv[2:4])

start = time.process_time()
points.sample(points.rbf_kernel(sites, length), mean, int(sys.argv[4]))
print(time.process_time() - start)
