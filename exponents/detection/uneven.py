"""The p-value of "no outlier" when typical rows may vary among themselves.

If each has its own law, scattered about π, a row's type has the covariance (1/n + c)Σ, where Σ is
that of one sample. Serial dependence acts alike. With the rows weighted by 1/(1/n + c), let X(c) be
the χ² of the suspect set and Q(c) that of the other rows. At the true c they are independent χ²
variables. So Q's law says how likely each c is, and X's tail is averaged over those. For equal
lengths that is the F test. The union bound then pays for the choice of the set.

Real rows also differ in their c, and their symbols come in bursts. So the suspects' own c is known
less well than the others' mean, as if Q had fewer degrees of freedom (Satterthwaite, 1946). The
spread of the other rows says how likely each such number is, and the tail is averaged over those.
"""

from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, gammaincinv, ndtr, softmax, zeta

from ..core.arrays import TINY, Floats, Ints, blocks
from ..core.rules import Fit
from ..procedures.gl import GL
from .iid import log_sets

_SCORES = np.append(np.arange(-37, -9, 0.5), np.arange(-9, 5, 0.25))
"""Normal scores of Q, down to where probabilities underflow."""

_SPREADS = np.array([0.3, 0.5, 0.8])
"""The coefficients of variation that c may have among rows, each as likely as the next.

They were set on the function words of the Federalist papers, where smaller ones miss the level.
"""


class _Rows:
    """The rows' types, less their mean or π, in units in which Σ is a projection."""

    def __init__(self, judge: GL, counts: Ints, suspects: Ints) -> None:
        pi = judge.given.pi
        self.suspects = suspects
        self.judge = judge
        self.pooled = pi is None
        self.lengths = counts.sum(1).astype(float)
        self.others = np.delete(np.arange(len(counts)), suspects)
        law = counts.sum(0) / self.lengths.sum() if pi is None else pi
        self.scale = np.where(law > 0, 1 / np.sqrt(np.maximum(law, TINY)), 0)
        self.r = np.empty(counts.shape)
        for rows in blocks(*counts.shape):
            # Anscombe's residuals: nearer to normal than Pearson's, and less moved by one burst.
            ratios = counts[rows] / self.lengths[rows, None] * self.scale**2
            self.r[rows] = 1.5 * np.sqrt(law) * (np.cbrt(ratios * ratios) - 1)
        self.squares = np.einsum("jy,jy->j", self.r, self.r)
        # Rows of one length have one weight, so the others are summed by length.
        self.kinds, kind = np.unique(self.lengths[self.others], return_inverse=True)
        by_length = csr_array(
            (np.ones(len(kind)), (kind, self.others)), (len(self.kinds), len(counts))
        )
        self.sums: Floats = np.asarray(by_length @ self.r)
        self.sums_of_squares = by_length @ self.squares
        self.copies = np.bincount(kind)
        self.dimension = int(np.count_nonzero(law)) - 1
        self.freedom = (len(self.others) - self.pooled) * self.dimension

    def weights(self, c: Floats) -> tuple[Floats, Floats]:
        """For each c: those of the suspects, and those of the other rows' lengths."""
        return 1 / (1 / self.lengths[self.suspects] + c[:, None]), 1 / (1 / self.kinds + c[:, None])

    def _of_the_mean(self, sums: Floats, weight: Floats) -> Floats:
        return (sums**2).sum(1) / weight

    def Q(self, c: Floats) -> Floats:
        weights = self.weights(c)[1]
        of_the_mean = self._of_the_mean(weights @ self.sums, weights @ self.copies)
        return weights @ self.sums_of_squares - self.pooled * of_the_mean

    def X(self, c: Floats) -> tuple[Floats, int]:
        """With its degrees of freedom."""
        inside, outside = self.weights(c)
        r = self.r[self.suspects]
        given = self.judge.given
        if given.mu is not None and given.pi is not None:  # only the way towards μ counts
            aims = np.broadcast_to((given.mu - given.pi) * self.scale, self.r.shape)[self.suspects]
            along = np.maximum(inside @ (aims * r).sum(1), 0)
            return along**2 / np.maximum(inside @ (aims**2).sum(1), TINY), 1
        X = inside @ self.squares[self.suspects]
        parts = len(r)
        if self.judge.rule.outliers is Fit.POOLED:
            X = self._of_the_mean(inside @ r, inside.sum(1))
            parts = 1
        if self.pooled:
            rest = outside @ self.sums
            weight = outside @ self.copies
            X += self._of_the_mean(rest, weight)
            X -= self._of_the_mean(rest + inside @ r, weight + inside.sum(1))
        return np.maximum(X, 0), parts * self.dimension

    def freedoms(self, c: float) -> tuple[Floats, Floats]:
        """The degrees of freedom that Q may be worth, and the chance of each."""
        weights = 1 / (1 / self.lengths + c)
        weights[self.suspects] = 0
        mean = self.pooled * (weights @ self.r) / weights.sum()
        terms = (weights * (self.squares - 2 * self.r @ mean + mean @ mean))[self.others]
        # The variance that unequal c add to the log of a row's χ², and that which it has anyway.
        added = (_SPREADS * c * weights[self.others].mean()) ** 2
        variances = added + zeta(2, self.dimension / 2)
        spread = np.log(np.maximum(terms, 1e-9)).var()
        logs = -((len(terms) - 1) * np.log(variances) + len(terms) * spread / variances) / 2
        return 1 / (1 / self.freedom + added / (2 * len(self.suspects))), softmax(logs)

    def p_value(self) -> tuple[float, float]:
        """The suspects' p-value; and the evident c, two standard errors below its estimate."""
        c = np.geomspace(30, 1e-3 / self.lengths.max(), 32)
        n = self.lengths.mean()
        # Rows can agree more closely than whole counts can show: rounding has a variance of 1/12.
        rounding = min(self.dimension / (3 * n), 0.25)
        Q = np.maximum(self.Q(c) / self.freedom, rounding / (1 + c * n))
        X, freedom = self.X(c)
        evident = np.exp(np.interp(np.log1p(np.sqrt(8 / self.freedom)), np.log(Q), np.log(c)))

        worth, chances = self.freedoms(evident)
        quantiles = 2 * gammaincinv(worth[:, None] / 2, ndtr(_SCORES)) / worth[:, None]
        ratios = np.interp(np.log(np.maximum(quantiles, TINY)), np.log(Q), X / Q)
        tails = chdtrc(freedom, ratios * quantiles) / (1 + (self.judge.given.mu is not None))
        p = chances @ np.average(tails, 1, np.exp(-(_SCORES**2) / 2) * np.gradient(_SCORES))
        log_p = np.log(p + TINY) + log_sets(len(self.lengths), self.judge.given.sizes)
        return float(np.exp(np.minimum(log_p, 0))), evident


def uneven_p_value(judge: GL, counts: Ints, best: Ints) -> tuple[float, Ints]:
    """The p-value, which is 0 if the rows say nothing about c, and the set that it is for.

    That is the judge's `best` set, unless the weights differ greatly and another set stands out: a
    long row that is a little off outscores a short one that is far off.
    """
    rows = _Rows(judge, counts, best)
    pi = judge.given.pi
    if not rows.freedom or (pi is not None and counts[:, pi == 0].any()):
        return 0.0, best
    p, c = rows.p_value()
    shrinkage = 1 / (1 + c * rows.lengths)
    if shrinkage.min() < 0.2 * shrinkage.max():
        weighted = np.rint(counts * (shrinkage * 1e6 / (shrinkage * rows.lengths).max())[:, None])
        named = judge.rank(weighted[None].astype(np.int64), most_sets=10**5).named[0]
        if set(other := named[named >= 0]) != set(best):
            return min(
                (p, best), (_Rows(judge, counts, other).p_value()[0], other), key=itemgetter(0)
            )
    return p, best


def dispersion_of(counts: Ints, named: Ints, pi: Floats | None) -> float:
    """Pearson's χ² over its degrees of freedom, in the rows not named. For i.i.d. data it is 1."""
    others = np.delete(counts, named, 0)
    lengths = others.sum(1, dtype=float)
    law = others.sum(0) / lengths.sum() if pi is None else pi
    squares = np.einsum("j,jy,jy->y", 1 / lengths, others, others)[law > 0] @ (1 / law[law > 0])
    freedom = (len(others) - (pi is None)) * (np.count_nonzero(law) - 1)
    return float(max(squares - lengths.sum(), 0) / freedom) if freedom else 1.0
