"""The independent-rivals approximation, for a test with one outlier.

Given the table's total, such a test scores each row alone. If one typical row beats the outlier's
score with the chance p, then some rival does with the chance 1 − (1 − p)^(M − 1). The dependence
that this leaves out changes p by a factor 1 + O(score/M).

The sampler and the saddlepoint both give the union bound (M − 1)·p. So what they need from here is
the *union ratio*: the chance of an error, over that bound.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from ...core.arrays import Floats, Ints, blocks, total
from ...core.hypothesis import Hypothesis
from ...core.method_of_types import every_type, log_types
from ...procedures.hints.pairwise import TIE, PairwiseError
from .rival_tail import ListedTail, SmoothTail, knots, sampled_tail
from .tilt import SCORE_A, TOTALS_AND_DIFFERENCE, Tilt

NEARLY_DISJOINT = 0.98
"""At a greater union ratio, even a rough tail is good to 0.4%."""

_FEW_LIKELY_TYPES = 600
"""With so few, a slight move of the pooled law reorders whole steps of the tail."""

# Allowances in the error bar: for the rivals' dependence, and for a tail that is listed against π
# or against each trial's own pooled law. scripts/calibration.py checks the coverage that results.
_ERROR_OF_INDEPENDENCE_TIMES_M = 3
_LEAST_ERROR_OF_INDEPENDENCE = 0.003
_ERROR_AGAINST_PI = 0.01
_ERROR_AGAINST_THE_POOL = 0.005


@np.errstate(all="ignore")
def _union_ratio(more: Floats, no_less: Floats, rivals: int) -> Floats:
    """From the chances that one rival scores more than the outlier, and no less.

    Ties are broken at random, so the outlier wins with the mean of (1 − p)^rivals over p between
    those two. With x = log(1 − p) that mean is e^(rivals·x₀)·expm1(M·dx)/(M·expm1(dx)).
    """
    M = rivals + 1
    x, x_end = np.log1p(-np.minimum([more, no_less], 1 - 1e-16))
    dx = x_end - x
    tie_factor = np.where(dx < -1e-14, np.expm1(M * dx) / (M * np.expm1(dx)), 1)
    error = 1 - np.exp(rivals * x) * tie_factor
    union_bound = rivals * (more + no_less) / 2
    return np.where(union_bound > 1e-6, error / union_bound, 1)


class Overlap(NamedTuple):
    """How much the rivals' wins overlap, over all the pairwise errors."""

    union_ratio: float
    usual_score: float  # of the outlier, in an error of the test


@dataclass(frozen=True)
class IndependentRivals:
    pairwise: PairwiseError
    rivals: int
    tail: ListedTail | SmoothTail
    likely_types: Floats | None = None
    """A rival's, if they are so few that each trial scores them against its own pooled law."""

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, hypothesis: Hypothesis, pairwise: PairwiseError, most_types: int, sampled: bool = False
    ) -> "IndependentRivals | None":
        """The tail is listed if a rival has at most so many types, and else `sampled` or smooth.

        It is None if the types are too many to list, and the scores too few for a smooth tail.
        """
        pi, n = hypothesis.model.pi, hypothesis.n
        rivals = hypothesis.model.M - len(hypothesis.truth)
        if log_types(pi, n) >= np.log(most_types):
            # Beyond the last knot the union ratio is within ½% of 1.
            found = knots(pairwise, pi, n, least_chance=0.01 / rivals)
            if len(found) < 3:
                return None
            tail = sampled_tail(pairwise, pi, n, found) if sampled else SmoothTail(pairwise, found)
            return cls(pairwise, rivals, tail)

        counts, logs = every_type(pi, n)
        scores = pairwise.limit_scores(counts)
        if not pairwise.uses_rest:
            return cls(pairwise, rivals, ListedTail.of(scores, logs))
        # A type is likely if some rival shows it once in e¹⁰ tables.
        likely = counts[logs + np.log(rivals) > -10].astype(float)
        if len(likely) > _FEW_LIKELY_TYPES:
            return cls(pairwise, rivals, ListedTail.of(scores, logs, _ERROR_AGAINST_PI))
        return cls(pairwise, rivals, ListedTail.of(scores, logs, _ERROR_AGAINST_THE_POOL), likely)

    def added_error(self, union_ratio: float) -> float:
        """Relative. The tail counts only as far as the rivals' wins overlap."""
        if not self.tail.error:  # the rows are scored apart, and so are truly independent
            return 0.0
        dependence = max(_ERROR_OF_INDEPENDENCE_TIMES_M / self.rivals, _LEAST_ERROR_OF_INDEPENDENCE)
        return dependence + (1 - union_ratio) * self.tail.error

    def union_ratios(self, scores: Floats) -> Floats:
        """At each score of the outlier."""
        more, no_less = np.exp(self.tail.logs(scores))
        return _union_ratio(more, no_less, self.rivals)

    @np.errstate(divide="ignore")
    def log_error(self, scores: Floats, logs: Floats) -> float:
        """The log of the error probability, from the outlier's scores and their log-chances."""
        log_union_bounds = np.logaddexp(*self.tail.logs(scores)) + np.log(self.rivals / 2)
        terms = logs + log_union_bounds + np.log(self.union_ratios(scores))
        return min(float(np.logaddexp.reduce(terms)), 0)

    @np.errstate(all="ignore")
    def overlap(self, saddle: Tilt) -> Overlap:
        """Average the union ratio over the outlier's score in a pairwise error.

        That has the saddle's mean m, and its variance v given the totals and Δ. If it is a
        divergence then its root is about normal, so it is m + √v·z + v·z²/4m for a normal z.
        """
        covariance = saddle.moments.covariances.sum(0)
        held = TOTALS_AND_DIFFERENCE
        with_held = held @ covariance[SCORE_A]
        explained = with_held @ np.linalg.pinv(held @ covariance @ held.T, rtol=0) @ with_held
        variance = covariance[SCORE_A, SCORE_A] - explained
        mean = -saddle.moments.means[:, SCORE_A].sum()

        z = np.linspace(-7, 12, 96)  # further up than down, since the ratio rises with the score
        scores = mean + np.sqrt(variance) * z
        if mean > 0 and variance < 2 * mean**2:  # as it is for any multiple of a χ² variable
            scores += variance / (4 * mean) * z**2
        terms = self.union_ratios(scores) * softmax(-(z**2) / 2)
        return Overlap(terms.sum(), terms @ scores / terms.sum())

    def _against_own_pool(self, types: Floats, a: Floats, typical: Floats) -> Floats:
        """The union ratios, with a rival's types drawn from and scored against each trial's
        rows."""
        score = self.pairwise.score
        ratios = np.empty(len(a))
        log_orders = gammaln(types[0].sum() + 1) - total(gammaln(types + 1))
        for block in blocks(len(a), types.size):
            whole = (a[block] + typical[block])[:, None]
            rivals_scores = total(score(types, np.maximum(whole - types, 0)))
            differences = rivals_scores - total(score(a[block], typical[block]))[:, None]
            pooled_laws = typical[block] / typical[0].sum()
            chances = np.exp(log_orders + np.log(pooled_laws + 1e-300) @ types.T)
            more = total(chances * (differences > TIE))
            no_less = total(chances * (differences > -TIE))
            ratios[block] = _union_ratio(more, no_less, self.rivals)
        return ratios

    @np.errstate(all="ignore")
    def chances(self, counts: Ints) -> Floats:
        """From the counts of a, b and the rest: whether b wins, times the union ratio."""
        a, b, r = counts.swapaxes(0, 1).astype(float)
        differences = total(self.pairwise.differences(a, b, r))
        wins = np.where(np.abs(differences) < TIE, 0.5, differences > 0)

        typical = b + r
        mean_rest = typical * (1 - 1 / self.rivals)  # beside any one rival
        ratios = self.union_ratios(total(self.pairwise.score(a, mean_rest)))
        if self.likely_types is not None:
            close = ratios < NEARLY_DISJOINT
            ratios[close] = self._against_own_pool(self.likely_types, a[close], typical[close])
        return wins * ratios


class RivalsLeftOut(NamedTuple):
    """A `Completion` that never draws the rest's rows."""

    rivals: IndependentRivals
    counts_per_trial: int
    added_error: float

    @classmethod
    def of(cls, rivals: IndependentRivals, K: int, overlap: Overlap | None) -> "RivalsLeftOut":
        union_ratio = 0.0 if overlap is None else overlap.union_ratio
        return cls(rivals, 3 * K, rivals.added_error(union_ratio))

    def chances(self, counts: Ints, rng: np.random.Generator) -> Floats:
        return self.rivals.chances(counts)
