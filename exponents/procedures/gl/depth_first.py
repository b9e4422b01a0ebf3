"""The search of one table for its set of greatest sign × score.

It goes depth first, through the rows in falling order of their caps, and leaves a branch once a
ceiling on its scores is below the best so far. Its whole state is a `Stack`, so it can pause.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import TINY, Bools, Floats, Ints
from ...core.compiled import inlined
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


@np.errstate(all="ignore")
def caps_of(terms: Terms, sign: int) -> Floats:
    """A number for each row, whose sum over any set S is at least sign × its score.

    With the typical side pooled, the score is Σ_S n_j D(γ_j‖mean) + N′ D(mean without S‖mean),
    less the scatter of S if that is pooled too. The middle term is at least 0, and by D ≤ χ²
    and Cauchy–Schwarz at most |S| Σ_S ‖c_j − n_j·mean‖² / N′.
    """
    test = terms.setting
    if test.typical != POOLED:
        return sign * terms.singles
    if sign < 0 and test.outliers == POOLED:
        return np.zeros(terms.own.shape)

    tables = terms.tables.astype(float)
    lengths = tables[0].sum(1)  # they are the same in every table
    N = lengths.sum()
    mean = np.maximum(terms.totals / N, TINY)[..., None]
    divergences = terms.own - (tables @ np.log(mean))[..., 0]
    if sign < 0:
        return -divergences
    squares = (tables * tables @ (1 / mean))[..., 0] - lengths**2
    fewest_outside = max(N - test.most * lengths.max(), (len(lengths) - test.most) * lengths.min())
    rounding = 1e-15 * lengths**2  # of that difference
    return divergences + test.most * (squares + rounding) / fewest_outside


@inlined
def begin(
    stack: Stack, b: int, orders: Ints, caps: Floats, test: Setting, best: float, coin: float
) -> None:
    """Set the stack to search table b for sets that score at least `best`."""
    for p in range(len(stack.order)):
        j = orders[b, p]
        stack.order[p] = j
        stack.caps[p] = caps[b, j]
        helpful = caps[b, j] if test.fewest == test.most else max(caps[b, j], 0.0)
        stack.cap_sums[p + 1] = stack.cap_sums[p] + helpful
        stack.barred[p] = False
    for y in range(stack.passed.shape[1]):
        stack.passed[0, y] = 0
    stack.places[0] = 0
    stack.own_passed[0] = 0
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


@inlined
def proceed(
    terms: Terms, b: int, stack: Stack, sign: int, enough: float, most_sets: int, named: Ints
) -> int:
    """Try up to `most_sets` more sets, and return how many. One of the best goes into `named`.

    The search ends early at a score above `enough`.
    """
    counts = terms.tables[b]
    totals = terms.totals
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
    h_total = h(totals, b)
    scatter_of_all = -h_total
    for j in range(M):  # NumPy's own sums are slow to compile
        scatter_of_all += own[j]
    N = 0
    for y in range(K):
        N += totals[b, y]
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

    def score_of_those_taken(depth: int) -> float:
        if test.typical != POOLED:
            return own_taken[depth]
        inside, outside = h_of_both_sides(taken, depth, totals, b, N)
        return (inside if test.outliers == POOLED else own_taken[depth]) + outside - h_total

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
        score = sign * score_of_those_taken(depth)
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
