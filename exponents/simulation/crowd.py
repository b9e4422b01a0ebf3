"""The other rivals, taken as independent of each other.

Given the table's total, a test with one outlier scores each row alone. If a typical row beats the
outlier's score with chance p, then some rival does with chance 1 − (1 − p)^(M − 1). The dependence
that this leaves out changes p by a factor 1 + O(score/M).
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, ndtri

from ..core.arrays import Floats, Ints, blocks, total
from ..core.hypothesis import Duel, Gain, Hypothesis
from ..core.method_of_types import every_type, log_types
from ..core.rules import NoSaddleError
from .tilting import Tilt

TIE = 1e-9
"""Leads within this of 0 are ties."""

_COARSE = 600  # likely types; with so few, a slight move of the pooled law reorders whole steps

_RIVAL = np.eye(5)[[1, 4]]


def _listed(gain: Gain, counts: Ints, logs: Floats) -> tuple[Floats, Floats]:
    """Every type's score in rising order, and the log of the chance of each or more."""
    scores = gain(counts.astype(float), np.zeros(1)).sum(1)
    order = scores.argsort()
    return scores[order], np.append(np.logaddexp.accumulate(logs[order][::-1])[::-1], -np.inf)


def _corrected(z: float, w: float, theta: float) -> float:
    """Allow for the saddlepoint's error on the χ² law that has the same w and θ."""
    if theta >= 1:
        return z
    v = 1 / (1 - theta)
    k = max(w * w / (v - 1 - np.log(v)), 1.5)
    w = np.sign(w) * np.sqrt(k * (v - 1 - np.log(v)))
    model = w + np.log(theta * v * np.sqrt(v * k / 2) / w) / w
    return z - model - ndtri(chdtrc(k - 1, k * v))


def _evened(duel: Duel, scores: Floats) -> Floats:
    """Scores on a scale on which they are about normal. A divergence is about a square."""
    return np.sqrt(np.maximum(scores, 0)) if duel.favourite is None else scores


def _normal_scores(duel: Duel, pi: Floats, n: int, deepest: float) -> tuple[Floats, Floats]:
    """Some evened scores, and the normal score of the tail at each."""
    sources = n * np.outer([0, 1, 0], pi)
    deviations = (1 + deepest / 3) * np.sqrt(sources + [[0], [0.5], [0]])
    tilt = Tilt.about(duel.alone, sources, np.zeros(5), sources, deviations, 64)
    found, points = tilt.moments(), list[tuple[float, float]]()
    with suppress(NoSaddleError):  # the scores end somewhere
        for step in -4, *[0.5] * 40:  # in standard deviations
            (vb, c), (_, vs) = _RIVAL @ found.covariances.sum(0) @ _RIVAL.T
            move = step / np.sqrt(vs - c * c / vb) * np.array([0, -c / vb, 0, 0, 1])
            tilt, found = replace(tilt, slopes=tilt.slopes + move).solved(_RIVAL[:1], regrid=False)
            score = found.means[:, 4].sum()
            z, w = tilt.normal_score(found, _RIVAL, score), tilt.signed_root(found, score)
            if abs(w) > 0.7:
                z = _corrected(z, w, tilt.slopes[4]) if duel.favourite is None else z
                points.append((score, z))
            if not z < deepest:
                break
    if len(points) < 3:
        raise NoSaddleError("a rival's scores are too few to have a smooth tail")
    return _evened(duel, np.array(points)[:, 0]), np.array(points)[:, 1]


class Crowd:
    """A rival's tail is exact if it has at most `most_types` types, and else a saddlepoint's."""

    def __init__(self, hypothesis: Hypothesis, duel: Duel, most_types: int) -> None:
        pi, n, self.rivals = hypothesis.model.pi, hypothesis.n, len(hypothesis.typical)
        self.duel, self.listed, self.coarse = duel, log_types(pi, n) < np.log(most_types), None
        if not self.listed:
            deepest = np.sqrt(2 * np.log(100 * self.rivals))
            self.scores, self.tails = _normal_scores(duel, pi, n, deepest)
            return
        counts, logs = every_type(pi, n)
        self.scores, self.tails = _listed(duel.alone, counts, logs)
        likely = counts[logs > -10 - np.log(self.rivals)]
        if duel.gain is not duel.alone and len(likely) <= _COARSE:
            self.coarse = likely.astype(float)

    @property
    def doubt(self) -> float:
        """The relative error that the crowd adds, as found by dealing the rows of 1,000."""
        exact = self.listed and self.duel.gain is self.duel.alone
        return 0.0 if exact else 0.01 if self.coarse is None else 0.005

    def _listed_tails(self, scores: Floats) -> Floats:
        slack = 1e-9 * (1 + np.abs(scores))
        return self.tails[self.scores.searchsorted([scores + slack, scores - slack])]

    @np.errstate(divide="ignore")
    def log_error(self, scores: Floats, logs: Floats) -> float:
        """Given the outlier's scores with their log-probabilities, if the tail is `listed`."""
        tails = self._listed_tails(scores)
        duels = np.logaddexp(*tails) + np.log(self.rivals / 2)
        shares = self._share(*np.exp(tails))
        return min(float(np.logaddexp.reduce(logs + duels + np.log(shares))), 0)

    def _tails(self, scores: Floats) -> tuple[Floats, Floats]:
        """The chances that one rival scores more, and that it scores no less."""
        if self.listed:
            more, no_less = np.exp(self._listed_tails(scores))
            return more, no_less
        slopes = np.diff(self.tails) / np.diff(self.scores)
        scores = _evened(self.duel, scores)
        inside = scores.clip(*self.scores[[0, -1]])
        z = np.interp(inside, self.scores, self.tails)
        p = ndtr(-z - (scores - inside) * np.where(scores < inside, slopes[0], slopes[-1]))
        return p, p

    def share(self, scores: Floats) -> Floats:
        """For each score of the outlier, the chance of an error over the duels' summed chances."""
        return self._share(*self._tails(scores))

    @np.errstate(all="ignore")
    def share_given(self, a: Floats, typical: Floats) -> Floats:
        """The same, from the outlier's counts and the total of the other rows."""
        shares, x = self.share(total(self.duel.alone(a, typical))), self.coarse
        if x is None:
            return shares
        orders = gammaln(x[0].sum() + 1) - total(gammaln(x + 1))
        crowded = np.flatnonzero(shares < 0.98)
        for block in blocks(len(crowded), x.size):
            own, others = a[crowded[block]], typical[crowded[block]]
            leads = total(self.duel.gain(x, np.maximum((own + others)[:, None] - x, 0)))
            leads -= total(self.duel.gain(own, others))[:, None]
            chances = np.exp(orders + np.log(others / others[0].sum() + 1e-300) @ x.T)
            tails = (total(chances * (leads > tie)) for tie in (TIE, -TIE))
            shares[crowded[block]] = self._share(*tails)
        return shares

    @np.errstate(all="ignore")
    def _share(self, more: Floats, no_less: Floats) -> Floats:
        M = self.rivals + 1
        a, b = np.log1p(-np.minimum([more, no_less], 1 - 1e-16))
        # The outlier wins with the mean of (1 − p)^(M − 1) over p from `more` to `no_less`.
        tied = np.where(a - b > 1e-14, np.expm1(M * (b - a)) / (M * np.expm1(b - a)), 1)
        duels = self.rivals * (more + no_less) / 2
        return np.where(duels > 1e-6, (1 - np.exp(self.rivals * a) * tied) / duels, 1)
