"""Test (28), whose false alarms vanish as the sequences grow."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.rules import Fit
from .abstaining import Abstaining, AbstainingHints, TypicalRowsNamed
from .hints import Hints
from .hints.centres import share_of_the_top
from .hints.stratum import Stratum
from .verdicts import Verdicts

_SEVERAL_ROWS = 4.5  # on average; the chance of none is then e^(−4.5), or 1%


def vanishing_threshold(M: int, K: int, n: float) -> float:
    """n·λ_n."""
    return 2 * (M - 1) * K * np.log1p(n)


@dataclass(frozen=True, eq=False)
class Vanishing(Abstaining):
    """The answer is "none" unless the best and worst sets' statistics differ by more than λ_n."""

    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        _, M, K = tables.shape
        gap = vanishing_threshold(M, K, tables[0].sum() / M)
        ranking = self.judge.rank(tables, target, coin, gap=gap)
        return ranking.verdicts()._replace(silent=ranking.best - ranking.worst <= gap)

    def threshold(self, hypothesis: Hypothesis) -> float:
        return vanishing_threshold(hypothesis.model.M, len(hypothesis.model.pi), hypothesis.n)

    @property
    def hints(self) -> Hints:
        return _VanishingHints(self)


@dataclass(frozen=True, kw_only=True)
class _BestAndWorst(TypicalRowsNamed):
    """The test names row 0, and row 1 has the least score."""

    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        return verdicts.names_target * share_of_the_top(-verdicts.scores, 1)


class _VanishingHints(AbstainingHints[Vanishing]):
    def false_alarm(self, hypothesis: Hypothesis, size: int, evidence: float) -> TypicalRowsNamed:
        stratum = super().false_alarm(hypothesis, size, evidence)
        judge = self.test.judge
        if judge.rule.typical is not Fit.POOLED:
            return stratum
        # No set scores below 0, so the named one must score the whole gap.
        screen = partial(judge.outscores, stratum.target, NO_ROWS, margin=evidence)
        return replace(stratum, screen=screen)

    def false_alarms(self, hypothesis: Hypothesis, evidence: float) -> list[Stratum]:
        """With one outlier, a false alarm is a pairwise error of the best row and the worst."""
        judge, model = self.test.judge, hypothesis.model
        if not judge.hints.errors_are_pairwise:
            return super().false_alarms(hypothesis, evidence)

        # A false alarm needs the best score to pass the evidence plus the worst score s, so it
        # weights s by exp(−s). Now s is half a χ² variable, which gives the factor 2^(−freedom/2).
        # And the best row moves the pool by 1/(M − 1) of its own move, which costs s a further
        # part. If several rows would score that little anyway, then none need be singled out.
        freedom = np.count_nonzero(model.pi) - 1
        log_mean_tilt = -freedom / 2 * np.log(2) - evidence / (2 * (model.M - 1) ** 2)
        rows_scoring_little = model.M * np.exp(log_mean_tilt)
        if judge.given.mu is None and rows_scoring_little > _SEVERAL_ROWS:
            return [self.one_row_scores(hypothesis, evidence, margin=evidence)]

        best, worst = np.array([[0], [1]])
        stratum = _BestAndWorst(
            hypothesis=hypothesis,
            rows=np.append(best, worst),
            log_copies=np.log(model.M * (model.M - 1)),
            target=best,
            centres=[np.tile(model.pi, (3, 1))],
            straying=best,
            rest_slope=-1 / (model.M - 1) if judge.given.pi is None else 0.0,
            screen=partial(judge.outscores, best, worst, margin=evidence),
            pairwise=replace(judge.pairwise_error(hypothesis, 1, 0), margin=evidence),
            evidence=evidence,
        )
        return [stratum]
