"""Time and peak memory of each call at a usual size and at ten times that. About three minutes."""

import tracemalloc

import numpy as np
from timing import heading, row, seconds, show

import exponents as ex
from exponents import atypicality as at

rng = np.random.default_rng(0)
PAIR, RARE = ([0.3, 0.7], [0.7, 0.3]), ([0.5, 0.5], [0.95, 0.05])


def laws(K, *shape):
    return rng.dirichlet(np.full(K, 3), (*shape, 2)).swapaxes(0, len(shape))


def rare_events(K):
    mu, pi = laws(K)
    return ex.Model(mu, np.append(0.95, 0.05 * pi[1:] / pi[1:].sum()), 20)


def distinct(M):
    mu, pi = laws(10, M)
    return ex.Model(mu, pi[0], M, 5, distinct=True)


def counts(M):
    return rng.multinomial(200, np.full(20, 0.05), M)


def importance(model, n):
    return ex.error_probability(model, n, method="importance", trials=20_000, rng=0)


# What grows, its usual size, the function, and a maker of its arguments.
JOBS = [
    ("`kl`: K", 10**5, ex.kl, laws),
    ("`chernoff`: K", 10**5, ex.chernoff, laws),
    ("`gl_exponent`: K", 10**4, ex.gl_exponent, lambda K: [ex.Model(*laws(K), 10)]),
    ("`gl_exponent`: values of M", 10**4, ex.gl_exponent, lambda P: [ex.Model(*PAIR, range(3, P))]),
    (
        "`gl_exponent`: binary pairs, both regimes",
        10**3,
        ex.gl_exponent,
        lambda P: [ex.Model(*rng.dirichlet([1, 1], (2, P)), 10)],
    ),
    (
        "`gl_exponent`: non-convex values of M",
        10**3,
        ex.gl_exponent,
        lambda P: [ex.Model(*RARE, range(3, P))],
    ),
    ("`gl_exponent`: non-convex K", 10**3, ex.gl_exponent, lambda K: [rare_events(K)]),
    ("`gl_exponent`: T", 10**3, ex.gl_exponent, lambda T: [ex.Model(*PAIR, 3 * T, T)]),
    (
        "`gl_exponent`: T with `at_most` (T³ events)",
        10,
        ex.gl_exponent,
        lambda T: [ex.Model(*PAIR, 3 * T, T, at_most=True)],
    ),
    ("`gl_exponent`: distinct laws", 10**3, ex.gl_exponent, lambda M: [distinct(M)]),
    ("`optimal_exponent`: distinct laws", 10**3, ex.optimal_exponent, lambda M: [distinct(M)]),
    ("`gl_lower_bound`: K", 10**4, ex.gl_lower_bound, lambda K: [ex.Model(*laws(K), 1000)]),
    ("`sanov`: K", 10**4, ex.sanov, lambda K: [laws(K)[0], rng.random(K), 0.6]),
    ("`hoeffding`, 101 rates: K", 10**3, ex.hoeffding, laws),
    ("`error_probability`, 20,000 trials: M", 30, importance, lambda M: [ex.Model(*PAIR, M), 300]),
    (
        "`error_probability`, 20,000 trials: n",
        10**3,
        importance,
        lambda n: [ex.Model(*PAIR, 10), n],
    ),
    (
        "`error_probability`, 20,000 trials: K",
        5,
        importance,
        lambda K: [ex.Model(*laws(K), 10), 500],
    ),
    ("`cross_check`: M", 10, ex.cross_check, lambda M: [ex.Model(*PAIR, M)]),
    ("`sample_size`: M", 10, ex.sample_size, lambda M: [ex.Model(*PAIR, M), 1e-6]),
    ("`count_symbols`: strings of 1,000", 10**3, ex.count_symbols, lambda M: [["abcde" * 200] * M]),
    ("`detect`: M", 10**5, ex.detect, lambda M: [counts(M)]),
    ("`fit` and `scan`: samples", 10**5, at.scan, lambda n: [rng.standard_normal(n)]),
]


def cost(function, arguments):
    time = seconds(lambda: function(*arguments), 0.3)
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{show(time)}, {peak / 1e6:.3g} MB"


if __name__ == "__main__":
    heading("Call: what grows", "Size", "At that size", "At ten times it")
    for name, size, function, make in JOBS:
        row(name, f"{size:,}", *(cost(function, make(factor * size)) for factor in (1, 10)))
