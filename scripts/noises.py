"""Typical series of many kinds, for the calibration of the scan."""

import numpy as np
from scipy.signal import lfilter


def autoregression(*phi, innovations=lambda rng, n: rng.standard_normal(n)):
    return lambda rng, n: lfilter([1], [1, *-np.array(phi)], innovations(rng, n + 500))[500:]


def poisson(rate):
    return lambda rng, n: rng.poisson(rate, n).astype(float)


def rounded(sd):
    return lambda rng, n: np.rint(rng.normal(20.3, sd, n)) / 10


def cycle(period):
    return lambda rng, n: 2 * np.sin(2 * np.pi * np.arange(n) / period) + rng.standard_normal(n)


def chain(stay, K):
    def draw(rng, n):
        moves = (rng.random(n) > stay) * rng.integers(1, K, n)
        return np.array(list("abcdefgh"))[moves.cumsum() % K]

    return draw


def three_columns(rng, n):
    x = np.column_stack([autoregression(phi)(rng, n) for phi in (0, 0.5, 0.8)])
    return x + x[:, [1, 2, 0]] / 2


def garch(rng, n):
    x = rng.standard_normal(n)
    variance = 1.0
    for t in range(n):
        x[t] *= np.sqrt(variance)
        variance = 0.02 + 0.1 * x[t] ** 2 + 0.88 * variance
    return x


NOISES = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "AR(1) at 0.5": autoregression(0.5),
    "AR(1) at 0.8": autoregression(0.8),
    "AR(1) at 0.95": autoregression(0.95),
    "AR(2) at 1.2, −0.5": autoregression(1.2, -0.5),
    "AR(1) at 0.7, with t₄ innovations": autoregression(
        0.7, innovations=lambda rng, n: rng.standard_t(4, n)
    ),
    "AR(1) at 0.9, plus noise": lambda rng, n: autoregression(0.9)(rng, n) + rng.normal(0, 2, n),
    "t₃": lambda rng, n: rng.standard_t(3, n),
    "t₈": lambda rng, n: rng.standard_t(8, n),
    "log-normal": lambda rng, n: rng.lognormal(0, 0.7, n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "Pareto, of index 3": lambda rng, n: rng.pareto(3, n),
    "GARCH(1, 1)": garch,
    "a random walk": lambda rng, n: rng.standard_normal(n).cumsum(),
    "AR(1) at 0.98, plus gamma noise": lambda rng, n: (
        autoregression(0.98)(rng, n) / 5 + rng.gamma(2, size=n)
    ),
    "uniform": lambda rng, n: rng.random(n),
    "Poisson(0.05)": poisson(0.05),
    "Poisson(2)": poisson(2),
    "Poisson(20)": poisson(20),
    "negative binomial": lambda rng, n: rng.negative_binomial(2, 0.3, n).astype(float),
    "rounded to 1 sd": rounded(1),
    "rounded to 3 sd": rounded(1 / 3),
    "a cycle of 24": cycle(24),
    "a cycle of 137.3": cycle(137.3),
    "three mixed columns": three_columns,
    "Markov, 2 symbols, staying 0.9": chain(0.9, 2),
    "Markov, 4 symbols, staying 0.7": chain(0.7, 4),
    "the same, as numbers": lambda rng, n: chain(0.7, 4)(rng, n).view(np.int32) - 97.0,
}
