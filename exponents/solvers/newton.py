"""The fast path: Newton's method on the optimality conditions, for a whole batch at once.

With κ = 1 − λ, the Lagrangian of an event is

    L = F + λ(U′ − U) = κF + λ[(F − U) + U′],

which is convex for 0 ≤ λ ≤ 1. So each iterate brackets the exponent, whatever the method's
fate: its gradient bounds min L from below, and if it is feasible its cost is an upper bound.
The variable is κ, which is about 1/M and would lose its digits inside λ.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Batch, Bools, Floats, every, some, take
from ..core.entropy import descent_left
from .lagrangian import Lagrangian, Point
from .linear import bordered_step, eliminate, identity, safe_length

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
    return (kappa - 1) * np.einsum("cdb,idkb->ickb", response, pulls).max(0) * L.support, kappa


def _step(
    L: Lagrangian, point: Point, kappa: Floats, gradient: Floats, free: Floats, softness: float
) -> tuple[Floats, Floats]:
    """Newton's dx and dλ. It aims inside U′ ≤ U by about the error that it will leave."""
    miss = (point.U_rival - point.U) / point.F
    misses = np.zeros((len(L.n) + 1, len(kappa)))
    misses[-1] = (miss + np.minimum(MARGIN + 10 * miss * miss, 0.4 * TOLERANCE)) * point.F
    normal = (point.slopes[1] - point.slopes[0]) * free
    jacobian = L.jacobian(point, 1 - kappa, kappa)
    dx, _, dlam = bordered_step(jacobian, gradient, normal, point.q, point.mass, misses, softness)
    return dx * free, dlam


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
    found = best = Brackets(np.zeros(B), np.full(B, np.inf), L.p.copy())
    live, pressed = np.arange(B), np.zeros(B)
    free = (L.support if face is None else face).astype(np.float64)
    # Without a cutoff no point can be done while it is far from U′ = U, so none is bracketed then.
    hasty = face is None and not hold_multiplier and every(cutoff == np.inf)
    for _ in range(_STEPS if face is None else _STEPS_ON_A_FACE):
        point = L.normalised(x)
        lam, violation = 1 - kappa, point.U_rival - point.U
        gradient = kappa * point.x + lam * (point.drift + point.slopes[1])
        gradient = (gradient - (point.q * gradient).sum(1, keepdims=True)) * free

        if not (hasty := hasty and every(np.abs(violation) > 10 * TOLERANCE * point.F)):
            height = point.F + lam * violation
            lower = height - (L.n * descent_left(np.abs(gradient).max(1), kappa)).sum(0)
            proven = face is None or (kappa >= 0) & (free == L.support).all((0, 1))
            best.tighten(lower * proven, point)
            goal = height * (1 - 1e-6) if hold_multiplier else best.upper * (1 - TOLERANCE)
            going = (lower < np.minimum(goal, cutoff)) & (pressed < _PATIENCE)
            if not some(going):
                break
            if not every(going):
                found.put(live, best)
                keep = np.flatnonzero(going)
                L, point, best = L.take(keep), point.take(keep), best.take(keep)
                live, kappa, lam, gradient, free, pressed, cutoff = take(
                    keep, live, kappa, lam, gradient, free, pressed, cutoff
                )

        dx, dlam = _step(L, point, kappa, gradient, free, 1e300 * hold_multiplier)
        if every(dx < 2) and every(2 * np.abs(dlam) < kappa * lam):  # no limit below can bind
            pressed.fill(0)
        else:
            room = np.where(dlam > 0, 0.8 * kappa if face is None else np.inf, lam / 2)
            room /= np.abs(dlam)
            length = np.minimum(room, safe_length(point.q, dx))
            dx, dlam = length * dx, length * dlam
            pressed, hasty = (pressed + 1) * (room < 1), False
        x, kappa = point.x + dx, kappa - dlam
    if best is not found:
        found.put(live, best)
    return found
