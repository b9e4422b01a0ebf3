"""Plain Monte Carlo against vectorised NumPy, and the growth of `detect`. About a minute."""

import numpy as np
from scipy.special import xlogy
from timing import heading, row, seconds, show

import exponents as ex

rng = np.random.default_rng(0)


def with_numpy(model, n, trials, batch=5000):
    laws = np.vstack([model.mu, np.tile(model.pi, (model.M - 1, 1))])
    errors = 0
    for _ in range(trials // batch):
        counts = rng.multinomial(n, laws, (batch, model.M))
        others = counts.sum(1, keepdims=True) - counts
        errors += np.count_nonzero((xlogy(counts, counts) + xlogy(others, others)).sum(2).argmax(1))
    return errors / trials


def trials_a_second(K, M):
    model = ex.Model(*rng.dirichlet(np.full(K, 20), 2), M)
    many = 10**8 // (M * K)

    def ours(workers):
        options = {"method": "plain", "trials": many, "workers": workers}
        return many / seconds(lambda: ex.error_probability(model, 100, **options), 2)

    one, two, theirs = ours(1), ours(2), 50_000 / seconds(lambda: with_numpy(model, 100, 50_000))
    row(K, M, f"{one:.2e}", f"{theirs:.2e}", f"{one / theirs:.1f}×", f"{two / one:.2f}×")


if __name__ == "__main__":
    heading("K", "M", "Trials a second", "NumPy", "Ratio", "Two workers")
    for K in 2, 10:
        for M in 3, 10:
            trials_a_second(K, M)

    heading("`detect` at K = 20: M", "With an outlier", "With none", "T = 5")
    for M in 10**2, 10**4, 10**5, 10**6:
        null = rng.multinomial(200, np.full(20, 0.05), M)
        planted = null.copy()
        planted[:5] = rng.multinomial(200, rng.dirichlet(np.ones(20)), 5)
        jobs = (planted, 1), (null, 1), (planted, 5)
        row(f"{M:,}", *(show(seconds(lambda job=job: ex.detect(*job, rng=0))) for job in jobs))
