"""Neighbouring stretches of a dependent series, which may rest on the same evidence."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats
from .law import Encoded, Segment

_BURST = 8  # samples
_ECHO = 3  # samples: the most that a jump's evidence reaches


def joined(found: list[Segment], reach: float, longest: int) -> list[Segment]:
    """Those within the memory's reach are one excursion, and a run of short ones is one burst.

    They keep the greatest of their savings.
    """
    kept: list[Segment] = []
    was_short = False
    for start, stop, bits in found:
        short = stop - start < _BURST
        near = kept and start - kept[-1].stop < max(reach, short and was_short)
        if near and stop - kept[-1].start <= longest:
            start = kept[-1].start
            bits = max(bits, kept.pop().bits)
        kept.append(Segment(start, stop, bits))
        was_short = short
    return kept


def without_echoes(
    found: list[Segment], series: Encoded, variances: Floats, price: Callable[[int], Floats]
) -> list[Segment]:
    """A jump is evidence for the stretches on both its sides. So one is kept only if it is worth
    its price given a stronger neighbour. `variances` are those of sums, by column and length."""

    def explains(strong: Segment, weak: Segment) -> bool:
        (a, b, _), (c, d, _) = sorted([strong, weak])
        if strong.bits <= weak.bits or c - b > _ECHO:
            return False
        V = variances.T
        sums = [series.values[s.start : s.stop].sum(0) for s in (strong, weak)]
        covariance = (V[d - a] + V[c - b] - V[d - b] - V[c - a]) / 2
        slope = covariance / V[strong.stop - strong.start]
        length = weak.stop - weak.start
        left = (sums[1] - slope * sums[0]) ** 2 / np.maximum(V[length] - slope * covariance, 1e-9)
        return bool(np.sum(left) / 2 < price(length))

    return [
        segment
        for i, segment in enumerate(found)
        if not any(explains(other, segment) for other in found[max(i - 2, 0) : i + 3])
    ]
