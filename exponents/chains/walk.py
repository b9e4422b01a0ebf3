"""The counts of many chains' transitions."""

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled

_ABREAST = 64  # walkers; each step waits for the one before it, so several are taken side by side
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled()
def _walk(
    edges: Ints,
    chains: Ints,
    states: Ints,
    steps: int,
    seed: np.uint64,
    counts: Ints,
    alphabet: tuple[int, ...],
) -> None:
    """A step goes to the number of its state's `edges` that a random number reaches.

    A tuple's length is known to the compiler, so the `alphabet` lets it unroll the innermost loop.
    """
    K = np.uint64(len(alphabet))
    flat_edges = edges.ravel()
    flat_counts = counts.ravel()
    draws = np.empty(_ABREAST, np.int64)
    for first in range(0, len(states), _ABREAST):
        walkers = min(_ABREAST, len(states) - first)
        for _ in range(steps):
            for i in range(_ABREAST):  # SplitMix64 (Steele, Lea and Flood, 2014)
                bits = seed + np.uint64(i + 1) * _GOLDEN
                bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                draws[i] = (bits ^ (bits >> np.uint64(31))) >> np.uint64(11)
            seed += np.uint64(_ABREAST) * _GOLDEN
            for i in range(walkers):
                w = np.uint64(first + i)
                x = np.uint64(states[w])
                row = (np.uint64(chains[w]) * K + x) * K
                y = np.uint64(0)
                for edge in range(len(alphabet) - 1):
                    y += np.uint64(draws[np.uint64(i)] >= flat_edges[row + np.uint64(edge)])
                flat_counts[(w * K + x) * K + y] += 1
                states[w] = y


def transition_counts(
    transitions: Floats, chains: Ints, starts: Ints, n: int, rng: np.random.Generator
) -> Ints:
    """Of sequences of n symbols: (walkers, K, K). Each walks by one of the `transitions`."""
    totals = transitions.cumsum(-1)
    edges = np.rint(totals / totals[..., -1:] * 2.0**53).astype(np.int64)
    counts = np.zeros((len(starts), *transitions.shape[1:]), np.int64)
    seed = rng.integers(2**64, dtype=np.uint64)
    _walk(edges, chains, starts.copy(), n - 1, seed, counts, tuple(range(counts.shape[1])))
    return counts
