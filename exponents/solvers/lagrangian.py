"""F, U and U′ of a batch of events, with their derivatives.

A point is x = log(q/p), of shape (cells, symbols, batch). With v the mean of a cell's true
group and w that of its rival group, the derivatives by n_c·q_c(y) are, up to constants,

    F: x        F − U: log(v/p)        U: log(q/v)        U′: log(q/w).

At M = 10⁹ the big cell moves by 10⁻⁹, so every logarithm is computed from a difference that
is known to full relative precision.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.arrays import Batch, Bools, Floats, some
from ..core.cells import Role
from ..core.entropy import LOG_ZERO, kl_terms, log_mean_exp, log_ratio
from ..core.events import Events, groups
from ..core.rules import Rule
from .linear import identity


@lru_cache(maxsize=256)
def _together(rule: Rule, roles: tuple[Role, ...]) -> Floats:
    """Entry (s, c, d) is 1 if statistic s has the cells c and d in one group."""
    together = np.zeros((2, len(roles), len(roles), 1))
    for s, partition in enumerate(groups(rule, roles)):
        for group in partition:
            together[s][np.ix_(group, group)] = 1
    return together


@dataclass
class Point(Batch):
    """The types q = p·exp(x), and what the statistics make of them."""

    x: Floats  # (C, K, B)
    q: Floats
    mass: Floats  # n·q
    excess: Floats  # q − p
    v: Floats
    drift: Floats  # log(v/p)
    slopes: Floats  # (2, C, K, B): log(q/v) and log(q/w)
    F: Floats  # (B,)
    U: Floats
    U_rival: Floats

    @property
    def G(self) -> Floats:
        """(F − U) + U′: it is convex, and equals F wherever U′ = U."""
        return self.F - self.U + self.U_rival

    @property
    def feasible(self) -> Bools:
        """Whether U′ ≤ U, up to rounding: ties are errors too."""
        return self.U_rival <= self.U * (1 + 1e-14)


@dataclass
class Lagrangian(Batch):
    """What does not change from one point to the next. A first axis of 2 is (U, U′)."""

    n: Floats  # (C, B)
    p: Floats  # (C, K, B)
    support: Bools
    weights: Floats  # (2, C, C, B): the weight of cell d in the mean of c's group
    pooled: Bools  # (2, C, 1, B): whether the cell's group has another cell
    centres: Floats  # (2, C, K, B): the mean of the sources in the cell's group
    offsets: Floats  # log(p/centre)

    @classmethod
    def of(cls, events: Events) -> "Lagrangian":
        n = events.sizes
        p = events.sources
        masses = _together(events.rule, events.roles) * n
        totals = masses.sum(2, keepdims=True)
        weights = masses / totals
        centres = np.einsum("scdb,dkb->sckb", weights, p)
        differences = np.einsum("scdb,cdkb->sckb", weights, p[:, None] - p)
        support = p > 0
        offsets = np.where(support, log_ratio(p, centres, differences), LOG_ZERO)
        return cls(n, p, support, weights, totals > n[:, None], centres, offsets)

    @property
    def own_weights(self) -> Floats:
        """Each cell's weight in the mean of its true group: (C, 1, B)."""
        return np.einsum("ccb->cb", self.weights[0])[:, None]

    def at(self, x: Floats) -> Point:
        # By halves, so that exp(x) cannot overflow where p is tiny.
        half = x / 2
        root = np.exp(half)
        halfway = self.p * root
        q = halfway * root
        excess = (halfway + self.p) * np.expm1(half)
        both = np.einsum("scdb,idkb->isckb", self.weights, np.array([q, excess]))
        means = both[0]
        rises = both[1]
        drifts = log_ratio(means, self.centres, rises)
        slopes = (x + self.offsets - drifts) * self.pooled
        logs = np.concatenate([x[None], slopes])
        mass = self.n[:, None] * q
        sums = np.einsum("ckb,sckb->sb", mass, logs)
        sums[0] -= np.einsum("cb,ckb->b", self.n, excess)
        # These plain sums cancel where F is small, and U drowns in F's rounding where it is large.
        if some(inexact := (sums[0] < 0.01) | (sums[0] > 8)):
            terms = kl_terms(q, np.concatenate([self.p[None], means]), logs)
            sums = np.where(inexact, np.einsum("cb,sckb->sb", self.n, terms), sums)
        drift = np.where(self.pooled[0], drifts[0], x)
        return Point(x, q, mass, excess, means[0], drift, slopes, sums[0], sums[1], sums[2])

    def normalised(self, x: Floats) -> Point:
        """The point whose types are proportional to p·exp(x)."""
        return self.at(x - log_mean_exp(self.p, x, axis=1))

    def jacobian(self, point: Point, rival: Floats, true: Floats) -> Floats:
        """The derivative by x of the gradient of (F − U) + rival·U′ + true·U: (C, C, K, B)."""
        shares = self.weights[:, :, :, None] * np.exp(point.slopes)[:, None]
        scatter = identity(len(self.n)) - shares
        return shares[0] + rival * scatter[1] + true * scatter[0]

    def coordinates(self, q: Floats) -> Floats:
        """The x of the types q."""
        return np.where(q > 0, log_ratio(q, self.p, q - self.p), LOG_ZERO) * self.support
