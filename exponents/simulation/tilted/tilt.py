"""The exponential tilt of a pairwise error: the counts of a, b and the rest r, symbol by symbol.

Multinomial counts are independent Poisson counts, given their totals. So the five sums

    S = (Σ a,   Σ b,   Σ r,   −Σ score(a, r),   Σ score(b, r))

have K independent terms, and so has their cumulant function κ(s) = log E exp(s·S). The tilt with
the *slopes* s is the law ∝ Poisson·exp(s·S), under which S has the mean ∇κ and the covariance ∇²κ.
Given r, the sums over a and over b factorise. So the cost is O(K), for any n and M.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...procedures.hints.pairwise import SymbolScores
from .grid import HALF_WIDTH, NODES, Grid

A, B, REST, SCORE_A, SCORE_B = range(5)

TOTALS_AND_DIFFERENCE = np.array([*np.eye(5)[:3], [0, 0, 0, 1, 1]])
"""From the five sums, to the three totals and the score difference Δ."""

_MOST_NEWTON_STEPS = 80  # it takes about five, and a few more each time the grids are laid anew
_SOLVED = 1e-3  # the squared Newton decrement: twice what log P could still move


class Moments(NamedTuple):
    cumulant: float  # κ(s)
    means: Floats  # (K, 5): each symbol's terms of S
    covariances: Floats  # (K, 5, 5)
    laws: tuple[Floats, Floats, Floats]  # of a and of b given r, (K, r's nodes, nodes); and of r

    @property
    def marginals(self) -> tuple[Floats, Floats, Floats]:
        a, b, r = self.laws
        return np.einsum("yr,yrk->yk", r, a), np.einsum("yr,yrk->yk", r, b), r

    @property
    def deviations(self) -> Floats:
        """Of each count: (3, K)."""
        variances = np.einsum("yii->iy", self.covariances)[:3]
        return np.sqrt(np.maximum(variances, 0))


def _normalise(logs: Floats) -> tuple[Floats, Floats]:
    """Turn logs into laws along the last axis, in place. Return them, and the logs of the sums."""
    top = logs.max(-1, keepdims=True)
    logs -= top
    laws = np.exp(logs, out=logs)
    sums = laws.sum(-1, keepdims=True)
    laws /= sums
    return laws, (top + np.log(sums))[..., 0]


def _moments_given_rest(law: Floats, nodes: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The means (K, R, 2) and covariances (K, R, 2, 2) of a row's count and its score."""
    lowest = nodes[:, :1]
    x = nodes - lowest  # so that x² does not drown the variance
    mean_x, mean_xx = np.moveaxis(law @ np.stack([x, x * x], 2), 2, 0)
    weighted = law * scores
    mean_s = np.einsum("yrk->yr", weighted)
    mean_ss = np.einsum("yrk,yrk->yr", weighted, scores)
    mean_xs = (weighted @ x[..., None])[..., 0]

    covariances = np.empty((*mean_x.shape, 2, 2))
    covariances[..., 0, 0] = mean_xx - mean_x**2
    covariances[..., 1, 1] = mean_ss - mean_s**2
    covariances[..., 0, 1] = covariances[..., 1, 0] = mean_xs - mean_x * mean_s
    return np.stack([mean_x + lowest, mean_s], 2), covariances


@dataclass(frozen=True)
class Tilt:
    score: SymbolScores
    sources: Floats  # (3, K): the mean counts without the tilt, which are 0 if there is no such row
    slopes: Floats
    grids: Sequence[Grid]
    log_poisson: list[Floats]  # on each grid
    scores: list[Floats]  # (K, r's nodes, nodes): −score(a, r), and score(b, r)

    @classmethod
    def on(
        cls, score: SymbolScores, sources: Floats, slopes: Floats, grids: Sequence[Grid]
    ) -> "Tilt":
        def tabulate(row: int) -> Floats:
            terms = score(grids[row].nodes.T, grids[REST].nodes.T[:, None])
            return np.moveaxis(terms, 2, 0).copy()

        sign_of_a = -1 if sources[A].any() else 0
        logs = [grid.log_poisson(means) for grid, means in zip(grids, sources, strict=True)]
        return cls(score, sources, slopes, grids, logs, [sign_of_a * tabulate(A), tabulate(B)])

    @classmethod
    def about(
        cls,
        score: SymbolScores,
        sources: Floats,
        slopes: Floats,
        means: Floats,
        deviations: Floats,
        most_nodes: int = NODES,
    ) -> "Tilt":
        """On grids for counts with these means and deviations. None passes its row's total."""
        rows = zip(means, deviations, sources.sum(1).round(), strict=True)
        return cls.on(score, sources, slopes, [Grid.about(*row, most_nodes) for row in rows])

    @property
    def totals(self) -> Floats:
        return self.sources.sum(1)

    @cached_property
    def moments(self) -> Moments:
        r = self.grids[REST].nodes
        log_r = self.log_poisson[REST] + self.slopes[REST] * r
        means_given_r = np.empty((*r.shape, 5))
        means_given_r[..., REST] = r
        laws, covariances_given_r = [], []
        for row, its_score in (A, SCORE_A), (B, SCORE_B):
            nodes = self.grids[row].nodes
            logs = self.slopes[its_score] * self.scores[row]
            logs += (self.log_poisson[row] + self.slopes[row] * nodes)[:, None]
            law, log_sums = _normalise(logs)
            log_r += log_sums
            row_means, row_covariances = _moments_given_rest(law, nodes, self.scores[row])
            means_given_r[..., [row, its_score]] = row_means
            covariances_given_r.append(row_covariances)
            laws.append(law)
        law_of_r, cumulants = _normalise(log_r)

        # The law of total covariance: that of the means given r, and the mean of those given r.
        means = np.einsum("yr,yri->yi", law_of_r, means_given_r)
        moves = means_given_r - means[:, None]
        covariances = (moves * law_of_r[..., None]).mT @ moves
        for row, within in zip((A, B), covariances_given_r, strict=True):
            its_two_sums = np.array([row, SCORE_A + row])
            covariances[:, its_two_sums[:, None], its_two_sums] += np.einsum(
                "yr,yrij->yij", law_of_r, within
            )
        return Moments(float(cumulants.sum()), means, covariances, (laws[A], laws[B], law_of_r))

    def reaches(self, counts: Floats) -> bool:
        """Whether these counts of a, b and the rest are within its grids."""
        rows = zip(self.grids, counts, strict=True)
        return all(((grid.nodes[:, 0] <= x) & (x <= grid.nodes[:, -1])).all() for grid, x in rows)

    def _grids_hold(self) -> bool:
        moments = self.moments
        rows = zip(self.grids, moments.marginals, moments.deviations, self.totals, strict=True)
        return all(grid.holds(law, deviations, total) for grid, law, deviations, total in rows)

    def _on_new_grids(self) -> "Tilt":
        """A law at its grid's end, or between its nodes, looks narrower than it is. So the new
        grids are a quarter wider than it asks, and narrow by at most 2.5 times."""
        spans = np.array([np.ptp(grid.nodes, 1) for grid in self.grids])
        deviations = np.maximum(1.25 * self.moments.deviations, spans / (2 * HALF_WIDTH) / 2.5)
        means = self.moments.means.T[:3]
        return Tilt.about(self.score, self.sources, self.slopes, means, deviations)

    def _after_step(self, step: Floats, gain: float, decrement: float) -> "Tilt":
        """Backtrack until κ − slopes·aims falls by a tenth of what its tangent promises (Boyd and
        Vandenberghe, *Convex Optimization*, 9.2). No step moves a mean by over 4 deviations."""
        for length in min(1, 4 / np.sqrt(decrement)) * 0.4 ** np.arange(20):
            moved = replace(self, slopes=self.slopes + length * step)
            change = moved.moments.cumulant - self.moments.cumulant - length * gain
            if change < -0.1 * length * decrement:
                break
        return moved

    def solved(self, basis: Floats, goal: float = 0.0, regrid: bool = True) -> "Tilt | None":
        """The tilt under which the sums `basis`·S have their aims as their means, or None.

        A row of the basis aims at its total, or at `goal` if it is of scores. The slopes move only
        along those rows. That is to minimise the convex κ(s) − s·aims, by Newton's method.
        """
        aims = np.where(basis[:, SCORE_A:].any(1), goal, basis[:, :SCORE_A] @ self.totals)
        tilt = self
        for _ in range(_MOST_NEWTON_STEPS):
            gradient = basis @ tilt.moments.means.sum(0) - aims
            hessian = basis @ tilt.moments.covariances.sum(0) @ basis.T
            ridge = 1e-12 * np.diag(hessian.diagonal() + 1e-9)  # an absent row has no variance
            try:
                step = -np.linalg.solve(hessian + ridge, gradient)
            except np.linalg.LinAlgError:
                return None
            decrement = -gradient @ step
            if not decrement >= 0:  # the aims are out of reach, and the slopes have overflowed
                return None
            if decrement > _SOLVED:
                tilt = tilt._after_step(step @ basis, float(step @ aims), decrement)
            if regrid and not tilt._grids_hold():
                tilt = tilt._on_new_grids()
            elif decrement <= _SOLVED:
                return tilt
        return None

    def signed_root(self, goal: float) -> float:
        """The w for which w²/2 is Chernoff's exponent, s·aims − κ(s)."""
        exponent = self.slopes @ [*self.totals, 0, goal] - self.moments.cumulant
        return float(np.sign(self.slopes[SCORE_B]) * np.sqrt(2 * max(exponent, 0)))

    def normal_score(self, basis: Floats, goal: float = 0.0) -> float:
        """The z with Φ(−z) ≈ P(the last of the sums `basis`·S ≥ `goal`, given the other ones).

        It is Skovgaard's double saddlepoint (Journal of Applied Probability 24(4), 1987), in
        Barndorff-Nielsen's form z = w + log(u/w)/w. Here u = θ·√(|∇²κ|/|∇²κ of the totals at 0|),
        and a Poisson total's variance is its mean.
        """
        w = self.signed_root(goal)
        if abs(w) < 0.3:  # log(u/w)/w tends to a small constant, but is 0/0 in floating point
            return w
        _, log_determinant = np.linalg.slogdet(basis @ self.moments.covariances.sum(0) @ basis.T)
        log_determinant -= np.log(basis[:-1, :SCORE_A] @ self.totals).sum()
        log_u = np.log(abs(self.slopes[SCORE_B])) + log_determinant / 2
        return float(w + (log_u - np.log(abs(w))) / w)
