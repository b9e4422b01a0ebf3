"""Whether the error bars can be believed. It takes about twenty minutes.

It shares an oracle with the tests, so run it with PYTHONPATH=tests.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
from helpers import log_vanishing_false_alarm
from scipy.stats import binom
from timing import heading, row

import exponents as ex
from exponents.core.probability import describe
from exponents.simulation.running import Runner
from exponents.simulation.simulator import Simulator

TWO, THREE = ([0.3, 0.7], [0.7, 0.3]), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])
RARE = [0.5, 0.5], [0.95, 0.05]
FAR = [0.05, 0.15, 0.8], [0.8, 0.15, 0.05]

FIVE = [0.05, 0.1, 0.2, 0.25, 0.4], [0.4, 0.3, 0.15, 0.1, 0.05]


def ramp(K, M, *more, **setting):
    law = np.arange(1, K + 1) / (K * (K + 1) / 2)
    return ex.Model(law, law[::-1], M, *more, **setting)


def fourth(counts):
    return counts[..., 3]


def by_one_symbol(mu, pi, n=1500, rivals=4):
    """The exact error of naming the greatest count. It is so rare that one rival at a time wins."""
    k = np.arange(n + 1)
    return rivals * binom.pmf(k, n, mu) @ (binom.sf(k, n, pi) + binom.pmf(k, n, pi) / 2)


# A name, a model, n, the truth, and perhaps a test. The truth is a known value, or how to get it:
# "long" is a run of the same sampler with three million trials. Plain runs need
# errors common enough that their own standard error is well under the 2% that is being checked.
CASES = [
    ("MMD test, K = 3, M = 5", ex.Model(*THREE, 5), 800, "long", "mmd"),
    ("median test, K = 3, M = 5", ex.Model(*THREE, 5), 800, "long", "median"),
    ("MMD test, K = 30, M = 6", ramp(30, 6), 35, "plain", "mmd"),
    ("leave-one-out test, K = 12, M = 6", ramp(12, 6), 70, "plain", "leave-one-out"),
    ("one symbol's count, K = 5", ex.Model(*FIVE, 5), 1500, by_one_symbol(0.25, 0.1), fourth),
    ("K = 60, M = 4", ramp(60, 4), 40, "plain"),
    ("K = 100, M = 4", ramp(100, 4), 50, "plain"),
    ("K = 2, M = 1,000", ex.Model(*TWO, 1000), 45, "plain"),
    ("K = 3, M = 1,000", ex.Model([0.36, 0.33, 0.31], [0.3, 0.33, 0.37], 1000), 1500, "plain"),
    ("K = 26, T = 2, M = 6", ramp(26, 6, 2), 45, "plain"),
    ("K = 2, M = 3", ex.Model(*TWO, 3), 1000, "exact"),
    ("K = 3, M = 3", ex.Model(*THREE, 3), 25, "exact"),
    ("K = 3, M = 30", ex.Model(*THREE, 30), 300, 6.504e-17),
    ("K = 26, M = 5", ramp(26, 5), 45, "plain"),
    ("T = 2, M = 5", ex.Model(*TWO, 5, 2), 60, "exact"),
    ("1 to 2 outliers, M = 5", ex.Model(*TWO, 5, 2, at_most=True), 50, "exact"),
    ("π known", ex.Model(*TWO, 3, known="pi"), 500, "exact"),
    ("non-convex, K = 2, M = 5", ex.Model(*RARE, 5), 60, "exact"),
    ("non-convex, K = 3, M = 20", ex.Model(*FAR, 20), 8, "plain"),
]


FALSE_ALARMS = [(2, 3, 1000), (2, 5, 120), (3, 3, 50), (3, 3, 10**9), (10, 5, 10**9)]


SHELLS = [
    ("`Reject`, K = 2, M = 4", ex.Model(*TWO, 4), ex.Reject(0.3), 120),
    ("`Reject`, K = 3, M = 3", ex.Model(*THREE, 3), ex.Reject(0.5), 30),
    ("test (28), T = 2", ex.Model(*TWO, 5, 2, false_alarm="vanishing"), None, 60),
]


def cells(name, n, log_truth, runs):
    ratios = np.exp([run.log_value - log_truth for run in runs])
    covered = np.sum(np.abs(ratios - 1) <= 2 * ratios * [run.relative_error for run in runs])
    truth = describe(log_truth, 0, "").split()[0]
    return name, f"{n:,}", truth, covered, f"{ratios.mean():.3f}"


def coverage(case):
    name, model, n, truth, *test = case
    estimate = partial(ex.error_probability, model, n, test=test[0] if test else None)
    if truth == "long":
        truth = estimate(method="importance", trials=3 * 10**6, rng=1000).value
    elif isinstance(truth, str):
        cost = model.M * len(model.pi)
        trials = max(3 * 10**9 // cost, 4 * 10**6) if truth == "plain" else None
        truth = estimate(method=truth, trials=trials, rng=1000).value
    runs = [estimate(method="importance", rng=seed) for seed in range(100)]
    return cells(name, n, np.log(truth), runs)


def false_alarm_coverage(case):
    K, M, n = case

    def estimate(method, seed):
        simulator = Simulator(ramp(K, M, false_alarm="vanishing"))
        return simulator.false_alarm(n, method, Runner(np.random.default_rng(seed)))

    truth = log_vanishing_false_alarm(K, M, n) if n > 10**6 else estimate("exact", 0).log_value
    runs = [estimate("importance", seed) for seed in range(100)]
    return cells(f"test (28)'s false alarms, K = {K}, M = {M}", n, truth, runs)


def shell_coverage(case):
    name, model, test, n = case

    def estimate(method, seed):
        return Simulator(model, test).false_alarm(n, method, Runner(np.random.default_rng(seed)))

    runs = [estimate("importance", seed) for seed in range(100)]
    return cells(f"false alarms of {name}", n, estimate("exact", 0).log_value, runs)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        heading("Importance sampling", "n", "Truth", "Covered of 100", "Mean / truth")
        kinds = (false_alarm_coverage, FALSE_ALARMS), (shell_coverage, SHELLS), (coverage, CASES)
        for found in chain(*(pool.map(*kind) for kind in kinds)):
            row(*found)
