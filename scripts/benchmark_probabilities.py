"""Error probabilities and sample sizes, against another checkout of the package.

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

PROBABILITIES = [
    (2, 5),
    (5, 5),
    (26, 5),
    (60, 5),
    (100, 5),
    (300, 5),
    (2, 3000),
    (5, 10**4),
    (26, 10**6),
]
SIZES = [10, 26, 100]


def model_of(K, M):
    rng = np.random.default_rng([K, M])
    return ex.Model(*rng.dirichlet(np.full(K, 2), 2), M)


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def probability(K, M):
    """The time that 2% takes, or would take at the rate that the default run shows."""
    model = model_of(K, M)
    n = int((16 + np.log(M) + np.sqrt(K)) / ex.gl_exponent(model).value)
    try:
        found, seconds = timed(lambda: ex.error_probability(model, n, rng=0))
    except ValueError:
        return np.nan, "refused"
    return seconds * max(found.relative_error / 0.02, 1) ** 2, str(found).split(": ")[1].split(
        " ("
    )[0]


def size(K):
    found, seconds = timed(lambda: ex.sample_size(model_of(K, 5), 1e-6, rng=0))
    return seconds, f"n = {found.n}"


def measure():
    warnings.simplefilter("ignore")
    probability(5, 5)
    return [probability(*case) for case in PROBABILITIES] + [size(K) for K in SIZES]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps(measure()))
        sys.exit()
    environment = os.environ | {"PYTHONPATH": sys.argv[1]}
    theirs = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    names = [f"2% at K = {K}, M = {M:,}" for K, M in PROBABILITIES]
    names += [f"`sample_size` at K = {K}" for K in SIZES]
    heading("Job", "Time", "Result", "Other checkout", "Its result", "Ratio")
    for name, (ours, a), (other, b) in zip(names, measure(), theirs, strict=True):
        row(name, show(ours), a, show(other), b, f"{other / ours:.1f}×")
