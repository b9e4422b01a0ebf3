"""The other rivals, taken as independent of each other.

Given the table's total, a test with one outlier scores each row alone. If a typical row beats the
outlier's score with chance p, then some rival does with chance 1 − (1 − p)^(M − 1). The dependence
that this leaves out changes p by a factor 1 + O(score/M).
"""

from contextlib import suppress

import numpy as np
from scipy.special import gammaln, ndtr

from ..core.arrays import Floats, Ints, blocks, total
from ..core.hypothesis import Duel, Gain, Hypothesis
from ..core.method_of_types import every_type, log_types
from ..core.rules import NoSaddleError
from .tilting import Tilt

DOUBT = 0.005
"""The relative error that this adds."""

TIE = 1e-9
"""Leads within this of 0 are ties."""

_COARSE = 600  # likely types; with so few, a slight move of the pooled law reorders whole steps

_RIVAL = np.eye(5)[[1, 4]]


def _listed(gain: Gain, counts: Ints, logs: Floats) -> tuple[Floats, Floats]:
    """Every type's score in rising order, and the log of the chance of each or more."""
    scores = gain(counts.astype(float), np.zeros(1)).sum(1)
    order = scores.argsort()
    return scores[order], np.append(np.logaddexp.accumulate(logs[order][::-1])[::-1], -np.inf)


def _normal_scores(gain: Gain, pi: Floats, n: int, deepest: float) -> tuple[Floats, Floats]:
    """Some scores, and the normal score of the tail at each."""
    sources = n * np.outer([0, 1, 0], pi)
    tilt = Tilt.about(gain, sources, np.zeros(5), sources, 1.5 * np.sqrt(sources))
    found, points = tilt.moments(), list[tuple[float, float]]()
    with suppress(NoSaddleError):  # the scores end somewhere
        while not points or (points[-1][1] < deepest and len(points) < 20):
            (vb, c), (_, vs) = _RIVAL @ found.covariances.sum(0) @ _RIVAL.T
            goal = found.means[:, 4].sum() + np.sqrt(vs - c * c / vb) * (1 if points else 0.5)
            tilt, found = tilt.solved(_RIVAL, goal)
            points.append((goal, tilt.normal_score(found, _RIVAL, goal)))
    if len(points) < 2:
        raise NoSaddleError("a rival's scores are too few to have a smooth tail")
    return np.array(points)[:, 0], np.array(points)[:, 1]


class Crowd:
    """A rival's tail is exact if it has at most `most_types` types, and else a saddlepoint's."""

    def __init__(self, hypothesis: Hypothesis, duel: Duel, most_types: int) -> None:
        pi, n, self.rivals = hypothesis.model.pi, hypothesis.n, len(hypothesis.typical)
        self.duel, self.listed, self.coarse = duel, log_types(pi, n) < np.log(most_types), None
        if not self.listed:
            deepest = np.sqrt(2 * np.log(100 * self.rivals))
            self.scores, self.tails = _normal_scores(duel.alone, pi, n, deepest)
            return
        counts, logs = every_type(pi, n)
        self.scores, self.tails = _listed(duel.alone, counts, logs)
        likely = counts[logs > -10 - np.log(self.rivals)]
        if duel.gain is not duel.alone and len(likely) <= _COARSE:
            self.coarse = likely.astype(float)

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
