"""The answer "none" at a level: the one decision that `detect` makes and that simulations run."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..core.arrays import Floats, Ints, rounded_counts
from ..core.hypothesis import Hypothesis, Way
from ..core.roots import bisect
from ..procedures.gl import GL
from ..procedures.guarded import Guarded
from ..procedures.procedure import Verdicts
from .iid import Null, comparable

_CALIBRATION = 10**7
"""The counts that a simulation may draw for the null laws of one hypothesis."""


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
    """About the mean score of a typical row, given each table's totals. A count is binomial."""
    from scipy.special import gammaln, xlogy

    values, places = np.unique(totals, return_inverse=True)
    t = values[:, None]
    k = np.arange(120)
    left = np.maximum(t - k, 0)
    logs = (
        gammaln(t + 1) - gammaln(k + 1) - gammaln(left + 1) + left * np.log(M - 1) - t * np.log(M)
    )
    mean = np.maximum(t, 1) / M
    terms = np.exp(logs) * (k <= t) * (xlogy(k, k / mean) + xlogy(left, left / (mean * (M - 1))))
    return np.where(values < 30 * M, terms.sum(1), 0.5)[places.reshape(totals.shape)].sum(-1)


@dataclass(frozen=True, eq=False)
class AtLevel(Guarded):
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
        scores = np.array([ranking.best, comparable(self.judge, tables, ranking.best)])
        silent = self._p_values(tables, scores / self.dispersion) > self.level
        return ranking.verdicts()._replace(silent=silent)

    def _p_values(self, tables: Ints, scores: Floats) -> Floats:
        lengths = tables[0].sum(1)
        totals = np.einsum("bjy->by", tables)
        keys = totals @ np.random.default_rng(0).integers(2**62, size=totals.shape[1])
        keys *= self.judge.given.pi is None
        if self.stand_ins is not None:
            keys = (keys >> 20) % len(self.stand_ins)
            M = len(lengths)
            shifts = np.sqrt(_mean_score(self.stand_ins, M))[keys] - np.sqrt(_mean_score(totals, M))
            scores = np.maximum(np.sqrt(np.maximum(scores, 0)) + shifts, 0) ** 2
            totals = self.stand_ins[keys]
        order = np.argsort(keys)
        p = np.empty(len(keys))
        for alike in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            null = Null.of(self.judge, lengths, totals[alike[0]])
            p[alike] = null.p_values(scores[0, alike], scores[1, alike], self.level)
        return p

    def _usual_null(self, hypothesis: Hypothesis) -> Null:
        n = hypothesis.n
        M = hypothesis.model.M
        return Null.of(self.judge, np.full(M, n), rounded_counts(hypothesis.pooled_law, n * M))

    def under(self, hypothesis: Hypothesis) -> Self:
        ready = super().under(hypothesis)
        null = self._usual_null(hypothesis)
        N = hypothesis.n * hypothesis.model.M
        law = np.sort(hypothesis.pooled_law)
        log_margins = np.log1p(7 * np.sqrt(N * law * (1 - law)))[:-1].sum()
        affordable = _CALIBRATION / (hypothesis.cells * max(null.draws_for(self.level), 1))
        if self.judge.given.pi is not None or log_margins < np.log(min(affordable, 1000)):
            return ready
        count = int(np.clip(affordable, 4, 32))
        return replace(ready, stand_ins=np.random.default_rng(0).multinomial(N, law, count))

    def doubt(self, log_probability: float) -> float:
        """Each stand-in's threshold is off by about 0.1, which moves log P by up to √(−log P/4)."""
        if self.stand_ins is None:
            return 0.0
        return 0.1 * np.sqrt(min(-log_probability, 1 - log_probability / 4) / len(self.stand_ins))

    def false_alarms(self, hypothesis: Hypothesis) -> list[Way]:
        """The threshold moves a little with the margins, so the duel's goal is below it."""
        lone = self.lone_false_alarm(hypothesis, self.threshold(hypothesis) - 1)
        return lone or super().false_alarms(hypothesis)

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        return np.log(self.level)

    def threshold(self, hypothesis: Hypothesis) -> float:
        null = self._usual_null(hypothesis)

        def passes(log_score: float) -> bool:
            score = np.exp([log_score])
            return null.p_values(score, score, self.level)[0] <= self.level

        return np.exp(bisect(passes, 20.0, -5.0, 12))
