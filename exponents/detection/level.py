"""The answer "none" at a level: the one decision that `detect` makes and that simulations run."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..core.arrays import Floats, Ints, rounded_counts
from ..core.hypothesis import Hypothesis
from ..core.roots import bisect
from ..procedures.abstaining import Abstaining, AbstainingHints
from ..procedures.gl import GL
from ..procedures.hints import Hints
from ..procedures.hints.stratum import Stratum
from ..procedures.verdicts import Verdicts
from .iid import MOST_CACHED_NULLS, Null, comparable, tail_bound

_MOST_CALIBRATION_COUNTS = 10**7
"""The counts that a simulation may draw for the null laws of one hypothesis."""


_STAND_INS = 4, 32  # the fewest and the most; see `added_error`


class Significance(NamedTuple):
    p_value: float
    p_value_iid: float
    suspects: Ints  # the set that `p_value` is for


def significance(
    judge: GL, counts: Ints, best: Ints, dispersion: float | None, level: float
) -> Significance:
    """A table's p-values. `best` is the judge's best set, perhaps padded with −1."""
    best = best[best >= 0]
    null = Null.of(judge, counts.sum(1), counts.sum(0))
    score = judge.score(counts[None], best)
    evidence = comparable(judge, counts[None], score)
    iid = null.p_values(score, evidence, level).item()
    if dispersion is not None:
        p = null.p_values(score / dispersion, evidence / dispersion, level).item()
        return Significance(p, iid, best)
    from .uneven import uneven_p_value  # SciPy loads on first use

    p, suspects = uneven_p_value(judge, counts, best)
    return Significance(max(p, iid), iid, suspects)


def _mean_score(totals: Ints, M: int) -> Floats:
    """About the mean score of a typical row, given each table's totals.

    A row's count k of a symbol with the total t is binomial, with the mean t/M. From a mean of 30
    on, the symbol's term has the mean ½ of the normal limit. Below that, k stays under 120.
    """
    from scipy.special import gammaln, xlogy

    values, places = np.unique(totals, return_inverse=True)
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


@dataclass(frozen=True, eq=False)
class AtLevel(Abstaining):
    """The answer is "none" unless the p-value is at most `level`.

    The null law of the evidence depends on a table's margins, though only a little. A simulation
    that meets too many margins to draw for each takes the laws of a few `stand_ins`, and allows
    for the difference in their mean evidence.
    """

    level: float
    dispersion: float | None
    stand_ins: Ints | None = None  # totals

    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        ranking = self.judge.rank(tables, target, coin)
        if self.dispersion is None:
            silent = np.empty(len(tables), bool)
            named = np.full_like(ranking.named, -1)
            for b, best in enumerate(ranking.named):
                p, _, suspects = significance(self.judge, tables[b], best, None, self.level)
                silent[b] = p > self.level
                named[b, : len(suspects)] = suspects
            return ranking.verdicts()._replace(named=named, silent=silent)
        # No p-value is above the tail bound, which is quick, and settles most tables.
        bounds = tail_bound(
            ranking.best / self.dispersion, self.judge, tables[0].sum(1), tables.shape[2]
        )
        silent = bounds > self.level
        if silent.any():
            doubtful = tables[silent]
            best = ranking.best[silent]
            scores = np.array([best, comparable(self.judge, doubtful, best)])
            silent[silent] = self._p_values(doubtful, scores / self.dispersion) > self.level
        return ranking.verdicts()._replace(silent=silent)

    def _p_values(self, tables: Ints, scores: Floats) -> Floats:
        """`scores` has the best score of each table, and then its `comparable` evidence."""
        lengths = tables[0].sum(1)
        totals = np.einsum("bjy->by", tables)
        # Tables with one hash of their totals share a null law. With π known, all do.
        keys = totals @ np.random.default_rng(0).integers(2**62, size=totals.shape[1])
        if self.judge.given.pi is not None:
            keys[:] = 0
        if self.stand_ins is not None:
            keys = (keys >> 20) % len(self.stand_ins)
            # The root of a score is about normal, so other totals shift it.
            own_means = _mean_score(totals, len(lengths))
            stand_in_means = _mean_score(self.stand_ins, len(lengths))[keys]
            roots = np.sqrt(np.maximum(scores, 0)) + np.sqrt(stand_in_means) - np.sqrt(own_means)
            scores = np.maximum(roots, 0) ** 2
            totals = self.stand_ins[keys]

        p = np.empty(len(keys))
        order = np.argsort(keys)
        for alike in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            null = Null.of(self.judge, lengths, totals[alike[0]])
            p[alike] = null.p_values(scores[0, alike], scores[1, alike], self.level)
        return p

    def _usual_null(self, hypothesis: Hypothesis) -> Null:
        n = hypothesis.n
        M = hypothesis.model.M
        return Null.of(self.judge, np.full(M, n), rounded_counts(hypothesis.pooled_law, n * M))

    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        prepared = super().prepared_for(hypothesis)
        if self.judge.given.pi is not None:  # there is only one null law
            return prepared
        N = hypothesis.n * hypothesis.model.M
        law = np.sort(hypothesis.pooled_law)
        # Each free total ranges over about 7 standard deviations.
        log_margins = np.log1p(7 * np.sqrt(N * law * (1 - law)))[:-1].sum()
        draws = max(self._usual_null(hypothesis).draws_for(self.level), 1)
        affordable = _MOST_CALIBRATION_COUNTS / (hypothesis.table_size * draws)
        if log_margins < np.log(min(affordable, MOST_CACHED_NULLS)):
            return prepared
        count = int(np.clip(affordable, *_STAND_INS))
        return replace(prepared, stand_ins=np.random.default_rng(0).multinomial(N, law, count))

    def threshold(self, hypothesis: Hypothesis) -> float:
        null = self._usual_null(hypothesis)

        def passes(log_score: float) -> bool:
            score = np.exp([log_score])
            return null.p_values(score, score, self.level)[0] <= self.level

        return np.exp(bisect(passes, 20.0, -5.0, 12))

    @property
    def hints(self) -> Hints:
        return _LevelHints(self)


class _LevelHints(AbstainingHints[AtLevel]):
    def __init__(self, test: AtLevel) -> None:
        super().__init__(test)
        self.approximate = test.stand_ins is not None

    def added_error(self, log_probability: float) -> float:
        """A stand-in's threshold is off by about 0.1, since 100 of its draws pass it. That moves
        log P by 0.1 times its slope, whose square is about −log P where P is near 1, and
        1 − (log P)/4 further down. The stand-ins' errors are independent."""
        if self.test.stand_ins is None:
            return 0.0
        squared_sensitivity = min(-log_probability, 1 - log_probability / 4)
        return 0.1 * np.sqrt(squared_sensitivity / len(self.test.stand_ins))

    def false_alarms(self, hypothesis: Hypothesis, evidence: float) -> list[Stratum]:
        if not self.test.judge.hints.errors_are_pairwise:
            return super().false_alarms(hypothesis, evidence)
        # The threshold moves a little with the table's totals, so the margin is a nat below it.
        return [self.one_row_scores(hypothesis, evidence, margin=evidence - 1)]

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        return np.log(self.test.level)
