"""Multinomial counts in a few nanoseconds each.

A row is a chain of binomials, one a symbol, each out of the samples that are left. For short
sequences every one of them has an alias table, so a count costs one uniform number.
"""

from functools import lru_cache
from math import lgamma

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled

_MOST_ENTRIES = 2**22

Shorts = NDArray[np.int16]


@compiled
def _fill_alias_tables(laws: Floats, n: int, keep: Floats, alias: Shorts) -> None:
    """Walker's tables for each law, each symbol but the last, and each number of samples left."""
    L, K = laws.shape
    log_factorial = np.array([lgamma(k + 1.0) for k in range(n + 1)])
    small = np.empty(n + 1, np.int64)
    large = np.empty(n + 1, np.int64)
    for law, y, left in np.ndindex(L, K - 1, n + 1):
        p = laws[law, y] / max(laws[law, y:].sum(), 5e-324)
        mass = keep[law, y, left, : left + 1]
        for k in range(left + 1):
            ways = log_factorial[left] - log_factorial[k] - log_factorial[left - k]
            hits = k * np.log(p) if k else 0.0
            mass[k] = np.exp(ways + hits + ((left - k) * np.log1p(-p) if k < left else 0.0))
        mass *= (left + 1) / mass.sum()
        alias[law, y, left] = mass.argmax()
        smalls = larges = 0
        for k in range(left + 1):
            if mass[k] < 1:
                small[smalls] = k
                smalls = smalls + 1
            else:
                large[larges] = k
                larges = larges + 1
        while smalls and larges:
            smalls -= 1
            poor = small[smalls]
            rich = large[larges - 1]
            alias[law, y, left, poor] = rich
            mass[rich] -= 1 - mass[poor]
            if mass[rich] < 1:
                small[smalls] = rich
                smalls = smalls + 1
                larges = larges - 1


@lru_cache(maxsize=2)
def _cached_tables(laws: bytes, K: int, n: int) -> tuple[Floats, Shorts]:
    rows = np.frombuffer(laws).reshape(-1, K)
    keep = np.ones((len(rows), K - 1, n + 1, n + 1))
    _fill_alias_tables(rows, n, keep, alias := np.zeros(keep.shape, np.int16))
    return keep, alias


@compiled
def _look_up(
    keep: Floats, alias: Shorts, law_of: Ints, n: int, uniforms: Floats, tables: Ints
) -> None:
    steps, M, trials = uniforms.shape
    for j in range(M):
        for y in range(steps):
            keeps = keep[law_of[j], y]
            aliases = alias[law_of[j], y]
            for b in range(trials):
                left = tables[b, j, y] if y else n
                u = uniforms[y, j, b] * (left + 1)
                k = np.int64(u)
                entry = np.uint64(left), np.uint64(k)  # unsigned indices skip a check
                other = np.int64(aliases[entry])
                count = other + (u - k < keeps[entry]) * (k - other)
                tables[b, j, y] = count
                tables[b, j, y + 1] = left - count


def draw_tables(laws: Floats, law_of: Ints, n: int, trials: int, rng: np.random.Generator) -> Ints:
    """Tables of shape (trials, M, K), whose row j counts n samples from `laws[law_of[j]]`."""
    M = len(law_of)
    K = laws.shape[1]
    if not 0 < len(laws) * (K - 1) * (n + 1) ** 2 <= _MOST_ENTRIES:
        return rng.multinomial(n, laws[law_of], (trials, M))
    tables = np.empty((trials, M, K), np.int64)
    uniforms = rng.random((K - 1, M, trials))
    _look_up(*_cached_tables(laws.tobytes(), K, n), law_of, n, uniforms, tables)
    return tables
