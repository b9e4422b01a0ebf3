"""The statistic of every test, and the search for the set that it names.

With h(c) = Σ c log c − |c| log |c|, the log-likelihood of counts c under their own type, a
sequence scores h(c) if it is free and c·log p if its law is known, and a pooled side scores h of
its total. The *score* of a set S is its log-likelihood less that of "no outlier", so the set of
greatest score is the one of least statistic U_S.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiled import compiled, inlined
from ..rules import Fit

_KNOWN, _POOLED, _FREE = int(Fit.KNOWN), int(Fit.POOLED), int(Fit.FREE)

_k = np.arange(2**16)
K_LOG_K = _k * np.log(np.maximum(_k, 1))


class Setting(NamedTuple):
    """A test, in the form that compiled code takes."""

    outliers: int
    typical: int
    fewest: int  # the sizes that a set may have
    most: int
    log_mu: Floats  # (1 or M, K)
    log_pi: Floats  # (1, K)
    tolerance: float  # scores that are this close are tied
    spread: float  # if finite, also look for a set that scores this much less than the best
    budget: int  # the sets that one search may try


class Scores(NamedTuple):
    """For each of a batch of tables."""

    best: Floats
    credit: Floats  # the chance that the target is named, with ties broken at random
    low: Floats  # the least score, or any that is more than `spread` below the best
    exhaustive: Bools
    named: Ints  # (tables, most), padded with −1
    singles: Floats  # (M,): the last table's score of each row alone


@inlined
def _k_log_k(k: int, table: Floats) -> float:
    return table[np.uint64(k)] if k < len(table) else k * np.log(k)


@inlined
def _h(c: Ints, table: Floats) -> float:
    total, length = 0.0, 0
    for y in range(len(c)):
        total += _k_log_k(c[y], table)
        length += c[y]
    return total - _k_log_k(length, table)


@inlined
def _h_without(whole: Ints, part: Ints, table: Floats) -> float:
    total, length = 0.0, 0
    for y in range(len(whole)):
        total += _k_log_k(whole[y] - part[y], table)
        length += whole[y] - part[y]
    return total - _k_log_k(length, table)


@inlined
def _known(c: Ints, log_p: Floats) -> float:
    total = 0.0
    for y in range(len(c)):
        if c[y]:
            total += c[y] * log_p[y]
    return total


@compiled
def _gains_of_known_laws(counts: Ints, test: Setting, table: Floats, gains: Floats) -> None:
    """What each row adds to a set's score, for the tests that pool nothing."""
    finite = 1.0
    for j in range(len(counts)):
        c = counts[j]
        log_mu = test.log_mu[j % len(test.log_mu)]
        inside = _known(c, log_mu) if test.outliers == _KNOWN else _h(c, table)
        outside = _known(c, test.log_pi[0]) if test.typical == _KNOWN else _h(c, table)
        gains[j] = inside - outside
        if np.isfinite(gains[j]):
            finite += 2 * abs(gains[j])
    # A row that one law cannot emit outweighs all the others, which must still be told apart.
    for j in range(len(counts)):
        if np.isinf(gains[j]):
            gains[j] = np.sign(gains[j]) * max(finite, 1e6)


@compiled
def _caps(counts: Ints, whole: Ints, singles: Floats, test: Setting, sign: int) -> Floats:
    """A number for each row, whose sum over any set S is at least sign × its score.

    With the typical side pooled, the score is Σ_S n_j D(γ_j‖mean) + N′ D(mean without S‖mean),
    less the scatter of S if that is pooled too. The middle term is at least 0, and by D ≤ χ²
    and Cauchy–Schwarz at most |S| Σ_S ‖c_j − n_j·mean‖² / N′.
    """
    if test.typical != _POOLED:
        return sign * singles
    M, K = counts.shape
    mean = whole / whole.sum()
    lengths = counts.sum(1)
    outside = max(whole.sum() - test.most * lengths.max(), (M - test.most) * lengths.min())
    caps = np.zeros(M)
    if sign < 0 and test.outliers == _POOLED:
        return caps
    for j in range(M):
        for y in range(K):
            expected = lengths[j] * mean[y]
            if counts[j, y]:
                caps[j] += sign * counts[j, y] * np.log(counts[j, y] / expected)
            if sign > 0 and whole[y]:
                caps[j] += test.most * (counts[j, y] - expected) ** 2 / (mean[y] * outside)
    return caps


@inlined
def _score(
    own: float, inside: Ints, whole: Ints, h_whole: float, test: Setting, table: Floats
) -> float:
    """The score of a set, from the sum of its rows' own terms and its total counts."""
    if test.typical != _POOLED:
        return own
    pooled = _h(inside, table) if test.outliers == _POOLED else own
    return pooled + _h_without(whole, inside, table) - h_whole


@compiled
def _search(
    counts: Ints, whole: Ints, own: Floats, singles: Floats, test: Setting, table: Floats,
    sign: int, best: float, enough: float, coin: float, named: Ints,
) -> tuple[float, int, bool]:  # fmt: skip
    """The greatest sign × score, which is at least `best`, and the number of sets that have it.

    Depth first, through the rows in falling order of their caps. One of the best sets goes into
    `named`, chosen by the uniform number `coin`. The search stops early above `enough`.
    """
    M, K = counts.shape
    T, slack = test.most, test.tolerance
    caps = _caps(counts, whole, singles, test, sign)
    order = np.argsort(-(caps + 1e-12 * sign * singles))
    reach = np.zeros(M + 1)
    for p in range(M):
        reach[p + 1] = reach[p] + (caps[order[p]] if test.fewest == T else max(caps[order[p]], 0))
    h_whole = _h(whole, table)
    scatter_of_all = own.sum() - h_whole
    by_scatter = sign > 0 and test.typical == _POOLED

    # At each depth: the next place to try, the rows taken, and the rows passed over.
    places = np.zeros(T + 1, np.int64)
    taken, passed = np.zeros((T + 1, K), np.int64), np.zeros((T + 1, K), np.int64)
    own_taken, own_passed, caps_taken = np.zeros(T + 1), np.zeros(T + 1), np.zeros(T + 1)
    depth, ties, tried = 0, 0, 0
    while depth >= 0:
        p = places[depth]
        going = depth < T and p < M and p + test.fewest - depth <= M
        if going:
            cap = caps_taken[depth] + reach[min(p + T - depth, M)] - reach[p]
            if by_scatter:  # a side's scatter only grows as it gains rows
                lost = own_taken[depth] - _h(taken[depth], table) if test.outliers == _POOLED else 0
                cap = min(cap, scatter_of_all - own_passed[depth] + _h(passed[depth], table)) - lost
            going = cap >= best - 2 * slack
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
        score = sign * _score(own_taken[depth], taken[depth], whole, h_whole, test, table)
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
        if best > enough:
            break
    return best, ties, True


@compiled
def score_tables(tables: Ints, test: Setting, table: Floats, target: Ints, coin: float) -> Scores:
    """Run the test on each table of counts, of shape (M, K). `target` is a set of rows, or empty."""
    B, M, K = tables.shape
    best, credit, low = np.empty(B), np.zeros(B), np.empty(B)
    exhaustive, named = np.ones(B, np.bool_), np.empty((B, test.most), np.int64)
    whole, inside = np.empty(K, np.int64), np.empty(K, np.int64)
    own, singles = np.empty(M), np.empty(M)
    for b in range(B):
        counts, h_whole = tables[b], 0.0
        if test.typical == _POOLED:
            for y in range(K):
                total = 0
                for j in range(M):
                    total += counts[j, y]
                whole[y] = total
            h_whole = _h(whole, table)
            for j in range(M):
                own[j] = _h(counts[j], table)
                singles[j] = own[j] + _h_without(whole, counts[j], table) - h_whole
        else:
            _gains_of_known_laws(counts, test, table, own)
            singles[:] = own

        if test.most == 1:
            top, bottom, ties = singles[0], singles[0], 0
            for j in range(1, M):
                top, bottom = max(top, singles[j]), min(bottom, singles[j])
            for j in range(M):
                ties += singles[j] >= top - test.tolerance
            aim = singles[target[0]] if len(target) else -np.inf
            if not len(target):
                named[b, 0] = np.flatnonzero(singles >= top - test.tolerance)[int(coin * ties)]
        else:
            aim = -np.inf
            if len(target):
                inside[:] = counts[target].sum(0)
                aim = _score(own[target].sum(), inside, whole, h_whole, test, table)
            top, ties, exhaustive[b] = _search(
                counts, whole, own, singles, test, table, 1, aim, np.inf, coin, named[b]
            )
            bottom = 0.0  # with the typical side pooled, no set scores less
            if test.spread < (top if test.typical == _POOLED else np.inf):
                deepest, _, complete = _search(
                    counts, whole, own, singles, test, table,
                    -1, -np.inf, test.spread - top, 0.0, named[b].copy(),
                )  # fmt: skip
                bottom = -deepest
                exhaustive[b] &= complete
        best[b], low[b] = top, bottom
        credit[b] = (aim >= top - test.tolerance) / max(ties, 1)
    return Scores(best, credit, low, exhaustive, named, singles)
