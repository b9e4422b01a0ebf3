"""The answer "none" at a level: the one decision that `detect` makes and that simulations run."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints, rounded_counts
from ..core.hypothesis import Hypothesis
from ..core.roots import bisect
from ..procedures.abstaining import Abstaining, AbstainingHints
from ..procedures.gl import GL
from ..procedures.hints import Hints
from ..procedures.hints.stratum import Stratum
from ..procedures.verdicts import Verdicts
from .iid import MOST_CACHED_NULLS, Null, comparable, tail_bound
from .stand_ins import StandIns, keys_of

# The counts that a simulation may draw for the null laws of one hypothesis, at its full effort.
_FOR_OWN_MARGINS = 3 * 10**7
_FOR_STAND_INS = 10**7
_STAND_INS = 4, 32  # the fewest and the most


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


@dataclass(frozen=True, eq=False)
class AtLevel(Abstaining):
    """The answer is "none" unless the p-value is at most `level`."""

    level: float
    dispersion: float | None
    effort: float = 1.0
    stand_ins: StandIns | None = None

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
            silent[silent] = ~self._passes(tables[silent], ranking.best[silent], self.dispersion)
        return ranking.verdicts()._replace(silent=silent)

    def _passes(self, tables: Ints, best: Floats, dispersion: float) -> Bools:
        """Whether the draws give each table a p-value within the level."""
        lengths = tables[0].sum(1)
        totals = np.einsum("bjy->by", tables)
        evidence = comparable(self.judge, tables, best) / dispersion
        if self.stand_ins is not None:
            return self.stand_ins.passes(evidence, totals, len(lengths))

        # Tables with the same totals share a null law. With π known, all do.
        keys = keys_of(totals)
        if self.judge.given.pi is not None:
            keys = np.zeros_like(keys)
        p = np.empty(len(keys))
        order = np.argsort(keys)
        for alike in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            null = Null.of(self.judge, lengths, totals[alike[0]])
            p[alike] = null.p_values(best[alike] / dispersion, evidence[alike], self.level)
        return p <= self.level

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
        per_null = hypothesis.table_size * max(
            self._usual_null(hypothesis).draws_for(self.level), 1
        )
        affordable = self.effort * _FOR_OWN_MARGINS / per_null
        if log_margins < np.log(min(affordable, MOST_CACHED_NULLS)):
            return prepared
        count = int(np.clip(min(affordable, _FOR_STAND_INS / per_null), *_STAND_INS))
        spacing = 0.1 if self.effort > 0.1 else 0.5
        stand_ins = StandIns.drawn(self.judge, hypothesis, self.level, count, spacing, log_margins)
        return replace(prepared, stand_ins=stand_ins)

    def at_effort(self, effort: float) -> Self:
        return replace(self, effort=effort)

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
        stand_ins = self.test.stand_ins
        return 0.0 if stand_ins is None else stand_ins.added_error(log_probability)

    def false_alarms(self, hypothesis: Hypothesis, evidence: float) -> list[Stratum]:
        if not self.test.judge.hints.errors_are_pairwise:
            return super().false_alarms(hypothesis, evidence)
        # The threshold moves a little with the table's totals, so the margin is a nat below it.
        return [self.one_row_scores(hypothesis, evidence, margin=evidence - 1)]

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        return np.log(self.test.level)
