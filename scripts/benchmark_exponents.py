"""The exponents in the convex regime, against cvxpy and SLSQP. It takes about four minutes."""

import subprocess
import sys
import time
import warnings
from functools import partial

import numpy as np
from baselines import Theorem2, Theorem3, three_cells
from scipy.optimize import minimize
from timing import heading, ratio, row, seconds, show, with_bytecode

import exponents as ex
from exponents import programs

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
MU, PI = [0.3, 0.7], [0.7, 0.3]
CURVE = np.arange(11, 1011)


def gl(*arguments, **setting):
    return seconds(lambda: ex.gl_exponent(ex.Model(*arguments, **setting)))


def race(name, mu, pi, M):
    baseline, ours = Theorem2(mu, pi), gl(mu, pi, M)
    expected = np.atleast_1d(ex.gl_exponent(ex.Model(mu, pi, M)).value)
    methods = [
        ("root search", baseline.by_root_search),
        ("tuned root search", partial(baseline.by_root_search, tuned=True)),
        ("one solve", baseline.in_one_solve),
    ]
    for label, method in methods:
        np.testing.assert_allclose(method(np.max(M)), expected[-1], rtol=1e-3)
        theirs = seconds(lambda f=method: [f(m) for m in np.atleast_1d(M)], warm=False)
        ratio(f"{name}; cvxpy, {label}", ours, theirs)


def against_slsqp(K):
    """Our time and SLSQP's on a uniformly random pair in the convex regime, at a random M."""
    while True:
        job = *rng.dirichlet(np.ones(K), 2), round(10 ** rng.uniform(np.log10(3), 4))
        if ex.gl_exponent(ex.Model(*job)).convex:
            ours = seconds(lambda job=job: ex.gl_exponent(ex.Model(*job)), 0.02)
            # The loosest tolerance at which SLSQP is right to 1e-6 on two symbols.
            return ours, seconds(lambda job=job: three_cells(*job, tolerance=1e-8), 0.02)


def against_cvxpy():
    heading("Job; baseline", "exponents", "Baseline", "Ratio")
    race("Theorem 2, one call", MU, PI, 10)
    race("Theorem 2, 1,000 values of M", MU, PI, CURVE)
    race("Theorem 2, K = 1,000", *rng.dirichlet(np.full(1000, 5), 2), 10)
    bound = Theorem3(MU, PI)
    for name, M in ("one call", 100), ("1,000 values of M", CURVE):
        ours = seconds(lambda M=M: ex.gl_lower_bound(ex.Model(MU, PI, M)))
        ratio(
            f"Theorem 3, {name}; cvxpy",
            ours,
            seconds(lambda M=M: [*map(bound, np.atleast_1d(M).tolist())]),
        )
    for K in 2, 3, 5, 10, 26:
        ours, theirs = np.median([against_slsqp(K) for _ in range(41)], axis=0)
        ratio(f"Theorem 2, one call, K = {K}; SLSQP on three cells", ours, theirs)

    with_bytecode()

    def process(*arguments):
        command = [sys.executable, *arguments]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)

    ours = process("-m", "exponents", "compare", "--mu", ".3,.7", "--pi", ".7,.3", "-M", "3,10,100")
    ratio("`exponents compare`, whole process; `import cvxpy`", ours, process("-c", "import cvxpy"))


def several_outliers():
    heading("Job", "Time", "Relative cost")
    five = gl(MU, PI, CURVE, 5)
    row("1,000 values of M at T = 5", show(five), f"{five / gl(MU, PI, CURVE):.1f} curves at T = 1")
    laws = rng.dirichlet(np.ones(10), 1001)
    single = gl(laws[1], laws[0], 1000)
    for name, mu in ("unrelated", laws[1:]), ("nearly equal", 0.99 * laws[1] + 0.01 * laws[1:]):
        assert ex.gl_exponent(ex.Model(mu, laws[0], 1000, 5, distinct=True)).certified
        t = gl(mu, laws[0], 1000, 5, distinct=True)
        row(f"1,000 {name} outlier laws, T = 5, K = 10", show(t), f"{t / single:.0f} single calls")


def wrong_answers():
    models = [
        ex.Model(*rng.dirichlet(np.ones(K), 2), M)
        for K in (2, 3, 5)
        for M in (3, 5, 10, 20)
        for _ in range(20)
    ]
    exact = [ex.gl_exponent(model).value for model in models]
    methods = {
        "the paper's program": lambda model: minimize(**programs.as_written(model)),
        "three cells": lambda model: three_cells(model.mu, model.pi, model.M),
    }
    heading(
        "SLSQP on",
        "Mean time",
        f"Wrong by over 1e-4, of {len(models)}",
        "Of those, reported as a success",
    )
    for name, method in methods.items():
        start = time.perf_counter()
        found = [method(model) for model in models]
        mean = (time.perf_counter() - start) / len(models)
        wrong = [f for f, value in zip(found, exact, strict=True) if abs(f.fun / value - 1) > 1e-4]
        row(name, show(mean), len(wrong), sum(f.success for f in wrong))


if __name__ == "__main__":
    against_cvxpy()
    several_outliers()
    wrong_answers()
