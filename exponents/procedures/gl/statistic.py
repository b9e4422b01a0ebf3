"""The statistic of every GL test.

With h(c) = Σ c log c − |c| log |c|, the log-likelihood of counts c under their own type, a
sequence scores h(c) if it is free and c·log p if its law is known, and a pooled side scores h of
its total. The *score* of a set S is its log-likelihood less that of "no outlier", so the set of
greatest score is the one of least statistic U_S.

The helpers take an array and a row number, since slicing in an inner loop costs more than a sum.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints, total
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
    return _K_LOG_K[np.uint64(k)] if k < len(_K_LOG_K) else k * log(k)


@inlined
def h(counts: Ints, j: int) -> float:
    log_likelihood = 0.0
    length = 0
    for y in range(counts.shape[1]):
        log_likelihood += _k_log_k(counts[j, y])
        length += counts[j, y]
    return log_likelihood - _k_log_k(length)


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
    log_likelihood = 0.0
    for y in range(counts.shape[1]):
        log_likelihood += counts[j, y] * log_laws[i, y] if counts[j, y] else 0.0
    return log_likelihood


@compiled(steps=lambda tables, *_: 3 * tables.size)
def _pool(tables: Ints, rows: Ints, totals: Ints, own: Floats, singles: Floats) -> None:
    """Fill in the terms of the tests that pool the typical side.

    `rows` has all the tables' rows, one after another.
    """
    B, M, K = tables.shape
    for b in range(B):
        N = 0
        for y in range(K):
            count = 0
            for j in range(M):
                count += tables[b, j, y]
            totals[b, y] = count
            N += count
        h_total = h(totals, b)
        for j in range(M):
            inside, outside = h_of_both_sides(rows, np.uint64(b * M + j), totals, b, N)
            own[b, j] = inside
            singles[b, j] = inside + outside - h_total


@compiled(steps=lambda tables, *_: 3 * tables.size)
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


def _pooled(tables: Ints) -> tuple[Ints, Floats, Floats]:
    """The `totals`, `own` and `singles` of `Terms`, with the typical side pooled."""
    B, M, K = tables.shape
    totals = np.empty((B, K), np.int64)
    own, singles = np.empty((2, B, M))
    _pool(tables, tables.reshape(B * M, K), totals, own, singles)
    return totals, own, singles


def scatter_of_all(terms: Terms) -> Floats:
    """With the typical side pooled, a set's statistic is this less its score."""
    _, h_of_totals, _ = _pooled(terms.totals[:, None])
    return total(terms.own) - h_of_totals[:, 0]


def set_scores(terms: Terms, rows: Ints) -> Floats:
    """The score of one set in each table: the same for all, or each one's own."""
    index = (slice(None), rows) if rows.ndim == 1 else (np.arange(len(rows))[:, None], rows)
    if rows.shape[-1] == 1 or terms.setting.typical != POOLED:
        return total(terms.singles[index])

    # Merged into one row, the set scores as that row does against the rest.
    inside = np.einsum("bjy->by", terms.tables[index])
    _, own, singles = _pooled(np.stack([inside, terms.totals - inside], 1))
    if terms.setting.outliers == POOLED:
        return singles[:, 0]
    return singles[:, 0] - own[:, 0] + total(terms.own[index])


def terms_of(
    tables: Ints, rule: Rule, sizes: Sequence[int], log_mu: Floats, log_pi: Floats
) -> Terms:
    tables = np.ascontiguousarray(tables, np.int64)
    B, M, K = tables.shape
    T = sizes[-1]
    N = float(tables[0].sum())
    # A score is a sum of about K·T terms of size up to N log N, whose rounding errors add randomly.
    rounding = 4e-16 * N * np.log1p(N) * (2 + np.sqrt(K * T))
    setting = Setting(int(rule.outliers), int(rule.typical), sizes[0], T, rounding)
    allowed = np.zeros(T + 1, bool)
    allowed[list(sizes)] = True
    if rule.typical is Fit.POOLED:
        return Terms(tables, *_pooled(tables), setting, allowed)
    totals = np.zeros((B, K), np.int64)
    own = np.empty((B, M))
    _gains(tables, setting, log_mu, log_pi, own)
    setting = setting._replace(tolerance=rounding + 1e-15 * T * np.abs(own).max())
    return Terms(tables, totals, own, own, setting, allowed)
