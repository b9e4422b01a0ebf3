"""Chains: the GL exponent against SLSQP, plain trials against NumPy, and `detect(order=1)`."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import rel_entr, xlogy
from timing import heading, ratio, row, seconds, show

import exponents as ex

rng = np.random.default_rng(0)


def random_chain(K, concentration=3.0, rng=rng):
    return ex.Chain(rng.dirichlet(np.full(K, concentration), K) * 0.999 + 0.001 / K)


def by_slsqp(mu, pi, M, starts=8):
    """On the laws of a transition, with equal marginals as constraints."""
    K = len(mu)

    def divergence(q, P):
        return rel_entr(q, q.sum(1, keepdims=True) * P).sum()

    def scatter(q, rest):
        pool = q + (M - 2) * rest
        pool /= pool.sum(1, keepdims=True)
        return divergence(q, pool) + (M - 2) * divergence(rest, pool)

    def cost(x):
        a, b, c = x.reshape(3, K, K)
        typical = divergence(b, pi.transitions) + (M - 2) * divergence(c, pi.transitions)
        return divergence(a, mu.transitions) + typical

    def errs(x):
        a, b, c = x.reshape(3, K, K)
        return scatter(b, c) - scatter(a, c)

    def is_stationary(x):
        q = x.reshape(3, K, K)
        return np.append((q.sum(1) - q.sum(2))[:, 1:], q.sum((1, 2)) - 1)

    constraints = {"type": "ineq", "fun": errs}, {"type": "eq", "fun": is_stationary}
    found = [
        minimize(
            cost,
            np.ravel([random_chain(K, 1).pairs, random_chain(K, 1).pairs, pi.pairs]),
            method="SLSQP",
            bounds=[(1e-12, 1)] * (3 * K * K),
            constraints=constraints,
            options={"ftol": 1e-9, "maxiter": 500},
        )
        for _ in range(starts)
    ]
    return min((f.fun for f in found if f.success), default=np.inf)


def by_numpy(mu, pi, M, n, trials):
    rng = np.random.default_rng(0)  # its own, since how often it runs depends on the clock
    K = len(mu)
    edges = np.array([mu.transitions, pi.transitions]).cumsum(2).reshape(2 * K, K)[:, :-1]
    kinds = K * (np.arange(M) > 0)
    states = np.column_stack([rng.choice(K, trials, p=c.stationary) for c in [mu, *[pi] * (M - 1)]])
    counts = np.zeros(trials * M * K * K, np.int32)
    firsts = K * K * np.arange(trials * M).reshape(trials, M)
    for _ in range(n - 1):
        u = rng.random(states.shape)
        following = sum(u > edges[:, y].take(kinds + states) for y in range(K - 1))
        counts[firsts + K * states + following] += 1
        states = following
    N = counts.reshape(trials, M, K, K)
    scores = sum(
        xlogy(part, part / np.maximum(part.sum(3, keepdims=True), 1)).sum((2, 3))
        for part in (N, N.sum(1, keepdims=True) - N)
    )
    return np.mean(scores.argmax(1) != 0)


def rates(K, n, M, tables=500):
    """The outlier has the others' shares of the letters, and stays put more often."""
    rng = np.random.default_rng([K, n, M])
    typical = random_chain(K, rng=rng)
    outlying = ex.Chain(0.85 * typical.transitions + 0.15 * np.eye(K))

    def found(last):
        return ex.detect([c.draw(n, rng) for c in [*[typical] * (M - 1), last]], order=1)

    null = [found(typical) for _ in range(tables)]
    planted = [found(outlying) for _ in range(tables // 4)]
    for name in "p_value", "p_value_iid":
        yield f"{np.mean([getattr(f, name) <= 0.05 for f in null]):.1%}"
        hits = [getattr(f, name) <= 0.05 and f.outliers == [M - 1] for f in planted]
        yield f"{np.mean(hits):.0%}"


if __name__ == "__main__":
    heading("Job; baseline", "exponents", "Baseline", "Ratio")
    pairs = [(random_chain(4), random_chain(4)) for _ in range(5)]
    ours = np.median([seconds(lambda p=p: ex.gl_exponent(ex.Model(*p, 6))) for p in pairs])
    theirs = np.median([seconds(lambda p=p: by_slsqp(*p, 6), warm=False) for p in pairs])
    ratio("GL exponent at K = 4, M = 6; SLSQP from 8 starts", ours, theirs)
    for K in 2, 4:
        pair = random_chain(K), random_chain(K)
        model = ex.Model(*pair, 5)
        ours = seconds(lambda m=model: ex.error_probability(m, 300, method="plain", trials=20_000))
        theirs = seconds(lambda pair=pair: by_numpy(*pair, 5, 300, 20_000))
        ratio(f"20,000 plain trials at K = {K}, M = 5, n = 300; NumPy", ours, theirs)
    model = ex.Model(random_chain(26), random_chain(26), 10)
    row("GL exponent at K = 26", show(seconds(lambda: ex.gl_exponent(model))), "–", "–")

    heading("Skewed pairs, K = 2 and 3", "SLSQP cheaper by over 0.5%", "By at most")
    excesses = []
    for K, M in zip([2, 3] * 20, rng.choice([3, 5, 20, 200], 40), strict=True):
        pair = random_chain(K, 0.5), random_chain(K, 0.5)
        excesses.append(ex.gl_exponent(ex.Model(*pair, M)).value / by_slsqp(*pair, M) - 1)
    row(len(excesses), np.sum(np.array(excesses) > 0.005), f"{max(excesses):.1%}")

    heading("At 5%", "`p_value`: false alarms", "Power", "`p_value_iid`: false alarms", "Power")
    for K, n, M in (2, 500, 5), (4, 30, 10), (4, 500, 10), (12, 300, 8):
        row(f"K = {K}, {M} rows of {n}", *rates(K, n, M))
