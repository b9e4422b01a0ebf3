"""Bounds on the sets near a given one, where the typical side is pooled.

Another set swaps t of the given set's rows, A, for t others, B. Let a_t be the typical side's total
if they were average rows of their sides, and q_t its type. Then the new statistic is

    U  ≥  Σ_{j outside} n_j D(γ_j‖q_t)  −  Σ_y w_y (Σ_A v_jy − Σ_B v_jy)²,

where v_j is a row less its side's average, and w_y is about 1/2a_y. The square is small, since v is
only noise. With that bounded the rest is a sum over rows, so each row has a price for moving.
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
        before = inside
        inside = places < (gains > 0).sum(1).clip(test.fewest, test.most)[:, None]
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
    t = np.arange(T + 1)[:, None]
    mean_in = inside.mean(1, keepdims=True)
    mean_out = outside.mean(1, keepdims=True)
    a = (M - T - t) * mean_out + t * mean_in
    D = own[:, None] - _log_type(a) @ tables.mT
    outside_D = D[..., T:].sum(2)
    allowed = (outside_D[:, :1] - outside_D[:, 1:] + slack).ravel()
    costs = (D[:, 1:] * np.where(np.arange(M) < T, 1, -1)).reshape(B * T, M)

    # x log(x/a) − x + a is at most (x − a)²/(a + the least that x can be).
    gains = np.sort(inside, 1) - np.sort(outside, 1)[:, : -T - 1 : -1]
    w = caution / np.maximum(a[:, 1:] + a[:, :1] + gains.cumsum(1), 1e-9)
    v = np.concatenate([inside - mean_in, outside - mean_out], 1)
    t = np.tile(t[1:, 0], B)

    # The square is at most 2t Σ‖v_j‖², by Cauchy and Schwarz; and it is also at most v's greatest
    # eigenvalue times the squared norm of the swap's centred indicator.
    squares = 2 * t[:, None] * (w @ (v * v).mT).reshape(-1, M)
    prices, least = _prices(costs - squares, T, t, allowed)
    left = np.flatnonzero(least <= 0)
    t = t[left]
    eigenvalue = _greatest_eigenvalue(v[left // T] * np.sqrt(w.reshape(-1, 1, K)[left]))
    square = eigenvalue * t * (2 - t / T - t / (M - T))
    others, higher = _prices(costs[left], T, t, allowed[left] + square)
    prices[left] = np.where((higher > least[left])[:, None], others, prices[left])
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
