"""The other rivals, taken as independent of each other.

Given the table's total, a test with one outlier scores each row alone. If a typical row beats the
outlier's score with chance p, then some rival does with chance 1 − (1 − p)^(M − 1). The dependence
that this leaves out changes p by a factor 1 + O(score/M).
"""

import numpy as np
from scipy.special import gammaln

from ..core.arrays import Floats, blocks, total
from ..core.hypothesis import Duel, Hypothesis
from ..core.method_of_types import every_type, log_types
from .rival import ListedTail, SmoothTail, draws_for, ladder, sampled_types

TIE = 1e-9
"""Leads within this of 0 are ties."""

_COARSE = 600  # likely types; with so few, a slight move of the pooled law reorders whole steps


class Crowd:
    """A rival's tail is exact if it has at most `most_types` types. Otherwise it is `sampled`, or
    else a saddlepoint's."""

    def __init__(
        self, hypothesis: Hypothesis, duel: Duel, most_types: int, sampled: bool = False
    ) -> None:
        pi = hypothesis.model.pi
        n = hypothesis.n
        self.rivals = len(hypothesis.typical)
        self.duel = duel
        self.listed = log_types(pi, n) < np.log(most_types)
        self.coarse = None
        self.tail: ListedTail | SmoothTail
        if self.listed:
            counts, logs = every_type(pi, n)
            self.tail = ListedTail(duel, counts, logs)
            likely = logs > -10 - np.log(self.rivals)
            if duel.gain is not duel.alone and likely.sum() <= _COARSE:
                self.coarse = counts[likely].astype(float)
            self._error = 0.01 if self.coarse is None else 0.005
            return
        rungs = ladder(duel, pi, n, 0.01 / self.rivals)
        if sampled:
            self.tail = ListedTail(duel, *sampled_types(duel, pi, n, rungs))
            self._error = np.sqrt(8 / draws_for(len(pi)))
        else:
            self.tail = SmoothTail(duel, rungs)
            self._error = 0.2

    def doubt(self, share: float) -> float:
        """The relative error that the crowd adds where the mean `share` is this. Dealing the rows
        of 1,000 bears it out."""
        exact = self.listed and self.duel.gain is self.duel.alone
        return 0.0 if exact else 0.003 + (1 - share) * self._error

    @np.errstate(divide="ignore")
    def log_error(self, scores: Floats, logs: Floats) -> float:
        """Given the outlier's scores with their log-probabilities."""
        tails = self.tail.logs(scores)
        duels = np.logaddexp(*tails) + np.log(self.rivals / 2)
        shares = self._share(*np.exp(tails))
        return min(float(np.logaddexp.reduce(logs + duels + np.log(shares))), 0)

    def share(self, scores: Floats) -> Floats:
        """For each score of the outlier, the chance of an error over the duels' summed chances."""
        return self._share(*np.exp(self.tail.logs(scores)))

    @np.errstate(all="ignore")
    def share_given(self, a: Floats, typical: Floats) -> Floats:
        """The same, from the outlier's counts and the total of the other rows."""
        rest = typical * (1 - 1 / self.rivals)  # a duel's is one row fewer
        shares = self.share(total(self.duel.gain(a, rest)))
        x = self.coarse
        if x is None:
            return shares
        orders = gammaln(x[0].sum() + 1) - total(gammaln(x + 1))
        crowded = np.flatnonzero(shares < 0.98)
        for block in blocks(len(crowded), x.size):
            own = a[crowded[block]]
            others = typical[crowded[block]]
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
