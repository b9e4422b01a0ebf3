"""The length of a stretch's own code, from the sums of its sufficient statistics.

The sums are rows of one table, so that no inner loop slices or allocates.
"""

from math import log

import numpy as np

from ..core.arrays import Floats
from ..core.compiled import inlined
from .encoded import Encoded, Fit

_SYMBOLS, _MEAN, _, _BOTH, _LEVEL, _TRANSITIONS = map(int, Fit)

RIDGE = 1e-9
"""Added to a stretch's whitened variances, so that a stuck stretch has a finite cost."""

ZERO, SAMPLE, REACH, FIRST = 0, 1, 2, 3  # rows of the table of sums


def width_of(code: int, d: int) -> int:
    """The number of a stretch's sufficient statistics."""
    if code == _TRANSITIONS:
        return d * d
    if code in (_SYMBOLS, _LEVEL):
        return d
    return d + 1 if code == _MEAN else d + d * (d + 1) // 2


def tables_for(series: Encoded, longest: int) -> Floats:
    """By length: 1/l and l·log l; or for each column of a level, 1/V(l) and its stand-in as a part.

    If W(a) + W(b) + W(c) ≤ V(a + b + c), then by Cauchy and Schwarz the parts' S²/W sum to at least
    the whole's. That holds for W(l) = (l + k)·min over L ≥ l of V(L)/(L + 3k), for any k ≥ 0.
    """
    lengths = np.maximum(np.arange(longest + 1), 1)
    if series.variances is None:
        return np.array([1 / lengths, lengths * np.log(lengths)])
    V = series.variances(longest)[:, lengths]
    k = np.append(0, np.geomspace(0.1, longest, 12))[:, None, None]
    W = (lengths + k) * np.minimum.accumulate((V / (lengths + 3 * k))[..., ::-1], -1)[..., ::-1]
    best = W[(np.log(W) / lengths).sum(-1).argmax(0), range(len(V))]
    return 1 / np.stack([V, best], 1).reshape(2 * len(V), -1)


@inlined
def statistics(code: int, values: Floats, t: int, d: int, sums: Floats) -> None:
    """Put sample t's sufficient statistics in the row SAMPLE."""
    if code in (_SYMBOLS, _TRANSITIONS):
        for y in range(sums.shape[1]):
            sums[SAMPLE, y] = values[t, 0] == y
        return
    if code == _LEVEL:
        for a in range(d):
            sums[SAMPLE, a] = values[t, a]
        return
    square = 0.0
    for a in range(d):
        sums[SAMPLE, a] = values[t, a]
        square += values[t, a] ** 2
    sums[SAMPLE, d] = square
    if code != _MEAN:
        for a in range(d):
            for b in range(a + 1):
                sums[SAMPLE, d + a * (a + 1) // 2 + b] = values[t, a] * values[t, b]


@inlined
def add(sums: Floats, into: int, r: int, s: int) -> None:
    for f in range(sums.shape[1]):
        sums[np.uint64(into), f] = sums[np.uint64(r), f] + sums[np.uint64(s), f]


@inlined
def _log_det(code: int, sums: Floats, r: int, s: int, d: int, scale: float, work: Floats) -> float:
    """log det of the fitted covariance, by its LDLᵀ factors. Row d of `work` holds 1/D."""
    total = 0.0
    product = 1.0
    for a in range(d):
        mean = (sums[r, a] + sums[s, a]) * scale * (code == _BOTH)
        for b in range(a + 1):
            f = d + a * (a + 1) // 2 + b
            raw = (sums[r, f] + sums[s, f]) * scale
            entry = raw - mean * (sums[r, b] + sums[s, b]) * scale
            for c in range(b):
                entry -= work[a, c] * work[b, c] * work[d, c]
            work[a, b] = entry
        pivot = max(work[a, a], 1e-15 * raw) + RIDGE
        work[d, a] = 1 / pivot
        product *= pivot
        if not 1e-90 < product < 1e90:
            total = total + log(product)
            product = 1.0
    return total + log(product)


@inlined
def cost(
    code: int, sums: Floats, r: int, s: int, d: int, length: int, tables: Floats, work: Floats,
    as_part: bool,
) -> float:  # fmt: skip
    """−log of the fitted likelihood of the stretch whose statistics are row r plus row s.

    `as_part` asks for a cost that, summed over three parts of a stretch, is at most that of it.
    """
    i = np.uint64(r)
    j = np.uint64(s)
    scale = tables[0, np.uint64(length)]
    total = 0.0
    if code == _LEVEL:  # relative to the typical code
        for a in range(d):
            total += (sums[i, a] + sums[j, a]) ** 2 * tables[2 * a + as_part, np.uint64(length)]
        return -total / 2
    if code == _MEAN:
        for a in range(d):
            total += (sums[i, a] + sums[j, a]) ** 2
        return max(sums[i, d] + sums[j, d] - total * scale, 0.0) / 2
    if code in (_SYMBOLS, _TRANSITIONS):  # Σ over contexts of n·log n − Σ_y n_y·log n_y
        for context in range(d if code == _TRANSITIONS else 1):
            count = 0.0  # in all, it falls short of the length by the gaps
            for y in range(context * d, context * d + d):
                count += sums[i, y] + sums[j, y]
                total -= tables[1, np.uint64(sums[i, y] + sums[j, y])]
            total += tables[1, np.uint64(count)]
        return total
    return length * (_log_det(code, sums, r, s, d, scale, work) + d) / 2
