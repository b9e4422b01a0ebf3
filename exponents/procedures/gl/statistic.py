"""The statistic of every GL test.

With h(c) = Σ c log c − |c| log |c|, the log-likelihood of counts c under their own type, a
sequence scores h(c) if it is free and c·log p if its law is known, and a pooled side scores h of
its total. The *score* of a set S is its log-likelihood less that of "no outlier", so the set of
greatest score is the one of least statistic U_S.

The helpers take an array and a row number, since slicing in an inner loop costs more than a sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.compiled import compiled, inlined
from ...core.rules import Fit, Rule

KNOWN = int(Fit.KNOWN)
POOLED = int(Fit.POOLED)

_K_LOG_K = np.arange(2**14) * np.log(np.maximum(np.arange(2**14), 1))


class Setting(NamedTuple):
    """A test, in the form that compiled code takes."""

    outliers: int
    typical: int
    fewest: int  # the least size of a set, and the greatest
    most: int
    tolerance: float  # scores that are this close are tied


class Terms(NamedTuple):
    """Tables, and what the score of any of their sets is made from."""

    tables: Ints  # (B, M, K)
    totals: Ints  # (B, K): each table's total, if the typical side is pooled
    own: Floats  # (B, M): what a row adds to a set that does not pool it
    singles: Floats  # (B, M): the score of each row alone
    setting: Setting
    allowed: Bools  # whether a set may have each size, from 0

    def take(self, index: Ints) -> "Terms":
        tables, totals, own, singles, _, _ = self
        return Terms(
            tables[index], totals[index], own[index], singles[index], self.setting, self.allowed
        )


@inlined
def _k_log_k(k: int) -> float:
    return _K_LOG_K[np.uint64(k)] if k < len(_K_LOG_K) else k * np.log(k)


@inlined
def h(counts: Ints, j: int) -> float:
    total = 0.0
    length = 0
    for y in range(counts.shape[1]):
        total += _k_log_k(counts[j, y])
        length += counts[j, y]
    return total - _k_log_k(length)


@inlined
def h_of_both_sides(
    counts: Ints, j: int | np.uint64, totals: Ints, b: int, N: int
) -> tuple[float, float]:
    """h of `counts[j]`, and of what it leaves of `totals[b]`, whose total is N."""
    inside = 0.0
    outside = 0.0
    length = 0
    for y in range(counts.shape[1]):
        c = counts[j, y]
        inside += _k_log_k(c)
        outside += _k_log_k(totals[b, y] - c)
        length += c
    return inside - _k_log_k(length), outside - _k_log_k(N - length)


@inlined
def _known(counts: Ints, j: int, log_laws: Floats, i: int) -> float:
    total = 0.0
    for y in range(counts.shape[1]):
        total += counts[j, y] * log_laws[i, y] if counts[j, y] else 0.0
    return total


@compiled
def _pool(tables: Ints, totals: Ints, own: Floats, singles: Floats) -> None:
    """Fill in the terms of the tests that pool the typical side."""
    B, M, K = tables.shape
    rows = tables.reshape(B * M, K)
    for b in range(B):
        N = 0
        for y in range(K):
            total = 0
            for j in range(M):
                total += tables[b, j, y]
            totals[b, y] = total
            N += total
        h_total = h(totals, b)
        for j in range(M):
            inside, outside = h_of_both_sides(rows, np.uint64(b * M + j), totals, b, N)
            own[b, j] = inside
            singles[b, j] = inside + outside - h_total


@compiled
def _gains(tables: Ints, test: Setting, log_mu: Floats, log_pi: Floats, found: Floats) -> None:
    """What each row adds to a set's score, for the tests that know a law and pool nothing."""
    B, M, K = tables.shape
    rows = tables.reshape(B * M, K)
    for b in range(B):
        finite = 1e6  # more than any sum of the finite gains
        for j in range(M):
            row = b * M + j
            law = min(j, len(log_mu) - 1)
            inside = _known(rows, row, log_mu, law) if test.outliers == KNOWN else h(rows, row)
            outside = _known(rows, row, log_pi, 0) if test.typical == KNOWN else h(rows, row)
            found[b, j] = inside - outside
            finite += 2 * abs(found[b, j]) if np.isfinite(found[b, j]) else 0.0
        # A row that one law cannot emit outweighs all the others, which must still be told apart.
        for j in range(M):
            found[b, j] = min(max(found[b, j], -finite), finite)


@compiled
def scatter_of_all(terms: Terms, found: Floats) -> None:
    """With the typical side pooled, a set's statistic is this less its score."""
    for b in range(len(found)):
        found[b] = terms.own[b].sum() - h(terms.totals, b)


def terms_of(
    tables: Ints, rule: Rule, sizes: Sequence[int], log_mu: Floats, log_pi: Floats
) -> Terms:
    tables = np.ascontiguousarray(tables, np.int64)
    B, M, K = tables.shape
    T = sizes[-1]
    total = float(tables[0].sum())
    # A score is a sum of about K·T terms of size up to N log N, whose rounding errors add randomly.
    rounding = 4e-16 * total * np.log1p(total) * (2 + np.sqrt(K * T))
    setting = Setting(int(rule.outliers), int(rule.typical), sizes[0], T, rounding)
    totals = np.zeros((B, K), np.int64)
    own = np.empty((B, M))
    allowed = np.zeros(T + 1, bool)
    allowed[list(sizes)] = True
    if rule.typical is Fit.POOLED:
        _pool(tables, totals, own, singles := np.empty((B, M)))
        return Terms(tables, totals, own, singles, setting, allowed)
    _gains(tables, setting, log_mu, log_pi, own)
    setting = setting._replace(tolerance=rounding + 1e-15 * T * np.abs(own).max())
    return Terms(tables, totals, own, own, setting, allowed)
