"""python3 read_csv.py FILE      prints the CPU seconds that pandas takes to read it"""

import sys
import time

import pandas as pd

start = time.process_time()
pd.read_csv(sys.argv[1])
print(time.process_time() - start)
