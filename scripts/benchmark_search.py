"""The search for a test's cheapest error, against SciPy's differential evolution.

python scripts/benchmark_search.py [MODELS]
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution
from scipy.special import rel_entr
from timing import heading, row, show

import exponents as ex

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scores import SCORES

ACCURACY = 0.005
PENALTY = 1e3  # for a table on which the test is right, in nats; every cost here is less


def random_case(seed):
    """Skewed laws, a fifth of them with a zero, and up to three outliers."""
    rng = np.random.default_rng(seed)
    name = list(SCORES)[seed % len(SCORES)]
    K = rng.integers(2, 5)
    T = 1 if "nearest" in name else rng.integers(1, 4)
    laws = rng.dirichlet(np.full(K, 0.7), 2) + 1e-3
    laws[rng.integers(2), 0] *= K == 2 or rng.random() > 0.3
    M = max(2 * T + rng.integers(1, 4), 4)
    return SCORES[name], ex.Model(*(laws / laws.sum(1, keepdims=True)), M, T)


@np.errstate(all="ignore")
def evolved(score, model, enough):
    """The least cost that it finds, and the seconds until that was `enough`, or else in all."""
    T, K = model.T, len(model.pi)
    sources = np.repeat([model.mu, model.pi], [T, model.M - T], 0)

    def cost(x):
        roots = np.maximum(x.T.reshape(-1, model.M, K), 0) * (sources > 0)
        types = roots**2 / (roots**2).sum(2, keepdims=True)
        scores = score(types)
        errs = scores[:, T:].max(1) >= scores[:, :T].min(1)
        costs = rel_entr(types, sources).sum((1, 2))
        return np.nan_to_num(np.where(errs, costs, PENALTY), nan=PENALTY)

    arrivals = []

    def note_the_time(intermediate_result):
        if intermediate_result.fun <= enough:
            arrivals.append(time.perf_counter())

    start = time.perf_counter()
    found = differential_evolution(
        cost,
        [(-0.1, 1)] * sources.size,  # a negative root is 0, so the faces can be reached
        popsize=8,
        maxiter=500,
        tol=1e-4,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=note_the_time,
        rng=0,
    )
    return found.fun, min(arrivals, default=time.perf_counter()) - start


def race(seed):
    score, model = random_case(seed)
    start = time.perf_counter()
    ours = ex.error_exponent(model, lambda c: score(c / c.sum(-1, keepdims=True))).value
    our_time = time.perf_counter() - start
    theirs, their_time = evolved(score, model, ours * (1 + ACCURACY))
    return ours, theirs, our_time, their_time


if __name__ == "__main__":
    models = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    ours, theirs, our_times, their_times = np.transpose([race(seed) for seed in range(models)])
    heading(f"Of {models} models", "Cheaper by over 0.5%", "By at most")
    for name, own, other in ("The search", ours, theirs), ("Differential evolution", theirs, ours):
        gains = 1 - own[other > 0] / other[other > 0]
        row(name, np.count_nonzero(gains > ACCURACY), f"{gains.max():.1%}")
    heading("Median time", "Models", "The search", "Differential evolution", "Median ratio")
    arrived = theirs <= ours * (1 + ACCURACY)
    for name, part in ("Until it is within 0.5%", arrived), ("Where it never is", ~arrived):
        ratio = np.median(their_times[part] / our_times[part])
        times = show(np.median(our_times[part])), show(np.median(their_times[part]))
        row(name, np.count_nonzero(part), *times, f"{ratio:.1f}×")
