"""Three other ways to solve Theorem 2 globally, for the benchmark to race against."""

import heapq
import itertools
import time

import cvxpy as cp
import numpy as np
from baselines import D, scatter, three_cells
from scipy.optimize import minimize
from scipy.special import log_softmax, rel_entr, xlogy


def cvxpy_boxes(mu, pi, M, seconds):
    """Branch and bound with one solve a box, of a parametrised problem that is built once.

    It returns the relative gap that is left when the search closes or the time is up.
    """
    deadline, K, m = time.perf_counter() + seconds, len(mu), M - 2
    a, b, r = (cp.Variable(K) for _ in range(3))
    lo, hi, intercept, slope = (cp.Parameter(K) for _ in range(4))
    v, w, s = (b + m * r) / (m + 1), (a + m * r) / (m + 1), cp.Variable()
    limits = [cp.sum(q) == 1 for q in (a, b, r)]
    limits += [s >= D(a, w) + m * D(r, w), s >= D(b, v) + m * D(r, v)]
    limits += [s <= intercept @ v + slope @ b, cp.multiply(lo, v) <= b, b <= cp.multiply(hi, v)]
    problem = cp.Problem(cp.Minimize(D(a, mu) + (m + 1) * D(v, pi) + s), limits)

    def phi(t):  # the share t is b/v, which is of order 1 at any M
        return xlogy(t, t) + xlogy(m + 1 - t, (m + 1 - t) / m)

    def local(start):
        x = three_cells(mu, pi, M, np.maximum(start, 1e-12)).x.reshape(3, K)
        feasible = scatter(x[0], x[2], m) <= scatter(x[1], x[2], m) + 1e-9
        feasible &= np.allclose(x.sum(1), 1, rtol=1e-9)
        return rel_entr(x, [mu, pi, pi]).sum(1) @ [1, 1, m] if feasible else np.inf

    upper, order = -2 * np.log(np.sqrt(mu) @ np.sqrt(pi)), itertools.count()
    boxes = [(0.0, next(order), np.zeros(K), np.full(K, m + 1.0))]
    for solved in itertools.count(1):
        if not boxes or boxes[0][0] >= upper * (1 - 1e-6) or time.perf_counter() > deadline:
            return max(1 - boxes[0][0] / upper, 0) if boxes else 0.0
        bound, _, lo.value, hi.value = heapq.heappop(boxes)
        if (hi.value - lo.value).min() < 1e-12:  # stalled at the solver's tolerance
            return 1 - bound / upper
        slope.value = (phi(hi.value) - phi(lo.value)) / (hi.value - lo.value)
        intercept.value = phi(lo.value) - slope.value * lo.value
        try:
            problem.solve(cp.CLARABEL)
        except cp.SolverError:
            return 1 - bound / upper
        if b.value is None or problem.solution.opt_val >= upper * (1 - 1e-6):
            continue
        if solved & (solved - 1) == 0:  # a local search after 1, 2, 4, … boxes
            upper = min(upper, local(np.concatenate([a.value, b.value, r.value])))
        t = np.clip(b.value / np.maximum(v.value, 1e-300), lo.value, hi.value)
        y = np.argmax(v.value * (intercept.value + slope.value * t - phi(t)))
        rim = 0.02 * (hi.value[y] - lo.value[y])
        cut, here = np.clip(t[y], lo.value[y] + rim, hi.value[y] - rim), np.arange(K) == y
        for box in (
            (lo.value, np.where(here, cut, hi.value)),
            (np.where(here, cut, lo.value), hi.value),
        ):
            heapq.heappush(boxes, (problem.solution.opt_val, next(order), *box))
    raise AssertionError


def scip(mu, pi, M, seconds):
    """SCIP on the three-cell program. It returns the relative gap that is left."""
    from pyscipopt import Model, log, quicksum

    model, K, m = Model(), len(mu), M - 2
    model.hideOutput()
    a, b, r, v, w = ([model.addVar(lb=1e-9, ub=1) for _ in range(K)] for _ in range(5))

    def negentropy(q):
        return quicksum(x * log(x) for x in q)

    def divergence(q, p):
        return negentropy(q) - quicksum(x * float(np.log(y)) for x, y in zip(q, p, strict=True))

    for q in a, b, r:
        model.addCons(quicksum(q) == 1)
    for y in range(K):
        model.addCons((m + 1) * v[y] == b[y] + m * r[y])
        model.addCons((m + 1) * w[y] == a[y] + m * r[y])
    model.addCons(
        negentropy(a) - (m + 1) * negentropy(w) <= negentropy(b) - (m + 1) * negentropy(v)
    )
    cost = model.addVar(lb=0)
    model.addCons(cost >= divergence(a, mu) + divergence(b, pi) + m * divergence(r, pi))
    model.setObjective(cost)
    model.setParams({"limits/time": seconds, "limits/gap": 1e-6})
    try:
        model.optimize()
    except Exception:  # the class that it raises when its LP solver gives up
        return 1.0
    return 1 - model.getDualbound() / model.getPrimalbound()


def _local_minimum(mu, pi, M, start):
    """SLSQP in scaled logits, which copes with large M. It returns inf if it ends infeasible."""
    m, log_p = M - 2, np.log([mu, pi, pi])
    n = np.array([[1], [1], [m]])
    scale = 1 / np.sqrt(n * np.maximum(start, 1e-3))

    def with_gradient(u, slopes):
        logs = log_softmax(u.reshape(3, -1) * scale, 1)
        q, g = np.exp(logs), slopes(logs)
        centred = g - (q * g).sum(1, keepdims=True)
        return (n * q * g).sum(), (n * q * centred * scale).ravel()

    def cost(u):
        return with_gradient(u, lambda logs: logs - log_p)

    def margin(u):
        def slopes(logs):
            w, v = np.logaddexp(logs[:2], logs[2] + np.log(m)) - np.log(m + 1)
            return np.array([w - logs[0], logs[1] - v, w - v])

        return with_gradient(u, slopes)

    u = minimize(
        cost,
        (np.log(start) / scale).ravel(),
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda u: margin(u)[0], "jac": lambda u: margin(u)[1]},
        options={"ftol": 1e-11, "maxiter": 300},
    ).x
    return cost(u)[0] if margin(u)[0] > -1e-10 else np.inf


def many_starts(mu, pi, M, rng):
    """The least local minimum, from the tie and from up to 21 faces for the named type."""
    K, middle = len(mu), np.sqrt(mu * pi) / (np.sqrt(mu) @ np.sqrt(pi))
    rank = np.argsort(np.argsort(mu / pi))
    faces = [rank < k for k in range(1, min(K, 10))]
    faces += [rank == k for k in range(1, min(K, 5))]
    faces += [(rank == k) | (rank == 0) for k in range(2, min(K, 7))]
    faces += list(rng.random((3, K)) < 0.3)
    named = [middle, *(np.where(face, np.sqrt(pi), 1e-9) for face in faces)]
    return min(_local_minimum(mu, pi, M, np.array([middle, b / b.sum(), pi])) for b in named)
