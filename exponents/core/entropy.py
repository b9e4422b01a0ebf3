"""The terms of a relative entropy, each to nearly full relative precision.

Between close laws the terms q log(q/p) have both signs and cancel. Adding p − q, which sums to
nothing, makes each one non-negative, and the sum then keeps its digits however small it is.
The helpers compute both branches of a `where`, so callers run them under `np.errstate`.
"""

import numpy as np

from .arrays import TINY, Floats, every, some

LOG_ZERO = -1e4
"""A finite stand-in for log 0: its exponential is exactly 0, and 0 times it is 0."""


def log_ratio(q: Floats, p: Floats, difference: Floats) -> Floats:
    """log(q/p), given q − p. It is finite: a zero counts as the least positive float."""
    p = np.maximum(p, TINY)
    x = np.log1p(difference / p)
    near = np.abs(x) < 2
    return x if every(near) else np.where(near, x, np.log(np.maximum(q, TINY)) - np.log(p))


def kl_terms(q: Floats, p: Floats, x: Floats) -> Floats:
    """q log(q/p) − q + p, given x = log(q/p)."""
    terms = np.expm1(-x) + x
    if some(small := np.abs(x) < 0.01):
        series = x * x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x / 720))))
        terms = np.where(small, series, terms)
    return np.where(x > -40, q * terms, p)


def divergence(q: Floats, p: Floats, axis: int, to_rank: bool = False) -> Floats:
    """D(q‖p) along `axis`.

    If the results are only `to_rank` along their first axis, a tiny one beside a large one is not
    computed again to full precision.
    """
    difference = q - p
    terms = np.log1p(np.maximum(difference / np.maximum(p, TINY), -1 + 1e-16))
    found = np.asarray((q * terms - difference).sum(axis))
    # That sum has a relative error of about 1e-16/√D, and overflows beside a tiny p.
    is_large = (found.max(0) if to_rank else found) > 1e-6
    settled = is_large & (found < np.inf)
    if not every(p > 0):
        impossible = ((q > 0) & (p == 0)).any(axis)
        found[impossible] = np.inf
        settled = settled | impossible
    if not every(settled):
        a, b = (np.moveaxis(law, axis, -1)[~settled] for law in np.broadcast_arrays(q, p))
        found[~settled] = kl_terms(a, b, log_ratio(a, b, a - b)).sum(-1)
    return found[()]


def midpoint(p: Floats, q: Floats, axis: int) -> tuple[Floats, Floats]:
    """Lemma 2: the least D(r‖p) + D(r‖q), which is 2B(p, q), and the r ∝ √(pq) that attains it.

    With disjoint supports the least is infinite, and r is all zeros.
    """
    root_p = np.sqrt(p)
    root_q = np.sqrt(q)
    middle = root_p * root_q
    overlap = middle.sum(axis, keepdims=True)
    shortfall = (((p - q) / np.maximum(root_p + root_q, TINY)) ** 2).sum(axis, keepdims=True) / 2
    least = -2 * np.where(shortfall < 0.5, np.log1p(-shortfall), np.log(overlap))
    return least.squeeze(axis), middle / np.maximum(overlap, TINY)


def log_mean_exp(p: Floats, x: Floats, axis: int) -> Floats:
    """log Σ p·exp(x) along `axis`, which stays, for a law p. A small result keeps its digits."""
    rise = (p * np.expm1(x)).sum(axis, keepdims=True)
    near = np.abs(rise) < 0.5
    if every(near):
        return np.log1p(rise)
    logs = np.log(p) + x
    top = logs.max(axis, keepdims=True)
    far = top + np.log(np.exp(logs - top).sum(axis, keepdims=True))
    return np.where(near, np.log1p(rise), far)


def descent_left(residual: Floats, modulus: Floats) -> Floats:
    """How far a convex function on the simplex can lie below its value at q.

    `residual` is the largest |g − E_q g| of its gradient g, and the tangent plane falls by at
    most that. If the function is more convex than modulus·D(·‖q), Hoeffding's lemma gives a
    bound of second order.
    """
    return residual * np.fmin(1, residual / np.abs(2 * modulus))
