"""The rows that could be in a better set than a given one, where the typical side is pooled.

Such a set swaps t of the given set's rows, A, for t others, B. Let a_t be the typical side's total
if they were average rows of their sides, and q_t its type. Then the new statistic is

    U  ≥  Σ_{j outside} n_j D(γ_j‖q_t)  −  Σ_y w_y (Σ_A v_jy − Σ_B v_jy)²,

where v_j is a row less its side's average, and w_y is about 1/2a_y. The square is small, since v is
only noise. With that bounded the rest is a sum over rows, so sorting shows who could take part.
"""

import numpy as np

from ...core.arrays import TINY, Bools, Floats, Ints, blocks, total
from .statistic import POOLED, Terms

MOST_CELLS = 2 * 10**7
"""T·M·K, beyond which the bounds would take longer than a search."""


def _log_type(counts: Floats) -> Floats:
    return np.log(np.maximum(counts / total(counts)[..., None], TINY))


def concentrated(terms: Terms, inside: Bools) -> Bools:
    """Refit the laws to the two sides and choose the rows again, while that changes them."""
    test, tables = terms.setting, terms.tables.astype(float)

    def fitted(side: Bools) -> Floats:
        return (tables @ _log_type(side[:, None] @ tables).mT)[..., 0]

    for _ in range(100):
        gains = (fitted(inside) if test.outliers == POOLED else terms.own) - fitted(~inside)
        places = np.argsort(np.argsort(-gains, kind="stable"))
        before, inside = inside, places < (gains > 0).sum(1).clip(test.fewest, test.most)[:, None]
        if (before == inside).all():
            break
    return inside


def _in_reach(costs: Floats, T: int, t: Ints, allowed: Floats) -> Bools:
    """The rows that are in some swap of t that costs no more than is allowed.

    `costs` (swaps, M) is each row's for changing sides, with the given set's T rows first.
    """
    each, sides = np.arange(len(t)), (costs[:, :T], costs[:, T:])
    ranked = [np.sort(side) for side in sides]
    spare = allowed - sum(side[:, :T].cumsum(1)[each, t - 1] for side in ranked)
    limits = (np.where(spare >= 0, side[each, t - 1] + spare, -np.inf) for side in ranked)
    return np.hstack([side <= limit[:, None] for side, limit in zip(sides, limits, strict=True)])


def _greatest_stretch(v: Floats) -> Floats:
    """A bound on the greatest eigenvalue of each vᵀv, by the sum of their eighth powers."""
    gram = v.mT @ v if v.shape[2] < v.shape[1] else v @ v.mT
    gram = gram @ gram
    gram = gram @ gram
    return np.einsum("sij,sij->s", gram, gram) ** (1 / 8)


def _movable(tables: Floats, own: Floats, T: int, slack: float) -> Bools:
    """The given set's rows come first."""
    B, M, K = tables.shape
    inside, outside, t = tables[:, :T], tables[:, T:], np.arange(T + 1)[:, None]
    mean_in, mean_out = inside.mean(1, keepdims=True), outside.mean(1, keepdims=True)
    a = (M - T - t) * mean_out + t * mean_in
    D = own[:, None] - _log_type(a) @ tables.mT
    outside_D = D[..., T:].sum(2)
    allowed = (outside_D[:, :1] - outside_D[:, 1:] + slack).ravel()
    costs = (D[:, 1:] * np.where(np.arange(M) < T, 1, -1)).reshape(B * T, M)

    # x log(x/a) − x + a is at most (x − a)²/(a + the least that x can be).
    gains = np.sort(inside, 1) - np.sort(outside, 1)[:, : -T - 1 : -1]
    w = 1 / np.maximum(a[:, 1:] + a[:, :1] + gains.cumsum(1), 1e-9)
    v = np.concatenate([inside - mean_in, outside - mean_out], 1)
    t = np.tile(t[1:, 0], B)

    # The square is at most 2t Σ‖v_j‖², by Cauchy and Schwarz; and v stretches only so far.
    movable = _in_reach(costs - 2 * t[:, None] * (w @ (v * v).mT).reshape(-1, M), T, t, allowed)
    left = np.flatnonzero(movable.any(1))
    t, stretch = t[left], _greatest_stretch(v[left // T] * np.sqrt(w.reshape(-1, 1, K)[left]))
    square = stretch * t * (2 - t / T - t / (M - T))
    movable[left] &= _in_reach(costs[left], T, t, allowed[left] + square)
    return movable.reshape(B, T, M).any(1)


def settled(terms: Terms, inside: Bools) -> Ints:
    """1 for a row that is in every set as good as `inside`, −1 for one in none, and else 0."""
    (B, M, K), T = terms.tables.shape, terms.setting.most
    order = np.argsort(~inside, kind="stable")
    found, slack = np.where(inside, 1, -1), 1e-6 + 100 * terms.setting.tolerance
    for block in blocks(B, T * M * K // 16 + 1):
        rows = block[:, None], order[block]
        found[rows] *= ~_movable(terms.tables[rows].astype(float), terms.own[rows], T, slack)
    return found
