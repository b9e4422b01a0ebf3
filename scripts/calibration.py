"""Whether the error bars and the p-values can be believed. It takes about twenty minutes."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from timing import heading, row

import exponents as ex
from exponents import atypicality as at

TWO, THREE = ([0.3, 0.7], [0.7, 0.3]), ([0.2, 0.3, 0.5], [0.5, 0.3, 0.2])
RARE = [0.5, 0.5], [0.95, 0.05]
FAR = [0.05, 0.15, 0.8], [0.8, 0.15, 0.05]
LETTERS = np.arange(1, 27) / 351

# A name, a model, n, and the truth: a known value, or how to get it. Plain runs need
# errors common enough that their own standard error is well under the 2% that is being checked.
CASES = [
    ("K = 2, M = 3", ex.Model(*TWO, 3), 1000, "exact"),
    ("K = 3, M = 3", ex.Model(*THREE, 3), 25, "exact"),
    ("K = 3, M = 30", ex.Model(*THREE, 30), 300, 6.504e-17),
    ("K = 26, M = 5", ex.Model(LETTERS, LETTERS[::-1], 5), 45, "plain"),
    ("T = 2, M = 5", ex.Model(*TWO, 5, 2), 60, "exact"),
    ("1 to 2 outliers, M = 5", ex.Model(*TWO, 5, 2, at_most=True), 50, "exact"),
    ("π known", ex.Model(*TWO, 3, known="pi"), 500, "exact"),
    ("non-convex, K = 2, M = 5", ex.Model(*RARE, 5), 60, "exact"),
    ("non-convex, K = 3, M = 20", ex.Model(*FAR, 20), 8, "plain"),
]


def coverage(case):
    name, model, n, truth = case
    if isinstance(truth, str):
        trials = 10**10 // (model.M * len(model.pi)) if truth == "plain" else None
        truth = ex.error_probability(model, n, method=truth, trials=trials, rng=1000).value
    runs = [ex.error_probability(model, n, method="importance", rng=seed) for seed in range(100)]
    covered = sum(abs(run.value - truth) <= 2 * run.relative_error * run.value for run in runs)
    return name, n, f"{truth:.3g}", covered, f"{np.mean([run.value for run in runs]) / truth:.3f}"


def false_alarms(case):
    name, K, lengths, options = case
    rng = np.random.default_rng(0)
    tables = rng.multinomial(lengths, rng.dirichlet(np.ones(K)), (4000, len(lengths)))
    p = np.array([ex.detect(table, rng=rng, **options).p_value for table in tables])
    return name, f"{(p <= 0.05).mean():.4f}", f"{(p <= 0.01).mean():.4f}"


NULLS = [
    ("K = 2, M = 3, n = 20", 2, [20] * 3, {}),
    ("K = 10, M = 10, n = 500", 10, [500] * 10, {}),
    ("sparse: K = 100, M = 8, n = 30", 100, [30] * 8, {}),
    ("lengths 5 to 5,000, K = 20", 20, [5, 20, 50, 200, 1000, 5000], {}),
    ("1 to 3 outliers, K = 5, M = 9", 5, [40] * 9, {"T": 3, "at_most": True}),
]

SERIES = 300


def cries_wolf(law):
    """The share of typical series of 500 samples that show a stretch, at the default level."""
    rng, shares = np.random.default_rng(0), []
    gaussian = isinstance(law, at.Gaussian)
    options = {"change": law.change} if gaussian else {}
    fits = [
        (500, 20 * SERIES, lambda _: law),
        (500, SERIES, lambda _: law.fit(law.draw(50, rng), **options)),
        (500, SERIES, lambda x: law.fit(x, robust=True, **options)),
        (50, SERIES, lambda x: law.fit(x, robust=True, **options)),
    ]
    for n, count, fit in fits:
        series = (law.draw(n, rng) for _ in range(count))
        shares.append(f"{np.mean([bool(at.scan(x, fit(x))) for x in series]):.3f}")
    return f"{law.change}, d = {len(law.mean)}" if gaussian else f"{len(law.p)} symbols", *shares


LAWS = [at.Categorical([0.5, 0.5]), at.Categorical(np.arange(1, 9) / 36)] + [
    at.Gaussian(np.zeros(d), np.eye(d), change)
    for change in ("mean", "covariance", "both")
    for d in (1, 8)
]

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        heading("Importance sampling", "n", "Truth", "Covered of 100 (target 88)", "Mean / truth")
        for cells in pool.map(coverage, CASES):
            row(*cells)
        heading("No outlier, 4,000 tables", "Share with p ≤ 0.05", "Share with p ≤ 0.01")
        for cells in pool.map(false_alarms, NULLS):
            row(*cells)
        heading(
            "Typical series with a stretch (limit 0.01)",
            "Given",
            "Fitted to 50",
            "To itself",
            "To itself, n = 50",
        )
        for cells in pool.map(cries_wolf, LAWS):
            row(*cells)
