"""Tests that give each row a score, and name the T highest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.hypothesis import NO_ROWS, Hypothesis, Way
from ..core.rules import NoAnswerError
from ..solvers.search import (
    Search,
)
from .centres import overtakings
from .procedure import Given, Procedure, Verdicts

_TIE = 1e-11  # the relative difference that rounding can make between equal scores


def difference(named: Floats, missed: Floats) -> Floats:
    """named − missed, in which equal infinities tie."""
    return np.where(named == missed, 0, named - missed)


@dataclass(frozen=True, eq=False)
class Scored(Procedure):
    """Its errors are found by search, so it needs no theory."""

    sees_every_row: ClassVar[bool] = False
    """Whether its search must be made for each M apart."""

    def told(self, given: Given) -> Self:
        if given.at_most:
            raise NoAnswerError(
                f"the {self.title} names exactly the T highest scores, so it needs the number of "
                "outliers; drop at_most"
            )
        return super().told(given)

    @abstractmethod
    def scores(self, tables: Ints) -> Floats:
        """From tables (B, M, K) to scores (M, B)."""

    @abstractmethod
    def search(self, M: int, n: float) -> Search:
        """How to look for its errors among M sequences of length n."""

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        scores = self.scores(tables)
        T = self.given.T
        B = len(tables)
        least = scores[target].min(0) if len(target) else np.partition(scores, -T, axis=0)[-T]
        slack = _TIE * np.abs(np.where(np.isinf(least), 0, least))
        above = scores > least + slack
        reached = scores >= least - slack
        named = np.empty((B, T), np.int64)
        credit = np.zeros(B)
        if len(target):
            # The target needs all of its tied rows to win their draw with the other tied rows.
            inside = T - above[target].sum(0)
            outside = reached.sum(0) - T
            beaten = above.sum(0) > T - inside
            credit[~beaten] = 1
            b = np.flatnonzero(~beaten & (outside > 0))
            for k in range(1, T + 1):
                credit[b] *= np.where(k <= inside[b], k / (outside[b] + k), 1)
        else:
            luck = np.random.default_rng(int(coin * 2**53)).random(scores.shape)
            named[:] = np.argpartition(2.0 * above + 2.0 * reached + luck, -T, axis=0)[-T:].T
        return Verdicts(scores.T, named, credit, np.zeros(B, bool), np.ones(B, bool))

    def wrong_names(self, hypothesis: Hypothesis) -> list[Way]:
        model = hypothesis.model
        search = self.search(model.M, hypothesis.n)
        places = range(model.T if model.distinct else 1)
        return [way for place in places for way in overtakings(hypothesis, place, search)]
