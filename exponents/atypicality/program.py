"""The dynamic program: the shortest description of a series, by any of the codes.

    best[j] = min(best[j−1] + typical[j−1],  min_i best[i] + cost(i, j) + price(j − i)).

Two stretches fitted apart never cost more than their union fitted as one. So, with the series cut
into blocks, every start i in an old block obeys

    best[i] + cost(i, j)  ≥  min_i (best[i] + cost(i, a))  +  cost(a, a′)  +  cost(a′, j),

for a block edge a soon after i, and one a′ soon before j. The first two terms are computed once a
block. Where the data are typical, one comparison a sample then rules out all the old blocks.

Sums are only ever added, never subtracted, and it is code lengths that are accumulated, not
savings. So a huge spike costs the samples after it none of their digits.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled, inlined
from .law import Code

_SYMBOLS, _MEAN, _BOTH = int(Code.SYMBOLS), int(Code.MEAN), int(Code.BOTH)

RIDGE = 1e-9
"""Added to a stretch's whitened variances, so that a stuck stretch has a finite cost."""

_ZERO, _SAMPLE, _REACH, _FIRST = 0, 1, 2, 3  # rows of the table of sums


@inlined
def _statistics(code: int, values: Floats, t: int, d: int, sums: Floats) -> None:
    """Put sample t's sufficient statistics in the row _SAMPLE."""
    if code == _SYMBOLS:
        for y in range(d):
            sums[_SAMPLE, y] = values[t, 0] == y
        return
    square = 0.0
    for a in range(d):
        sums[_SAMPLE, a] = values[t, a]
        square += values[t, a] ** 2
    sums[_SAMPLE, d] = square
    if code != _MEAN:
        for a in range(d):
            for b in range(a + 1):
                sums[_SAMPLE, d + a * (a + 1) // 2 + b] = values[t, a] * values[t, b]


@inlined
def _add(sums: Floats, into: int, r: int, s: int) -> None:
    for f in range(sums.shape[1]):
        sums[np.uint64(into), f] = sums[np.uint64(r), f] + sums[np.uint64(s), f]


@inlined
def _log_det(code: int, sums: Floats, r: int, s: int, d: int, scale: float, work: Floats) -> float:
    """log det of the fitted covariance, by its LDLᵀ factors. Row d of `work` holds 1/D."""
    total, product = 0.0, 1.0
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
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@inlined
def _cost(
    code: int, sums: Floats, r: int, s: int, d: int, length: int, tables: Floats, work: Floats
) -> float:
    """−log of the fitted likelihood of the stretch whose statistics are row r plus row s."""
    i, j, scale = np.uint64(r), np.uint64(s), tables[0, np.uint64(length)]
    total = 0.0
    if code == _MEAN:
        for a in range(d):
            total += (sums[i, a] + sums[j, a]) ** 2
        return max(sums[i, d] + sums[j, d] - total * scale, 0.0) / 2
    if code == _SYMBOLS:
        for y in range(d):
            total += tables[1, np.uint64(sums[i, y] + sums[j, y])]
        return tables[1, length] - total
    return length * (_log_det(code, sums, r, s, d, scale, work) + d) / 2


@cache
def program_for(code: int) -> Callable[..., tuple[Ints, Floats]]:
    """The program, compiled for one code, so that the others' branches cost it nothing."""

    @compiled
    def program(
        values: Floats, typical: Floats, d: int, prices: Floats, shortest: int, every: bool
    ) -> tuple[Ints, Floats]:
        """For each j, the length and the cost of the stretch that ends the best description there.

        `prices` is indexed by length, up to the longest. With `every`, no stretch is ever taken,
        and the length is that of the longest atypical one.
        """
        n, longest = len(values), len(prices) - 1
        # A covariance needs several samples, so its bounds keep a block's distance from i and j.
        gap = int(code > _MEAN)
        size = max(int(1.3 * longest ** (1 / 3)), 2 * d * gap, 4)
        slots = longest // size + 2 * gap + 3
        width = d if code == _SYMBOLS else d + 1 if code == _MEAN else d + d * (d + 1) // 2
        # For each live block: a row from each start to its end, and one on to the last edge.
        sums, since = np.zeros((_FIRST + slots * (size + 1), width)), _FIRST + slots * size
        heads, floors = np.zeros(slots), np.full((2, slots + 1), np.inf)
        tables, work = np.zeros((2, (slots + 1) * size)), np.empty((d * gap + 1, d))
        for k in range(1, tables.shape[1]):
            tables[0, k], tables[1, k] = 1 / k, k * np.log(k)
        best, lengths, costs = np.zeros(n + 1), np.zeros(n + 1, np.int64), np.zeros(n + 1)

        for block in range(-(-n // size)):
            edge, slot = block * size, block % slots
            here, turn = _FIRST + slot * size, (block + 1 + gap) % 2
            for j in range(edge + 1, min(edge + size, n) + 1):
                _statistics(code, values, j - 1, d, sums)
                _add(sums, here + j - 1 - edge, _SAMPLE, _ZERO)
                for row in range(here, here + j - 1 - edge):
                    _add(sums, row, row, _SAMPLE)
                least, chosen, paid = best[j - 1] + typical[j - 1], 0, 0.0
                tail, ages = 0.0, min(block, 2 * gap)
                if block > 2 * gap:
                    row = since + (slot - gap - 1 + slots * (slot <= gap))
                    tail = _cost(code, sums, row, here, d, j - edge + gap * size, tables, work)
                    if floors[turn, slots] + tail < least:
                        ages = min(block, (longest + size - 1 + edge - j) // size + 1)

                for age in range(ages + 1):
                    old, reach = slot - age + slots * (slot < age), _ZERO
                    if age > 2 * gap and floors[turn, old] + tail >= least:
                        continue
                    if age:
                        reach = _REACH
                        _add(sums, reach, since + old, here)
                    first = edge - age * size
                    for i in range(max(first, j - longest), min(first + size, j - shortest + 1)):
                        row = _FIRST + old * size + i - first
                        cost = _cost(code, sums, row, reach, d, j - i, tables, work)
                        cost += prices[np.uint64(j - i)]
                        if best[np.uint64(i)] + cost < least:
                            if every:
                                chosen = max(chosen, j - i)
                            else:
                                least, chosen, paid = best[i] + cost, j - i, cost
                best[j] = least
                if chosen:
                    lengths[j], costs[j] = chosen, paid

            # Move the last edge on, and bound the old blocks for the block that is `gap` ahead.
            if edge + size >= n:
                break
            _add(sums, since + slot, _ZERO, _ZERO)
            live, lowest = min(block + 1, slots - 1 - gap), np.inf
            for age in range(1, min(block + 1, slots)):
                row = since + slot - age + slots * (slot < age)
                _add(sums, row, row, here)
            for age in range(gap, live):
                old = slot - age + slots * (slot < age)
                if age == gap:
                    heads[old] = np.inf
                    for i in range(size):
                        row, length = _FIRST + old * size + i, (gap + 1) * size - i
                        cost = _cost(code, sums, row, since + old, d, length, tables, work)
                        heads[old] = min(heads[old], best[edge - gap * size + i] + cost)
                floor = heads[old] + prices[min((age + gap) * size + 2, longest)]
                if age > gap:
                    row = since + old + gap - slots * (old + gap >= slots)
                    floor += _cost(code, sums, row, _ZERO, d, (age - gap) * size, tables, work)
                floors[block % 2, old], lowest = floor, min(lowest, floor)
            floors[block % 2, slots] = lowest
        return lengths, costs

    return program


@compiled
def trace_back(lengths: Ints, costs: Floats, typical: Floats) -> list[tuple[int, int, float]]:
    """The start, stop and saving of each stretch of the best description, last first."""
    found, j = [], len(typical)
    while j:
        if lengths[j]:
            found.append((j - lengths[j], j, typical[j - lengths[j] : j].sum() - costs[j]))
        j -= max(lengths[j], 1)
    return found
