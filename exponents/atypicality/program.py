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
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.compiled import compiled
from ..core.progress import with_progress
from .encoded import Encoded, Fit
from .sums import FIRST, REACH, SAMPLE, STATISTICS_AND_COST, ZERO, add, tables_for, width_of

_MOST_SUMS = 5 * 10**8  # 4 GB
_SLICE = 5 * 10**8  # the most additions in one compiled call, if no start can be ruled out


class _State(NamedTuple):
    """The program between two blocks. Each block that is still in reach has a slot in a ring."""

    size: int  # of a block
    sums: Floats  # a row from each start to its block's end; then one a slot, on to the last edge
    heads: Floats  # for each slot, the first term of the bound
    floors: Floats  # (2, slots + 1): the first two and a price, by turns; and last their least
    tables: Floats
    best: Floats
    lengths: Ints  # for each j, of the stretch that ends the best description there, or 0
    costs: Floats  # and its cost

    @classmethod
    def start(cls, series: Encoded, longest: int) -> "_State":
        code = series.fit
        d = series.width
        n = len(series.values)
        gap = int(code.has_covariance)
        size = max(int(1.3 * longest ** (1 / 3)), 2 * d * gap, 4)
        slots = longest // size + 2 * gap + 3
        return cls(
            size, np.zeros((FIRST + slots * (size + 1), width_of(code, d))), np.zeros(slots),
            np.full((2, slots + 1), np.inf), tables_for(series, (slots + 1) * size),
            np.zeros(n + 1), np.zeros(n + 1, np.int64), np.zeros(n + 1),
        )  # fmt: skip


def _steps(*arguments: Any) -> float:
    """On typical data, a sample takes the sums and costs of about two blocks of starts."""
    *_, state, begin, end = arguments
    return 20 * (end - begin) * state.size * state.sums.shape[1]


@cache
def _program_for(code: int) -> Callable[..., None]:
    """The program, compiled for one code, with that code's statistics and cost."""
    # A covariance needs several samples, so its bounds keep a block's distance from i and j.
    gap = int(Fit(code).has_covariance)
    statistics, cost = STATISTICS_AND_COST[Fit(code)]

    def program(
        values: Floats, typical: Floats, d: int, prices: Floats, shortest: int, every: bool,
        state: _State, begin: int, end: int,
    ) -> None:  # fmt: skip
        """Describe the samples from `begin` up to `end`."""
        size, sums, heads, floors, tables, best, lengths, costs = state
        slots = len(heads)
        longest = len(prices) - 1
        work = np.empty((d * gap + 1, d))
        since = FIRST + slots * size

        def aged(slot: int, age: int) -> int:
            return slot - age + slots * (slot < age)

        def code_length(row: int, other: int, length: int, as_part: bool) -> float:
            first = np.uint64(row)
            second = np.uint64(other)
            return cost(code, sums, first, second, d, np.uint64(length), tables, work, as_part)

        def part_length(row: int, other: int, length: int) -> float:
            return code_length(row, other, length, True)

        def take_in(t: int, here: int, place: int) -> None:
            """Add sample t to the sums from each start in its block, whose first row is `here`."""
            statistics(values, t, d, sums)
            add(sums, here + place, SAMPLE, ZERO)
            for row in range(here, here + place):
                add(sums, row, row, SAMPLE)

        def describe_up_to(j: int, block: int, slot: int) -> None:
            """Set best[j], by trying each start that its block's bound does not rule out."""
            edge = block * size
            here = FIRST + slot * size
            turn = (block + 1 + gap) % 2
            least = best[j - 1] + typical[j - 1]
            chosen = 0
            paid = 0.0
            tail = 0.0
            ages = min(block, 2 * gap)
            if block > 2 * gap:
                tail = part_length(since + aged(slot, gap + 1), here, j - edge + gap * size)
                if floors[turn, slots] + tail < least:
                    ages = min(block, (longest + size - 1 + edge - j) // size + 1)
            for age in range(ages + 1):
                old = aged(slot, age)
                first = edge - age * size
                if age > 2 * gap and floors[turn, old] + tail >= least:
                    continue
                if age:
                    add(sums, REACH, since + old, here)
                for i in range(max(first, j - longest), min(first + size, j - shortest + 1)):
                    row = FIRST + old * size + i - first
                    price = prices[np.uint64(j - i)]
                    own = code_length(row, REACH if age else ZERO, j - i, False) + price
                    if best[np.uint64(i)] + own < least:
                        if every:
                            chosen = max(chosen, j - i)
                        else:
                            least = best[i] + own
                            chosen = j - i
                            paid = own
            best[j] = least
            if chosen:
                lengths[j] = chosen
                costs[j] = paid

        def move_the_edge(block: int, slot: int) -> None:
            """Add a finished block to the sums that run from each older one."""
            add(sums, since + slot, ZERO, ZERO)
            for age in range(1, min(block + 1, slots)):
                row = since + aged(slot, age)
                add(sums, row, row, FIRST + slot * size)

        def bound_old_blocks(block: int, slot: int) -> None:
            """Set the floors for the block that is `gap` after the next."""
            lowest = np.inf
            for age in range(gap, min(block + 1, slots - 1 - gap)):
                old = aged(slot, age)
                if age == gap:
                    heads[old] = np.inf
                    for i in range(size):
                        own = part_length(FIRST + old * size + i, since + old, (gap + 1) * size - i)
                        heads[old] = min(heads[old], best[(block - gap) * size + i] + own)
                floor = heads[old] + prices[min((age + gap) * size + 2, longest)]
                if age > gap:
                    floor += part_length(since + aged(slot, age - gap), ZERO, (age - gap) * size)
                floors[block % 2, old] = floor
                lowest = min(lowest, floor)
            floors[block % 2, slots] = lowest

        for block in range(begin // size, -(-end // size)):
            edge = block * size
            slot = block % slots
            for t in range(max(edge, begin), min(edge + size, end)):
                take_in(t, FIRST + slot * size, t - edge)
                describe_up_to(t + 1, block, slot)
            if edge + size <= end:
                move_the_edge(block, slot)
                bound_old_blocks(block, slot)

    # Numba names the machine code, and its cache, after the function, so each needs its own name.
    program.__name__ = program.__qualname__ = f"program_{code}"
    return compiled(_steps)(program)


def shortest_description(
    series: Encoded, prices: Floats, shortest: int, every: bool
) -> tuple[Ints, Floats]:
    """For each j, the length and the cost of the stretch that ends the best description there.

    `prices` is indexed by length, up to the longest. With `every`, no stretch is ever taken,
    and the length is that of the longest atypical one.
    """
    code, values, typical, d, _ = series
    n = len(values)
    if len(prices) * width_of(code, d) > _MOST_SUMS:
        raise ValueError(
            f"max_length times the statistics of a stretch is over {_MOST_SUMS:.0e}; "
            "lower max_length, or use fewer symbols or columns"
        )
    program = _program_for(int(code))
    state = _State.start(series, len(prices) - 1)
    step = _SLICE // (len(prices) * state.sums.shape[1] * (d if code.has_covariance else 1)) + 1
    for begin in with_progress(range(0, n, step), "scan"):
        program(values, typical, d, prices, shortest, every, state, begin, min(begin + step, n))
    return state.lengths, state.costs
