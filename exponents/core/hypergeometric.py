"""Multivariate hypergeometric draws: sampling without replacement, from many pools at once."""

import numpy as np

from .arrays import Ints, total

_NUMPY_LIMIT = 10**9  # the size of a pool from which `Generator.hypergeometric` refuses to draw


def hypergeometric(pools: Ints, draws: Ints, rng: np.random.Generator) -> Ints:
    """The counts of so many draws from each pool, which has its counts on the last axis."""
    later = total(pools)
    if later.max(initial=0) >= _NUMPY_LIMIT:
        return _by_binomials(pools, draws, rng)
    counts = np.empty_like(pools)
    due = np.broadcast_to(draws, later.shape).copy()
    for y in range(pools.shape[-1]):
        later -= pools[..., y]
        counts[..., y] = rng.hypergeometric(pools[..., y], later, due) if later.any() else due
        due -= counts[..., y]
    return counts


def _by_binomials(pools: Ints, draws: Ints, rng: np.random.Generator) -> Ints:
    """Take each sample independently, with the right chance. Then put back the few too many, or
    take the few that are missing, in the same way. Every subset stays equally likely."""
    shape = pools.shape
    pools = pools.reshape(-1, shape[-1])
    due = np.broadcast_to(draws, shape[:-1]).ravel()
    counts = np.zeros_like(pools)
    unfinished = np.arange(len(due))
    direction = np.ones((len(due), 1), np.int64)  # 1 to take, and −1 to put back
    while len(unfinished):
        moved = rng.binomial(pools, (due / total(pools))[:, None])
        counts[unfinished] += direction * moved
        shortfall = due - total(moved)

        again = np.flatnonzero(shortfall)
        too_many = shortfall[again, None] < 0
        pools = np.where(too_many, moved[again], pools[again] - moved[again])
        direction = np.where(too_many, -1, 1) * direction[again]
        due = np.abs(shortfall[again])
        unfinished = unfinished[again]
    return counts.reshape(shape)


def rows_given_totals(totals: Ints, rows: int, n: int, rng: np.random.Generator) -> Ints:
    """Counts (B, rows, K) of i.i.d. sequences of length n, given their `totals` (B, K).

    That law does not depend on the source. Each group of rows is halved until all are single.
    """
    groups = totals[:, None].copy()
    sizes = np.array([rows])
    while len(divisible := np.flatnonzero(sizes > 1)):
        halves = sizes[divisible] // 2
        taken = hypergeometric(groups[:, divisible], n * halves, rng)
        groups[:, divisible] -= taken
        sizes[divisible] -= halves
        groups = np.concatenate([groups, taken], 1)
        sizes = np.append(sizes, halves)
    return groups
