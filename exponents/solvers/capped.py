"""The least F with both statistics capped: U ≤ cap and U′ ≤ cap. It is a convex program.

Newton's method works on the types and on a multiplier ν for each cap. For any ν ≥ 0 the Lagrangian
F + Σ ν·(statistic − cap) is convex, so each iterate gives a lower bound. For close laws the root of
a statistic falls like 1/(1 + ν), and the steps are shaped to be exact there.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Batch, Bools, Floats, Ints, some
from ..core.entropy import LOG_ZERO, descent_left, log_mean_exp
from .lagrangian import Lagrangian, Point
from .linear import IGNORED, bordered_step, safe_length
from .newton import Brackets

_STEPS = 300
_BOLD_STEPS = 8  # after these, ν moves only once the types have caught up with it
_GREATEST_RADIUS = 0.8  # a step divides 1 + ν by 1 − growth, so the growth must stay below 1
_TOLERANCE = 2e-8  # the relative width at which a bracket is closed


def _statistics(point: Point) -> Floats:
    return np.maximum([point.U, point.U_rival], 0)  # rounding can leave one below 0


def _towards_the_mean(
    L: Lagrangian, weights: Floats, log_zero: Floats | float
) -> tuple[Floats, Floats]:
    """The x of the sources' weighted geometric mean, and the log of its sum."""
    shared = L.support.all(0)
    logs = L.coordinates(np.broadcast_to(L.p[-1], L.p.shape)) * shared  # log(p_last/p)
    tilt = np.where(shared, -np.einsum("cb,ckb->kb", weights / weights.sum(0), logs), LOG_ZERO)
    level = log_mean_exp(L.p[-1], tilt, axis=0)
    return np.where(shared, logs + tilt - level, log_zero) * L.support, level[0]


@dataclass
class _Iterate(Batch):
    L: Lagrangian
    places: Ints  # in the whole batch
    cap: Floats
    point: Point
    nu: Floats  # (2, B)
    radius: Floats  # of the trust region: the most that log(1 + ν) may move in a step
    last_growth: Floats  # how it last moved

    def gradient(self) -> Floats:
        raw = self.point.x + np.einsum("sb,sckb->ckb", self.nu, self.point.slopes)
        return (raw - (self.point.q * raw).sum(1, keepdims=True)) * self.L.support

    def tighten(self, found: Brackets, gradient: Floats) -> None:
        point = self.point
        U = _statistics(self.point)
        places = self.places
        left = (self.L.n * descent_left(np.abs(gradient).max(1), np.ones(1))).sum(0)
        lower = point.F + (self.nu * (U - self.cap)).sum(0) - left
        found.lower[places] = np.fmax(found.lower[places], lower)
        better = (U <= self.cap).all(0) & (point.F < found.upper[places])
        found.upper[places[better]] = point.F[better]
        found.types[..., places[better]] = point.q[..., better]

    def step(self, gradient: Floats, bold: bool) -> None:
        point, nu = self.point, self.nu
        binding = (nu > 0) | (_statistics(point) > self.cap)
        if not bold:
            caught_up = (point.mass * gradient**2).sum((0, 1)) < 1e-3 * point.F
            binding &= caught_up
        dx, dnu = self._direction(gradient, binding)
        growth = dnu / (1 + nu)
        if not bold:
            self._adapt_radius(growth, binding[0] | binding[1])

        # No step goes past the point at which a multiplier reaches 0.
        room = np.where((nu > 0) & (dnu < -nu), nu / -dnu, 1)
        length = np.minimum(safe_length(point.q, dx), room.min(0))
        length = np.minimum(length, self.radius / np.abs(growth).max(0))
        # A rising multiplier takes the step in 1/(1 + ν), where close laws make it exact.
        nu = np.where(dnu > 0, (nu + length * growth) / (1 - length * growth), nu + length * dnu)
        reaches_zero = (room < 1) & (room == length)
        self.nu = np.where(reaches_zero | (nu < 1e-200), 0, nu)
        self.point = self.L.normalised(point.x + length * dx)

    def _direction(self, gradient: Floats, binding: Bools) -> tuple[Floats, Floats]:
        """Newton's dx and dν, for the equations √U = √cap of the caps that bind."""
        L, point, nu, cap = self.L, self.point, self.nu, self.cap
        U = _statistics(point)
        # It aims a little inside the caps, so that the last iterate is feasible.
        inside = np.clip(0.2 * _TOLERANCE * point.F / nu.sum(0), 2e-15 * cap, 1e-3 * cap)
        misses = np.zeros((len(L.n) + 2, len(cap)))
        misses[-2:] = 2 * (U - np.sqrt(U * cap)) + inside
        jacobian = L.jacobian(point, nu[1], 1 + nu[0])
        normals = (point.slopes * L.support).swapaxes(0, 1)
        solve = partial(bordered_step, jacobian, gradient, normals, point.q, point.mass, misses)

        dx, _, dnu = solve(np.where(binding, 0, IGNORED))
        met_anyway = binding & (nu == 0) & (dnu < 0)  # the other cap sees to this one
        if some(met_anyway):
            dx, _, dnu = solve(np.where(binding & ~met_anyway, 0, IGNORED))
        return dx * L.support, dnu

    def _adapt_radius(self, growth: Floats, moving: Bools) -> None:
        """Halve it after a step that turns back, and widen it after one that goes on."""
        agreement = np.where(moving, (growth * self.last_growth).sum(0), 0)
        factor = np.select([agreement < 0, agreement > 0], [0.5, 1.5], 1)
        self.radius = np.minimum(self.radius * factor, _GREATEST_RADIUS)
        self.last_growth = np.where(moving, growth, self.last_growth)


def least_capped(L: Lagrangian, cap: Floats) -> Brackets:
    """Bracket each event. The cells' sources must be two laws at most."""
    at_sources = _statistics(L.at(np.zeros(L.p.shape)))
    costless = (at_sources <= cap * (1 + 1e-15)).all(0)
    overlapping = L.support.all(0).any(0)

    # Equal types meet any cap. If the sources have no symbol in common, nothing lowers their
    # scatter.
    x, log_overlap = _towards_the_mean(L, L.n, LOG_ZERO)
    upper = np.select([costless, overlapping], [0, -L.n.sum(0) * log_overlap], np.inf)
    lower = np.where(overlapping & (cap > 0), 0, upper)
    types = np.where(costless | ~overlapping, L.p, np.exp(np.log(L.p) + x))
    found = Brackets(lower, upper, types)

    # The start is exact for close laws: each cell goes the share ν/(1 + ν) of the way to the mean.
    nu = np.maximum(np.sqrt(at_sources / cap) - 1, 0)
    pulls = np.einsum("sb,scb->cb", nu, L.pooled[:, :, 0])
    shares = pulls / (1 + pulls)
    to_the_mean, _ = _towards_the_mean(L, L.n * shares, -2 - np.log1p(pulls)[:, None])
    start = L.normalised(shares[:, None] * to_the_mean)
    radius = np.full(len(cap), _GREATEST_RADIUS)
    it = _Iterate(L, np.arange(len(cap)), cap, start, nu, radius, np.zeros_like(nu))

    gradient = it.gradient()
    for steps in range(_STEPS):
        going = np.flatnonzero((found.lower < found.upper * (1 - _TOLERANCE))[it.places])
        if not len(going):
            break
        # Shrinking the batch copies it, which pays at the start, and then once half is done.
        if len(going) < len(it.places) * (0.5 if steps else 1):
            it = it.take(going)
            gradient = gradient.take(going, -1)
        it.step(gradient, steps < _BOLD_STEPS)
        gradient = it.gradient()
        if steps:
            it.tighten(found, gradient)
    return found
