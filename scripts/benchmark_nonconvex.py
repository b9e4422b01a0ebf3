"""The non-convex regime: is it right, and how fast? It needs pyscipopt, and fifteen minutes."""

import time
import warnings
from itertools import islice

import numpy as np
from global_baselines import cvxpy_boxes, many_starts, scip
from timing import heading, ratio, row, seconds, show

import exponents as ex


def seeded_models():
    """Half of the pairs are uniform, and half have a symbol of π between 0.75 and 0.99."""
    rng = np.random.default_rng(0)
    for i in range(500):
        K, M = rng.integers(2, 27), round(10 ** rng.uniform(np.log10(3), 4))
        mu, pi = rng.dirichlet(np.ones(K), 2)
        if i % 2:
            top = rng.uniform(0.75, 0.99)
            pi = np.append(top, (1 - top) * rng.dirichlet(np.ones(K - 1)))
        yield ex.Model(mu, pi, M)


def few_symbols():
    """Uniform pairs on two and three symbols, of the non-convex regime."""
    rng = np.random.default_rng(1)
    while True:
        mu, pi = rng.dirichlet(np.ones(rng.integers(2, 4)), 2)
        model = ex.Model(mu, pi, round(10 ** rng.uniform(np.log10(3), 4)))
        if not ex.gl_exponent(model).convex:
            yield model


def timed(solve, model, limit):
    start = time.perf_counter()
    gap = solve(model.mu, model.pi, model.M, limit)
    return time.perf_counter() - start, gap


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    models = list(seeded_models())
    results = [ex.gl_exponent(model) for model in models]
    hard = [model for model, result in zip(models, results, strict=True) if not result.convex]

    heading("Non-convex; baseline", "exponents", "Baseline", "Ratio")
    small = list(islice(few_symbols(), 60))
    ratio(
        "Median of 60 pairs at K = 2 and 3; a cvxpy solve a box",
        np.median([seconds(lambda m=m: ex.gl_exponent(m), 0.05) for m in small]),
        np.median([timed(cvxpy_boxes, model, 2)[0] for model in small]),
    )
    ours = np.array([seconds(lambda m=m: ex.gl_exponent(m), 1e-3, warm=False) for m in hard])
    theirs, gaps = np.array([timed(cvxpy_boxes, model, 2) for model in hard]).T
    ratio(f"Median of {len(hard)} pairs; a cvxpy solve a box", np.median(ours), np.median(theirs))
    curve = [ex.Model([0.5, 0.5], [0.95, 0.05], M) for M in range(3, 1001)]
    whole = seconds(lambda: ex.gl_exponent(ex.Model([0.5, 0.5], [0.95, 0.05], range(3, 1001))))
    ratio("M = 3…1,000; the same", whole, sum(timed(cvxpy_boxes, m, 2)[0] for m in curve))

    heading("Solver", "Pairs", "Closed to 1e-6", "Slowest", "Median gap")
    row("exponents", 500, sum(r.certified for r in results), show(ours.max()), "–")
    row("cvxpy boxes, 2 s each", len(hard), (gaps <= 1e-6).sum(), show(theirs.max()), "–")
    times, gaps = np.array([timed(scip, model, 5) for model in [curve[2], curve[17], *hard[:4]]]).T
    row(
        "SCIP, 5 s each",
        len(gaps),
        (gaps <= 1e-6).sum(),
        show(times.max()),
        f"{np.median(gaps):.0%}",
    )

    rng = np.random.default_rng(1)
    found = np.array([many_starts(model.mu, model.pi, model.M, rng) for model in models])
    above = found / [result.lower for result in results] - 1
    heading("SLSQP from many starts", "Within 1e-5 of `lower`", "Within 1e-3", "Beat `lower`")
    row("500 pairs", (above < 1e-5).sum(), (above < 1e-3).sum(), (above < -1e-8).sum())
