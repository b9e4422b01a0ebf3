"""The counts of many chains' transitions."""

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled

_ABREAST = 64  # walkers; each step waits for the one before it, so several are taken side by side
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _walk(
    edges: Ints, chains: Ints, states: Ints, steps: int, seed: np.uint64, counts: Ints
) -> None:
    """A step goes to the number of its state's `edges` that a random 53-bit number reaches."""
    K = counts.shape[1]
    for first in range(0, len(states), _ABREAST):
        for _ in range(steps):
            for walker in range(first, min(first + _ABREAST, len(states))):
                # SplitMix64 (Steele, Lea and Flood, 2014).
                seed += _GOLDEN
                bits = (seed ^ (seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                u = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))
                w = np.uint64(walker)
                x = np.uint64(states[w])
                y = 0
                for edge in range(K - 1):
                    y += u >= edges[np.uint64(chains[w]), x, np.uint64(edge)]
                counts[w, x, np.uint64(y)] += 1
                states[w] = y


def transition_counts(
    transitions: Floats, chains: Ints, starts: Ints, n: int, rng: np.random.Generator
) -> Ints:
    """Of sequences of n symbols: (walkers, K, K). Each walks by one of the `transitions`."""
    totals = transitions.cumsum(-1)
    edges = np.rint(totals / totals[..., -1:] * 2.0**53).astype(np.int64)
    counts = np.zeros((len(starts), *transitions.shape[1:]), np.int64)
    _walk(edges, chains, starts.copy(), n - 1, rng.integers(2**64, dtype=np.uint64), counts)
    return counts
