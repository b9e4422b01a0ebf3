"""One symbol's part of the single swap's Lagrangian, minimised globally although λ > 1.

Give the normalisations the multipliers ν, and write γ = λ − 1. The Lagrangian is then a sum over
symbols of one function of the missed, named and rest entries a, b and r:

    D(a‖μ) + N·D(v‖π) + λU′ − γU + ν_a(a − μ) + ν_b(b − π) + m·ν_r(r − π),

where N = m + 1, N·v = b + m·r and N·w = a + m·r. At a fixed z = log(b/r) it is convex, and has
a least value h(z). The slope of h has the sign of a function E(z) that is convex. So h rises,
may fall once, and rises again: on any range it is least at the left end or in its one dip.
"""

from dataclasses import dataclass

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
    lam, N = 1 + gamma, y.m + 1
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


def choices(y: Symbols, multipliers: Floats) -> Choices:
    """The two points at which each symbol can be cheapest."""
    nu_a, nu_b, nu_r, gamma = multipliers
    lam, N = 1 + gamma, y.m + 1
    log_mu, log_pi = np.log(y.mu), np.log(y.pi)
    log_odds = np.fmax(log_mu - log_pi, -1e6).clip(max=1e6)
    dip, dips = _dip(y, log_odds, multipliers)
    z = np.array([y.left, dip])
    log_b, rest = _one_and_rest(z, y.m)
    named, unnamed = np.exp(log_b) / N, np.exp(rest) * (y.m / N)  # the shares of N·v
    scatter = named * log_b + unnamed * rest  # U/(N·v)
    price = named * nu_b + unnamed * nu_r - gamma * scatter

    # Any tangent plane of U′ gives a lower bound on h. The best touches at the ω = log(a/r) below.
    aim = log_odds - nu_a - rest + price
    omega = (aim / (1 + lam)).clip(-FAR, FAR)
    for _ in range(3):
        log_r = _rest(omega, y.m)
        miss = (1 + lam) * omega + lam * named * log_r - aim
        omega = (omega - miss / (1 + lam - lam * named * np.exp(omega + log_r) / N)).clip(-FAR, FAR)
    log_a, log_r = _one_and_rest(omega, y.m)

    x_a, x_v = -nu_a - lam * log_a, -price - lam * unnamed * log_r
    a, Nv = np.exp(log_mu + x_a), N * np.exp(log_pi + x_v)
    a_rise = np.where(x_a < 1, y.mu * np.expm1(x_a), a - y.mu)
    Nv_rise = np.where(x_v < 1, N * y.pi * np.expm1(x_v), Nv - N * y.pi)
    h = -a_rise - Nv_rise - nu_a * y.mu - (nu_b + y.m * nu_r) * y.pi

    b, mr = named * Nv, unnamed * Nv
    zero, one = np.zeros_like(a), np.ones_like(a)
    by_a = np.array([one, zero, zero, log_a])
    by_v = np.array([zero, named, unnamed, unnamed * log_r - scatter])
    gradient = np.array([a_rise, b - y.pi, Nv_rise - (b - y.pi), a * log_a + Nv * by_v[3]])
    tie = 1 / ((1 / a + 1 / mr) / lam + 1 / a + 1 / Nv)  # how firmly U′ holds a to r
    by_z = b * unnamed * np.array([zero, one, -one, -log_r - z]) - tie * named * (by_a - by_v)
    bend = tie * named**2 - gamma * b * unnamed  # h″
    give = np.array([zero[0], np.where(dips & (bend[1] > 1e-200), 1 / bend[1], 0)])
    return Choices(
        h, np.array([a, b, mr / y.m]), gradient,
        np.array([by_a, by_v, by_a - by_v, by_z]), np.array([a, Nv, -tie, give]),
    )  # fmt: skip
