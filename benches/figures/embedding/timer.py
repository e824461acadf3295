"""timer.py TEXT CALLS: prints the CPU microseconds of one lowering, for a linker and then for a JIT."""

import sys
import time
import timeit
from functools import partial

import tenure

text, calls = sys.argv[1], int(sys.argv[2])
session = tenure.Session()
for jit in (None, "tables"):
    print(timeit.timeit(partial(session.lower, text, jit=jit), timer=time.process_time, number=calls) / calls * 1e6)
