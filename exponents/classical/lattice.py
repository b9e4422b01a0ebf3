"""The exact law of a sum of whole numbers, far out in its tail.

Tilting the law by exp(θ·k) brings the tail to its centre, where a convolution by the FFT has all
its digits. The tilt is then undone in logarithms.
"""

from fractions import Fraction
from math import lcm

import numpy as np

from ..core.arrays import Floats, Ints

MOST_POINTS = 2**24


def on_lattice(f: Floats) -> tuple[float, Ints] | None:
    """The greatest h, and the whole numbers k, with f = min f + h·k; or None if there are none."""
    shares = (f - f.min()) / (np.ptp(f) or 1)
    steps = 1
    for share in np.unique(shares):
        steps = lcm(steps, Fraction(share).limit_denominator(10**5).denominator)
        if steps > 10**6:
            return None
    k = np.rint(shares * steps)
    whole = np.abs(k - shares * steps).max() <= 2e-15 * steps * (
        1 + np.abs(f).max() / (np.ptp(f) or 1)
    )
    return ((np.ptp(f) or 1) / steps, k.astype(np.int64)) if whole else None


def log_chance(p: Floats, k: Ints, n: int, low: int, high: int, theta: float) -> float:
    """log P(low ≤ the sum of n draws ≤ high), or NaN if rounding would drown it. p > 0.

    θ should put the tilted mean at the likeliest of those sums.
    """
    logs = np.log(p) + theta * k
    q = np.exp(logs - (log_mgf := np.logaddexp.reduce(logs)))
    mean = round(n * (q @ k))
    # By Bernstein's inequality, what lies beyond this reach and wraps around is below e⁻⁵⁰.
    reach = int(10 * np.sqrt(n * (q @ (k - q @ k) ** 2)) + 34 * k.max())
    first = max(mean - reach, 0)
    last = min(mean + reach, n * int(k.max()))
    if (size := 1 << (last - first).bit_length()) > MOST_POINTS:
        return np.nan
    law = np.fft.irfft(np.fft.rfft(np.bincount(k, q), size) ** n, size) if size > 1 else np.ones(1)
    sums = np.arange(max(first, low), min(last, high) + 1)
    if not len(sums):
        return np.nan
    edge = sums[0] if theta > 0 else sums[-1]
    weights = np.exp(-theta * (sums - edge))
    chance = law[sums % size] @ weights
    sound = chance > 1e-9 * np.sqrt(n) * law.max() * weights.sum()
    return min(float(np.log(chance) + n * log_mgf - theta * edge), 0) if sound else np.nan
