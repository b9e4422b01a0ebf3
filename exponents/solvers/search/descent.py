"""BFGS along the edge of the errors, for a batch of rays at once.

The cost of a ray is F where it crosses that edge. Moving the ray a little in each coordinate shows
how the crossing moves, which gives the edge's normal from the test's yes or no alone. The cost's
gradient is then ∇F − λ·normal, with the λ that leaves nothing along the ray. BFGS also follows the
creases that a median makes, provided that its steps cross them (Lewis and Overton, Mathematical
Programming 141, 2013).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, Batch, Bools, Floats, Ints, blocks
from .candidates import Candidates, Margin, dot, normalised
from .rays import Rays

_MOST_STEPS = 100  # a smooth edge takes about 10, and a crease about 40
_PATIENCE = 4  # steps in a row that may gain nothing, while BFGS learns a crease
_LENGTHS = np.array([6, 2.2, 1, 0.3, 0.05])[:, None]  # that are tried, times the expected one
_ALIKE = 0.05  # cells whose z differ by this share of √F, or less, are tied together


class Precision(NamedTuple):
    tolerance: float  # a descent ends when it gains less than this share of the cost
    grain: float = 0.0  # the least change of z that the test can feel, if it rounds to counts
    slack: float = 0.0  # minima that cost this much more than the cheapest are wanted too
    effort: float = 1.0  # below 1 it is a first look: that share of the rays, and no hops


def _tied(errors: Candidates) -> tuple[Floats, Floats]:
    """Give cells of one source that are nearly alike their mean roots, so that they move as one.

    Rows that hold up a median together gain nothing by moving one at a time. Each group is led by
    its first cell. Return the roots, and the ties (C, C, N): entry (c, d) is the share of cell d in
    a unit move of c's group, √(n_d / n_group), and 0 if c does not lead d.
    """
    roots, sizes = errors.roots, errors.sizes
    C = len(roots)
    same_source = (errors.sources[:, None] == errors.sources).all(2)
    same_face = ((roots[:, None] > 0) == (roots > 0)).all(2)
    distances = 2 * ((roots[:, None] - roots) ** 2).sum(2) * np.minimum(sizes[:, None], sizes)
    alike = same_source & same_face & (distances < _ALIKE**2 * errors.cost) & (sizes[:, None] > 0)
    leaders = (alike | np.eye(C, dtype=bool)[..., None]).argmax(0)
    for _ in range(C.bit_length()):  # a leader's leader leads
        leaders = np.take_along_axis(leaders, leaders, 0)

    masses = (leaders == np.arange(C)[:, None, None]) * sizes
    shares = masses / np.maximum(masses.sum(1, keepdims=True), TINY)
    means = np.take_along_axis(np.einsum("cdn,dkn->ckn", shares, roots), leaders[:, None], 0)
    return normalised(np.where(sizes[:, None] > 0, means, roots)), np.sqrt(shares)


def _cost_gradient(rays: Rays) -> Floats:
    """Of F by z."""
    u = np.maximum(rays.origins + rays.scale * rays.z, 0)
    norm = (u * u).sum(1, keepdims=True)
    q = u * u / norm
    x = np.log(np.maximum(q, TINY)) - np.log(np.maximum(rays.tables.sources, TINY))
    x -= (q * x).sum(1, keepdims=True)
    return 2 * rays.tables.sizes[:, None] * rays.scale * u * x / norm


def _normal(rays: Rays, ties: Floats, h: Floats, margin: Margin) -> Floats:
    """Of the edge, with normal·z = 1. It is −∇t, for the multiple t of z at which a ray crosses.

    The differences span the share h of ‖z‖.
    """
    C, K, N = rays.z.shape
    # Scaling a cell's roots changes nothing, so the slope of its greatest follows from the others.
    u = np.maximum(rays.origins + rays.scale * rays.z, 0)
    is_greatest = np.arange(K)[:, None] == u.argmax(1)[:, None]
    leads = ties.sum(1, keepdims=True) > 0
    cells, symbols, owners = np.nonzero(leads & (rays.scale > 0) & ~is_greatest)
    steps = np.copysign((h * np.sqrt(dot(rays.z, rays.z)))[owners], rays.z[cells, symbols, owners])

    # Each ray is also crossed as it is, last, as sharply as the moved ones.
    lines = np.append(owners, np.arange(N))
    t = np.empty(len(lines))
    widths = 4 * h  # a slope beyond 4 is a wall, and counts as 4
    rises = rays.steady_rises(margin, widths)
    for block in blocks(len(lines), C * K // 4 + 1):
        moved = rays.take(lines[block])
        i = block[block < len(owners)]
        moved.z[:, symbols[i], np.arange(len(i))] += ties[cells[i], :, owners[i]].T * steps[i]
        t[block] = moved.crossings_near_one(margin, widths[lines[block]], rises[lines[block]])

    slopes = np.zeros((C, K, N))
    slopes[cells, symbols, owners] = (t[-N:][owners] - t[:-N]) / steps
    slopes -= is_greatest * (slopes * u).sum(1, keepdims=True) / u.max(1, keepdims=True)
    return np.einsum("cdn,ckn->dkn", ties, slopes)


@dataclass
class _Descents(Batch):
    """The rays still in work. The inverse Hessian is I + Σ (s·wᵀ + w·sᵀ), over past steps."""

    rays: Rays  # each is at the edge at t = 1, where its table lies
    ties: Floats
    places: Ints  # in the whole batch
    h: Floats
    s: Floats  # (steps, C, K, N)
    w: Floats
    step: Floats  # the last one
    gradient: Floats  # where that began
    length: Floats  # (N,): the expected length of the next step
    idle: Ints  # steps since the last gain

    def _solve(self, v: Floats) -> Floats:
        """The inverse Hessian times v."""
        by_s = np.einsum("ickn,ckn->in", self.s, v)
        by_w = np.einsum("ickn,ckn->in", self.w, v)
        return v + np.einsum("ickn,in->ckn", self.s, by_w) + np.einsum("ickn,in->ckn", self.w, by_s)

    def _learn(self, gradient: Floats) -> None:
        """The BFGS update, wherever the last step met a positive curvature."""
        s = self.step
        y = gradient - self.gradient
        curvature = dot(s, y)
        Hy = self._solve(y)
        w = (s * (1 + dot(y, Hy) / curvature) / 2 - Hy) / curvature
        w = np.where(curvature > 1e-12 * np.sqrt(dot(s, s) * dot(y, y)), w, 0)
        self.s = np.concatenate([self.s, s[None]])
        self.w = np.concatenate([self.w, w[None]])
        self.gradient = gradient

    def _direction(self, margin: Margin) -> Floats:
        """BFGS's, within the edge's tangent plane."""
        z = self.rays.z
        uphill = _cost_gradient(self.rays)
        normal = _normal(self.rays, self.ties, self.h, margin)
        self._learn(uphill - dot(z, uphill) * normal)
        direction = -self._solve(self.gradient)
        return direction - z * dot(direction, normal)

    def advance(self, margin: Margin, tolerance: float) -> Bools:
        """Try several lengths of step at once, and bring each back to the edge along its ray.

        Return whether none of them gained.
        """
        rays = self.rays
        cost = rays.tables.cost
        N = len(cost)
        direction = self._direction(margin)
        turn = np.sqrt(dot(direction, direction) / dot(rays.z, rays.z))  # in radians
        lengths = np.fmin(self.length, 0.25 / turn) * _LENGTHS

        trials = rays.take(np.tile(np.arange(N), len(lengths)))
        trials.z += lengths.ravel() * np.tile(direction, len(lengths))
        width = np.fmin(lengths * turn + self.h, 0.7).ravel()
        promised = np.abs(dot(direction, self.gradient)) * lengths / cost
        sharpness = np.minimum(np.fmax(promised / 100, tolerance / 10), self.h / 4).ravel()
        t = trials.crossings(margin, 1 - width, 1 + width, sharpness)
        trials.tables = trials.errors_at(t)
        trials.z *= np.where(t < np.inf, t, 1)

        # The longest step that gains enough is likeliest to cross a crease. If none gains, the
        # shortest is still taken, for what it teaches.
        gains = cost - trials.tables.cost.reshape(-1, N)
        good = (gains > 0) & (gains >= 0.6 * gains.max(0))
        good[-1] = True
        chosen = good.argmax(0) * N + np.arange(N)
        is_taken = trials.tables.cost[chosen] < 1.02 * cost
        self.rays = Rays.join([trials, rays]).take(
            np.where(is_taken, chosen, len(t) + np.arange(N))
        )
        self.step = self.rays.z - rays.z
        self.length = np.minimum(lengths.ravel()[chosen] * np.where(is_taken, 5, 0.1), 1)
        return gains.max(0) <= 0


def repeats(errors: Candidates) -> Bools:
    """Whether each is nearly the next cheaper one of its point, but for the order of its cells."""
    moves = (errors.roots - np.sqrt(errors.sources)) * np.sqrt(errors.sizes)[:, None]
    rises_and_falls = np.concatenate([np.maximum(moves, 0), np.minimum(moves, 0)], axis=1)
    signatures = np.sqrt((rises_and_falls**2).sum(0))
    order = np.lexsort((errors.cost, errors.points))
    distances = (np.diff(signatures[:, order]) ** 2).sum(0)
    found = np.zeros(len(errors), bool)
    found[order[1:]] = distances < (_ALIKE / 3) ** 2 * errors.cost[order[1:]]
    found[order[1:]] &= np.diff(errors.points[order]) == 0
    return found


def _start(errors: Candidates, margin: Margin, precision: Precision) -> _Descents:
    """Tie the cells, and bring each ray to the edge. The errors may have come from elsewhere."""
    roots, ties = _tied(errors)
    rays = Rays.through(errors, roots)
    # A forward difference of h is off by h. It needs crossings to h², well above their rounding.
    h = np.clip(precision.grain / np.sqrt(dot(rays.z, rays.z) + TINY), 1e-4, 0.1)
    t = rays.crossings(margin, 0, 1 + 1e-12, h / 4)
    if len(short := np.flatnonzero(t == np.inf)):
        t[short] = rays.take(short).crossings(margin, 1, 1.5, h[short] / 4)
    rays.tables = rays.errors_at(t)
    rays.z *= np.where(t < np.inf, t, 0)

    N = len(errors)
    history = np.empty((0, *rays.z.shape))
    nothing = np.zeros_like(rays.z)
    idle = np.zeros(N, np.int64)
    return _Descents(
        rays, ties, np.arange(N), h, history, history, nothing, nothing, np.ones(N), idle
    )


def descend(
    errors: Candidates,
    margin: Margin,
    precision: Precision,
    ceilings: Floats,
    are_errors: bool = True,
) -> tuple[Candidates, Bools]:
    """The minima to which the errors lead, and whether each met a corner of the edge.

    A descent is given up once it lags far behind the best at its point, or its `ceilings`. Unless
    the tables `are_errors` for sure, only what the descent finds is kept.
    """
    best = errors.take(np.arange(len(errors)))
    if not are_errors:
        best.cost[:] = np.inf
    in_a_corner = np.zeros(len(best), bool)
    descents = _start(errors, margin, precision)
    going = descents.rays.z.any((0, 1))  # a ray whose origin errs has nowhere to go
    for steps in range(_MOST_STEPS):
        now = descents.rays.tables
        better = np.flatnonzero(now.cost < best.cost[descents.places])
        best.put(descents.places[better], now.take(better))

        # What a descent may yet gain shrinks quickly at first, and then slowly, along a crease.
        # So it may cost 3.3 times the best at the start, 1.4 after 5 steps, and 1.02 after 20.
        allowance = 1 + 2 * 0.7**steps + 0.3 / (steps + 1)
        to_beat = np.minimum(best.least_cost(), ceilings[best.points])
        hopeful = (best.cost <= to_beat * allowance + precision.slack) & ~repeats(best)
        going &= hopeful[descents.places]
        if not going.any():
            break
        if not going.all():
            descents = descents.take(np.flatnonzero(going))

        record = best.cost[descents.places]
        was_blocked = descents.advance(margin, precision.tolerance)
        cost = descents.rays.tables.cost
        descents.idle = np.where(cost > record * (1 - precision.tolerance), descents.idle + 1, 0)
        steepness = dot(descents.gradient, descents.gradient) / cost
        is_stuck = descents.idle >= _PATIENCE
        in_a_corner[descents.places] |= was_blocked & (steepness > 1e-3)
        going = ~is_stuck & (steepness > precision.tolerance / 10)
    return best, in_a_corner
