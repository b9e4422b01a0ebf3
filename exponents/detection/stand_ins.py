"""A few null laws that stand in for those of every table that a simulation meets.

A p-value is drawn given the table's margins, and a simulation meets too many to draw for each. But
the root of the evidence is about normal, and the margins do little more than shift it. So a table
passes if its root, less that of its mean score, is beyond a stand-in's.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import Hypothesis
from ..procedures.gl import GL
from .iid import Null

_VARIANCE_PER_MARGIN = 6
"""In units of one critical value's. A margin adds about three such errors: of its own draws, of the
stand-in that it gets, and of where its counts fall. And half of the margins carry the weight."""


def keys_of(totals: Ints) -> Ints:
    """A hash of each table's totals."""
    return totals @ np.random.default_rng(0).integers(2**62, size=totals.shape[1])


def _mean_score(totals: Ints, M: int) -> Floats:
    """About the mean score of a typical row, given each table's totals.

    A row's count k of a symbol with the total t is binomial, with the mean t/M. From a mean of 30
    on, the symbol's term has the mean ½ of the normal limit. Below that, k stays under 120.
    """
    from scipy.special import gammaln, xlogy

    values, places = np.unique(np.minimum(totals, 30 * M), return_inverse=True)
    t = values[:, None]
    k = np.arange(120)
    others = np.maximum(t - k, 0)
    log_coefficients = gammaln(t + 1) - gammaln(k + 1) - gammaln(others + 1)
    log_chances = log_coefficients + others * np.log(M - 1) - t * np.log(M)
    chances = np.where(k <= t, np.exp(log_chances), 0)
    mean = np.maximum(t, 1) / M
    terms = xlogy(k, k / mean) + xlogy(others, others / (mean * (M - 1)))
    mean_terms = np.where(values < 30 * M, (chances * terms).sum(1), 0.5)
    return mean_terms[places.reshape(totals.shape)].sum(-1)


def _excess(evidence: Floats, totals: Ints, M: int) -> Floats:
    return np.sqrt(np.maximum(evidence, 0)) - np.sqrt(np.maximum(_mean_score(totals, M), 0))


class StandIns(NamedTuple):
    critical_excesses: Floats
    noise: float
    """In nats: how far their mean critical value may be from that of the tables' own draws."""

    @classmethod
    def drawn(
        cls, judge: GL, hypothesis: Hypothesis, level: float, count: int, spacing: float,
        log_margins: float,
    ) -> "StandIns":  # fmt: skip
        """So many, for the exp(`log_margins`) margins that may come up.

        The length is only one more margin. So it is rounded, to steps of `spacing` in log n, and
        nearby lengths share their draws.
        """
        M = hypothesis.model.M
        n = round(np.exp(spacing * round(np.log(hypothesis.n) / spacing)))
        totals = np.random.default_rng(0).multinomial(n * M, np.sort(hypothesis.pooled_law), count)
        nulls = [Null.of(judge, np.full(M, n), own) for own in totals]
        critical_values = np.array([null.critical_value(level) for null in nulls])
        reached = np.isfinite(critical_values)
        if not reached.any():  # the draws are too few for this level
            return cls(critical_values, 0.0)
        excesses = _excess(critical_values, totals, M)[reached]

        # A critical value is off by 0.1, since 100 draws pass it; and by more if the counts are
        # coarse. The tables' own are off too, and do not average out if their margins are few.
        scatter = max(0.1, 2 * np.sqrt(critical_values[reached].mean()) * excesses.std())
        return cls(
            excesses,
            scatter * np.sqrt(1 / len(excesses) + _VARIANCE_PER_MARGIN * np.exp(-log_margins)),
        )

    def passes(self, evidence: Floats, totals: Ints, M: int) -> Bools:
        """Each table's totals choose its stand-in, as they would seed its own draws."""
        chosen = (keys_of(totals) >> 20) % len(self.critical_excesses)
        return _excess(evidence, totals, M) >= self.critical_excesses[chosen]

    def added_error(self, log_probability: float) -> float:
        """Relative. log P has a slope in the critical value whose square is about −log P where P is
        near 1, and 1 − (log P)/4 further down."""
        return self.noise * np.sqrt(min(-log_probability, 1 - log_probability / 4))
