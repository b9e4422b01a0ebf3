"""The length of a stretch's own code, from the sums of its sufficient statistics.

The sums are rows of one table, so that no inner loop slices or allocates.
"""

from math import log

import numpy as np

from ..core.arrays import Floats
from ..core.compiled import inlined
from .encoded import Encoded, Fit

Index = np.uint64  # being unsigned, it saves compiled code a check

_BOTH = int(Fit.BOTH)
_TRANSITIONS = int(Fit.TRANSITIONS)

RIDGE = 1e-9
"""Added to a stretch's whitened variances, so that a stuck stretch has a finite cost."""

ZERO, SAMPLE, REACH, FIRST = 0, 1, 2, 3  # rows of the table of sums


def width_of(code: Fit, d: int) -> int:
    """The number of a stretch's sufficient statistics."""
    if code is Fit.TRANSITIONS:
        return d * d
    if code in (Fit.SYMBOLS, Fit.LEVEL):
        return d
    return d + 1 if code is Fit.MEAN else d + d * (d + 1) // 2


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
def add(sums: Floats, into: int, r: int, s: int) -> None:
    for f in range(sums.shape[1]):
        sums[np.uint64(into), f] = sums[np.uint64(r), f] + sums[np.uint64(s), f]


# Each of these puts sample t's sufficient statistics in the row SAMPLE.


@inlined
def _indicators(values: Floats, t: int, d: int, sums: Floats) -> None:
    for y in range(sums.shape[1]):
        sums[SAMPLE, y] = values[t, 0] == y


@inlined
def _values(values: Floats, t: int, d: int, sums: Floats) -> None:
    for a in range(d):
        sums[SAMPLE, a] = values[t, a]


@inlined
def _values_and_square(values: Floats, t: int, d: int, sums: Floats) -> None:
    square = 0.0
    for a in range(d):
        sums[SAMPLE, a] = values[t, a]
        square += values[t, a] ** 2
    sums[SAMPLE, d] = square


@inlined
def _values_and_products(values: Floats, t: int, d: int, sums: Floats) -> None:
    for a in range(d):
        sums[SAMPLE, a] = values[t, a]
        for b in range(a + 1):
            sums[SAMPLE, d + a * (a + 1) // 2 + b] = values[t, a] * values[t, b]


# Each of these is −log of the fitted likelihood of the stretch whose statistics are row i plus row
# j. `as_part` asks for a cost that, summed over three parts of a stretch, is at most that of it.


@inlined
def _cost_of_level(
    code: int, sums: Floats, i: Index, j: Index, d: int, length: Index, tables: Floats,
    work: Floats, as_part: bool,
) -> float:  # fmt: skip
    """Relative to the typical code."""
    gain = 0.0
    for a in range(d):
        gain += (sums[i, a] + sums[j, a]) ** 2 * tables[2 * a + as_part, length]
    return -gain / 2


@inlined
def _cost_of_mean(
    code: int, sums: Floats, i: Index, j: Index, d: int, length: Index, tables: Floats,
    work: Floats, as_part: bool,
) -> float:  # fmt: skip
    squared_sum = 0.0
    for a in range(d):
        squared_sum += (sums[i, a] + sums[j, a]) ** 2
    return max(sums[i, d] + sums[j, d] - squared_sum * tables[0, length], 0.0) / 2


@inlined
def _cost_of_symbols(
    code: int, sums: Floats, i: Index, j: Index, d: int, length: Index, tables: Floats,
    work: Floats, as_part: bool,
) -> float:  # fmt: skip
    """Σ over contexts of n·log n − Σ_y n_y·log n_y."""
    total = 0.0
    for context in range(d if code == _TRANSITIONS else 1):
        count = 0.0  # in all, it falls short of the length by the gaps
        for y in range(context * d, context * d + d):
            count += sums[i, y] + sums[j, y]
            total -= tables[1, np.uint64(sums[i, y] + sums[j, y])]
        total += tables[1, np.uint64(count)]
    return total


@inlined
def _cost_of_covariance(
    code: int, sums: Floats, i: Index, j: Index, d: int, length: Index, tables: Floats,
    work: Floats, as_part: bool,
) -> float:  # fmt: skip
    """By the log-determinant, from the LDLᵀ factors. Row d of `work` holds 1/D."""
    scale = tables[0, length]
    log_determinant = 0.0
    product = 1.0
    for a in range(d):
        mean = (sums[i, a] + sums[j, a]) * scale * (code == _BOTH)
        for b in range(a + 1):
            f = d + a * (a + 1) // 2 + b
            raw = (sums[i, f] + sums[j, f]) * scale
            entry = raw - mean * (sums[i, b] + sums[j, b]) * scale
            for c in range(b):
                entry -= work[a, c] * work[b, c] * work[d, c]
            work[a, b] = entry
        pivot = max(work[a, a], 1e-15 * raw) + RIDGE
        work[d, a] = 1 / pivot
        product *= pivot
        if not 1e-90 < product < 1e90:
            log_determinant = log_determinant + log(product)
            product = 1.0
    return float(length) * (log_determinant + log(product) + d) / 2


STATISTICS_AND_COST = {
    Fit.SYMBOLS: (_indicators, _cost_of_symbols),
    Fit.TRANSITIONS: (_indicators, _cost_of_symbols),
    Fit.LEVEL: (_values, _cost_of_level),
    Fit.MEAN: (_values_and_square, _cost_of_mean),
    Fit.COVARIANCE: (_values_and_products, _cost_of_covariance),
    Fit.BOTH: (_values_and_products, _cost_of_covariance),
}
