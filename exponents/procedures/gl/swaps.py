"""Bounds on the sets near a given one, where the typical side is pooled.

Another set swaps t of the given set's rows, A, for t others, B. Let a_t be the typical side's total
if they were average rows of their sides, and q_t its type. Then the new statistic is

    U  ≥  Σ_{j outside} n_j D(γ_j‖q_t)  −  Σ_y w_y (Σ_A v_jy − Σ_B v_jy)²,

where v_j is a row less its side's average, and w_y is about 1/(2·a_ty). The square is small, since
v is only noise. With that bounded the rest is a sum over rows, so each row has a price for moving.
"""

import numpy as np

from ...core.arrays import TINY, Bools, Floats, Ints, blocks, total
from .statistic import POOLED, Terms

MOST_CAP_WORK = 2 * 10**7
"""T·M·K, beyond which the bounds would take longer than a search."""


def _log_type(counts: Floats) -> Floats:
    return np.log(np.maximum(counts / total(counts)[..., None], TINY))


def concentrated(terms: Terms, inside: Bools) -> Bools:
    """Refit the laws to the two sides and choose the rows again, while that changes them."""
    test = terms.setting
    tables = terms.tables.astype(float)

    def fitted(side: Bools) -> Floats:
        return (tables @ _log_type(side[:, None] @ tables).mT)[..., 0]

    for _ in range(100):
        gains = (fitted(inside) if test.outliers == POOLED else terms.own) - fitted(~inside)
        places = np.argsort(np.argsort(-gains, kind="stable"))
        # The best allowed number of the highest gains.
        sums = np.sort(-gains)[:, : test.most].cumsum(1)
        sizes = 1 + np.where(terms.allowed[1:], sums, np.inf).argmin(1)
        before = inside
        inside = places < sizes[:, None]
        if (before == inside).all():
            break
    return inside


def _prices(costs: Floats, T: int, t: Ints, allowed: Floats) -> tuple[Floats, Floats]:
    """Prices that sum to 0 or less over a swap of t that costs what is allowed; and the least sum.

    `costs` (swaps, M) is each row's for changing sides, with the given set's T rows first.
    A row that is in no such swap has an infinite price.
    """
    swaps = np.arange(len(t))
    sides = costs[:, :T], costs[:, T:]
    cheapest = np.array([np.sort(side)[:, :T] for side in sides])
    least = cheapest.sum(0).cumsum(1)[swaps, t - 1] - allowed
    # The cheapest swap takes the t cheapest rows of each side. Any other row displaces the t-th.
    marginal = cheapest[:, swaps, t - 1, None]
    surcharges = np.hstack([side - cost for side, cost in zip(sides, marginal, strict=True)])
    prices = surcharges + marginal.mean(0) - (allowed / (2 * t))[:, None]
    affordable = np.maximum(surcharges, 0) + least[:, None] <= 0
    return np.where(affordable, prices, np.inf), least


def _greatest_eigenvalue(v: Floats) -> Floats:
    """A bound on the greatest eigenvalue of each vᵀv, by the sum of their eighth powers."""
    gram = v.mT @ v if v.shape[2] < v.shape[1] else v @ v.mT
    gram = gram @ gram
    gram = gram @ gram
    return np.einsum("sij,sij->s", gram, gram) ** (1 / 8)


def _least_prices(tables: Floats, own: Floats, T: int, slack: float, caution: float) -> Floats:
    """Each row's, over the sizes of a swap. The given set's rows come first."""
    B, M, K = tables.shape
    inside = tables[:, :T]
    outside = tables[:, T:]
    mean_in = inside.mean(1, keepdims=True)
    mean_out = outside.mean(1, keepdims=True)
    sizes = np.arange(T + 1)[:, None]
    a = (M - T - sizes) * mean_out + sizes * mean_in  # (B, t = 0…T, K)
    D = own[:, None] - _log_type(a) @ tables.mT  # n_j D(γ_j‖q_t)

    # The given set's U is the first sum at t = 0. A swap of t is as good only if its rows' costs,
    # less the square, are within what is left of that. A row costs its D to enter the typical side.
    outside_D = D[..., T:].sum(2)
    allowed = (outside_D[:, :1] - outside_D[:, 1:] + slack).ravel()
    costs = np.where(np.arange(M) < T, D[:, 1:], -D[:, 1:]).reshape(B * T, M)

    # x log(x/a) − x + a is at most (x − a)²/(a + the least that x can be). The typical side's total
    # x is least if its t greatest counts give way to the set's t least.
    least_changes = np.sort(inside, 1) - np.sort(outside, 1)[:, : -T - 1 : -1]
    least_totals = a[:, :1] + least_changes.cumsum(1)
    w = caution / np.maximum(a[:, 1:] + least_totals, 1e-9)
    v = np.concatenate([inside - mean_in, outside - mean_out], 1)
    t = np.tile(np.arange(1, T + 1), B)

    # One bound on the square is 2t Σ‖v_j‖² over the 2t rows that move, by Cauchy and Schwarz.
    squares = 2 * t[:, None] * (w @ (v * v).mT).reshape(-1, M)
    prices, least = _prices(costs - squares, T, t, allowed)

    # Another is ‖vᵀe‖², where e is the swap's signed indicator. Each side's v sum to 0, so e may be
    # centred on each side, and its squared norm is then t(1 − t/T) + t(1 − t/(M − T)).
    left = np.flatnonzero(least <= 0)
    t = t[left]
    eigenvalue = _greatest_eigenvalue(v[left // T] * np.sqrt(w.reshape(-1, 1, K)[left]))
    square = eigenvalue * (t * (1 - t / T) + t * (1 - t / (M - T)))
    other_prices, other_least = _prices(costs[left], T, t, allowed[left] + square)
    is_sharper = other_least > least[left]
    prices[left] = np.where(is_sharper[:, None], other_prices, prices[left])
    return prices.reshape(B, T, M).min(1)


def caps(terms: Terms, inside: Bools, scores: Floats, caution: float) -> Floats:
    """A number for each row, whose sum over any set as good as `inside` is at least its score.

    A `caution` below 1 allows for only that share of the square, so it may pass over such a set.
    """
    B, M, K = terms.tables.shape
    T = terms.setting.most
    order = np.argsort(~inside, kind="stable")
    prices = np.empty((B, M))
    slack = 1e-6 + 100 * terms.setting.tolerance
    for block in blocks(B, T * M * K // 16 + 1):
        rows = block[:, None], order[block]
        prices[rows] = _least_prices(
            terms.tables[rows].astype(float), terms.own[rows], T, slack, caution
        )
    found = np.where(inside, 1, -1) * np.minimum(prices, 1000)
    return found + ((scores + slack - total(found * inside)) / T)[:, None]
