"""The fast path: Newton's method on the optimality conditions, for a whole batch at once.

With κ = 1 − λ, the Lagrangian of an event is

    L = F + λ(U′ − U) = κF + λ[(F − U) + U′],

which is convex for 0 ≤ λ ≤ 1. So each iterate brackets the exponent, whatever the method's
fate: its gradient bounds min L from below, and if it is feasible its cost is an upper bound.
The variable is κ, which is about 1/M and would lose its digits inside λ.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Batch, Bools, Floats, take
from ..entropy import descent_left
from .lagrangian import Lagrangian
from .linear import bordered_step, eliminate, safe_length

TOLERANCE = 5e-10
"""The relative width at which a bracket is closed."""

MARGIN = 1e-12
"""The method aims at least MARGIN·F inside U′ ≤ U, so that rounding leaves its answer feasible."""

_STEPS = 30
_STEPS_ON_A_FACE = 12
_PATIENCE = 4  # steps in a row that press against λ = 1 before the point is given up


@dataclass
class Brackets(Batch):
    """Bounds on each event's exponent, and the feasible types that cost `upper`."""

    lower: Floats
    upper: Floats
    types: Floats


def close_pair_start(L: Lagrangian) -> tuple[Floats, Floats]:
    """The x and κ that are exact in the limit of close laws.

    There the statistics are squared distances to two subspaces, at an angle θ, and the cheapest
    error lies on the bisector, with λ = 1/(1 + cos θ).
    """
    total = L.n.sum(0)
    true, rival = L.weights - L.n / total
    cosine = np.fmax(np.sqrt(np.einsum("cdb,dcb->b", true, rival)), 0.5 / total)
    kappa = cosine / (1 + cosine)
    identity = np.eye(len(L.n))[:, :, None]
    scatter = identity - L.weights[1]
    jacobian = kappa * identity + (1 - kappa) * (L.weights[0] + scatter)
    response = eliminate(np.concatenate([jacobian, scatter], axis=1))
    # A source that nearly lacks a symbol may push a type far down there, but not far up.
    pulls = np.maximum(L.offsets[1], np.array([-5.0, -40.0])[:, None, None, None])
    return (kappa - 1) * np.einsum("cdb,idkb->ickb", response, pulls).max(0) * L.support, kappa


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
    found = Brackets(np.zeros(len(kappa)), np.full(len(kappa), np.inf), L.p.copy())
    live = np.arange(len(kappa))
    pressed = np.zeros(len(kappa))
    free = L.support if face is None else face
    for _ in range(_STEPS if face is None else _STEPS_ON_A_FACE):
        point = L.normalised(x)
        lam, violation = 1 - kappa, point.U_rival - point.U
        gradient = kappa * point.x + lam * (point.drift + point.slopes[1])
        gradient = (gradient - (point.q * gradient).sum(1, keepdims=True)) * free
        miss, height = violation / point.F, point.F + lam * violation
        lower = height - (L.n * descent_left(np.abs(gradient).max(1), kappa)).sum(0)

        proven = lower if face is None else lower * (kappa >= 0) * (free == L.support).all((0, 1))
        found.lower[live] = np.fmax(found.lower[live], proven)
        better = point.feasible & (found.upper[live] > point.F)
        if better.any():
            found.upper[live[better]] = point.F[better]
            found.types[..., live[better]] = point.q[..., better]

        goal = height * (1 - 1e-6) if hold_multiplier else found.upper[live] * (1 - TOLERANCE)
        going = (lower < np.minimum(goal, cutoff[live])) & (pressed < _PATIENCE)
        if not going.all():
            if not going.any():
                break
            keep = np.flatnonzero(going)
            L, point = L.take(keep), point.take(keep)
            live, kappa, lam, miss, gradient, free, pressed = take(
                keep, live, kappa, lam, miss, gradient, free, pressed
            )

        misses = np.zeros((len(L.n) + 1, len(live)))
        # Aim inside by about the error that this step will leave.
        misses[-1] = (miss + np.minimum(MARGIN + 10 * miss * miss, 0.4 * TOLERANCE)) * point.F
        normal = (point.slopes[1] - point.slopes[0]) * free
        softness = 1e300 if hold_multiplier else 0.0
        dx, _, dlam = bordered_step(
            L.jacobian(point, lam, kappa), gradient, normal, L.n, point.q, misses, softness
        )
        dx *= free
        room = np.where(dlam > 0, 0.8 * kappa if face is None else np.inf, lam / 2) / np.abs(dlam)
        pressed = (pressed + 1) * (room < 1)
        length = np.minimum(room, safe_length(point.q, dx))
        x, kappa = point.x + length * dx, kappa - length * dlam
    return found
