"""Multinomial counts in a few nanoseconds each.

A row is a chain of binomial counts, one a symbol, each out of the samples that are left. For short
sequences every one of those laws has an alias table, so a count costs one uniform number. See
M. D. Vose, IEEE Transactions on Software Engineering 17(9), 1991.
"""

from functools import lru_cache
from math import lgamma

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import TINY, Floats, Ints
from ...core.compiled import compiled

_MOST_ENTRIES = 2**22  # 40 MB; beyond that, a look-up would wait on memory
_FEWEST_COUNTS = 150_000  # NumPy draws so many in 10 ms, which is enough for a pilot run

Shorts = NDArray[np.int16]


@np.errstate(all="ignore")
def _binomial_masses(laws: Floats, n: int) -> Floats:
    """Of each count k, for each law, each symbol but the last, and each number of samples left."""
    later = np.cumsum(laws[:, ::-1], 1)[:, ::-1]
    p = np.clip(laws / np.maximum(later, TINY), TINY, 1)[:, :-1, None, None]
    k = np.arange(n + 1)
    others = k[:, None] - k
    log_factorial = np.array([lgamma(count + 1) for count in range(n + 1)])
    log_coefficients = log_factorial[:, None] - log_factorial - log_factorial[others]
    log_coefficients[others < 0] = -np.inf
    return np.exp(log_coefficients + k * np.log(p) + others * np.log(np.maximum(1 - p, TINY)))


@compiled()
def _fill_aliases(masses: Floats, aliases: Shorts, light: Ints, heavy: Ints) -> None:
    """Top up each light entry, whose mass is below 1, from a heavy one: its alias.

    `masses` is left with the chance that each entry keeps its own value.
    """
    for row in range(len(masses)):
        lights = heavies = 0
        samples_left = row % masses.shape[1]  # the rows go through 0…n, for each law and symbol
        for k in range(samples_left + 1):
            if masses[row, k] < 1:
                light[lights] = k
                lights += 1
            else:
                heavy[heavies] = k
                heavies += 1
        while lights and heavies:
            lights -= 1
            taker = light[lights]
            giver = heavy[heavies - 1]
            aliases[row, taker] = giver
            masses[row, giver] -= 1 - masses[row, taker]
            if masses[row, giver] < 1:
                heavies -= 1
                light[lights] = giver
                lights += 1


@lru_cache(maxsize=2)
def _cached_tables(laws: bytes, K: int, n: int) -> tuple[Floats, Shorts]:
    keep = _binomial_masses(np.frombuffer(laws).reshape(-1, K), n)
    keep *= np.arange(1, n + 2)[:, None] / keep.sum(3, keepdims=True)  # to a mean of 1
    # The mode serves the entries that rounding leaves just short.
    alias = keep.argmax(3, keepdims=True).astype(np.int16).repeat(n + 1, 3)
    stacks = np.empty((2, n + 1), np.int64)
    _fill_aliases(keep.reshape(-1, n + 1), alias.reshape(-1, n + 1), *stacks)
    return keep, alias


@compiled()
def _look_up(
    keep: Floats, alias: Shorts, law_of_row: Ints, n: int, uniforms: Floats, tables: Ints
) -> None:
    symbols, M, trials = uniforms.shape
    for j in range(M):
        for y in range(symbols):
            keeps = keep[law_of_row[j], y]
            aliases = alias[law_of_row[j], y]
            for b in range(trials):
                left = tables[b, j, y] if y else n
                u = uniforms[y, j, b] * (left + 1)
                k = np.int64(u)  # picks the entry, and what remains of u decides on its alias
                entry = np.uint64(left), np.uint64(k)  # unsigned indices skip a check
                other = np.int64(aliases[entry])
                kept = u - k < keeps[entry]
                count = other + kept * (k - other)  # a branch here would often be mispredicted
                tables[b, j, y] = count
                tables[b, j, y + 1] = left - count


def aliases_pay(laws: Floats, n: int, rows: int) -> bool:
    """Whether so many rows are drawn sooner from tables than by NumPy, which has none to build."""
    entries = len(laws) * (laws.shape[1] - 1) * (n + 1) ** 2
    return 0 < entries <= _MOST_ENTRIES and rows * laws.shape[1] >= _FEWEST_COUNTS


def draw_tables(
    laws: Floats, law_of_row: Ints, n: int, trials: int, rng: np.random.Generator
) -> Ints:
    """Tables of shape (trials, M, K), whose row j counts n samples from `laws[law_of_row[j]]`."""
    M = len(law_of_row)
    K = laws.shape[1]
    tables = np.empty((trials, M, K), np.int64)
    uniforms = rng.random((K - 1, M, trials))
    _look_up(*_cached_tables(laws.tobytes(), K, n), law_of_row, n, uniforms, tables)
    return tables
