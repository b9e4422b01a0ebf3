"""The waits over the whole cross of options, on seeded random models with K ≤ 5, M ≤ 30, T ≤ 3.

It times whichever `exponents` Python finds, so set PYTHONPATH to time another checkout.
"""

import signal
import time
import warnings

import numpy as np
from timing import heading, row, show

import exponents as ex

SETTINGS = 40
LONGEST = 30  # seconds, after which a call is stopped
TESTS = ["gl"] * 4 + ["mean", "median", "leave-one-out", "mmd", "reject"]


def random_setting(rng):
    """A model and a test. Some are settings that no test covers, and those are refused."""
    K, T = rng.integers(2, 6), int(rng.choice([1, 1, 2, 3]))
    M = int(rng.integers(2 * T + 1, 31))
    distinct = T > 1 and rng.random() < 0.25
    options = {
        "distinct": bool(distinct),
        "at_most": bool(T > 1 and rng.random() < 0.25),
        "known": [None, None, None, "pi", "mu"][rng.integers(5)],
        "false_alarm": [None, None, None, 0.01, "vanishing"][rng.integers(5)],
    }
    pi, *mu = rng.dirichlet(np.full(K, 2), 2 + (M - 1) * distinct)
    name = TESTS[rng.integers(len(TESTS))]
    share = rng.uniform(0.1, 0.6)
    model = ex.Model(mu if distinct else mu[0], pi, M, T, **options)
    rate = share * np.min(ex.bhattacharyya(model.mu, pi))
    words = f"K = {K}, M = {M}, T = {T}, {name}, " + ", ".join(
        f"{key}={value}" for key, value in options.items() if value
    )
    return model, ex.Reject(rate) if name == "reject" else name, words


def timed(call):
    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(LONGEST)
    start = time.perf_counter()
    try:
        call()
    except (TimeoutError, SystemError):
        return LONGEST
    finally:
        signal.alarm(0)
    return time.perf_counter() - start


def calls(model, test):
    n = int(15 / (2 * np.min(ex.bhattacharyya(model.mu, model.pi)))) + 1
    return {
        "error_exponent": lambda: ex.error_exponent(model, test),
        "error_probability": lambda: ex.error_probability(model, n, test=test, rng=0),
        "sample_size": lambda: ex.sample_size(model, 1e-3, test=test, rng=0),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for T in 1, 2:  # compile
        ex.sample_size(ex.Model([0.3, 0.7], [0.7, 0.3], 10, T), 1e-3)
    times = {}
    seed = 0
    while len(times.get("sample_size", [])) < SETTINGS:
        seed += 1
        try:
            model, test, words = random_setting(np.random.default_rng(seed))
            found = {name: timed(call) for name, call in calls(model, test).items()}
        except ValueError:
            continue
        for name, seconds in found.items():
            times.setdefault(name, []).append(seconds)
        print(seed, words, *map(show, found.values()), sep="; ", flush=True)
    heading("Call", "Median", "95th percentile", "Worst")
    for name, seconds in times.items():
        row(f"`{name}`", *map(show, np.percentile(seconds, [50, 95, 100])))
