"""The p-value of "no outlier".

The evidence is the best set's score, divided by the dispersion of the other rows. It is compared
with the same number on tables drawn under "no outlier": from π if the test knows it, and
otherwise by dealing the pooled samples out again, which is exact whatever π is.
"""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.method_of_types import log_choose
from .gl_test import GLTest

BUDGET = 5 * 10**6
"""The counts that may be drawn for one p-value."""

_EXCEEDANCES = 30  # the draws stop once this many have matched the evidence
_MOST_DEALT = 10**6  # with more samples than this, their pooled type stands for π
_CLEAR = 1e-6  # below this, the tail bound needs no draws


def _log_sets(M: int, test: GLTest) -> float:
    return np.logaddexp.reduce([log_choose(M, size) for size in test.sizes])


def dispersions(tables: Ints, named: Ints, pi: Floats | None) -> Floats:
    """Pearson's χ² over its degrees of freedom, in the rows not named. For i.i.d. data it is 1."""
    typical = np.ones((len(tables), tables.shape[1] + 1))
    np.put_along_axis(typical, named, 0, axis=1)  # the padding, −1, falls in the spare column
    typical = typical[:, :-1]
    lengths = np.einsum("bjy->bj", tables)
    totals = np.einsum("bj,bjy->by", typical, tables)
    N = totals.sum(1)
    mean = totals / N[:, None] if pi is None else np.broadcast_to(pi, totals.shape)
    squares = np.einsum("bj,bjy,bjy->by", typical / lengths, tables, tables)
    chi_squared = (squares / np.where(mean > 0, mean, np.inf)).sum(1) - N
    freedom = (typical.sum(1) - (pi is None)) * ((mean > 0).sum(1) - 1)
    return np.where(freedom > 0, np.maximum(chi_squared, 0) / np.maximum(freedom, 1), 1)


def log_tail_bound(score: float, test: GLTest, M: int, K: int, longest: int) -> float:
    """A bound on the chance, with no outlier, that some set scores this much.

    A set's score is at most a sum over symbols of independent multinomial divergences, given
    the rows' lengths. Each has a moment generating function below a gamma law's (R. Agrawal,
    IEEE Trans. Inf. Theory 66(10), 2020). Then come Chernoff's bound and the union bound.
    """
    shape = K * test.T
    if score <= shape:
        return 0.0
    lengths = test.T * (np.log(2 * np.pi * longest) / 2 + 1 / 6)
    return min(0.0, _log_sets(M, test) + lengths + shape - score + shape * np.log(score / shape))


def among_uneven_rows(scores: Floats, rows: Ints, dispersion: float, K: int, test: GLTest) -> float:
    """A floor for the p-value, if the rows not named are plainly over-dispersed; otherwise 0.

    Real rows then also differ in how much they vary, which one dispersion does not capture. So
    the named rows' scores must stand out from the others' too: a t test, with the union bound,
    on their cube roots, which are nearly normal for any gamma law.
    """
    others = len(scores) - len(rows)
    freedom = (others - 1) * max(K - 1, 1)
    if np.cbrt(dispersion) < 1 + 3 * np.sqrt(2 / (9 * freedom)):
        return 0.0
    from scipy.special import stdtr

    roots = np.cbrt(scores - min(scores.min(), 0))
    typical = np.delete(roots, rows)
    error = typical.std(ddof=1) * np.sqrt(1 / len(rows) + 1 / others)
    with np.errstate(all="ignore"):
        log_tail = np.log(stdtr(others - 1, (typical.mean() - roots[rows].mean()) / error))
    return float(np.exp(np.fmin(log_tail + _log_sets(len(scores), test), 0)))


def _null_tables(counts: Ints, pi: Floats | None, size: int, rng: "np.random.Generator") -> Ints:
    lengths, totals = counts.sum(1), counts.sum(0)
    if pi is None and totals.sum() > _MOST_DEALT:
        pi = totals / totals.sum()
    if pi is not None:
        return rng.multinomial(lengths, pi, (size, len(lengths)))
    from scipy.stats import random_table

    tables = np.zeros((size, *counts.shape), np.int64)
    tables[..., totals > 0] = random_table(lengths, totals[totals > 0], seed=rng).rvs(size)
    return tables


def p_value(
    counts: Ints, test: GLTest, dispersion: float | None, level: float, rng: "np.random.Generator"
) -> float:
    """The p-value, with enough draws to resolve `level`. `dispersion=None` estimates it."""
    M, K = counts.shape
    test = replace(test.against_no_outlier, spread=np.inf, budget=2000)

    def evidence(tables: Ints, given: float | None) -> Floats:
        scores = test(tables)
        return scores.best / (given or np.maximum(dispersions(tables, scores.named, test.pi), 1))

    observed = evidence(counts[None], dispersion)[0]
    symbols = int(np.count_nonzero(counts.any(0) if test.pi is None else test.pi))
    if symbols == 1 and observed < 1:
        return 1.0
    bound = np.exp(log_tail_bound(observed, test, M, symbols, counts.sum(1).max()))
    allowed = min(max(1999, int(_EXCEEDANCES / level)), BUDGET // (M * K))
    if bound < _CLEAR or allowed < 20:
        return float(bound)

    # Besag and Clifford's sequential test: valid, and quick when the evidence is weak.
    matches = np.empty(0, bool)
    while len(matches) < allowed and matches.sum() < _EXCEEDANCES:
        size = min(len(matches) + 2 * _EXCEEDANCES, allowed - len(matches), 10**6 // (M * K) + 1)
        drawn = evidence(_null_tables(counts, test.pi, size, rng), dispersion and 1.0)
        matches = np.append(matches, drawn >= observed - 1e-9 * (1 + abs(observed)))
    places = np.flatnonzero(matches)
    if len(places) >= _EXCEEDANCES:
        return min(1.0, _EXCEEDANCES / int(places[_EXCEEDANCES - 1] + 1) + _CLEAR)
    p = (len(places) + 1) / (len(matches) + 1) + _CLEAR
    return p if len(places) else min(p, float(bound))
