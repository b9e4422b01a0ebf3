"""The exact Lagrange dual of a box of the single swap: each symbol's convex hull.

Chords lose a little on every symbol that the named type uses, and a tree that mends them all
grows exponentially. The dual loses only on the few symbols that waver between their two choices.

Any multipliers give a bound: the sum over symbols of the cheaper choice. An interior-point
method maximises it, with a weight on each choice, and those weights make the relaxed types.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Batch, Floats
from .boxes import Boxes, scatter
from .interior import CentralPath, partner_rate
from .lagrangian import Lagrangian
from .linear import eliminate, safe_length
from .one_symbol import FAR, Choices, Symbols, choices
from .relaxation import Relaxed

_STEPS = 60


@dataclass
class _Mixture(Batch):
    """For each box, the best bound, and the last mixture of each symbol's two choices."""

    lower: Floats
    multipliers: Floats
    weights: Floats  # (2, K, N)
    q: Floats  # (3, 2, K, N)


@dataclass
class _Iterate(Batch):
    """The boxes still in work, and the method's variables."""

    symbols: Symbols
    multipliers: Floats  # (4, N): ν and γ
    weights: Floats
    floor: Floats  # (K, N): the slack of a symbol's cheaper choice
    path: CentralPath


def _symbols(L: Lagrangian, boxes: Boxes) -> Symbols:
    ends = np.log1p(np.maximum(np.array([boxes.lo, boxes.hi]), -1))
    left, right = (ends[:, 1] - ends[::-1, 2]).clip(-FAR, FAR)
    return Symbols(L.n[2], L.p[0], L.p[1], left, right)


def _start(symbols: Symbols, multipliers: Floats, at: Choices, gap: Floats) -> _Iterate:
    """The point of the central path that has these multipliers and this duality gap."""
    barrier = gap / (2 * len(symbols.mu) + 1)
    extra = at.h - at.h.min(0)
    apart = extra.max(0)
    floor = barrier + 2 * barrier**2 / (apart + np.hypot(apart, 2 * barrier))
    path = CentralPath.start(barrier / multipliers[3])
    return _Iterate(symbols, multipliers, barrier / (extra + floor), floor, path)


def _step(it: _Iterate, at: Choices) -> Floats:
    """Take one Newton step towards the central path. Return how far the bound may yet rise."""
    weights = it.weights
    gamma = it.multipliers[3]
    slacks = at.h - at.h.min(0) + it.floor
    gap = (weights * slacks).sum((0, 1)) + gamma * it.path.slack
    barrier = it.path.barrier(gap, 2 * len(it.floor))

    # A symbol's weight on its dip changes by −pull − switch·step/inertia.
    switch = at.gradient[:, 1] - at.gradient[:, 0]
    inertia = (slacks / weights).sum(0)
    pull = np.diff(slacks - barrier / weights, axis=0)[0] / inertia
    weighted = at.directions * (at.stiffness * weights)[:, None]
    system = np.empty((4, 5, len(gamma)))
    system[:, :4] = np.einsum("tiskb,tjskb->ijb", weighted, at.directions)
    system[:, :4] += np.einsum("ikb,jkb->ijb", switch / inertia, switch)
    system[3, 3] += it.path.slack / gamma
    gradient = np.einsum("skb,iskb->ib", weights, at.gradient)
    aim = gradient - (switch * pull).sum(1)
    aim[3] += barrier / gamma
    gradient[3] += it.path.slack
    system[:, 4] = aim
    step = eliminate(system)[:, 0]

    # The relative change of each quantity that has to stay positive.
    shift = pull + (switch * step[:, None]).sum(0) / inertia
    weight_rates = np.array([shift, -shift]) / weights
    slack_rates = partner_rate(barrier, weights * slacks, weight_rates)
    growth = -np.einsum("tiskb,ib->tskb", at.directions[:2], step)
    longest = safe_length(at.stiffness[:2], growth)
    length = it.path.advance(
        barrier, gamma, step[3], np.minimum(weight_rates, slack_rates), longest
    )

    rise = gap - it.floor.sum(0) + np.abs((gradient * step).sum(0)) + np.abs((aim * step).sum(0))
    it.multipliers = it.multipliers + length * step
    it.weights = weights * (1 + length * weight_rates)
    it.floor = (slacks * (1 + length * slack_rates)).min(0)
    return rise


def _value(symbols: Symbols, multipliers: Floats, at: Choices) -> Floats:
    """The dual's value, less what rounding could have added to it."""
    value = at.h.min(0).sum(0)
    nu_a, nu_b, nu_r, gamma = np.abs(multipliers)
    return value - 1e-14 * (nu_a + nu_b + symbols.m * nu_r + gamma * np.abs(value))


def _relaxed(L: Lagrangian, boxes: Boxes, mixture: _Mixture) -> Relaxed:
    """The mixed types, weighted for a cut at the symbols whose U is below their choices' mean."""
    m = L.n[2]
    weights = mixture.weights

    def U(q: Floats) -> Floats:
        v = (q[1] + m * q[2]) / (m + 1)
        return np.nan_to_num(v * (scatter(q[1] / v - 1) + m * scatter(q[2] / v - 1)))

    q = (weights * mixture.q).sum(1)
    point = L.at(L.coordinates(q))
    # A light symbol that is settled has many others to waver in its place, and a heavy one none.
    faults = ((weights * U(mixture.q)).sum(0) - U(q)) * point.v[1]
    cut_weights = point.v * np.fmax(faults / faults.max(0), 1e-9)
    vanishing = np.zeros(q.shape, bool)
    # Each symbol is rounded to its likelier choice, but for the one to be cut.
    vanishing[1] = (weights[0] > 0.5) & (boxes.lo[1] < 1e-9 - 1) & (cut_weights[1] < point.v[1])
    d = np.expm1(point.slopes[0])
    prices = np.zeros_like(q)
    return Relaxed(
        mixture.lower, mixture.multipliers, point.x, d, cut_weights, vanishing, prices, point.v
    )


def convexify(L: Lagrangian, boxes: Boxes, cutoff: Floats, goal: Floats) -> Relaxed:
    """Bound each box from below, and stop on it once it is clear whether that reaches `cutoff`.

    The search starts at the boxes' multipliers. `goal` is the exponent's order of magnitude.
    """
    symbols = _symbols(L, boxes)
    at = choices(symbols, boxes.multipliers)
    lower = np.fmax(_value(symbols, boxes.multipliers, at), -np.inf)
    it = _start(symbols, boxes.multipliers, at, goal - np.minimum(boxes.lower, lower))
    best = _Mixture(lower.copy(), it.multipliers.copy(), it.weights.copy(), at.q.copy())
    live = np.arange(len(boxes))
    for _ in range(_STEPS):
        enough = np.maximum(1e-9 * np.abs(lower), 0.1 * (goal[live] - lower))
        going = (_step(it, at) > enough) & (lower < cutoff[live])
        if not going.all():
            if not going.any():
                break
            keep = np.flatnonzero(going)
            it = it.take(keep)
            live = live[keep]
        at = choices(it.symbols, it.multipliers)
        lower = np.fmax(best.lower[live], _value(it.symbols, it.multipliers, at))
        best.put(live, _Mixture(lower, it.multipliers, it.weights, at.q))
    return _relaxed(L, boxes, best)
