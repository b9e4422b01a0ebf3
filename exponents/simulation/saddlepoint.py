"""The error probability without sampling, for a test whose errors are duels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, softmax

from ..core.arrays import total
from ..core.hypothesis import Duel, Hypothesis, Way
from ..core.method_of_types import every_type, log_types
from ..core.rules import NoSaddleError
from .crowd import Crowd
from .rival import scores_of
from .tilting import DUEL, Moments, Tilt

_FEW_TYPES = 30_000
_ODDNESS, _SKEW = 0.3, 0.75  # within these, the error was under 13% on random pairs
_FEW_SYMBOLS, _RARE = 5, 40  # so few do not average out the skewness of a mean count below 40/K
_APART = np.diag([1.0, 1, 1, -1, 1])


def _start(hypothesis: Hypothesis, way: Way, duel: Duel, straying: int) -> Tilt:
    """The tilt whose mode is the way's centre, if a little less steep."""
    lengths = hypothesis.n * way.sizes(hypothesis)[:, None]
    sources, centre = (duel.sides(lengths * x) for x in (way.sources(hypothesis), way.centres[0]))
    if (costs := way.costs(hypothesis, way.centres[0])).sum() in (0, np.inf):
        raise NoSaddleError("the laws are equal, or the test cannot err")
    lengths = duel.sides(lengths)
    lead = duel.lead
    steps = 1e-5 * centre + 1e-200
    moves = np.eye(3)[..., None] * steps
    slopes = np.array([lead(*centre + move) - lead(*np.abs(centre - move)) for move in moves]) / (
        2 * steps
    )
    logs = np.where(centre > 0, np.log(centre / sources), 0)
    x, y = (a - (centre * a).sum(1, keepdims=True) / lengths for a in (slopes, logs))
    K = np.count_nonzero(sources.any(0))
    theta = (centre * x * y).sum() / (centre * x * x).sum()
    theta = min(theta, 1 - K / (2 * costs[way.straying].sum() + 1.3 * K)) if theta > 0.55 else theta
    tilts = (centre * (logs - theta * slopes)).sum(1) / lengths[:, 0]
    widths = np.full((3, 1), 1.5)
    widths[straying] = 1 / (1 - theta)
    return Tilt.about(
        duel.gain, sources, np.r_[tilts, theta, theta], centre, np.sqrt(centre * widths)
    )


@dataclass(frozen=True)
class Saddle:
    """The tilt at which the rival's mean lead is 0."""

    hypothesis: Hypothesis
    duel: Duel
    straying: int  # the row that can go any way
    tilt: Tilt
    moments: Moments

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, hypothesis: Hypothesis, way: Way, duel: Duel) -> "Saddle":
        try:
            straying = duel.places.index(way.straying.item())
            start = _start(hypothesis, way, duel, straying)
            return cls(hypothesis, duel, straying, *start.solved(DUEL))
        except np.linalg.LinAlgError:
            raise NoSaddleError("the counts are too few to be tilted") from None

    @cached_property
    def crowd(self) -> Crowd:
        return Crowd(self.hypothesis, self.duel, 3000)

    @cached_property
    def crowded(self) -> tuple[float, float]:
        """The chance of an error over the duels' summed chances; and the usual score in an error.

        In a lost duel the root of the outlier's score is about normal, unless that is linear.
        """
        V = self.moments.covariances.sum(0)
        score = -self.moments.means[:, 3].sum()
        variance = V[3, 3] - V[3] @ DUEL.T @ np.linalg.solve(DUEL @ V @ DUEL.T, DUEL @ V[3])
        z = np.linspace(-7, 12, 96)
        bend = variance / (4 * score) * (variance < 2 * score * abs(score))
        scores = score + np.sqrt(variance) * z + bend * z * z
        shares = self.crowd.share(scores) * softmax(-z * z / 2)
        return shares.sum(), shares @ scores / shares.sum()

    @cached_property
    def _skew(self) -> float:
        """The exact chance over the saddlepoint's, in a model that has this tilt's variances.

        The straying row is v times wider than its source, so its score is v/2 times a noncentral χ²
        variable. With few symbols that is far from normal, and one of its K degrees of freedom is
        the total, which is in fact held still.
        """
        V = self.moments.covariances.sum(0)
        row = self.straying
        K = np.count_nonzero(self.tilt.sources[row])
        v = V[row, row] / self.hypothesis.n
        held = V - V[:, :3] @ np.linalg.solve(V[:3, :3], V[:3])
        whole = DUEL[3] @ held @ DUEL[3]
        own = held[3 + row, 3 + row]
        own = min(own, 0.999 * whole)
        v = min(v, np.sqrt(2 * own / K))
        t = np.linspace(0, 6 / np.sqrt(whole - own), 3000)
        t = t * (t / t[-1])  # closer together where the characteristic function is large
        logs = -(K - 1) / 2 * np.log(1 - 1j * v * t) - 0.5j * K * v * t
        logs -= t * t / 2 * ((own - K * v * v / 2) / (1 - 1j * v * t) + whole - own)
        tails = np.exp([logs, -t * t / 2 * whole]) / (abs(self.tilt.slopes[4]) + 1j * t)
        exact, normal = np.trapezoid(tails.real, t)
        return exact / normal

    @property
    def regular(self) -> bool:
        """Whether the straying row's total is normal enough under the tilt, by its third and fourth
        cumulants. It is not if few symbols have a second mode, as at a face of the simplex."""
        x = self.tilt.nodes[self.straying]
        law = self.moments.marginals[self.straying]
        x = x - total(law * x)[:, None]
        second, third, fourth = (total(law * x**power) for power in (2, 3, 4))
        oddness = np.abs(third).sum() / second.sum() ** 1.5
        oddness += np.abs(fourth - 3 * second**2).sum() / second.sum() ** 2
        if len(x) <= _FEW_SYMBOLS and self.tilt.sources[:2].min() < _RARE / len(x):
            return False
        return bool(oddness < _ODDNESS * max(len(x) / 10, 1) and self._skew > _SKEW)

    @np.errstate(all="ignore")
    def log_probability(self) -> float:
        duel = log_ndtr(-self.tilt.normal_score(self.moments, DUEL))
        return min(duel + np.log((self.hypothesis.model.M - 1) * self.crowded[0] * self._skew), 0)

    @np.errstate(all="ignore")
    def among_the_crowd(self) -> Tilt:
        """The tilt to sample from. Among many rivals, the outlier loses at a higher score."""
        if self.hypothesis.model.M < 30 or self.crowded[0] > 0.5:
            return self.tilt
        return self.tilt.solved(_APART, self.crowded[1])[0]


def summed(hypothesis: Hypothesis, duel: Duel) -> float | None:
    """With a law known the rows are scored apart, and no rest smooths the ripples of whole counts.
    So if the types are few, this is the log-probability as a sum over them."""
    mu = hypothesis.outlier_laws[0]
    pi = hypothesis.model.pi
    n = hypothesis.n
    if duel.gain is duel.alone and max(log_types(mu, n), log_types(pi, n)) < np.log(_FEW_TYPES):
        counts, logs = every_type(mu, n)
        return Crowd(hypothesis, duel, _FEW_TYPES).log_error(scores_of(duel, counts), logs)
    return None
