"""Chernoff's and Hoeffding's exponents, by a search along the tilted laws t ∝ p^s q^(1−s).

    −log Σ p^s q^(1−s) = s·D(t‖p) + (1 − s)·D(t‖q)  ≤  C(p, q)  ≤  max(D(t‖p), D(t‖q)),

so every s brackets C, and the bracket closes where the divergences are equal or s is at an end.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ..core.arrays import TINY, Bools, Floats
from ..core.entropy import LOG_ZERO, kl_terms, log_mean_exp, log_ratio
from ..core.roots import unit_root


class Tilted(NamedTuple):
    s: Floats  # (B,)
    law: Floats  # (factors, K, B)
    from_p: Floats  # D(t‖p)
    from_q: Floats
    variance: Floats  # of log(p/q) under t


class Chernoff(NamedTuple):
    lower: Floats  # (B,)
    upper: Floats
    tilted: Floats  # (factors, K, B)
    s: Floats


class Tilts(Protocol):
    """The tilted laws between two sources, for each of B pairs."""

    disjoint: Bools
    p_has_more: Bools  # whether p can show what q cannot
    q_has_more: Bools

    def at(self, s: Floats) -> Tilted: ...


class Path:
    """The tilted laws between two product laws, whose factors are on the first axis."""

    def __init__(self, p: Floats, q: Floats) -> None:
        self.p = p
        self.q = q
        self.common = (p > 0) & (q > 0)
        self.disjoint: Bools = np.asarray(~self.common.any(1).all(0))
        self.p_has_more: Bools = np.asarray((self.common != (p > 0)).any((0, 1)))
        self.q_has_more: Bools = np.asarray((self.common != (q > 0)).any((0, 1)))
        self.ratio = log_ratio(p, q, p - q) * self.common

    def at(self, s: Floats) -> Tilted:
        x = np.where(self.common, s * self.ratio, LOG_ZERO)
        x -= log_mean_exp(self.q, x, axis=1)
        t = np.exp(np.log(self.q) + x)
        from_p = kl_terms(t, self.p, x - self.ratio).sum((0, 1))
        from_q = kl_terms(t, self.q, x).sum((0, 1))
        variance = (t * (self.ratio - (t * self.ratio).sum(1, keepdims=True)) ** 2).sum((0, 1))
        return Tilted(s, t, from_p, from_q, variance)


def chernoff_of_products(p: Floats, q: Floats) -> Chernoff:
    """C between two product laws of shape (factors, K, B)."""
    return chernoff_along(Path(p, q))


def chernoff_along(path: Tilts) -> Chernoff:

    def imbalance(s: Floats) -> tuple[Floats, Floats, Chernoff]:
        _, law, from_p, from_q, variance = path.at(s)
        lower = s * from_p + (1 - s) * from_q
        upper = np.maximum(from_p, from_q)
        excess = np.copysign(upper - lower, from_q - from_p) * ~path.disjoint
        # The excess is the imbalance times s or 1 − s, so it vanishes at an optimal end too.
        slope = variance * np.where(from_q > from_p, s, 1 - s)
        scale = np.maximum(upper, TINY)
        return excess / scale, slope / scale, Chernoff(lower, upper, law, s)

    start = np.full(len(path.disjoint), 0.5)
    if (path.p_has_more | path.q_has_more).any():
        for end in 0.0, 1.0:
            start[np.abs(imbalance(np.full_like(start, end))[0]) <= 1e-12] = end
    found = unit_root(imbalance, start, 1e-12)
    found.lower[path.disjoint] = found.upper[path.disjoint] = np.inf
    return found


def nearest_within(path: Tilts, rate: Floats) -> tuple[Floats, Floats, Tilted]:
    """Bracket the least D(t‖q) over D(t‖p) ≤ rate. The multiplier at s is s/(1 − s)."""
    at_q = path.at(np.zeros_like(rate))
    at_p = path.at(np.ones_like(rate))
    # The ends of the path are p and q only where the other law's support holds theirs.
    nearest = at_p.from_p * path.p_has_more
    between = (nearest < rate) & (rate < at_q.from_p) & ~path.disjoint
    aim = rate * (1 - 1e-13)

    def overshoot(u: Floats) -> tuple[Floats, Floats, tuple[Floats, Tilted]]:
        t = path.at(1 - u)
        slope = u * t.variance / (2 * np.sqrt(t.from_p * aim))
        return np.where(between, np.sqrt(t.from_p / aim) - 1, 0), slope, (u, t)

    start = np.where(between, np.sqrt(rate / at_q.from_p), rate >= at_q.from_p)
    start[between & (at_q.from_p == np.inf)] = 0.5
    u, t = unit_root(overshoot, start, 5e-14)
    lower = t.from_q + np.where(between, t.s / u * (t.from_p - rate), 0)
    upper = np.where(between & (t.from_p > rate * (1 + 1e-9)), at_p.from_q, t.from_q)
    infeasible = (rate < nearest * (1 - 1e-14)) | path.disjoint
    lower = np.where(infeasible, np.inf, np.minimum(lower, upper))
    upper = np.where(infeasible, np.inf, upper)
    return lower, upper, t
