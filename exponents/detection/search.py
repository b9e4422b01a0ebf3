"""The search for the set of greatest score, in each of a batch of tables."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.compiled import compiled, inlined
from .statistic import POOLED, Setting, h, h_of_both_sides


class Scores(NamedTuple):
    best: Floats
    credit: Floats  # the chance that the target is named, with ties broken at random
    low: Floats  # the least score, or any that is more than `spread` below the best
    exhaustive: Bools
    named: Ints  # (tables, T), padded with −1; only filled in if there is no target
    singles: Floats  # (tables, M): the score of each row alone


@compiled
def best_rows(singles: Floats, test: Setting, target: Ints, coin: float) -> Scores:
    """For one outlier. The uniform number `coin` chooses among tied rows."""
    B, M = singles.shape
    best, credit, low = np.empty(B), np.zeros(B), np.empty(B)
    named = np.empty((B, 1), np.int64)
    for b in range(B):
        top, bottom, ties = singles[b, 0], singles[b, 0], 0
        for j in range(1, M):
            top, bottom = max(top, singles[b, j]), min(bottom, singles[b, j])
        for j in range(M):
            ties += singles[b, j] >= top - test.tolerance
        best[b], low[b] = top, bottom
        if len(target):
            credit[b] = (singles[b, target[0]] >= top - test.tolerance) / ties
            continue
        turn = int(coin * ties)
        for j in range(M):
            if turn >= 0 and singles[b, j] >= top - test.tolerance:
                named[b, 0], turn = j, turn - 1
    return Scores(best, credit, low, np.ones(B, np.bool_), named, singles)


@compiled
def _caps(counts: Ints, whole: Ints, singles: Floats, test: Setting, sign: int) -> Floats:
    """A number for each row, whose sum over any set S is at least sign × its score.

    With the typical side pooled, the score is Σ_S n_j D(γ_j‖mean) + N′ D(mean without S‖mean),
    less the scatter of S if that is pooled too. The middle term is at least 0, and by D ≤ χ²
    and Cauchy–Schwarz at most |S| Σ_S ‖c_j − n_j·mean‖² / N′.
    """
    M, K = counts.shape
    caps, lengths = np.zeros(M), counts.sum(1)
    N = lengths.sum()
    outside = max(N - test.most * lengths.max(), (M - test.most) * lengths.min())
    for j in range(M):
        if test.typical != POOLED:
            caps[j] = sign * singles[j]
        elif sign > 0 or test.outliers != POOLED:
            for y in range(K):
                mean = whole[0, y] / N
                expected = lengths[j] * mean
                if counts[j, y]:
                    caps[j] += sign * counts[j, y] * np.log(counts[j, y] / expected)
                if sign > 0 and mean:
                    caps[j] += test.most * (counts[j, y] - expected) ** 2 / (mean * outside)
    return caps


@inlined
def _score(own: float, sums: Ints, i: int, whole: Ints, h_whole: float, test: Setting) -> float:
    """The score of a set, from the sum of its rows' own terms and its total counts, `sums[i]`."""
    if test.typical != POOLED:
        return own
    inside, outside = h_of_both_sides(sums, i, whole, 0, whole.sum())
    return (inside if test.outliers == POOLED else own) + outside - h_whole


@compiled
def _search(
    counts: Ints, whole: Ints, own: Floats, singles: Floats, test: Setting,
    sign: int, best: float, enough: float, coin: float, named: Ints,
) -> tuple[float, int, bool]:  # fmt: skip
    """The greatest sign × score, which is at least `best`, and the number of sets that have it.

    Depth first, through the rows in falling order of their caps. One of the best sets goes into
    `named`, chosen by `coin`. The search stops early above `enough`, or when its budget is spent.
    """
    M, K = counts.shape
    T, slack = test.most, test.tolerance
    caps = _caps(counts, whole, singles, test, sign)
    order = np.argsort(-(caps + 1e-14 * sign * singles))
    reach = np.zeros(M + 1)
    for p in range(M):
        reach[p + 1] = reach[p] + (caps[order[p]] if test.fewest == T else max(caps[order[p]], 0))
    h_whole = h(whole, 0)
    scatter_of_all = own.sum() - h_whole
    slack_of_caps = (2 + np.sqrt(M)) * slack  # they come from sums over all the rows

    # At each depth: the next place to try, the rows taken, and the rows passed over.
    places = np.zeros(T + 1, np.int64)
    taken, passed = np.zeros((T + 1, K), np.int64), np.zeros((T + 1, K), np.int64)
    own_taken, own_passed, caps_taken = np.zeros(T + 1), np.zeros(T + 1), np.zeros(T + 1)
    depth, ties, tried = 0, 0, 0
    while depth >= 0 and best <= enough:
        p = places[depth]
        going = depth < T and p < M and p + test.fewest - depth <= M
        if going:
            cap = caps_taken[depth] + reach[min(p + T - depth, M)] - reach[p]
            if sign > 0 and test.typical == POOLED:  # a side's scatter only grows as it gains rows
                cap = min(cap, scatter_of_all - own_passed[depth] + h(passed, depth))
                cap -= own_taken[depth] - h(taken, depth) if test.outliers == POOLED else 0.0
            going = cap >= best - slack_of_caps
        if not going:
            depth -= 1
            continue
        if tried >= test.budget + T:
            return best, ties, False
        tried += 1

        j = order[p]
        for y in range(K):
            taken[depth + 1, y] = taken[depth, y] + counts[j, y]
            passed[depth + 1, y] = passed[depth, y]
            passed[depth, y] += counts[j, y]
        own_taken[depth + 1], own_passed[depth + 1] = own_taken[depth] + own[j], own_passed[depth]
        own_passed[depth] += own[j]
        caps_taken[depth + 1] = caps_taken[depth] + caps[j]
        places[depth] = places[depth + 1] = p + 1
        depth += 1
        if depth < test.fewest:
            continue
        score = sign * _score(own_taken[depth], taken, depth, whole, h_whole, test)
        if score > best + slack:
            best, ties = score, 0
        if score >= best - slack:
            ties += 1
            coin *= ties
            if coin >= 1:
                coin = (coin - 1) / (ties - 1)
            else:
                for i in range(T):
                    named[i] = order[places[i] - 1] if i < depth else -1
    return best, ties, True


@compiled
def set_scores(tables: Ints, wholes: Ints, own: Floats, test: Setting, rows: Ints) -> Floats:
    """The score of one set in each table."""
    B, _, K = tables.shape
    scores, inside = np.empty(B), np.empty((1, K), np.int64)
    for b in range(B):
        whole, own_inside = wholes[b : b + 1], 0.0
        inside[:] = 0
        for j in rows:
            own_inside += own[b, j]
            for y in range(K):
                inside[0, y] += tables[b, j, y]
        scores[b] = _score(own_inside, inside, 0, whole, h(whole, 0), test)
    return scores


@compiled
def best_sets(
    tables: Ints, wholes: Ints, own: Floats, singles: Floats, test: Setting, target: Ints,
    coin: float, lead: float,
) -> Scores:  # fmt: skip
    """For several outliers, the best of which need not be the best rows.

    The search of a table stops at a set that beats the target by more than `lead`.
    """
    B, _, K = tables.shape
    aims = set_scores(tables, wholes, own, test, target) if len(target) else np.full(B, -np.inf)
    best, credit, low = np.empty(B), np.empty(B), np.zeros(B)
    exhaustive, named = np.empty(B, np.bool_), np.empty((B, test.most), np.int64)
    for b in range(B):
        aim, data = aims[b], (tables[b], wholes[b : b + 1], own[b], singles[b], test)
        up, down = min(K, 1), -min(K, 1)  # as literals, ±1 would each get a compilation
        beaten = aim + lead if len(target) else np.inf
        best[b], ties, exhaustive[b] = _search(*data, up, aim, beaten, coin, named[b])
        credit[b] = (aim >= best[b] - test.tolerance) / max(ties, 1)
        # With the typical side pooled no set scores below 0, which often settles the spread.
        if test.spread < (best[b] if test.typical == POOLED else np.inf):
            enough = test.spread - best[b]
            deepest, _, complete = _search(*data, down, -np.inf, enough, coin, named[b].copy())
            low[b] = -deepest
            exhaustive[b] &= complete
    return Scores(best, credit, low, exhaustive, named, singles)
