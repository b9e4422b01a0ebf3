"""The cumulant function of a source, from which every classical exponent follows.

    Λ(θ) = lim (1/n)·log E exp(θ·Σ f)

With f = log(p/q) under q, it gives D(p‖q) = Λ′(1), B = −Λ(½), C = −min Λ, and Hoeffding's curve.
For any f, its Legendre transform is Cramér's rate. A chain's is the log of a Perron root, and that
of a law on the line is an integral. Finite laws have closed forms, in `solvers.tilts`.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.chain import fundamental_matrix, reachable
from ..solvers.tilts import Tilted


class Moments(NamedTuple):
    """At each of B values of θ."""

    log_mgf: Floats  # Λ, which may be infinite
    mean: Floats  # Λ′: the mean of f under the tilted source
    variance: Floats  # Λ″
    law: Floats  # (entries, B): a tilted chain's law of a transition; empty for a density


class Cumulant(Protocol):
    unit_tilt: float
    """The reciprocal of the spread of f."""

    def at(self, theta: Floats) -> Moments: ...


def _balanced(logs: Floats) -> tuple[float, Floats]:
    """exp(logs) is exp(top) times a matrix similar to one whose entries are at most 1, and are 1
    along some cycle. So no tilt can make its Perron root underflow.

    `top` is the greatest mean of a cycle, by Karp's formula (Discrete Mathematics 23, 1978).
    """
    K = len(logs)
    heaviest = [np.zeros(K)]  # of the paths of each length into each state
    for _ in range(K):
        heaviest.append((heaviest[-1][:, None] + logs).max(0))
    lengths = np.arange(K)[:, None]
    top = ((heaviest[K] - np.array(heaviest[:K])) / (K - lengths)).min(0).max()
    potentials = (np.array(heaviest[:K]) - lengths * top).max(0)
    return top, np.exp(logs - top + potentials[:, None] - potentials)


class PerronRoot:
    """Of the matrix P(y|x)·exp(θ·f(x, y)), by the Gärtner–Ellis theorem.

    P may lack some transitions of a chain. Its states then fall into classes that lead to each
    other, and the class of the greatest root counts.
    """

    def __init__(self, transitions: Floats, f: Floats) -> None:
        self.allowed = transitions > 0
        self.logs = np.log(transitions)
        self.f = np.where(self.allowed, f, 0)
        self.unit_tilt = 1 / (np.ptp(f[self.allowed]) or 1) if self.allowed.any() else 1.0
        leads = reachable(self.allowed)
        self.classes = [
            np.flatnonzero(row) for row in np.unique(leads & leads.T, axis=0) if row.any()
        ]

    def _of_class(self, states: Ints, theta: float) -> tuple[float, float, float, Floats]:
        within = np.ix_(states, states)
        f = self.f[within]
        top, matrix = _balanced(self.logs[within] + theta * f)
        roots, vectors = np.linalg.eig(matrix)
        perron = roots.real.argmax()
        tilted = matrix * (np.abs(vectors[:, perron]) + 1e-300) + 1e-300 * self.allowed[within]
        tilted /= tilted.sum(1, keepdims=True)

        # The sum of f has the variance of the martingale whose steps are f − mean + h(y) − h(x).
        try:
            Z = fundamental_matrix(tilted)
        except np.linalg.LinAlgError:  # the tilt has parted the class, to rounding
            Z = fundamental_matrix(tilted * (1 - 1e-12) + 1e-12 / len(states))
        pairs = np.zeros(self.f.shape)
        pairs[within] = np.maximum(Z.mean(0), 0)[:, None] * tilted
        mean = (pairs * self.f).sum()
        h = Z @ (tilted * f).sum(1)
        variance = (pairs[within] * (f - mean + h - h[:, None]) ** 2).sum()
        return top + np.log(roots[perron].real), mean, variance, pairs.ravel()

    def at(self, theta: Floats) -> Moments:
        nothing = -np.inf, 0.0, 0.0, np.zeros(self.f.size)
        found = [
            max((self._of_class(c, t) for c in self.classes), key=lambda m: m[0], default=nothing)
            for t in theta.tolist()
        ]
        return Moments(*(np.array(part).T for part in zip(*found, strict=True)))


class CumulantPath:
    """`solvers.tilts.Tilts` for one pair, from the cumulant function of log(p/q) under q."""

    def __init__(self, cumulant: Cumulant | None, p_has_more: bool, q_has_more: bool) -> None:
        """`cumulant` is None if the sources have nothing in common."""
        self.cumulant = cumulant
        self.p_has_more = np.array([p_has_more])
        self.q_has_more = np.array([q_has_more])
        self.disjoint = np.array([self.moments(np.array([0.5])).log_mgf[0] == -np.inf])

    def moments(self, s: Floats) -> Moments:
        if self.cumulant is None:
            return Moments(np.full(len(s), -np.inf), 0 * s, 0 * s, np.zeros((0, len(s))))
        return self.cumulant.at(s)

    def at(self, s: Floats) -> Tilted:
        log_mgf, mean, variance, law = self.moments(s)
        # At an end of the path the mean may be infinite, and does not count.
        from_p = np.where(s == 1, 0, (s - 1) * mean) - log_mgf
        from_q = np.where(s == 0, 0, s * mean) - log_mgf
        return Tilted(s, law[None], np.maximum(from_p, 0), np.maximum(from_q, 0), variance)


def cramer(cumulant: Cumulant, low: float, high: float) -> tuple[float, float]:
    """The rate of a mean from low to high, which is the greatest θ·limit − Λ(θ); and that θ."""
    usual = cumulant.at(np.zeros(1))
    if low > high:
        return np.inf, 0.0
    if not (usual.mean[0] < low or high < usual.mean[0]):  # so too if there is no mean
        return 0.0, 0.0
    sign, limit = (1, low) if usual.mean[0] < low else (-1, high)

    def gain_and_shortfall(size: float) -> tuple[float, float]:
        at = cumulant.at(np.array([sign * size]))
        if at.log_mgf[0] == np.inf:
            return -np.inf, -np.inf
        return sign * size * limit - at.log_mgf[0], sign * (limit - at.mean[0])

    # The gain is concave, and rises for as long as the tilted mean falls short of the limit. If it
    # always does, the gain levels off when the limit is the greatest mean that is possible, and
    # grows without end when the limit is beyond that.
    too_small = 0.0
    too_large = cumulant.unit_tilt / 100
    last_gain = 0.0
    while (at := gain_and_shortfall(too_large))[1] > 0:
        if too_large > 30 * cumulant.unit_tilt and at[0] - last_gain < 1e-9:
            return at[0], sign * too_large
        if too_large > 1e11 * cumulant.unit_tilt:  # Λ has few digits left
            return np.inf, sign * too_large
        last_gain = at[0]
        too_small = too_large
        too_large *= 4
    for _ in range(40):  # the gain's error is the square of θ's
        middle = (too_small + too_large) / 2
        if gain_and_shortfall(middle)[1] > 0:
            too_small = middle
        else:
            too_large = middle
    return max(gain_and_shortfall(too_small)[0], 0.0) if too_small else 0.0, sign * too_small
