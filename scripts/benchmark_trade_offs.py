"""The reject curve against a parametrised cvxpy problem, and `stopping_time` against NumPy."""

import cvxpy as cp
import numpy as np
from baselines import D
from scipy.special import gammaln, logsumexp, xlogy
from timing import heading, ratio, seconds

import exponents as ex

rng = np.random.default_rng(0)


def race(name, mu, pi, M, shares):
    (a, b, r), m, cap = (cp.Variable(len(mu)) for _ in range(3)), M - 2, cp.Parameter()
    caps = [D(q, (q + m * r) / (m + 1)) + m * D(r, (q + m * r) / (m + 1)) <= cap for q in (a, b)]
    cost = cp.Minimize(D(a, mu) + D(b, pi) + m * D(r, pi))
    problem = cp.Problem(cost, [*(cp.sum(q) == 1 for q in (a, b, r)), *caps])
    rates = ex.sequential_exponent(ex.Model(mu, pi, M)).value * shares

    def theirs():
        return [problem.solve(cp.CLARABEL) for cap.value in rates]

    def ours():
        return ex.reject_exponent(ex.Model(mu, pi, M), rates).value

    np.testing.assert_allclose(theirs(), ours(), rtol=1e-2, atol=1e-6)
    ratio(f"{name}; parametrised cvxpy", seconds(ours), seconds(theirs))


def log_kt(c):
    K = c.shape[-1]
    return (gammaln(c + 0.5) - gammaln(0.5)).sum(-1) + gammaln(K / 2) - gammaln(c.sum(-1) + K / 2)


def with_numpy(model, error, trials):
    """The same rule, with its three likeliest terms, on all the running trials at once."""
    M, K = model.M, len(model.pi)
    edges = np.cumsum([model.mu, *[model.pi] * (M - 1)], 1)[:, :-1]
    counts, suspected, total = np.zeros((trials, M, K)), np.ones((trials, M), bool), 0
    while len(counts):
        total += len(counts)
        counts += (rng.random((len(counts), M, 1)) >= edges).sum(2, keepdims=True) == np.arange(K)
        rest = counts.sum(1, keepdims=True) - counts
        fit = xlogy(rest, rest / rest.sum(2, keepdims=True)).sum(2)
        top = np.argsort(fit + xlogy(counts, counts).sum(2))[:, -3:]
        rows = np.take_along_axis(counts, top[..., None], 1)[:, None]
        terms = log_kt(rows) + log_kt(np.maximum(rest[:, :, None] - rows, 0))
        terms[top[:, None] == np.arange(M)[:, None]] = -np.inf
        suspected &= logsumexp(terms, 2) - fit < np.log((M - 1) / error)
        going = suspected.sum(1) > 1
        counts, suspected = counts[going], suspected[going]
    return total / trials


if __name__ == "__main__":
    heading("Job; baseline", "exponents", "Baseline", "Ratio")
    for K in 2, 5:
        pair = rng.dirichlet(np.full(K, 5), 2)
        race(f"100 rates, K = {K}", *pair, 5, np.linspace(0.01, 0.99, 100))
    race("One rate, K = 1,000", *rng.dirichlet(np.full(1000, 5), 2), 5, np.array([0.3]))
    for K, M in (2, 3), (10, 10):
        model = ex.Model(law := np.arange(1, K + 1) / (K * (K + 1) / 2), law[::-1], M)
        ours = seconds(lambda m=model: ex.stopping_time(m, 1e-6, trials=2000))
        theirs = seconds(lambda m=model: with_numpy(m, 1e-6, 2000))
        ratio(f"`stopping_time`, K = {K}, M = {M}; NumPy", ours, theirs)
