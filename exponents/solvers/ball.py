"""The least 2B(μ, q) over a KL ball D(q‖π) ≤ ρ: the convex program of Theorems 3 and 10.

Its optimality condition makes √(μ/q) affine in log(q/π). So as ρ grows, the minimiser runs from
π to μ along the path q ∝ μ·exp(−2e), u > 0, where for each symbol

    u·expm1(e) + e = ½ log(μ/π).

It remains to find the u at which the path meets the sphere. In s = u/(1 + u) the square root of
the radius is nearly linear.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, every, some, take
from ..core.entropy import (
    LOG_ZERO,
    descent_left,
    divergence,
    kl_terms,
    log_mean_exp,
    log_ratio,
    midpoint,
)
from ..core.roots import unit_root

_MARGIN = 1e-13  # aim this far inside the ball, so that rounding leaves the answer feasible


class Nearest(NamedTuple):
    lower: Floats  # (B,)
    upper: Floats
    q: Floats  # (K, B)


def ball_radius(optimal: Floats, mu: Floats, pi: Floats, M: Ints, T: int) -> Floats:
    """(E* + T·C_π)/(M − T), where C_π = −log min π over the symbols that some law can emit."""
    C_pi = -np.log(np.where(mu.any(0) | (pi > 0), pi, 1).min(0))
    return (optimal + T * C_pi) / (M - T)


def _path(u: Floats, half: Floats, e: Floats) -> tuple[Floats, Floats]:
    """Solve for e, in place, by Newton's method. Return expm1(e) and the residual."""
    above = np.fmin(half / (1 + u), np.log1p(np.maximum(half, 0) / u))  # the equation is convex
    tolerance = 1e-14 * np.abs(half)
    lift = 1 + u
    for _ in range(50):
        rise = np.expm1(np.minimum(e, above, out=e))
        d = u * rise
        residual = d + e - half
        if not some(np.abs(residual) > tolerance):
            break
        e -= residual / (d + lift)
    return rise, residual


def _on_the_sphere(mu: Floats, pi: Floats, radius: Floats, distance: Floats) -> Nearest:
    half = np.where(mu > 0, log_ratio(mu, pi, mu - pi), LOG_ZERO) * (pi > 0) / 2
    aim = radius * (1 - _MARGIN)
    e = np.full_like(half, np.inf)

    def overshoot(s: Floats) -> tuple[Floats, Floats, tuple[Floats, ...]]:
        u = s / (1 - s)
        rise, residual = _path(u, half, e)
        d = u * rise
        log_total = log_mean_exp(pi, 2 * d, axis=0)
        x = 2 * d - log_total
        q = np.exp(np.log(pi) + x)
        R = kl_terms(q, pi, x).sum(0)
        slope = (q * (x - R) * rise / (u + d + 1)).sum(0) * (1 + u) ** 2 / np.sqrt(R * aim)
        return np.sqrt(R / aim) - 1, slope, (q, R, u, log_total[0], residual)

    q, R, u, log_total, residual = unit_root(overshoot, np.sqrt(aim / distance), _MARGIN / 4)
    # Weak duality, with the multiplier θ of the path and what its equation still misses.
    value, _ = midpoint(mu, q, axis=0)
    theta = np.exp((log_total + value) / 2) / (2 * u)
    slack = descent_left(4 * theta * np.abs(residual).max(0), theta)
    lower = np.fmax(value + theta * (R - radius) - slack, 0)
    inside = radius >= R
    upper = value if every(inside) else np.where(inside, value, midpoint(mu, pi, axis=0)[0])
    return Nearest(lower, upper, np.where(inside, q, pi))


def nearest_in_ball(mu: Floats, pi: Floats, radius: Floats) -> Nearest:
    """Bracket the least 2B(μ, q), for laws of shape (K, B). It is 0 while μ is in the ball."""
    distance = divergence(mu, pi, axis=0)
    found = Nearest(np.zeros(len(radius)), np.zeros(len(radius)), mu.copy())
    outside = np.flatnonzero(distance > radius)
    if len(outside):
        solved = _on_the_sphere(*take(outside, mu, pi, radius, distance))
        for result, part in zip(found, solved, strict=True):
            result[..., outside] = part
    return found
