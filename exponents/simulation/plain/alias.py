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
from ...core.compiled import compiled, inlined

_MOST_ENTRIES = 2**22  # 40 MB; beyond that, a look-up would wait on memory

Shorts = NDArray[np.int16]


@inlined
def _fill_binomial(p: float, log_factorial: Floats, masses: Floats) -> None:
    n = len(masses) - 1
    for k in range(n + 1):
        log_mass = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        if k > 0:
            log_mass += k * np.log(p)
        if k < n:
            log_mass += (n - k) * np.log1p(-p)
        masses[k] = np.exp(log_mass)


@inlined
def _fill_aliases(masses: Floats, aliases: Shorts, light: Ints, heavy: Ints) -> None:
    """Scale the masses to a mean of 1. Then top up each light entry from a heavy one, its alias.

    `masses` is left with the chance that each entry keeps its own value.
    """
    masses *= len(masses) / masses.sum()
    aliases[:] = masses.argmax()  # for entries that rounding leaves just short
    lights = heavies = 0
    for k in range(len(masses)):
        if masses[k] < 1:
            light[lights] = k
            lights += 1
        else:
            heavy[heavies] = k
            heavies += 1
    while lights and heavies:
        lights -= 1
        taker = light[lights]
        giver = heavy[heavies - 1]
        aliases[taker] = giver
        masses[giver] -= 1 - masses[taker]
        if masses[giver] < 1:
            heavies -= 1
            light[lights] = giver
            lights += 1


@compiled
def _fill_tables(laws: Floats, n: int, keep: Floats, alias: Shorts) -> None:
    """For each law, each symbol but the last, and each number of samples left."""
    log_factorial = np.array([lgamma(k + 1.0) for k in range(n + 1)])
    light = np.empty(n + 1, np.int64)
    heavy = np.empty(n + 1, np.int64)
    for law, y, left in np.ndindex(len(laws), laws.shape[1] - 1, n + 1):
        masses = keep[law, y, left, : left + 1]
        p = float(laws[law, y]) / max(laws[law, y:].sum(), TINY)
        _fill_binomial(p, log_factorial, masses)
        _fill_aliases(masses, alias[law, y, left], light, heavy)


@lru_cache(maxsize=2)
def _cached_tables(laws: bytes, K: int, n: int) -> tuple[Floats, Shorts]:
    rows = np.frombuffer(laws).reshape(-1, K)
    keep = np.ones((len(rows), K - 1, n + 1, n + 1))
    alias = np.zeros(keep.shape, np.int16)
    _fill_tables(rows, n, keep, alias)
    return keep, alias


@compiled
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


def draw_tables(
    laws: Floats, law_of_row: Ints, n: int, trials: int, rng: np.random.Generator
) -> Ints:
    """Tables of shape (trials, M, K), whose row j counts n samples from `laws[law_of_row[j]]`."""
    M = len(law_of_row)
    K = laws.shape[1]
    entries = len(laws) * (K - 1) * (n + 1) ** 2
    if not 0 < entries <= _MOST_ENTRIES:
        return rng.multinomial(n, laws[law_of_row], (trials, M))
    tables = np.empty((trials, M, K), np.int64)
    uniforms = rng.random((K - 1, M, trials))
    _look_up(*_cached_tables(laws.tobytes(), K, n), law_of_row, n, uniforms, tables)
    return tables
