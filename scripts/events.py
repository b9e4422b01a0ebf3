"""Events that anyone sees in a plot. Each takes a generator, and gives a series and its stretch."""

import numpy as np
from noises import autoregression


def _standard(rng, n, phi):
    return autoregression(phi)(rng, n) * np.sqrt(1 - phi**2)


def ramp(rng, columns=1):
    shape = np.interp(np.arange(1200), [300, 380, 600, 650], [0, 80, 80, 0])
    return rng.standard_normal((1200, columns)) + shape[:, None], (300, 650)


def new_level(rng):
    x = 0.3 * _standard(rng, 3500, 0.9) + 0.2 * rng.gamma(3, size=3500)
    x[2300:] = 7 + 0.7 * rng.standard_normal(1200)
    return x, (2300, 3500)


def spike(rng):
    x = np.exp(0.5 * _standard(rng, 1500, 0.6))
    x[400] = 25 * x.max()
    return x, (400, 401)


def louder(rng):
    x = _standard(rng, 1500, 0.4)
    x[300:420] *= 3
    return x, (300, 420)


def stuck(rng):
    x = _standard(rng, 1500, 0.7)
    x[1000:1080] = x[1000]
    return x, (1000, 1080)


def hum(rng):
    x = rng.standard_normal(2000)
    x[500:700] += 2.5 * np.sin(np.arange(200) / 2)
    return x, (500, 700)


def in_step(rng):
    x = rng.standard_normal((2000, 5))
    x[800:950] = 0.5 * x[800:950] + np.sqrt(0.75) * rng.standard_normal((150, 1))
    return x, (800, 950)


def alternating(rng):
    x = rng.integers(2, size=3000)
    x[700:850] = np.arange(150) % 2
    return x, (700, 850)


def repeat(rng):
    x = rng.choice(list("ACGT"), 4000)
    x[900:1020] = list("CAG" * 40)
    return "".join(x), (900, 1020)


EVENTS = {
    "a ramp of 80 sd": ramp,
    "the same in two columns": lambda rng: ramp(rng, 2),
    "a new level, for the last 1,200 samples": new_level,
    "a spike of 25 times the greatest sample": spike,
    "a tripled spread": louder,
    "a stuck sensor": stuck,
    "a hum": hum,
    "five series that move in step": in_step,
    "150 alternating bits": alternating,
    "a repeat in DNA": repeat,
}


def is_found(segments, stretch):
    """By three stretches at most, whose overlap with the true one is 70% of their union."""
    flagged = {t for start, stop, _ in segments for t in range(start, stop)}
    true = set(range(*stretch))
    return len(segments) <= 3 and 0 < len(flagged & true) >= 0.7 * len(flagged | true) - 3
