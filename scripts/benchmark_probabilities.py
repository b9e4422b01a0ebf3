"""Error probabilities, sample sizes and other slow calls, beside another checkout of the package.

Give the folder that holds that checkout's `exponents`. Each side runs in its own process, warm.
"""

import json
import os
import subprocess
import sys
import time
import warnings

import numpy as np
from timing import heading, row, show

import exponents as ex

SIZES = [(2, 5), (5, 5), (26, 5), (100, 5), (300, 5), (5, 999), (5, 1000), (26, 10**6)]


def model_of(K, M, **setting):
    return ex.Model(*np.random.default_rng([K, M]).dirichlet(np.full(K, 2), 2), M, **setting)


def error(model, test=None, n=None):
    n = n or int((16 + np.log(model.M) + np.sqrt(len(model.pi))) / ex.gl_exponent(model).value)
    return lambda: ex.error_probability(model, n, test=test, rng=0)


def size(model, target):
    return lambda: ex.sample_size(model, target, rng=0)


JOBS = {f"GL error, K = {K}, M = {M:,}": error(model_of(K, M)) for K, M in SIZES} | {
    "`Reject`, K = 2, M = 5, T = 2": error(
        ex.Model([0.185, 0.815], [0.886, 0.114], 5, 2), ex.Reject(0.2), 85
    ),
    "Mean test's error, K = 30, M = 10": error(model_of(30, 10), "mean"),
    "MMD test's error, K = 30, M = 10": error(model_of(30, 10), "mmd"),
    "Leave-one-out test's error, K = 30, M = 10": error(model_of(30, 10), "leave-one-out", 300),
    "Median test's exponent, K = 100, M = 1,000": lambda: ex.error_exponent(
        model_of(100, 1000), "median"
    ),
    "`sample_size`, K = 26": size(model_of(26, 5), 1e-6),
    "`sample_size` at a level of 1%": size(
        ex.Model([0.3, 0.7], [0.7, 0.3], 10, false_alarm=0.01), 1e-3
    ),
    "`sample_size` at a level of 5%, K = 4": size(model_of(4, 8, false_alarm=0.05), 1e-3),
    "`sample_size` of the median test": lambda: ex.sample_size(
        ex.Model([0.3, 0.7], [0.7, 0.3], 10), 1e-6, test="median", rng=0
    ),
    "`sample_size` of test (28), K = 3": size(model_of(3, 5, false_alarm="vanishing"), 1e-3),
}


def measure():
    """Each job's time and result."""
    warnings.simplefilter("ignore")
    for T in 1, 2:  # compile
        ex.sample_size(ex.Model([0.3, 0.7], [0.7, 0.3], 7, T), 1e-3)
    for job in JOBS.values():
        start = time.perf_counter()
        found = job()
        seconds = time.perf_counter() - start
        text = f"n = {found.n}" if isinstance(found, ex.SampleSize) else str(found).split(": ")[1]
        yield seconds, text.split(" (")[0].split(" nats")[0]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps(list(measure())))
        sys.exit()
    environment = os.environ | {"PYTHONPATH": sys.argv[1]}
    theirs = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    heading("Job", "Time", "Result", "Other checkout", "Its result", "Ratio")
    for name, (ours, a), (other, b) in zip(JOBS, measure(), theirs, strict=True):
        row(name, show(ours), a, show(other), b, f"{other / ours:.1f}×")
