"""The waits over the whole cross of options, on seeded random models with K ≤ 5, M ≤ 30, T ≤ 3.

It times whichever `exponents` Python finds, so set PYTHONPATH to time another checkout.
"""

import signal
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import count, islice

import numpy as np
from timing import heading, row, show

import exponents as ex

SETTINGS = 40
CHAINS = 8
COMMANDS = 12  # of the settings, and half of the chains, go through the command line too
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


def random_chains(rng):
    K, M = rng.integers(2, 6), int(rng.integers(3, 31))
    mu, pi = map(ex.Chain, rng.dirichlet(np.full(K, 2), (2, K)))
    return ex.Model(mu, pi, M), None, f"chains, K = {K}, M = {M}"


def typed(law):
    rows = np.atleast_2d(getattr(law, "transitions", law))
    return ";".join(",".join(map(repr, row)) for row in rows.tolist())


def command(model, test):
    """`exponents sample-size`, as a whole process."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as laws:
        options = {"--pi": typed(model.pi), "-M": model.M, "-T": model.T, "--error": 1e-3}
        options |= {"--known": model.known, "--false-alarm": model.false_alarm, "--workers": 1}
        options |= {"--reject": test.rate} if isinstance(test, ex.Reject) else {"--test": test}
        if model.distinct:
            np.savetxt(laws.name, model.mu, delimiter=",")
        options |= {"--distinct": laws.name} if model.distinct else {"--mu": typed(model.mu)}
        words = [str(word) for pair in options.items() if pair[1] is not None for word in pair]
        words += ["--at-most"] * model.at_most
        line = [sys.executable, "-m", "exponents", "sample-size", *words]
        subprocess.run(line, check=True, capture_output=True, cwd=tempfile.gettempdir())


def sweep(make, commands):
    """The times of each setting that is not refused. The first few get the command's too."""
    for seed in count(1):
        try:
            model, test, words = make(np.random.default_rng(seed))
            found = {f"`{name}`": timed(call) for name, call in calls(model, test).items()}
        except ValueError:
            continue
        if commands:
            commands -= 1
            found["`exponents sample-size`"] = timed(partial(command, model, test))
        print(seed, words, *map(show, found.values()), sep="; ", flush=True)
        yield found


def summary(title, settings):
    heading(title, "Settings", "Median", "95th percentile", "Worst")
    for name in settings[0]:
        seconds = [found[name] for found in settings if name in found]
        row(name, len(seconds), *map(show, np.percentile(seconds, [50, 95, 100])))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for T in 1, 2:  # compile
        ex.sample_size(ex.Model([0.3, 0.7], [0.7, 0.3], 10, T), 1e-3)
    summary("Call", list(islice(sweep(random_setting, COMMANDS), SETTINGS)))
    if hasattr(ex, "Chain"):
        summary("Call, for chains", list(islice(sweep(random_chains, CHAINS // 2), CHAINS)))
