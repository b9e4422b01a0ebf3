"""The convex relaxation of a box, by a primal-dual interior-point method on a batch of boxes.

Let G = (F − U) + U′, which is convex, and is at most F wherever U′ ≤ U. The relaxation is

    minimise G over the box   subject to   U′ ≤ chord of U,

with multiplier λ − 1. Before any branching the constraint is U ≤ U′ instead, with multiplier
1 − λ: that is the event's Lagrange dual, and is exact in the convex regime. Either way the
Lagrangian is (F − U) + λU′ + (1 − λ)Φ, with Φ the chord or U.

The bound does not rely on convergence. At any iterate, replace the convex terms other than
F − U by their tangent planes; what is left has a minimum in closed form.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Batch, Bools, Floats, take
from ..core.entropy import log_mean_exp
from .boxes import Boxes, chord, scatter
from .interior import CentralPath, partner_rate, room_for
from .lagrangian import Lagrangian, Point
from .linear import bordered_step, identity

_STEPS = 60


@dataclass
class Relaxed(Batch):
    """For each box, the iterate that gave the best bound."""

    lower: Floats
    multipliers: Floats  # (C + 1, N): ν, and then λ − 1
    x: Floats
    d: Floats
    cut_weights: Floats  # the weight of each share's overshoot in the choice of a cut
    vanishing: Bools  # the entries of q that are heading for 0
    prices: Floats  # how fast a symbol's cost rises as a share leaves its cheaper end
    masses: Floats  # the v at which the bound is attained

    @classmethod
    def blank(cls, L: Lagrangian) -> "Relaxed":
        """No bound yet, at the sources."""
        C, _, N = L.p.shape
        x, d, prices = np.zeros((3, *L.p.shape))
        multipliers = np.append(np.zeros((C, N)), np.full((1, N), -1), 0)
        return cls(np.full(N, -np.inf), multipliers, x, d, L.p.copy(), x > 0, prices, L.p.copy())

    @property
    def kappa(self) -> Floats:
        return -self.multipliers[-1]


@dataclass
class _Iterate(Batch):
    """The boxes still in work, and the method's variables. A first axis of 2 is (lo, hi)."""

    L: Lagrangian
    ends: Floats
    walls: Floats  # (2, C, C, K, N): the slack of share c is Σ_d walls[c, d]·q_d
    chord: Floats  # (2, C, K, N): its intercepts and slopes
    x: Floats
    nu: Floats  # the multipliers of the normalisations,
    z: Floats  # of the box's walls,
    gamma: Floats  # and of the constraint
    path: CentralPath
    vanishing: Bools


def _mean(L: Lagrangian, values: Floats) -> Floats:
    """The mean over each cell's true group."""
    return np.einsum("cdb,dkb->ckb", L.weights[0], values)


_SIDES = np.array([1.0, -1.0])[:, None, None, None]


def _start(L: Lagrangian, boxes: Boxes, scale: Floats) -> _Iterate:
    """A point strictly inside the boxes. It need not be normalised or meet the constraint."""
    C, K, N = L.p.shape
    widths = boxes.hi - boxes.lo
    d = boxes.lo - widths * _mean(L, boxes.lo) / _mean(L, widths)
    v = L.p + np.minimum(scale, 1) * L.own_weights / (K * L.n[:, None])
    ends = np.array([boxes.lo, boxes.hi])
    walls = _SIDES[..., None] * (identity(C) - (1 + ends[:, :, None]) * L.weights[0][:, :, None])
    # A box far from the sources may cost about M, which `scale` need not know yet.
    scale = np.maximum(scale, 1e-3 * (L.n * (v * scatter(d)).sum(1)).sum(0))
    barrier = scale / (2 * C * K)
    z = barrier / (v * _SIDES * (d - ends)) * L.support
    gamma = np.full(N, 0.3)
    return _Iterate(
        L, ends, walls, np.array(chord(L, boxes)), L.coordinates(v * (1 + d)), np.zeros((C, N)),
        z, gamma, CentralPath.start(0.3 * scale), np.zeros(d.shape, bool),
    )  # fmt: skip


def _dual_bound(it: _Iterate, costs: Floats) -> tuple[Floats, Floats, Floats]:
    """Minimise (F − U) + Σ n·q·costs over the box. Return ν, prices and masses: the least is −n·ν.

    A symbol's cheapest shares solve a fractional knapsack, whose dual optimum is at one cell's
    cost. The Gibbs variational principle then minimises over v.
    """
    L = it.L
    gaps = costs - costs[:, None]  # (pivot, cell, K, N)
    savings = np.einsum("jcb,jckb->jkb", L.weights[0], (it.ends[:, None] * gaps).min(0))
    savings = np.where(L.weights[0][:, :, None] > 0, savings, -np.inf)  # (cell, pivot, K, N)
    cheapest = (_mean(L, costs) + savings.max(1)) * L.support
    log_total = log_mean_exp(L.p, -cheapest, axis=1)
    prices = costs - np.take_along_axis(costs, savings.argmax(1), 0)
    masses = np.exp(np.log(L.p) - cheapest - log_total)
    return log_total[:, 0] + it.nu, prices, masses


def relax(L: Lagrangian, boxes: Boxes, cutoff: Floats, scale: Floats, *, dual: bool) -> Relaxed:
    """Bound each box from below, and stop on it once it is clear whether that reaches `cutoff`.

    `scale` is the exponent's order of magnitude. With `dual`, solve the Lagrange dual, in full.
    """
    sign = -1 if dual else 1
    it = _start(L, boxes, scale)
    best = Relaxed.blank(L)
    live = np.arange(len(boxes))
    for _ in range(_STEPS):
        L = it.L
        point = L.at(it.x)
        d = np.expm1(point.slopes[0])
        if dual:
            phi = point.U
            phi_slopes = point.slopes[0]
        else:
            intercept, slope = it.chord
            phi = (L.n * (point.v * (intercept + slope * d)).sum(1)).sum(0)
            phi_slopes = slope + _mean(L, intercept - slope)
        kappa = -sign * it.gamma
        constraint = sign * (point.U_rival - phi)
        normal = sign * (point.slopes[1] - phi_slopes) * L.support
        costs = ((1 - kappa) * point.slopes[1] + kappa * phi_slopes + it.nu[:, None]) * L.support

        nu, prices, masses = _dual_bound(it, costs)
        lower = -(L.n * nu).sum(0)
        better = np.flatnonzero(lower > best.lower[live])
        now = Relaxed(
            lower, np.array([*nu, -kappa]), it.x, d, point.v, it.vanishing, prices, masses
        )
        best.put(live[better], now.take(better))

        G = point.G
        # A small multiplier may yet grow without limit, so the barrier must have fallen too.
        gap = np.abs(G - lower) + it.gamma * (np.abs(constraint) + it.path.slack)
        gap += (L.n * np.abs(it.nu * point.excess.sum(1))).sum(0)
        enough = 1e-9 * np.abs(lower)
        if not dual:
            enough = np.maximum(enough, 0.1 * (np.minimum(cutoff[live], 2 * G) - lower))
        going = (best.lower[live] < cutoff[live]) & (gap > enough)
        if not going.all():
            if not going.any():
                break
            keep = np.flatnonzero(going)
            it = it.take(keep)
            point = point.take(keep)
            live, d, constraint, normal, costs = take(keep, live, d, constraint, normal, costs)
        _step(it, point, d, constraint, normal, costs, dual)
    return best


def _step(
    it: _Iterate,
    point: Point,
    d: Floats,
    constraint: Floats,
    normal: Floats,
    costs: Floats,
    dual: bool,
) -> None:
    """Take one Newton step towards the central path, and stop short of the boundary."""
    L = it.L
    q = point.q
    slacks = np.where(L.support, point.v * _SIDES * (d - it.ends), 1)
    products = (it.z * slacks).sum((0, 1, 2)) + it.gamma * it.path.slack
    barrier = it.path.barrier(products, 2 * L.support.sum((0, 1)))
    targets = barrier / slacks * L.support

    walls = it.walls / L.n[:, None]
    gradient = (point.drift + costs - np.einsum("sckb,scdkb->dkb", targets, walls)) * L.support
    lam = 1 - it.gamma if dual else 1 + it.gamma
    jacobian = L.jacobian(point, lam, it.gamma if dual else np.zeros(1))
    jacobian += np.einsum("scdkb,scekb->dekb", walls * (it.z / slacks)[:, :, None], it.walls) * q
    jacobian += identity(len(q)) * ~L.support
    misses = np.concatenate([point.excess.sum(1), [constraint + barrier / it.gamma]])
    softness = it.path.slack / it.gamma
    dx, dnu, (dgamma,) = bordered_step(
        jacobian, gradient, normal[:, None], q, point.mass, misses, softness
    )
    dx *= L.support

    # The relative change of each quantity that has to stay positive.
    slack_rates = np.einsum("scdkb,dkb->sckb", it.walls, q * dx) / slacks
    z_rates = np.where(L.support, partner_rate(barrier, it.z * slacks, slack_rates), 0)
    longest = room_for(-dgamma / lam) if dual else 1.0
    length = it.path.advance(barrier, it.gamma, dgamma, np.minimum(slack_rates, z_rates), longest)

    it.x = it.x + np.log1p(length * dx)
    it.nu = it.nu + length * dnu
    it.z = it.z * (1 + length * z_rates)
    it.gamma = it.gamma + length * dgamma
    falling = (slack_rates[0] < z_rates[0]) | (d < 1e-4 - 1)
    it.vanishing = falling & (it.ends[0] < 1e-9 - 1) & L.pooled[0]
