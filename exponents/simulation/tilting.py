"""The counts of the outlier a, a rival b and the pooled rest r, tilted symbol by symbol.

Multinomial counts are independent Poisson counts, given their totals. So the five sums

    Σ a,   Σ b,   Σ r,   −Σ gain(a, r),   Σ gain(b, r)

are over K independent terms, and so is their cumulant function. Given r, the sums over a and b
factorise. Where the counts are large a grid stands for them, so the cost is O(K) for any n and M.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from ..core.arrays import Floats
from ..core.hypothesis import Duel, Gain
from ..core.rules import NoSaddleError

_NODES, _REACH = 40, 6.5  # of a grid; and its half-width, in standard deviations
_MOST_CELLS = 5 * 10**6  # symbols × nodes × nodes

DUEL = np.array([*np.eye(5)[:3], [0, 0, 0, 1, 1]])
"""The three totals, and the rival's lead."""


class Moments(NamedTuple):
    log_mgf: float
    means: Floats  # (K, 5)
    covariances: Floats  # (K, 5, 5)
    laws: tuple[Floats, Floats, Floats]  # of a and b given r, (K, R, nodes), and of r, (K, R)

    @property
    def marginals(self) -> tuple[Floats, Floats, Floats]:
        a, b, r = self.laws
        return np.einsum("yr,yrk->yk", r, a), np.einsum("yr,yrk->yk", r, b), r


def _grid(mean: Floats, deviation: Floats, total: float, most: int) -> tuple[Floats, Floats]:
    """Nodes (K, nodes), and their weights. Near 0 they are the whole numbers themselves."""
    root = np.sqrt(mean)
    spread = _REACH * deviation / (2 * np.sqrt(mean + 1))
    low = np.floor(np.maximum(root - spread, 0) ** 2)[:, None]
    high = np.minimum((root + spread) ** 2 + 3 * (mean > 0), total)[:, None]
    if not np.isfinite(high).all():
        raise NoSaddleError("no tilt of the counts reaches these errors")
    count = int(min(np.ceil((high - low).max()) + 1, most))
    i = np.arange(count)
    spare = np.maximum(high - low - (count - 1), 0)
    power = np.where(low > 0, 1, 3)
    t = i / max(count - 1, 1)
    nodes = low + i + spare * t**power
    weights = 1 + spare * power * t ** (power - 1) / max(count - 1, 1)
    weights[:, -1] = (weights[:, -1] + 1) / 2
    return nodes, weights * (nodes <= total + 1e-6)


@dataclass(frozen=True)
class Tilt:
    """The law ∝ Poisson(`sources`)·exp(`slopes`·the five sums), on some `nodes`."""

    gain: Gain
    sources: Floats  # (3, K): the mean counts
    slopes: Floats
    nodes: list[Floats]
    logs: list[Floats]  # each node's Poisson log-probability, with its weight
    gains: list[Floats]  # (K, R, nodes): that of a, negated, and that of b

    @classmethod
    def on(
        cls, gain: Gain, sources: Floats, slopes: Floats, grids: list[tuple[Floats, Floats]]
    ) -> "Tilt":
        nodes = [x for x, _ in grids]
        logs = [
            xlogy(x, p[:, None]) - p[:, None] - gammaln(x + 1) + np.log(weights)
            for (x, weights), p in zip(grids, sources, strict=True)
        ]
        r = nodes[2].T[:, None]
        gains = [
            np.moveaxis(sign * gain(x.T, r), 2, 0).copy()
            for sign, x in ((-1 * sources[0].any(), nodes[0]), (1, nodes[1]))
        ]
        return cls(gain, sources, slopes, nodes, logs, gains)

    @classmethod
    def about(
        cls, gain: Gain, sources: Floats, slopes: Floats, means: Floats, deviations: Floats,
        most: int = _NODES, beyond: float = 0.0,
    ) -> "Tilt":  # fmt: skip
        """On grids of at `most` so many nodes, which end so far `beyond` each row's total."""
        rows = zip(means, deviations, sources.sum(1).round() + beyond, strict=True)
        return cls.on(gain, sources, slopes, [_grid(*row, most) for row in rows])

    @classmethod
    def reaching(cls, duel: Duel, sources: Floats) -> tuple["Tilt", Moments]:
        """That whose mean lead is the goal, for rows that share a source.

        Row b may stray in any direction, and one symbol may make up the whole lead, so the grids
        are laid once to reach that far. The others give way to b, and must be finely resolved.
        """
        totals = sources.sum(1)
        K = sources.shape[1]
        goal = max(duel.goal, 1)
        if duel.favourite is not None:  # then the rows have one way to go, perhaps to a face
            with suppress(NoSaddleError, np.linalg.LinAlgError):
                start = cls.about(duel.gain, sources, np.zeros(5), sources, np.sqrt(sources))
                return start.solved(DUEL, duel.goal)
            deviations = np.array(
                [totals[0] + 0 * sources[0], totals[1] + 0 * sources[1], np.sqrt(sources[2])]
            )
            start = cls.about(duel.gain, sources, np.zeros(5), sources, deviations, 3 * _NODES)
            return start.solved(DUEL, duel.goal, regrid=False)
        far = np.sqrt(2.6 * goal * np.array([totals[1] / totals[2], 1, totals[1] / totals[2]]))
        deviations = (1 + far[:, None] / _REACH) * np.sqrt(sources + 1)
        most = int(max(_NODES, min(_NODES + 3 * far[2], np.sqrt(_MOST_CELLS / K))))
        theta = 1 - K / (2 * goal + 2 * K)
        tilt = cls.about(
            duel.gain, sources, np.array([0, 0, 0, theta, theta]), sources, deviations, most
        )
        return tilt.solved(DUEL, duel.goal, regrid=False)

    def moments(self) -> Moments:
        r = self.nodes[2]
        K, R = self.nodes[2].shape
        log_r = self.logs[2] + self.slopes[2] * r
        given = np.empty((K, R, 5))
        within = np.zeros((K, R, 5, 5))
        laws = []
        for row in 0, 1:
            x = self.nodes[row] - self.nodes[row][:, :1]
            g = self.gains[row]
            law = (self.logs[row] + self.slopes[row] * self.nodes[row])[:, None] + self.slopes[
                3 + row
            ] * g
            law = np.exp(law - (top := law.max(2, keepdims=True)), out=law)
            law /= (mass := law.sum(2, keepdims=True))
            log_r += (top + np.log(mass))[..., 0]
            powers = np.stack([x, x * x], 2)
            weighted = law * g
            x1, x2 = np.moveaxis(law @ powers, 2, 0)
            xg = (weighted @ x[..., None])[..., 0]
            g1 = np.einsum("yrk->yr", weighted)
            g2 = np.einsum("yrk,yrk->yr", weighted, g)
            given[..., row] = x1 + self.nodes[row][:, :1]
            given[..., 3 + row] = g1
            within[..., row, row] = x2 - x1 * x1
            within[..., 3 + row, 3 + row] = g2 - g1 * g1
            within[..., row, 3 + row] = within[..., 3 + row, row] = xg - x1 * g1
            laws.append(law)
        given[..., 2] = r
        top = log_r.max(1, keepdims=True)
        law = np.exp(log_r - top)
        law /= (mass := law.sum(1, keepdims=True))
        means = np.einsum("yr,yri->yi", law, given)
        given -= means[:, None]
        covariances = (given * law[..., None]).mT @ given + np.einsum("yr,yrij->yij", law, within)
        return Moments(
            float((top + np.log(mass)).sum()), means, covariances, (laws[0], laws[1], law)
        )

    def _fits(self, found: Moments, deviations: Floats) -> bool:
        """Whether the grids hold the law, and resolve it."""
        parts = zip(found.marginals, self.nodes, deviations, self.sources.sum(1), strict=True)
        for law, x, deviation, total in parts:
            spilt = law[:, 0] * (x[:, 0] > 0) + law[:, -1] * (x[:, -1] < total - 1)
            coarse = (
                x.shape[1] > 1 and ((law * np.gradient(x, axis=1)).sum(1) > 1.01 + deviation).any()
            )
            if spilt.sum() > 2e-3 or coarse:
                return False
        return True

    def solved(
        self, basis: Floats, goal: float = 0.0, regrid: bool = True
    ) -> tuple["Tilt", Moments]:
        """Move the slopes along the rows of `basis`, until the counts have their totals, and any
        other row's sum has the mean `goal`. That is a convex problem, for Newton's method."""
        aims = basis[:, :3] @ self.sources.sum(1) + goal * basis[:, 3:].any(1)
        tilt = self
        found = self.moments()
        for _ in range(80):
            gradient = basis @ found.means.sum(0) - aims
            hessian = basis @ found.covariances.sum(0) @ basis.T
            step = -np.linalg.solve(hessian + 1e-12 * np.diag(hessian.diagonal() + 1e-9), gradient)
            if not (decrement := -gradient @ step) >= 0:
                break
            if decrement > 1e-3:
                for length in min(1, 4 / np.sqrt(decrement)) * 0.4 ** np.arange(20):
                    moved = replace(tilt, slopes=tilt.slopes + length * step @ basis)
                    after = moved.moments()
                    if (
                        after.log_mgf - length * step @ aims
                        < found.log_mgf - 0.1 * length * decrement
                    ):
                        break
                tilt = moved
                found = after
            deviations = np.sqrt(np.maximum(np.einsum("yii->iy", found.covariances)[:3], 0))
            if not regrid or tilt._fits(found, deviations):
                if decrement <= 1e-3:
                    return tilt, found
                continue
            # A law at its grid's end, or between its nodes, looks narrower than it is.
            means = found.means.T[:3]
            spans = np.array([np.ptp(x, 1) for x in tilt.nodes])
            deviations = np.maximum(1.25 * deviations, spans / (5 * _REACH))
            tilt = Tilt.about(self.gain, self.sources, tilt.slopes, means, deviations)
            found = tilt.moments()
        raise NoSaddleError("no tilt of the counts reaches these errors")

    def signed_root(self, found: Moments, goal: float) -> float:
        """The w for which w²/2 is Chernoff's exponent."""
        exponent = self.slopes @ [*self.sources.sum(1), 0, goal] - found.log_mgf
        return float(np.sign(self.slopes[4]) * np.sqrt(2 * max(exponent, 0)))

    def normal_score(self, found: Moments, basis: Floats, goal: float = 0.0) -> float:
        """The z with Φ(−z) ≈ P(the sum of the last row of `basis` ≥ `goal`, given the totals).

        It is Skovgaard's double saddlepoint, in Barndorff-Nielsen's form.
        """
        totals = self.sources.sum(1)
        theta = self.slopes[4]
        w = self.signed_root(found, goal)
        spread = np.linalg.slogdet(basis @ found.covariances.sum(0) @ basis.T)[1]
        log_u = np.log(abs(theta)) + (spread - np.log(basis[:-1, :3] @ totals).sum()) / 2
        return float(w + (log_u - np.log(abs(w))) / w if abs(w) > 0.3 else w)
