"""Test (28), whose false alarms vanish as the sequences grow."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints
from ..core.hypothesis import Hypothesis
from .guarded import Guarded
from .procedure import Verdicts


def vanishing_threshold(M: int, K: int, n: float) -> float:
    """n·λ_n."""
    return 2 * (M - 1) * K * np.log1p(n)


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
