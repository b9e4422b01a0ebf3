"""The p-value of "no outlier" when typical rows may vary among themselves.

If each has its own law, scattered about π, a row's type has the covariance (1/n + c)Σ, where Σ is
that of one sample. Serial dependence acts alike. With the rows weighted by 1/(1/n + c), let X(c) be
the χ² of the suspect set and Q(c) that of the other rows. At the true c they are independent χ²
variables. So Q's law says how likely each c is, and X's tail is averaged over those. For equal
lengths that is the F test. The union bound then pays for the choice of the set.

Real rows also differ in their c, and their symbols come in bursts. So the suspects' own c is known
less well than the others' mean, as if Q had fewer degrees of freedom (Satterthwaite, 1946). The
spread of the other rows says how likely each such number is, and the tail is averaged over those.

docs/p-values.md has the formulas.
"""

from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, gammaincinv, ndtr, softmax, zeta

from ..core.arrays import TINY, Floats, Ints, blocks
from ..core.rules import Fit
from ..procedures.gl import GL
from .iid import log_sets

_NORMAL_SCORES = np.append(np.arange(-37, -9, 0.5), np.arange(-9, 5, 0.25))
"""The nodes of the average over Q, down to where probabilities underflow."""

_NODE_WEIGHTS = np.exp(-(_NORMAL_SCORES**2) / 2) * np.gradient(_NORMAL_SCORES)

_VARIATIONS = np.array([0.3, 0.5, 0.8])
"""The coefficients of variation that c may have among rows, each as likely as the next.

They were set on the function words of the Federalist papers, where smaller ones miss the level.
"""


def _part_of_the_mean(sums: Floats, weight: Floats) -> Floats:
    """The part of a weighted sum of squares that the mean explains, from the weighted sums."""
    return (sums**2).sum(1) / weight


class _Residuals:
    """The rows' types, less their mean or π, in units in which Σ is a projection."""

    def __init__(self, judge: GL, counts: Ints, suspects: Ints) -> None:
        self.judge = judge
        self.suspects = suspects
        self.others = np.delete(np.arange(len(counts)), suspects)
        self.lengths = counts.sum(1).astype(float)
        pi = judge.given.pi
        self.mean_is_fitted = pi is None
        law = counts.sum(0) / self.lengths.sum() if pi is None else pi
        self.dimension = int(np.count_nonzero(law)) - 1
        free_rows = len(self.others) - 1 if self.mean_is_fitted else len(self.others)
        self.freedom = free_rows * self.dimension

        # Anscombe's residuals: nearer to normal than Pearson's, and less moved by one burst.
        self.scale = np.where(law > 0, 1 / np.sqrt(np.maximum(law, TINY)), 0)
        self.r = np.empty(counts.shape)
        for rows in blocks(*counts.shape):
            ratios = counts[rows] / self.lengths[rows, None] * self.scale**2
            self.r[rows] = 1.5 * np.sqrt(law) * (np.cbrt(ratios * ratios) - 1)
        self.squares = np.einsum("jy,jy->j", self.r, self.r)

        # Rows of one length have one weight, so the others are summed by length.
        self.other_lengths, which = np.unique(self.lengths[self.others], return_inverse=True)
        shape = len(self.other_lengths), len(counts)
        by_length = csr_array((np.ones(len(which)), (which, self.others)), shape)
        self.other_sums: Floats = np.asarray(by_length @ self.r)
        self.other_squares = by_length @ self.squares
        self.other_rows = np.bincount(which)

    def Q(self, c: Floats) -> Floats:
        """The other rows' χ², at each c."""
        weights = 1 / (1 / self.other_lengths + c[:, None])
        Q = weights @ self.other_squares
        if self.mean_is_fitted:
            Q -= _part_of_the_mean(weights @ self.other_sums, weights @ self.other_rows)
        return Q

    def X(self, c: Floats) -> tuple[Floats, int]:
        """The suspects' χ² at each c, and its degrees of freedom."""
        weights = 1 / (1 / self.lengths[self.suspects] + c[:, None])
        r = self.r[self.suspects]
        mu, pi = self.judge.given.mu, self.judge.given.pi
        if mu is not None and pi is not None:  # only the direction towards μ counts
            directions = np.broadcast_to((mu - pi) * self.scale, self.r.shape)[self.suspects]
            along = np.maximum(weights @ (directions * r).sum(1), 0)
            return along**2 / np.maximum(weights @ (directions**2).sum(1), TINY), 1

        if self.judge.rule.outliers is Fit.POOLED:
            X = _part_of_the_mean(weights @ r, weights.sum(1))
            freedom = self.dimension
        else:
            X = weights @ self.squares[self.suspects]
            freedom = len(r) * self.dimension
        if self.mean_is_fitted:  # the others get a mean of their own, in place of the common one
            other_weights = 1 / (1 / self.other_lengths + c[:, None])
            sums = other_weights @ self.other_sums
            weight = other_weights @ self.other_rows
            X += _part_of_the_mean(sums, weight)
            X -= _part_of_the_mean(sums + weights @ r, weight + weights.sum(1))
        return np.maximum(X, 0), freedom

    def effective_freedoms(self, c: float) -> tuple[Floats, Floats]:
        """The degrees of freedom that Q is worth at each of `_VARIATIONS`, and its posterior."""
        weights = 1 / (1 / self.lengths + c)
        weights[self.suspects] = 0
        mean = (
            weights @ self.r / weights.sum() if self.mean_is_fitted else np.zeros(len(self.scale))
        )
        distances = self.squares - 2 * self.r @ mean + mean @ mean
        log_chi_squares = np.log(np.maximum(weights * distances, 1e-9)[self.others])

        # The log of a χ² variable has the variance ζ(2, freedom/2), and unequal c add to that.
        added = (_VARIATIONS * c * weights[self.others].mean()) ** 2
        variances = zeta(2, self.dimension / 2) + added
        rows = len(self.others)
        squares = rows * log_chi_squares.var()
        log_likelihoods = -((rows - 1) * np.log(variances) + squares / variances) / 2
        freedoms = 1 / (1 / self.freedom + added / (2 * len(self.suspects)))
        return freedoms, softmax(log_likelihoods)

    def p_value(self) -> tuple[float, float]:
        """The suspects' p-value; and the evident c, two standard errors below its estimate."""
        c = np.geomspace(30, 1e-3 / self.lengths.max(), 32)  # falling, so that Q rises
        n = self.lengths.mean()
        # Rows can agree more closely than integer counts can show: rounding has a variance of 1/12.
        # Four times that, over a mean count of n/d, is a floor for the mean square of i.i.d. rows.
        rounding = min(self.dimension / (3 * n), 0.25)
        mean_square = np.maximum(self.Q(c) / self.freedom, rounding / (1 + c * n))
        log_mean_square = np.log(mean_square)
        two_errors_high = np.log1p(2 * np.sqrt(2 / self.freedom))
        evident = np.exp(np.interp(two_errors_high, log_mean_square, np.log(c)))

        # Each quantile of χ²/freedom picks the c at which the mean square would be that.
        # X over the mean square hardly changes with c, so it is what is interpolated.
        X, freedom = self.X(c)
        freedoms, posterior = self.effective_freedoms(evident)
        quantiles = 2 * gammaincinv(freedoms[:, None] / 2, ndtr(_NORMAL_SCORES)) / freedoms[:, None]
        ratios = np.interp(np.log(np.maximum(quantiles, TINY)), log_mean_square, X / mean_square)
        tails = chdtrc(freedom, ratios * quantiles)
        if self.judge.given.mu is not None:  # the test is one-sided
            tails /= 2
        p = posterior @ np.average(tails, 1, _NODE_WEIGHTS)
        log_union = np.log(p + TINY) + log_sets(len(self.lengths), self.judge.given.sizes)
        return float(np.exp(np.minimum(log_union, 0))), evident


def uneven_p_value(judge: GL, counts: Ints, best: Ints) -> tuple[float, Ints]:
    """The p-value, which is 0 if the rows say nothing about c, and the set that it is for.

    That is the judge's `best` set, unless the weights differ greatly and another set stands out: a
    long row that is a little off outscores a short one that is far off.
    """
    residuals = _Residuals(judge, counts, best)
    pi = judge.given.pi
    impossible_if_typical = pi is not None and counts[:, pi == 0].any()
    if impossible_if_typical or not residuals.freedom:
        return 0.0, best
    p, c = residuals.p_value()

    worth_of_a_sample = 1 / (1 + c * residuals.lengths)
    # With weights within a factor of five, a second search is not worth its time.
    if worth_of_a_sample.min() >= 0.2 * worth_of_a_sample.max():
        return p, best
    # The search takes integers, so the weighted rows are scaled up to a length of a million.
    scale = 1e6 / (worth_of_a_sample * residuals.lengths).max()
    weighted = np.rint(counts * (scale * worth_of_a_sample)[:, None]).astype(np.int64)
    named = judge.rank(weighted[None], most_sets=10**5).named[0]
    other = named[named >= 0]
    if set(other) == set(best):
        return p, best
    other_p, _ = _Residuals(judge, counts, other).p_value()
    return min((p, best), (other_p, other), key=itemgetter(0))


def dispersion_of(counts: Ints, named: Ints, pi: Floats | None) -> float:
    """Pearson's χ² over its degrees of freedom, in the rows not named. For i.i.d. data it is 1."""
    others = np.delete(counts, named, 0)
    if not len(others):
        return 1.0
    lengths = others.sum(1, dtype=float)
    law = others.sum(0) / lengths.sum() if pi is None else pi
    squares = np.einsum("j,jy,jy->y", 1 / lengths, others, others)[law > 0] @ (1 / law[law > 0])
    free_rows = len(others) - 1 if pi is None else len(others)
    freedom = free_rows * (np.count_nonzero(law) - 1)
    return float(max(squares - lengths.sum(), 0) / freedom) if freedom else 1.0
