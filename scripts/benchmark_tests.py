"""The named tests: their exponents against SLSQP, and their simulation against NumPy."""

import numpy as np
from baselines import SCORES, many_starts
from timing import heading, ratio, row, seconds, show

import exponents as ex

rng = np.random.default_rng(0)
PAIRS = rng.dirichlet(np.full(3, 2), (5, 2))


def with_numpy(score, model, n, trials, batch=5000):
    laws = np.vstack([model.mu, np.tile(model.pi, (model.M - 1, 1))])
    tables = (rng.multinomial(n, laws, (batch, model.M)) for _ in range(trials // batch))
    return sum(np.count_nonzero(score(counts / n).argmax(1)) for counts in tables) / trials


def exponent_time(name, M):
    jobs = (lambda pair=pair: ex.error_exponent(ex.Model(*pair, M), name) for pair in PAIRS)
    return np.mean([seconds(job, 0.1) for job in jobs])


def race(name, score):
    jobs = (lambda pair=pair: many_starts(score, *pair, 5) for pair in PAIRS)
    theirs = np.mean([seconds(job, 0.1, warm=False) for job in jobs])
    ratio(f"{name}: exponent; SLSQP from 24 starts", exponent_time(name, 5), theirs)
    model, trials = ex.Model(*PAIRS[0], 5), 500_000
    ours = seconds(
        lambda: ex.error_probability(model, 100, method="plain", trials=trials, test=name)
    )
    ratio(
        f"{name}: 500,000 trials; NumPy",
        ours,
        seconds(lambda: with_numpy(score, model, 100, trials)),
    )


if __name__ == "__main__":
    heading("K = 3, M = 5; baseline", "exponents", "Baseline", "Ratio")
    for name, score in SCORES.items():
        race(name, score)
    heading("Exponent", "M = 5", "M = 30", "M = 1,000")
    for name in SCORES:
        row(name, *(show(exponent_time(name, M)) for M in (5, 30, 1000)))
