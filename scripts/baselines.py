"""What a careful user would write without this package, for the benchmarks to race against."""

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import rel_entr


def D(q, p):
    return cp.sum(cp.rel_entr(q, p))


class Theorem2:
    """A parametrised cvxpy problem, built once: the Lagrangian, or the dual in one solve."""

    def __init__(self, mu, pi):
        self.mu, self.pi = np.asarray(mu), np.asarray(pi)
        self.a, self.b, self.r, v, w = (cp.Variable(len(mu)) for _ in range(5))
        a, b, r = self.a, self.b, self.r
        self.weights = cp.Parameter(5, nonneg=True)
        self.m = cp.Parameter(nonneg=True)
        constraints = [cp.sum(q) == 1 for q in (a, b, r)]
        constraints += [v + self.m * v == b + self.m * r, w + self.m * w == a + self.m * r]
        terms = [D(b, pi), D(r, pi), D(v, pi), D(a, w), D(r, w)]
        lagrangian = D(a, mu) + sum(self.weights[i] * term for i, term in enumerate(terms))
        self.lagrangian = cp.Problem(cp.Minimize(lagrangian), constraints)
        F = terms[0] + self.m * terms[1]
        G = (self.m + 1) * terms[2] + terms[3] + self.m * terms[4]
        self.dual = cp.Problem(cp.Minimize(D(a, mu) + cp.maximum(F, G)), constraints)

    def by_root_search(self, M, tuned=False):
        """Tuned, it brackets λ by the close-pair theory and stops as early as it can."""
        m = self.m.value = M - 2

        def violation(lam):
            self.weights.value = [1 - lam, (1 - lam) * m, lam * (m + 1), lam, lam * m]
            self.lagrangian.solve(cp.CLARABEL)
            a, b, r = (np.maximum(q.value, 0) for q in (self.a, self.b, self.r))
            return scatter(a, r, m) - scatter(b, r, m)

        low, tolerance = (max(0.3, 1 - 3 / M), 1e-4 / M) if tuned else (0, 1e-8)
        brentq(violation, low, 1, xtol=tolerance)
        return self.lagrangian.solution.opt_val

    def in_one_solve(self, M):
        self.m.value = M - 2
        return self.dual.solve(cp.CLARABEL)


class Theorem3:
    def __init__(self, mu, pi):
        q, self.radius = cp.Variable(len(mu)), cp.Parameter(nonneg=True)
        self.numerator = -2 * np.log(np.sqrt(mu) @ np.sqrt(pi)) - np.log(min(pi))
        self.problem = cp.Problem(
            cp.Maximize(np.sqrt(mu) @ cp.sqrt(q)), [cp.sum(q) == 1, D(q, pi) <= self.radius]
        )

    def __call__(self, M):
        self.radius.value = self.numerator / (M - 1)
        return -2 * np.log(self.problem.solve(cp.CLARABEL))


def capped_dual(mu, pi, M, cap):
    """Build and solve Theorem 2's dual, with a cap on the missed type's first entry."""
    (a, b, r), m = (cp.Variable(len(mu)) for _ in range(3)), M - 2
    v, w = (b + m * r) / (m + 1), (a + m * r) / (m + 1)
    F, G = D(b, pi) + m * D(r, pi), (m + 1) * D(v, pi) + D(a, w) + m * D(r, w)
    constraints = [*(cp.sum(q) == 1 for q in (a, b, r)), a[0] <= cap]
    return cp.Problem(cp.Minimize(D(a, mu) + cp.maximum(F, G)), constraints).solve(cp.CLARABEL)


def scatter(q, r, m):
    mean = (q + m * r) / (m + 1)
    return rel_entr(q, mean).sum() + m * rel_entr(r, mean).sum()


def three_cells(mu, pi, M, start=None, tolerance=1e-12):
    """SLSQP on the three-cell program, with exact gradients."""
    K, m = len(mu), M - 2
    p, n = np.concatenate([mu, pi, pi]), np.repeat([1, 1, m], K)
    sums = np.kron(np.eye(3), np.ones(K))

    def cost(x):
        logs = n * np.log(x / p)
        return x @ logs, logs + n

    def slopes(x):
        a, b, r = x.reshape(3, K)
        v, w = (b + m * r) / (m + 1), (a + m * r) / (m + 1)
        return n * np.log(np.concatenate([w / a, b / v, w / v]))

    return minimize(
        cost,
        p if start is None else start,
        jac=True,
        method="SLSQP",
        bounds=[(1e-12, 1)] * (3 * K),
        constraints=[
            {"type": "eq", "fun": lambda x: sums @ x - 1, "jac": lambda x: sums},
            {"type": "ineq", "fun": lambda x: x @ slopes(x), "jac": slopes},
        ],
        options={"ftol": tolerance, "maxiter": 500},
    )


def _others(types):
    return (types.sum(-2, keepdims=True) - types) / (types.shape[-2] - 1)


def _median(types):
    median = np.median(types, axis=-2, keepdims=True)
    return median / np.maximum(median.sum(-1, keepdims=True), 1e-300)


SCORES = {
    "mean": lambda g: rel_entr(g, g.mean(-2, keepdims=True)).sum(-1),
    "median": lambda g: rel_entr(g, _median(g)).sum(-1),
    "leave-one-out": lambda g: rel_entr(g, _others(g)).sum(-1),
    "mmd": lambda g: ((g - _others(g)) ** 2).sum(-1),
}
"""The named tests, on types of shape (…, M, K)."""


def many_starts(score, mu, pi, M, starts=24, T=1, seed=0):
    """SLSQP over all M types, with exact gradients for all but the score."""
    rng, K = np.random.default_rng(seed), len(mu)
    p, sums = np.vstack([[mu] * T, [pi] * (M - T)]), np.kron(np.eye(M), np.ones(K))

    def cost(x):
        logs = np.log(x / p.ravel())
        return x @ logs, logs + 1

    def lead(x):
        scores = score(x.reshape(M, K))
        return scores[T] - scores[0]

    constraints = [
        {"type": "eq", "fun": lambda x: sums @ x - 1, "jac": lambda x: sums},
        {"type": "ineq", "fun": lead},
    ]
    best = np.inf
    for _ in range(starts):
        start = 0.7 * p + 0.3 * rng.dirichlet(np.ones(K), M)
        found = minimize(
            cost, start.ravel(), jac=True, method="SLSQP", bounds=[(1e-12, 1)] * (M * K),
            constraints=constraints, options={"ftol": 1e-10, "maxiter": 200},
        )  # fmt: skip
        if lead(found.x) > -1e-8 and np.abs(sums @ found.x - 1).max() < 1e-8:
            best = min(best, found.fun)
    return best
