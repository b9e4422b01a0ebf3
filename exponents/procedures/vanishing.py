"""Test (28), whose false alarms vanish as the sequences grow."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import Hypothesis, Way
from .guarded import FalseAlarm, Guarded
from .procedure import Procedure, Verdicts


def vanishing_threshold(M: int, K: int, n: float) -> float:
    """n·λ_n."""
    return 2 * (M - 1) * K * np.log1p(n)


@dataclass(frozen=True)
class Gap(FalseAlarm):
    """The test names the first row, and the second has the least score."""

    def possible(self, test: Guarded, hypothesis: Hypothesis, counts: Ints) -> Bools:
        return test.judge.lead(counts, self.rows[:1], self.rows[1:]) >= self.floor

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        verdicts = test.decide(tables, self.rows[:1])
        least = verdicts.scores == verdicts.scores.min(1, keepdims=True)
        return verdicts.credit * ~verdicts.silent * least[:, 1] / least.sum(1)


@dataclass(frozen=True, eq=False)
class Vanishing(Guarded):
    """The answer is "none" unless the best and worst sets' statistics differ by more than λ_n."""

    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        _, M, K = tables.shape
        spread = vanishing_threshold(M, K, tables[0].sum() / M)
        ranking = self.judge.rank(tables, target, coin, spread=spread)
        return ranking.verdicts()._replace(silent=ranking.best - ranking.low <= spread)

    def threshold(self, hypothesis: Hypothesis) -> float:
        return vanishing_threshold(hypothesis.model.M, len(hypothesis.model.pi), hypothesis.n)

    floor = threshold

    def false_alarms(self, hypothesis: Hypothesis) -> list[Way]:
        """With one outlier, the best row's duel with the worst. Among very many rows, a pooled
        test's worst scores about 0, and need not be singled out."""
        if not (duel := self.judge.duel(hypothesis, 1, 0)):
            return super().false_alarms(hypothesis)
        model = hypothesis.model
        goal = self.threshold(hypothesis)
        rows = np.arange(2)
        M = model.M
        K = np.count_nonzero(model.pi)
        log_worst = -(K - 1) / 2 * np.log(2) - goal / (2 * (M - 1) ** 2)  # log E exp(−a score)
        if self.judge.given.mu is None and np.log(M) + log_worst > 1.5:
            return self.lone_false_alarm(hypothesis, goal)
        centres = [np.tile(model.pi, (3, 1))]
        duel = duel._replace(goal=goal)
        copies = np.log(M * (M - 1))
        lean = -1 / (M - 1) * (self.judge.given.pi is None)
        return [Gap(rows, copies, centres, 1, goal, goal, straying=rows[:1], lean=lean, duel=duel)]
