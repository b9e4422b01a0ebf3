"""BFGS along the edge of the errors, for a batch of rays at once.

The cost of a ray is F at its first error, and its gradient is ∇F − λ∇lead, with the λ that makes
it normal to the ray. The lead is differenced. BFGS also follows the creases that a median makes,
provided that its steps cross them (Lewis and Overton, Mathematical Programming 141, 2013).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import TINY, Batch, Bools, Floats, Ints, blocks, every, some
from .rays import Lead, Rays, advance

_STEPS = 150  # a smooth lead takes about 10, and a crease about 40
_PATIENCE = 5  # steps in a row that may gain nothing while BFGS learns a crease
_LENGTHS = np.array([8, 3, 1, 0.4, 0.15, 0.04, 0.008])[:, None]
_NEARBY = np.array([0, 0.8, 0.98, 0.999, 1, 1.001, 1.02, 1.2])[:, None]


@dataclass
class _Walk(Batch):
    """The rays still in work. The inverse Hessian is I + Σ (s·wᵀ + w·sᵀ), over past steps."""

    rays: Rays
    places: Ints
    s: Floats  # (steps, C·K, B)
    w: Floats
    step: Floats  # (C·K, B): the last one
    gradient: Floats  # where it began
    reach: Floats  # (B,): the scale of the step lengths that are tried
    idle: Ints  # steps since the last gain

    def solve(self, v: Floats) -> Floats:
        """The inverse Hessian times v."""
        by_s, by_w = np.einsum("idb,db->ib", self.s, v), np.einsum("idb,db->ib", self.w, v)
        return v + np.einsum("idb,ib->db", self.s, by_w) + np.einsum("idb,ib->db", self.w, by_s)

    def learn(self, gradient: Floats) -> None:
        """The BFGS update, wherever the last step met a positive curvature."""
        s, y = self.step, gradient - self.gradient
        curvature, Hy = _dot(s, y), self.solve(y)
        w = (s * (1 + _dot(y, Hy) / curvature) / 2 - Hy) / curvature
        w = np.where(curvature > 1e-12 * np.sqrt(_dot(s, s) * _dot(y, y)), w, 0)
        self.s, self.w = np.concatenate([self.s, s[None]]), np.concatenate([self.w, w[None]])
        self.gradient = gradient


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("db,db->b", a, b)


def _cost_gradient(rays: Rays) -> Floats:
    u = rays.roots(rays.z[:, :, None])[:, :, 0]
    norm = (u * u).sum(1, keepdims=True)
    q = u * u / norm
    x = np.log(np.maximum(q, TINY)) - np.log(np.maximum(rays.sources, TINY))
    x -= (q * x).sum(1, keepdims=True)
    return (2 * rays.sizes[:, None] * rays.scale * u * x / norm).reshape(-1, len(rays))


def _lead_gradient(rays: Rays, lead: Lead, h: Floats) -> Floats:
    C, K, B = rays.z.shape
    gradient = np.empty((C * K, B))
    for entries in blocks(C * K, C * K * B // 2 + 1):
        moves = (np.arange(C * K)[:, None] == entries).reshape(C, K, -1, 1) * h
        points = rays.z[:, :, None] + np.concatenate([moves, -moves], 2)
        leads = lead(rays.types(points), rays.sizes)
        gradient[entries] = (leads[: len(entries)] - leads[len(entries) :]) / (2 * h)
    return np.where(np.isfinite(gradient), gradient, 0)


def _step(walk: _Walk, lead: Lead, grain: float) -> None:
    rays, each = walk.rays, np.arange(len(walk.places))
    z = rays.z.reshape(-1, len(each))
    radius = np.sqrt(_dot(z, z))
    uphill = _cost_gradient(rays)
    normal = _lead_gradient(rays, lead, np.maximum(1e-5 * radius, grain))
    crossing = _dot(z, normal)
    normal = np.where(crossing > 0, normal / crossing, 0)
    price = _dot(z, uphill)
    walk.learn((uphill - price * normal) * (crossing > 0))

    # Each trial step keeps to the tangent plane, and the Lagrangian prices what it strays.
    direction = -walk.solve(walk.gradient)
    direction -= z * _dot(direction, normal)
    longest = 0.5 * radius / np.sqrt(_dot(direction, direction))
    lengths = np.fmin(walk.reach, longest / _LENGTHS[1]) * _LENGTHS
    points = (z[:, None] + lengths * direction[:, None]).reshape(*rays.z.shape[:2], -1, len(each))
    types = rays.types(points)
    strayed = price * lead(types, rays.sizes) / crossing
    gains = rays.cost - rays.F(types) + strayed
    gains = np.where(np.abs(strayed) < 0.2 * rays.cost, gains, -np.inf)
    # The longest step that gains enough is likeliest to cross a crease.
    good = (gains > 0) & (gains >= 0.6 * gains.max(0))
    good[-1] = True
    chosen = good.argmax(0)

    moved = replace(rays, z=points[:, :, chosen, each])
    advance(moved, lead, _NEARBY.repeat(len(each), 1), 1 + (walk.idle.max() > 0))
    sound = moved.cost < 1.02 * rays.cost
    walk.rays = replace(
        rays, z=np.where(sound, moved.z, rays.z), cost=np.where(sound, moved.cost, rays.cost)
    )
    walk.step = walk.rays.z.reshape(z.shape) - z
    walk.reach = np.minimum(lengths[chosen, each] * np.where(sound, 5, 0.1), 1)


def descend(
    best: Rays, lead: Lead, grain: float, tolerance: float, hopeful: Callable[[Rays, int], Bools]
) -> None:
    """Lower each ray's cost, in place, until it gains less than `tolerance` of it.

    Differences span at least `grain`. After each step, `hopeful` says which rays go on.
    """
    (C, K, B), nothing = best.z.shape, np.zeros((best.z[..., 0].size, len(best)))
    walk = _Walk(
        best.take(np.arange(B)), np.arange(B), np.empty((0, C * K, B)), np.empty((0, C * K, B)),
        nothing, nothing, np.ones(B), np.zeros(B, np.int64),
    )  # fmt: skip
    for turn in range(_STEPS):
        _step(walk, lead, grain)
        now, record = walk.rays, best.cost[walk.places]
        walk.idle = (walk.idle + 1) * (now.cost > record * (1 - tolerance))
        better = now.cost < record
        best.z[..., walk.places[better]] = now.z[..., better]
        best.cost[walk.places[better]] = now.cost[better]
        level = _dot(walk.gradient, walk.gradient) <= tolerance**2 * 1e3 * now.cost
        going = ~level & (walk.idle < _PATIENCE) & hopeful(best, turn)[walk.places]
        if not some(going):
            break
        if not every(going):
            walk = walk.take(np.flatnonzero(going))
