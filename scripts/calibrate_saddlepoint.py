"""The saddlepoint against sampling, on random convex pairs with P ≤ 1e-6. Some five minutes."""

import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from timing import heading, row, seconds

import exponents as ex

SYMBOLS = 2, 3, 4, 5, 10, 30, 100, 300
SEQUENCES = 3, 4, 5, 8, 12, 100, 1000


def case(K, seed):
    """M, the saddlepoint over the sampled value, and its time over an exponent's."""
    rng = np.random.default_rng([K, seed])
    while True:
        laws, M = rng.dirichlet(np.full(K, rng.choice([0.5, 1, 3])), 2), rng.choice(SEQUENCES)
        model = ex.Model(*laws, M, known=rng.choice([None] * 9 + ["pi", "mu", "both"]))
        exponent = ex.gl_exponent(model)
        n = int((rng.choice([14, 20, 30, 60]) + np.log(M) + K**0.5) / exponent.value) + 1
        if not exponent.convex or n * M > 1e11:
            continue
        if (sampled := ex.error_probability(model, n, rng=rng)).value <= 1e-6:
            break
    start = time.perf_counter()
    found = ex.error_probability(model, n, method="saddlepoint")
    spent = time.perf_counter() - start
    one_call = seconds(lambda: ex.gl_exponent(ex.Model(*laws, M)), 0.005)
    return M, np.exp(found.log_value - sampled.log_value), spent / one_call


if __name__ == "__main__":
    heading("K", "Pairs", "Ratio, M ≤ 12", "M ≥ 100", "Exponent calls: median", "Most")
    with ProcessPoolExecutor() as pool:
        for K in SYMBOLS:
            count = 100 if K <= 30 else 25
            M, ratios, calls = np.transpose([*pool.map(case, [K] * count, range(count))])
            spans = (f"{r.min():.2f}–{r.max():.2f}" for r in (ratios[M <= 12], ratios[M > 12]))
            row(K, count, *spans, f"{np.median(calls):.0f}", f"{calls.max():.0f}")
