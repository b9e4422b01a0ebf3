"""The search of one table for its set of greatest sign × score.

It goes depth first, through the rows in falling order of their caps, and leaves a branch once a
ceiling on its scores is below the best so far. Its whole state is a `Stack`, so it can pause.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from ...core.compiled import compiled, inlined
from .statistic import POOLED, Setting, Terms, h, h_of_both_sides

_FIELDS = [("depth", "i8"), ("tried", "i8"), ("ties", "i8"), ("best", "f8"), ("coin", "f8")]
_STATE = np.dtype((np.record, np.dtype(_FIELDS)))


class Stack(NamedTuple):
    """A search in progress. The depth is the number of rows taken, and −1 once it has ended."""

    state: NDArray[Any]  # one record of `_STATE`
    order: Ints  # (M,): the rows, by falling cap
    caps: Floats  # (M,): in that order
    cap_sums: Floats  # (M + 1,): the running sum of the caps that could help
    places: Ints  # at each depth: the next place in `order` to try,
    taken: Ints  # the total counts of the rows taken,
    passed: Ints  # and of those passed over,
    own_taken: Floats  # and likewise the sums of their own terms and caps
    own_passed: Floats
    caps_taken: Floats
    barred: Bools  # (M,): the set of these rows does not count

    @classmethod
    def empty(cls, M: int, K: int, T: int) -> "Stack":
        taken, passed = np.zeros((2, T + 1, K), np.int64)
        own_taken, own_passed, caps_taken = np.zeros((3, T + 1))
        return cls(
            np.full(1, -1, _STATE), np.zeros(M, np.int64), np.zeros(M), np.zeros(M + 1),
            np.zeros(T + 1, np.int64), taken, passed, own_taken, own_passed, caps_taken,
            np.zeros(M, bool),
        )  # fmt: skip


@compiled
def _caps(counts: Ints, total: Ints, singles: Floats, test: Setting, sign: int) -> Floats:
    """A number for each row, whose sum over any set S is at least sign × its score.

    With the typical side pooled, the score is Σ_S n_j D(γ_j‖mean) + N′ D(mean without S‖mean),
    less the scatter of S if that is pooled too. The middle term is at least 0, and by D ≤ χ²
    and Cauchy–Schwarz at most |S| Σ_S ‖c_j − n_j·mean‖² / N′.
    """
    M, K = counts.shape
    caps = np.zeros(M)
    lengths = np.zeros(M)
    N = 0.0
    shortest = np.inf
    longest = 0.0
    for j in range(M):  # NumPy's own reductions would take two seconds to compile
        for y in range(K):
            lengths[j] += counts[j, y]
        N = N + lengths[j]
        shortest = min(shortest, lengths[j])
        longest = max(longest, lengths[j])
    outside = max(N - test.most * longest, (M - test.most) * shortest)
    for j in range(M):
        if test.typical != POOLED:
            caps[j] = sign * singles[j]
        elif sign > 0 or test.outliers != POOLED:
            for y in range(K):
                mean = total[0, y] / N
                expected = lengths[j] * mean
                if counts[j, y]:
                    caps[j] += sign * counts[j, y] * np.log(counts[j, y] / expected)
                if sign > 0 and mean:
                    caps[j] += test.most * (counts[j, y] - expected) ** 2 / (mean * outside)
    return caps


@inlined
def score_of(own: float, sums: Ints, i: int, total: Ints, h_total: float, test: Setting) -> float:
    """The score of a set, from the sum of its rows' own terms and its total counts, `sums[i]`."""
    if test.typical != POOLED:
        return own
    inside, outside = h_of_both_sides(sums, i, total, 0, total.sum())
    return (inside if test.outliers == POOLED else own) + outside - h_total


@compiled
def begin(
    terms: Terms, b: int, stack: Stack, sign: int, best: float, coin: float, caps: Floats
) -> None:
    """Set the stack to search table b for sets that score at least `best`.

    If `caps` is empty, those of `_caps` are used.
    """
    test = terms.setting
    singles = terms.singles[b]
    if not len(caps):
        caps = _caps(terms.tables[b], terms.totals[b : b + 1], singles, test, sign)
    for p, j in enumerate(np.argsort(-(caps + 1e-14 * sign * singles))):
        stack.order[p] = j
        stack.caps[p] = caps[j]
        helpful = caps[j] if test.fewest == test.most else max(caps[j], 0)
        stack.cap_sums[p + 1] = stack.cap_sums[p] + helpful
    stack.places[0] = 0
    stack.own_passed[0] = 0
    stack.passed[0] = 0
    state = stack.state[0]
    state.depth = 0
    state.tried = 0
    state.ties = 0
    state.best = best
    state.coin = coin


@inlined
def _one_more(coin: float, ties: int) -> tuple[float, bool]:
    """Reservoir sampling: the latest of so many tied sets replaces the one chosen with the chance
    1/ties. Return the uniform `coin`, rescaled to be uniform again, and whether it does."""
    coin *= ties
    return (coin, True) if coin < 1 else ((coin - 1) / (ties - 1), False)


@compiled
def proceed(
    terms: Terms, b: int, stack: Stack, sign: int, enough: float, most_sets: int, named: Ints
) -> int:
    """Try up to `most_sets` more sets, and return how many. One of the best goes into `named`.

    The search ends early at a score above `enough`.
    """
    counts = terms.tables[b]
    total = terms.totals[b : b + 1]
    own = terms.own[b]
    test = terms.setting
    allowed = terms.allowed
    _, order, caps, cap_sums, places, taken, passed, own_taken, own_passed, caps_taken, barred = (
        stack
    )
    M, K = counts.shape
    T = test.most
    slack = test.tolerance
    state = stack.state[0]
    h_total = h(total, 0)
    scatter_of_all = own.sum() - h_total
    slack_of_caps = (2 + np.sqrt(M)) * slack  # they come from sums over all the rows

    def ceiling(depth: int) -> float:
        """No set that adds later rows to those taken scores more."""
        p = places[depth]
        is_full = depth == T
        too_few_rows_left = p == M or M - p < test.fewest - depth
        if is_full or too_few_rows_left:
            return -np.inf
        cap = caps_taken[depth] + cap_sums[min(p + T - depth, M)] - cap_sums[p]
        if sign > 0 and test.typical == POOLED:  # a side's scatter only grows as it gains rows
            cap = min(cap, scatter_of_all - own_passed[depth] + h(passed, depth))
            cap -= own_taken[depth] - h(taken, depth) if test.outliers == POOLED else 0.0
        return cap

    def branch(depth: int) -> None:
        """Take the next row one level down, and pass over it at this level."""
        p = places[depth]
        j = order[p]
        for y in range(K):
            taken[depth + 1, y] = taken[depth, y] + counts[j, y]
            passed[depth + 1, y] = passed[depth, y]
            passed[depth, y] += counts[j, y]
        own_taken[depth + 1] = own_taken[depth] + own[j]
        own_passed[depth + 1] = own_passed[depth]
        own_passed[depth] += own[j]
        caps_taken[depth + 1] = caps_taken[depth] + caps[p]
        places[depth] = places[depth + 1] = p + 1

    def is_barred(depth: int) -> bool:
        count = 0
        for i in range(depth):
            count += barred[order[places[i] - 1]]
        return count == T

    depth = state.depth
    best = state.best
    ties = state.ties
    tried = 0
    while depth >= 0 and best <= enough:
        if ceiling(depth) <= best - slack_of_caps:
            depth -= 1
            continue
        if tried == most_sets:
            break
        branch(depth)
        depth = depth + 1
        tried = tried + 1
        if not allowed[depth]:
            continue
        score = sign * score_of(own_taken[depth], taken, depth, total, h_total, test)
        if score < best - slack or is_barred(depth):
            continue
        if score > best + slack:
            best = score
            ties = 0
        ties += 1
        state.coin, chosen = _one_more(state.coin, ties)
        if chosen:
            for i in range(T):
                named[i] = order[places[i] - 1] if i < depth else -1
    state.depth = depth if best <= enough else -1
    state.best = best
    state.ties = ties
    state.tried += tried
    return tried
