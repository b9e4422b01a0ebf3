"""Boxes of shares: the regions that branch and bound works on.

With v the mean of a true group, write q_c(y) = v(y)·(1 + d_c(y)). Then

    U = Σ_c,y n_c v(y) f(d_c(y)),    f(d) = (1 + d) log(1 + d) − d,

and f is convex. On a box lo ≤ d ≤ hi its chord lies above it, and v·chord(d) is linear in q.
A cell that is not pooled has d = 0, and carries the dummy box [−1, 1].
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Batch, Bools, Floats, Ints
from ..core.entropy import kl_terms
from .lagrangian import Lagrangian


@dataclass
class Boxes(Batch):
    """N boxes, each for one event of a batch."""

    events: Ints  # (N,)
    lower: Floats  # (N,): no feasible point of the box costs less
    depth: Ints  # (N,)
    lo: Floats  # (C, K, N)
    hi: Floats
    multipliers: Floats  # (C + 1, N): where the hull's dual starts, or NaN if chords are to be used

    def __len__(self) -> int:
        return len(self.events)


def scatter(d: Floats) -> Floats:
    """f(d)."""
    return kl_terms(1 + d, np.ones(1), np.log1p(d))


def chord(L: Lagrangian, boxes: Boxes) -> tuple[Floats, Floats]:
    """The intercept and the slope of f's chord across each box."""
    at_lo = scatter(boxes.lo)
    at_hi = scatter(boxes.hi)
    slope = (at_hi - at_lo) / (boxes.hi - boxes.lo)
    return (at_lo - slope * boxes.lo) * L.pooled[0], slope * L.pooled[0]


def overshoot(L: Lagrangian, boxes: Boxes, v: Floats, d: Floats) -> Floats:
    """How far each term of U lies below its chord."""
    intercept, slope = chord(L, boxes)
    return np.nan_to_num(L.n[:, None] * v * (intercept + slope * d - scatter(d)) * L.pooled[0])


def _others(L: Lagrangian) -> Floats:
    """Entry (c, d) is the weight of d in the mean of c's true group, or 0 if d is c."""
    return L.weights[0] * (1 - np.eye(len(L.n))[:, :, None])


def root(L: Lagrangian, greatest_cost: Floats) -> tuple[Floats, Floats]:
    """The lo and hi that hold every point with F ≤ greatest_cost."""
    allowed = (greatest_cost / L.n)[:, None]
    # One term of D(q‖p) is at least (q − p)² / (2 max(q, p)).
    least = np.maximum(L.p - np.sqrt(2 * L.p * allowed), 0)
    most = L.p + allowed + np.sqrt(allowed * (allowed + 2 * L.p))
    for _ in range(4):  # Newton's method on a convex term stays above the root.
        x = L.coordinates(most)
        most = np.fmin(most, most - (kl_terms(most, L.p, x) - allowed) / x)
    most = np.minimum(most, 1)

    def share(own: Floats, others: Floats) -> Floats:
        lead = np.einsum("cdb,cdkb->ckb", _others(L), own[:, None] - others)
        return lead / (L.own_weights * own + np.einsum("cdb,dkb->ckb", _others(L), others))

    real = L.support & L.pooled[0]
    # Where a share can move by less than rounding shows, its range is that of rounding.
    lo = np.where(real, np.clip(share(least, most), -1, -1e-15), -1.0)
    return lo, np.where(real, np.maximum(share(most, least), 1e-15), 1.0)


def consistent(L: Lagrangian, boxes: Boxes) -> tuple[Boxes, Ints]:
    """Narrow the boxes by Σ_c n_c d_c = 0 in each group. Give those not empty, and their places."""
    implied = (
        -np.einsum("cdb,idkb->ickb", _others(L), np.array([boxes.hi, boxes.lo])) / L.own_weights
    )
    real = L.support & L.pooled[0]
    lo = np.where(real, np.maximum(boxes.lo, implied[0]), boxes.lo)
    hi = np.where(real, np.minimum(boxes.hi, implied[1]), boxes.hi)
    # A box that is no wider than rounding is a face of its neighbours, which cover it.
    keep = np.flatnonzero((hi - lo > 1e-14 * np.maximum(-lo, hi)).all((0, 1)))
    return replace(boxes, lo=lo, hi=hi).take(keep), keep


def branch(L: Lagrangian, boxes: Boxes, alike: Bools, v: Floats, d: Floats, margin: float) -> Boxes:
    """Split each box at d, along the share whose chord overshoots most.

    Shares that a symmetry of the event and of the box exchanges are branched on together:
    either all are below the cut, or, after relabelling, the chosen one is above it.
    The cut stays a `margin` of the width from the box's ends.
    `alike` (C, C) tells the cells that the event cannot tell apart.
    """
    rim = margin * (boxes.hi - boxes.lo)
    d = np.fmin(np.fmax(d, boxes.lo + rim), boxes.hi - rim)
    C, K, N = d.shape
    each = np.arange(N)
    c, y = np.divmod(overshoot(L, boxes, v, d).reshape(C * K, N).argmax(0), K)
    cut = d[c, y, each]

    data = np.array([L.p, boxes.lo, boxes.hi])
    symbols = (data == data[:, :, y, each][:, :, None]).all((0, 1))
    cells = alike[:, c] & (data == data[:, c, :, each].transpose(1, 2, 0)[:, None]).all((0, 2))
    above = boxes.lo.copy()
    above[c, y, each] = cut
    below = np.where(cells[:, None] & symbols, cut, boxes.hi)
    boxes = replace(boxes, depth=boxes.depth + 1)
    return Boxes.join([replace(boxes, lo=above), replace(boxes, hi=below)])
