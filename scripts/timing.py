"""Timing for the benchmarks: both sides of each ratio are measured in the same run."""

import compileall
import time
from importlib.util import find_spec


def seconds(job, budget=1.0, warm=True):
    """The least time of the runs that fit in the budget, after one run to warm up."""
    if warm:
        job()
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def with_bytecode():
    """pip compiles a package's source when it installs it, but not a checkout's."""
    compileall.compile_dir(find_spec("exponents").submodule_search_locations[0], quiet=1)


def show(t):
    return f"{t * 1e3:.3g} ms" if t < 0.9995 else f"{t:.3g} s"


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def ratio(name, ours, theirs):
    row(name, show(ours), show(theirs), f"{theirs / ours:,.{int(theirs < 20 * ours)}f}×")
