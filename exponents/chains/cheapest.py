"""The cheapest errors of the GL test on transitions: Theorem 2's program, for chains.

    minimise  F = D(q₁‖μ) + D(q₂‖π) + (M − 2)·D(q₃‖π)   subject to   U(q₁, q₃) ≤ U(q₂, q₃)

The outlier shows q₁, the row that is named q₂, and the rest q₃. D is the conditional divergence,
and U(q, q₃) = D(q‖r) + (M − 2)·D(q₃‖r) is their scatter about the chain r that pools them. The
program is not convex, so it is solved from several starts, by the method of multipliers.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.chain import fundamental_matrix
from ..core.entropy import kl_terms

_MOST_ROWS = 10**6  # more would cost digits, and change the exponent by about a millionth
_MOST_POINTS = 2000
_MOST_STARTS = 6
_SMALL = 1e-200


class Error(NamedTuple):
    cost: float
    transitions: Floats  # (3, K, K)
    pairs: Floats
    multiplier: float


def _log(x: Floats) -> Floats:
    return np.log(np.maximum(x, _SMALL))


class _Point:
    """F and the excess U(q₁, q₃) − U(q₂, q₃), at logits of shape (…, 3, K, K)."""

    def __init__(self, logits: Floats, sources: Floats, sizes: Floats) -> None:
        weights = sources * np.exp(np.clip(logits, -15, 15))
        self.transitions = T = weights / weights.sum(-1, keepdims=True)
        self.Z = fundamental_matrix(T)
        self.visits = np.maximum(self.Z.mean(-2), _SMALL)[..., None] * sizes[:, None, None]
        self.counts = self.visits * T

        # Each pool has one of the first two cells, and the rest.
        pools = self.counts[..., :2, :, :] + self.counts[..., 2:, :, :]
        pools /= pools.sum(-1, keepdims=True)
        logs = _log(T)
        self.to_sources = logs - _log(sources)
        self.to_own_pool = logs[..., :2, :, :] - _log(pools)
        self.rest_to_pools = logs[..., 2:, :, :] - _log(pools)

        self.cost = (self.visits * kl_terms(T, sources, self.to_sources)).sum((-3, -2, -1))
        own = self.visits[..., :2, :, :] * kl_terms(T[..., :2, :, :], pools, self.to_own_pool)
        rest = self.visits[..., 2:, :, :] * kl_terms(T[..., 2:, :, :], pools, self.rest_to_pools)
        scatters = (own + rest).sum((-2, -1))
        self.excess = scatters[..., 0] - scatters[..., 1]

    def gradient(self, multiplier: float) -> Floats:
        """Of F + multiplier·excess, by the logits of one point.

        It changes as a mean reward does, if a transition's reward is its log-ratio. That is the
        policy gradient: counts × (reward + h(y) − their mean from x), with Poisson's h.
        """
        first, second = self.to_own_pool
        of_excess = np.array([first, -second, self.rest_to_pools[0] - self.rest_to_pools[1]])
        rewards = self.to_sources + multiplier * of_excess
        h = self.Z @ (self.transitions * rewards).sum(-1, keepdims=True)
        values = rewards + h.transpose(0, 2, 1)
        return self.counts * (values - (self.transitions * values).sum(-1, keepdims=True))


def _descended(logits: Floats, sources: Floats, sizes: Floats) -> Error | None:
    """The local minimum, or None if no error was reached."""
    from scipy.optimize import minimize

    point = _Point(logits, sources, sizes)
    unit = max(float(point.cost + max(point.excess, 0)), 1e-15)
    # In these units the Hessian of F is about the identity.
    floor = 0.02 * sizes[:, None, None] / sources[0].size
    scale = np.sqrt(unit / (point.counts + floor))
    multiplier = 1.0
    penalty = 4.0

    def augmented(z: Floats) -> tuple[float, Floats]:
        at = _Point(z.reshape(scale.shape) * scale, sources, sizes)
        pull = max(multiplier + penalty * at.excess / unit, 0)
        value = at.cost / unit + pull**2 / (2 * penalty)
        return value, (at.gradient(pull) * scale / unit).ravel()

    z = (logits / scale).ravel()
    for _ in range(8):
        options = {"ftol": 1e-13, "gtol": 1e-6, "maxiter": 300, "maxcor": 20}
        z = minimize(augmented, z, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
        point = _Point(z.reshape(scale.shape) * scale, sources, sizes)
        multiplier = max(multiplier + penalty * point.excess / unit, 0)
        if abs(point.excess) < 1e-7 * point.cost:
            break
        penalty *= 4
    if point.excess > 1e-5 * point.cost:
        return None
    cost = float(point.cost + multiplier * point.excess)  # to first order, that of an exact tie
    return Error(cost, point.transitions, point.counts / sizes[:, None, None], multiplier)


def _starts(tie: Floats | None, sources: Floats, sizes: Floats) -> list[Floats]:
    """The tie, where the outlier and the named row are alike; and the best of some random points.

    The cheapest error may have the named row keep to a few transitions. So the points lie along
    sparse directions, and the best of each direction's kind is kept: the transition that it gains.
    """
    K = sources.shape[-1]
    at_tie = np.zeros(sources.shape)
    if tie is not None:
        at_tie[:2] = _log(tie + 1e-4 * sources[:2]) - _log(sources[:2])
    rng = np.random.default_rng(0)
    shape = (min(_MOST_POINTS, 10**6 // K**3 + 50), 3, K, K)
    is_moved = rng.random(shape) < rng.uniform(1, 3 * K, (shape[0], 1, 1, 1)) / K**2
    reach = np.array([1, 3, 1 / sizes[2]])[:, None, None] * rng.uniform(0.3, 2, (shape[0], 1, 1, 1))
    points = reach * is_moved * rng.standard_normal(shape)
    points[:, 0] += rng.random((shape[0], 1, 1)) * at_tie[0]
    at = _Point(points, sources, sizes)
    order = np.argsort(at.cost + 1.5 * np.maximum(at.excess, 0))
    gains = np.sqrt(at.counts[:, 1]) - np.sqrt(_Point(0 * at_tie, sources, sizes).counts[1])
    _, firsts = np.unique(gains.reshape(len(gains), -1).argmax(1)[order], return_index=True)
    return [at_tie, *points[order[np.sort(firsts)[: _MOST_STARTS if K <= 8 else 2]]]]


@np.errstate(all="ignore")
def cheapest_errors(mu: Floats, pi: Floats, tie: Floats | None, M: float) -> list[Error]:
    """The distinct local minima, the cheapest first. `tie` is the chain ∝ √(μπ), if any."""
    sources = np.array([mu, pi, pi])
    sizes = np.array([1, 1, min(M, _MOST_ROWS) - 2], float)
    minima = [_descended(start, sources, sizes) for start in _starts(tie, sources, sizes)]
    kept: list[Error] = []
    for error in sorted(filter(None, minima), key=lambda error: error.cost):
        if all(error.cost > other.cost * (1 + 1e-4) for other in kept):
            kept.append(error)
    return kept
