"""The tail of one typical row's score, where the rest is so large that it shows π itself.

There are three ways to it. If the row's types are few, they are listed. Otherwise the row is tilted
to a series of rising scores. The saddlepoint at each gives a smooth tail; or, more slowly and
surely, each tilt draws a band of scores.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtri, xlogy

from ...core.arrays import Floats, total
from ...procedures.hints.pairwise import TIE, PairwiseError
from .grid import Grid
from .proposal import TiltedCounts
from .tilt import SCORE_B, B, Tilt

_TOTAL_AND_SCORE = np.eye(5)[[B, SCORE_B]]

_NODES = 64  # more than usual, since one grid serves all the tilts
_FIRST_STEP, _STEP, _MOST_STEPS = -4, 0.5, 40  # in deviations of the score: so from −4 to 16
_NEAR_THE_MEAN = 0.7  # no knot has a smaller |w|: the χ² correction, too, is 0/0 at w = 0
_RELATIVE_VARIANCE = 8  # of the weights in a band; the tests check the tail against plain draws


class Knot(NamedTuple):
    """A tilt, its mean score, and the z for which a rival scores more with the chance Φ(−z)."""

    tilt: Tilt
    score: float
    z: float


def _chi_square_correction(w: float, theta: float) -> float:
    """The exact z less the saddlepoint's, for the score ½χ² that has this w at this slope θ.

    The slope multiplies k normal variances by v = 1/(1 − θ), so w² = k(v − 1 − log v), and the
    mean score is kv/2. Holding the total still leaves k − 1 degrees of freedom.
    """
    if theta >= 1:
        return 0.0
    v = 1 / (1 - theta)
    exponent_per_variable = v - 1 - np.log(v)
    k = max(w * w / exponent_per_variable, 1.5)  # so that some freedom is left
    w = np.sign(w) * np.sqrt(k * exponent_per_variable)
    u = theta * v * np.sqrt(v * k / 2)
    return -ndtri(chdtrc(k - 1, k * v)) - (w + np.log(u / w) / w)


def _tilted_further(tilt: Tilt, deviations: float) -> Tilt | None:
    """Raise the mean score by about so many deviations, and keep the total."""
    covariance = _TOTAL_AND_SCORE @ tilt.moments.covariances.sum(0) @ _TOTAL_AND_SCORE.T
    regression = covariance[0, 1] / covariance[0, 0]
    deviation = np.sqrt(covariance[1, 1] - regression * covariance[0, 1])
    move = deviations / deviation * np.array([-regression, 1]) @ _TOTAL_AND_SCORE
    return replace(tilt, slopes=tilt.slopes + move).solved(_TOTAL_AND_SCORE[:1], regrid=False)


@np.errstate(all="ignore")
def knots(pairwise: PairwiseError, pi: Floats, n: int, least_chance: float) -> list[Knot]:
    """From the usual scores up to those of the least chance, or as far as the scores go."""
    deepest = -ndtri(least_chance)
    sources = np.zeros((3, len(pi)))
    sources[B] = n * pi
    deviations = np.zeros_like(sources)
    # A grid reaches 6.5 of these. One symbol alone may have to go twice the deepest z further.
    deviations[B] = (1 + deepest / 3) * np.sqrt(sources[B] + 0.5)
    grids = [Grid.about(*row, np.inf, _NODES) for row in zip(sources, deviations, strict=True)]
    tilt = Tilt.on(pairwise.limit_score, sources, np.zeros(5), grids)

    found = []
    last_score = -np.inf
    for step in _FIRST_STEP, *[_STEP] * _MOST_STEPS:
        further = _tilted_further(tilt, step)
        if further is None:
            break
        tilt = further
        score = tilt.moments.means[:, SCORE_B].sum()
        if not score > last_score:
            break
        last_score = score
        w = tilt.signed_root(score)
        z = tilt.normal_score(_TOTAL_AND_SCORE, score)
        if abs(w) > _NEAR_THE_MEAN:
            is_a_divergence = pairwise.known_mu is None
            correction = _chi_square_correction(w, tilt.slopes[SCORE_B]) if is_a_divergence else 0
            found.append(Knot(tilt, score, z + correction))
        if not z < deepest:
            break
    return found


@dataclass(frozen=True)
class ListedTail:
    """A sum over types. `error` is that of its chances, relative."""

    scores: Floats  # rising
    log_tails: Floats
    error: float

    @classmethod
    def of(cls, scores: Floats, logs: Floats, error: float = 0.0) -> "ListedTail":
        order = scores.argsort()
        log_tails = np.logaddexp.accumulate(logs[order][::-1])[::-1]
        return cls(scores[order], np.append(log_tails, -np.inf), error)

    def logs(self, scores: Floats) -> Floats:
        """Of the chances that the rival scores more, and that it scores no less."""
        rounding = TIE * (1 + np.abs(scores))
        return self.log_tails[self.scores.searchsorted([scores + rounding, scores - rounding])]


def sampled_tail(pairwise: PairwiseError, pi: Floats, n: int, knots: list[Knot]) -> ListedTail:
    """Plain draws give the usual scores, and each knot's tilt those from its own to the next."""
    rng = np.random.default_rng(0)
    knots = [knot for knot in knots if knot.z > 1]
    draws = int(np.clip(10**6 // len(pi), 10_000, 40_000))  # for an error of 1.4% to 2.8%
    bands = [(rng.multinomial(n, pi, draws), np.full(draws, -np.log(draws)))]
    for knot in knots:
        among_the_deepest = knot.z >= knots[-1].z - 1  # which hardly matter
        size = draws // 5 if among_the_deepest else draws
        alone = replace(pairwise, score=pairwise.limit_score, place_of_a=None, margin=knot.score)
        counts, logs = TiltedCounts.of(alone, knot.tilt, pi).draw(size, rng)
        bands.append((counts[:, B], total(xlogy(counts[:, B], pi)) - logs - np.log(size)))

    edges = [-np.inf, *(knot.score for knot in knots), np.inf]
    kept_scores, kept_logs = [], []
    for (counts, logs), low, high in zip(bands, edges, edges[1:], strict=False):
        scores = pairwise.limit_scores(counts)
        inside = (low <= scores) & (scores < high)
        kept_scores.append(scores[inside])
        kept_logs.append(logs[inside])
    error = np.sqrt(_RELATIVE_VARIANCE / draws)
    return ListedTail.of(np.concatenate(kept_scores), np.concatenate(kept_logs), error)


class SmoothTail:
    """The knots' z, interpolated."""

    error = 0.2  # an allowance; the tests hold it to 12% of plain draws

    def __init__(self, pairwise: PairwiseError, knots: list[Knot]) -> None:
        self.is_a_divergence = pairwise.known_mu is None
        self.x = self._nearly_normal(np.array([knot.score for knot in knots]))
        self.z = np.array([knot.z for knot in knots])

    def _nearly_normal(self, scores: Floats) -> Floats:
        """A divergence is about the square of a normal variable."""
        return np.sqrt(np.maximum(scores, 0)) if self.is_a_divergence else scores

    def logs(self, scores: Floats) -> Floats:
        """As `ListedTail.logs`. Beyond the knots, z goes on in a straight line."""
        x = self._nearly_normal(scores)
        slopes = np.diff(self.z) / np.diff(self.x)
        beyond = x - x.clip(self.x[0], self.x[-1])
        z = np.interp(x, self.x, self.z) + beyond * np.where(beyond < 0, slopes[0], slopes[-1])
        return np.array([log_ndtr(-z)] * 2)
