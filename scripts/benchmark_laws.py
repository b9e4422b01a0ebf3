"""An edited error event against plain cvxpy, and `quantise` against a general optimiser."""

import numpy as np
from baselines import capped_dual
from scipy import stats
from scipy.optimize import minimize
from timing import heading, ratio, row, seconds, show

import exponents as ex
from exponents import programs

rng = np.random.default_rng(0)


def edited(K):
    while True:
        model = ex.Model(*rng.dirichlet(np.full(K, 5), 2), 5)
        cap = 0.9 * ex.gl_exponent(model).minimiser.types[0, 0]

        def ours(model=model, cap=cap):
            event = programs.error_event(model)
            return event.solve([event.types["missed"][0] <= cap])

        if ours().convex:
            theirs = seconds(lambda: capped_dual(model.mu, model.pi, 5, cap))  # noqa: B023
            return ratio(f"An edited event, K = {K}; one plain cvxpy solve", seconds(ours), theirs)


def by_bfgs(mu, pi, K):
    def overlap(cuts):
        masses = (np.diff(np.r_[0, law.cdf(np.sort(cuts)), 1]) for law in (mu, pi))
        return np.sqrt(np.prod(list(masses), 0)).sum()

    return -2 * np.log(minimize(overlap, pi.ppf(np.arange(1, K) / K), tol=1e-8).fun)


PAIRS = {
    "N(1, 1), N(0, 1)": (stats.norm(1), stats.norm()),
    "N(0, 2²), N(0, 1)": (stats.norm(0, 2), stats.norm()),
    "gamma(3), gamma(2)": (stats.gamma(3), stats.gamma(2)),
    "t₃ + 1, t₃": (stats.t(3, 1), stats.t(3)),
}

if __name__ == "__main__":
    heading("Job; baseline", "exponents", "Baseline", "Ratio")
    for K in 3, 30:
        edited(K)
    heading("`quantise` at K = 16", "Time", "BFGS over the cuts", "Ratio", "Its 2B", "BFGS's 2B")
    for name, laws in PAIRS.items():
        jobs = (lambda f=f, laws=laws: f(*laws, 16) for f in (ex.quantise, by_bfgs))
        (ours, theirs), pair = map(seconds, jobs), ex.quantise(*laws, 16)
        values = 2 * ex.bhattacharyya(pair.mu, pair.pi), by_bfgs(*laws, 16)
        row(name, show(ours), show(theirs), f"{theirs / ours:.0f}×", *(f"{v:.10f}" for v in values))
