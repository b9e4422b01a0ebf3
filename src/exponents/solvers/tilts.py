"""Chernoff information, by a search along the tilted laws t ∝ p^s q^(1−s).

    −log Σ p^s q^(1−s) = s·D(t‖p) + (1 − s)·D(t‖q)  ≤  C(p, q)  ≤  max(D(t‖p), D(t‖q)),

so every s brackets C, and the bracket closes where the divergences are equal or s is at an end.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Floats
from ..entropy import LOG_ZERO, kl_terms, log_mean_exp, log_ratio
from .roots import unit_root


class Chernoff(NamedTuple):
    lower: Floats  # (B,)
    upper: Floats
    tilted: Floats  # (factors, K, B)


def chernoff_of_products(p: Floats, q: Floats) -> Chernoff:
    """C between two product laws, whose factors lie along the first axis: (factors, K, B)."""
    common = (p > 0) & (q > 0)
    disjoint = ~common.any(1).all(0)
    ratio = log_ratio(p, q, p - q) * common

    def imbalance(s: Floats) -> tuple[Floats, Floats, Chernoff]:
        x = np.where(common, s * ratio, LOG_ZERO)
        x -= log_mean_exp(q, x, axis=1)
        tilted = np.exp(np.log(q) + x)
        from_p = kl_terms(tilted, p, x - ratio).sum((0, 1))
        from_q = kl_terms(tilted, q, x).sum((0, 1))
        variance = (tilted * (ratio - (tilted * ratio).sum(1, keepdims=True)) ** 2).sum((0, 1))
        lower, upper = s * from_p + (1 - s) * from_q, np.maximum(from_p, from_q)
        excess = np.copysign(upper - lower, from_q - from_p) * ~disjoint
        # The excess is the imbalance times s or 1 − s, so it vanishes at an optimal end too.
        slope = variance * np.where(from_q > from_p, s, 1 - s)
        scale = np.maximum(upper, TINY)
        return excess / scale, slope / scale, Chernoff(lower, upper, tilted)

    start = np.full(p.shape[-1], 0.5)
    if (common != (p + q > 0)).any():
        for end in 0.0, 1.0:
            start[np.abs(imbalance(np.full_like(start, end))[0]) <= 1e-12] = end
    lower, upper, tilted = unit_root(imbalance, start, 1e-12)
    return Chernoff(np.where(disjoint, np.inf, lower), np.where(disjoint, np.inf, upper), tilted)
