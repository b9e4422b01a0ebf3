"""One symbol's part of the single swap's Lagrangian, minimised globally although λ > 1.

Give the normalisations the multipliers ν, and write γ = λ − 1. The Lagrangian is then a sum over
symbols of one function of the missed, named and rest entries a, b and r:

    D(a‖μ) + N·D(v‖π) + λU′ − γU + ν_a(a − μ) + ν_b(b − π) + m·ν_r(r − π),

where N = m + 1, N·v = b + m·r and N·w = a + m·r. At a fixed z = log(b/r) it is convex, and has
a least value h(z). The slope of h has the sign of a function E(z) that is convex. So h rises,
may fall once, and rises again: on any range it is least at the left end or in its one dip.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Batch, Bools, Floats

FAR = 600.0
"""Beyond this log-ratio the smaller entry counts for nothing, and the exponential is finite."""


@dataclass
class Symbols(Batch):
    """The K symbols of N boxes."""

    m: Floats  # (N,)
    mu: Floats  # (K, N)
    pi: Floats
    left: Floats  # the range of z
    right: Floats


@dataclass
class Choices:
    """Each symbol at its left end and in its dip: an axis of 2. An axis of 4 is (ν, γ)."""

    h: Floats  # (2, K, N)
    q: Floats  # (3, 2, K, N)
    gradient: Floats  # (4, 2, K, N)
    # The Hessian of h by (ν, γ) is −Σ stiffness·direction·directionᵀ, over four terms.
    directions: Floats  # (terms, 4, 2, K, N); the first two tell how fast log a and log v fall
    stiffness: Floats  # (terms, 2, K, N); the first two are a and N·v


def _rest(z: Floats, m: Floats) -> Floats:
    """log(r/mean), for one sequence at r·exp(z) and m sequences at r."""
    return -np.log1p(np.expm1(z) / (m + 1))


def _one_and_rest(z: Floats, m: Floats) -> tuple[Floats, Floats]:
    """log(r·exp(z)/mean) as well. It is z + log(r/mean), but that sum cancels at large z."""
    rest = _rest(z, m)
    return np.where(z < 1, z + rest, np.log1p(m) - np.log1p(m * np.exp(-z))), rest


def _dip(y: Symbols, log_odds: Floats, multipliers: Floats) -> tuple[Floats, Bools]:
    """The z of h's dip, and whether there is one. If not, z is only some point of the range.

    The optimality conditions give log(a/w) and log(r/w) at each z, and E = 0 says that w is
    indeed their mean. From the right, Newton's method on a convex E cannot pass its larger root.
    """
    nu_a, nu_b, nu_r, gamma = multipliers
    lam = 1 + gamma
    N = y.m + 1
    z = last = y.right
    for _ in range(100):
        rest = _rest(z, y.m)
        log_r = (nu_b - nu_r - gamma * z) / lam
        log_a = (log_odds - nu_a + nu_b - gamma * z - lam * rest + log_r) / (1 + lam)
        room = 1 - y.m * np.expm1(log_r)
        E = log_a - np.log(room)
        slope = (lam * np.exp(z + rest) / N - gamma - gamma / lam) / (1 + lam)
        slope -= (N - room) / room * (gamma / lam)
        rising = (slope > 0) & (room > 0)
        last = np.where(rising, z, last)
        z, before = np.where(rising & (E > 0), np.maximum(z - E / slope, y.left), z), z
        if not (before - z > 1e-7).any():
            break
    inside = (y.left < last) & (last < y.right)
    return np.where(inside, last, y.right), inside & rising


class _Named(NamedTuple):
    """What a given z = log(b/r) fixes."""

    z: Floats
    share: Floats  # b/(N·v)
    other_share: Floats  # m·r/(N·v)
    log_r: Floats  # log(r/v)
    scatter: Floats  # U/(N·v)

    @classmethod
    def at(cls, z: Floats, m: Floats) -> "_Named":
        log_b, log_r = _one_and_rest(z, m)
        share = np.exp(log_b) / (m + 1)
        other_share = np.exp(log_r) * (m / (m + 1))
        return cls(z, share, other_share, log_r, share * log_b + other_share * log_r)


def _tangent(aim: Floats, share: Floats, lam: Floats, m: Floats) -> tuple[Floats, Floats]:
    """log(a/w) and log(r/w) at the tangent plane of U′ that bounds h best. Any one bounds it.

    Its ω = log(a/r) solves (1 + λ)ω + λ·share·log(r/w) = aim, which is nearly linear.
    """
    omega = (aim / (1 + lam)).clip(-FAR, FAR)
    for _ in range(3):
        log_r = _rest(omega, m)
        miss = (1 + lam) * omega + lam * share * log_r - aim
        slope = 1 + lam - lam * share * np.exp(omega + log_r) / (m + 1)
        omega = (omega - miss / slope).clip(-FAR, FAR)
    return _one_and_rest(omega, m)


def _tilted(p: Floats, x: Floats) -> tuple[Floats, Floats]:
    """p·exp(x), and its rise above p to full precision."""
    q = np.exp(np.log(p) + x)
    return q, np.where(x < 1, p * np.expm1(x), q - p)


def _hessian(
    named: _Named, a: Floats, Nv: Floats, log_a: Floats, log_r: Floats, gamma: Floats, dips: Bools
) -> tuple[Floats, Floats]:
    """The `directions` and `stiffness` of `Choices`. Its terms are how h gives way as a moves, as
    v moves, as they move apart against U′, and, in a dip, as z moves."""
    b = named.share * Nv
    mr = named.other_share * Nv
    zero = np.zeros_like(a)
    one = np.ones_like(a)
    by_a = np.array([one, zero, zero, log_a])
    by_v = np.array(
        [zero, named.share, named.other_share, named.other_share * log_r - named.scatter]
    )
    hold = 1 / ((1 / a + 1 / mr) / (1 + gamma) + 1 / a + 1 / Nv)  # how firmly U′ holds a to r
    by_z = b * named.other_share * np.array([zero, one, -one, -log_r - named.z])
    by_z -= hold * named.share * (by_a - by_v)
    bend = (hold * named.share**2 - gamma * b * named.other_share)[1]  # h″ in the dip
    give = np.array([zero[0], np.where(dips & (bend > 1e-200), 1 / bend, 0)])
    return np.array([by_a, by_v, by_a - by_v, by_z]), np.array([a, Nv, -hold, give])


def choices(y: Symbols, multipliers: Floats) -> Choices:
    """The two points at which each symbol can be cheapest."""
    nu_a, nu_b, nu_r, gamma = multipliers
    lam = 1 + gamma
    log_odds = np.fmax(np.log(y.mu) - np.log(y.pi), -1e6).clip(max=1e6)
    dip, dips = _dip(y, log_odds, multipliers)
    named = _Named.at(np.array([y.left, dip]), y.m)

    # With z fixed and U′ made linear, a and v each have a price, and tilt their sources by it.
    price = named.share * nu_b + named.other_share * nu_r - gamma * named.scatter
    log_a, log_r = _tangent(log_odds - nu_a - named.log_r + price, named.share, lam, y.m)
    a, a_rise = _tilted(y.mu, -nu_a - lam * log_a)
    Nv, Nv_rise = _tilted((y.m + 1) * y.pi, -price - lam * named.other_share * log_r)
    h = -a_rise - Nv_rise - nu_a * y.mu - (nu_b + y.m * nu_r) * y.pi

    b = named.share * Nv
    r = named.other_share * Nv / y.m
    violation = a * log_a + Nv * (named.other_share * log_r - named.scatter)  # U′ − U
    gradient = np.array([a_rise, b - y.pi, Nv_rise - (b - y.pi), violation])
    return Choices(
        h, np.array([a, b, r]), gradient, *_hessian(named, a, Nv, log_a, log_r, gamma, dips)
    )
