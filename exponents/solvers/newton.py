"""The fast path: Newton's method on the optimality conditions, for a whole batch at once.

With κ = 1 − λ, the Lagrangian of an event is

    L = F + λ(U′ − U) = κF + λ[(F − U) + U′],

which is convex for 0 ≤ λ ≤ 1. So each iterate brackets the exponent, whatever the method's
fate: its gradient bounds min L from below, and if it is feasible its cost is an upper bound.
The variable is κ, which is about 1/M and would lose its digits inside λ.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Batch, Bools, Floats, Ints, every, some
from ..core.entropy import descent_left
from .lagrangian import Lagrangian, Point
from .linear import IGNORED, bordered_step, eliminate, identity, safe_length

TOLERANCE = 5e-10
"""The relative width at which a bracket is closed."""

MARGIN = 1e-12
"""The method aims at least MARGIN·F inside U′ ≤ U, so that rounding leaves its answer feasible."""

_LEAST_PULLS = np.array([-5.0, -40.0])[:, None, None, None]
_STEPS = 30
_STEPS_ON_A_FACE = 12
_PATIENCE = 4  # steps in a row that press against λ = 1 before the point is given up


@dataclass
class Brackets(Batch):
    """Bounds on each event's exponent, and the feasible types that cost `upper`."""

    lower: Floats
    upper: Floats
    types: Floats

    def tighten(self, lower: Floats, point: Point) -> None:
        """Keep `lower` where it is higher, and the point where it is feasible and cheaper."""
        np.fmax(self.lower, lower, out=self.lower)
        if some(better := point.feasible & (self.upper > point.F)):
            np.copyto(self.upper, point.F, where=better)
            np.copyto(self.types, point.q, where=better)


def close_pair_start(L: Lagrangian) -> tuple[Floats, Floats]:
    """The x and κ that are exact in the limit of close laws.

    There the statistics are squared distances to two subspaces, at an angle θ, and the cheapest
    error lies on the bisector, with λ = 1/(1 + cos θ).
    """
    total = L.n.sum(0)
    true, rival = L.weights - L.n / total
    cosine = np.fmax(np.sqrt(np.einsum("cdb,dcb->b", true, rival)), 0.5 / total)
    kappa = cosine / (1 + cosine)
    eye = identity(len(L.n))[:, :, 0]
    scatter = eye - L.weights[1]
    jacobian = kappa * eye + (1 - kappa) * (L.weights[0] + scatter)
    response = eliminate(np.concatenate([jacobian, scatter], axis=1))
    # A source that nearly lacks a symbol may push a type far down there, but not far up.
    pulls = np.maximum(L.offsets[1], _LEAST_PULLS)
    moves = np.einsum("cdb,idkb->ickb", response, pulls).max(0)
    return (kappa - 1) * moves * L.support, kappa


@dataclass
class _Iterate(Batch):
    """The events still in work."""

    L: Lagrangian
    places: Ints  # in the whole batch
    cutoff: Floats
    free: Floats  # 1 where x may move
    best: Brackets
    point: Point
    kappa: Floats
    pressed: Floats  # the steps in a row that were cut short at λ = 1

    def gradient(self) -> Floats:
        """That of L by q, within the simplex."""
        point = self.point
        raw = self.kappa * point.x + (1 - self.kappa) * (point.drift + point.slopes[1])
        return (raw - (point.q * raw).sum(1, keepdims=True)) * self.free

    def far_from_the_edge(self) -> bool:
        """Whether every point is too far from U′ = U for its bracket to be closed."""
        point = self.point
        return every(np.abs(point.U_rival - point.U) > 10 * TOLERANCE * point.F)

    def bracket(self, gradient: Floats, local: bool, hold_multiplier: bool) -> Bools:
        """Tighten the brackets by this point, and say which events need more steps."""
        L, point, kappa = self.L, self.point, self.kappa
        lagrangian = point.F + (1 - kappa) * (point.U_rival - point.U)
        possible_fall = (L.n * descent_left(np.abs(gradient).max(1), kappa)).sum(0)
        lower = lagrangian - possible_fall
        if local:  # the bound holds only if λ ≤ 1, and every entry was free to move
            valid = (kappa >= 0) & (self.free == L.support).all((0, 1))
            self.best.tighten(lower * valid, point)
        else:
            self.best.tighten(lower, point)
        goal = lagrangian * (1 - 1e-6) if hold_multiplier else self.best.upper * (1 - TOLERANCE)
        still_open = lower < np.minimum(goal, self.cutoff)
        return still_open & (self.pressed < _PATIENCE)

    def direction(self, gradient: Floats, hold_multiplier: bool) -> tuple[Floats, Floats]:
        """Newton's dx and dλ. It aims inside U′ ≤ U by about the error that it will leave."""
        point, kappa = self.point, self.kappa
        miss = (point.U_rival - point.U) / point.F
        misses = np.zeros((len(point.q) + 1, len(kappa)))
        misses[-1] = (miss + np.minimum(MARGIN + 10 * miss * miss, 0.4 * TOLERANCE)) * point.F
        normal = (point.slopes[1] - point.slopes[0]) * self.free
        jacobian = self.L.jacobian(point, 1 - kappa, kappa)
        softness = IGNORED if hold_multiplier else 0.0
        dx, _, dlam = bordered_step(
            jacobian, gradient, normal[:, None], point.q, point.mass, misses, softness
        )
        return dx * self.free, dlam[0]

    def move(self, dx: Floats, dlam: Floats, local: bool) -> bool:
        """Step, but keep λ above 0 and, unless `local`, below 1. Say if the step was small."""
        kappa = self.kappa
        lam = 1 - kappa
        small = every(dx < 2) and every(2 * np.abs(dlam) < kappa * lam)
        if small:
            self.pressed.fill(0)
        else:
            room_above = np.inf if local else 0.8 * kappa
            room = np.where(dlam > 0, room_above, lam / 2) / np.abs(dlam)
            length = np.minimum(room, safe_length(self.point.q, dx))
            dx = length * dx
            dlam = length * dlam
            self.pressed = np.where(room < 1, self.pressed + 1, 0)
        self.point = self.L.normalised(self.point.x + dx)
        self.kappa = kappa - dlam
        return small


def newton(
    L: Lagrangian,
    x: Floats,
    kappa: Floats,
    cutoff: Floats,
    *,
    face: Bools | None = None,
    hold_multiplier: bool = False,
) -> Brackets:
    """Bracket each event, starting from (x, κ). A point leaves the batch as soon as it is done.

    A point is also done once its lower bound reaches its `cutoff`. With `face`, only those
    entries of x move and λ may pass 1: that is a local search, good for upper bounds. With
    `hold_multiplier`, λ stays as it is and `lower` bounds min L for that λ.
    """
    B = len(kappa)
    local = face is not None
    found = Brackets(np.zeros(B), np.full(B, np.inf), L.p.copy())
    free = (L.support if face is None else face).astype(np.float64)
    it = _Iterate(L, np.arange(B), cutoff, free, found, L.normalised(x), kappa, np.zeros(B))
    # If only a closed bracket can end the work, the first steps need not be bracketed.
    approaching = not local and not hold_multiplier and every(cutoff == np.inf)
    for steps_left in reversed(range(_STEPS_ON_A_FACE if local else _STEPS)):
        gradient = it.gradient()
        approaching = approaching and it.far_from_the_edge()
        if not approaching:
            going = it.bracket(gradient, local, hold_multiplier)
            if not (steps_left and some(going)):
                break
            if not every(going):
                found.put(it.places, it.best)
                it = it.take(going.nonzero()[0])
                gradient = gradient.compress(going, -1)
        dx, dlam = it.direction(gradient, hold_multiplier)
        small_step = it.move(dx, dlam, local)
        approaching = approaching and small_step
    if it.best is not found:
        found.put(it.places, it.best)
    return found
