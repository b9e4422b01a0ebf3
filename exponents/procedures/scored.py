"""Tests that give each row a score, and name the T highest."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.model import Model
from ..core.rules import NoAnswerError
from ..solvers.search import Lead, Search
from .by_search import by_search
from .centres import searched_centres
from .given import Given
from .hints import Hints
from .hints.centres import strata_near
from .hints.stratum import Stratum
from .procedure import Procedure
from .verdicts import Mistake, Verdicts

_TIE = 1e-11  # the relative difference that rounding can make between equal scores


def difference(named: Floats, missed: Floats) -> Floats:
    """named − missed, in which equal infinities tie."""
    return np.where(named == missed, 0, named - missed)


def _compared_with(scores: Floats, level: Floats) -> tuple[Bools, Bools]:
    """Which scores are above each table's level, and which reach it."""
    rounding = _TIE * np.abs(np.where(np.isinf(level), 0, level))
    return scores > level + rounding, scores >= level - rounding


def _credit(scores: Floats, target: Ints) -> Floats:
    """The chance that the target has the highest scores, with ties broken at random."""
    above, reached = _compared_with(scores, scores[target].min(0))
    target_above = above[target].sum(0)
    beaten = above.sum(0) > target_above
    credit = np.where(beaten, 0.0, 1.0)

    # If i rows of the target tie with j others, the right ones win with the chance 1/C(i + j, i).
    others_tied = reached.sum(0) - len(target)
    drawn = np.flatnonzero(~beaten & (others_tied > 0))
    target_tied = len(target) - target_above[drawn]
    for k in range(1, len(target) + 1):
        credit[drawn] *= np.where(k <= target_tied, k / (others_tied[drawn] + k), 1)
    return credit


def _highest(scores: Floats, T: int, coin: float) -> Ints:
    """The rows of the T highest scores in each table. The coin seeds the draw among tied rows."""
    above, reached = _compared_with(scores, np.partition(scores, -T, axis=0)[-T])
    luck = np.random.default_rng(int(coin * 2**53)).random(scores.shape)
    priority = np.select([above, reached], [2, luck], -1)
    return np.argpartition(priority, -T, axis=0)[-T:].T


@dataclass(frozen=True, eq=False)
class Scored(Procedure):
    """Its errors are found by search, so it needs no theory."""

    sees_every_row: ClassVar[bool] = False
    """Whether its search must be made for each M apart."""

    decision_cost: ClassVar[int]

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
        B = len(tables)
        if len(target):
            named = np.empty((B, self.given.T), np.int64)
            credit = _credit(scores, target)
        else:
            named = _highest(scores, self.given.T, coin)
            credit = np.zeros(B)
        return Verdicts(scores.T, named, credit, np.zeros(B, bool), np.ones(B, bool))

    def exponent(self, model: Model) -> Exponent:
        return by_search(self, model)

    @property
    def hints(self) -> Hints:
        return _ScoredHints(self)


@np.errstate(all="ignore")
def _leader_outscores(lead: Lead, stratum: Stratum, counts: Ints) -> Bools:
    """Whether the leader scores as much as some outlier, if the rest count only by their mean."""
    types = counts.transpose(1, 2, 0) / stratum.lengths[:, None, None]
    leader = len(stratum.hypothesis.truth)
    possible = np.zeros(len(counts), bool)
    for outlier in range(leader):
        order = np.append([outlier, leader], np.delete(np.arange(len(types)), [outlier, leader]))
        possible |= lead(types[order, ..., None], stratum.sizes[order, None])[:, 0] >= -1e-9
    return possible


class _ScoredHints(Hints):
    def __init__(self, test: Scored) -> None:
        self.test = test
        self.decision_cost = test.decision_cost

    def strata(self, hypothesis: Hypothesis, mistake: Mistake) -> list[Stratum]:
        search = self.test.search(hypothesis.model.M, hypothesis.n)
        centres = searched_centres(hypothesis, search)
        strata = strata_near(hypothesis, mistake, centres, by_scores=True)
        if search.split:
            return strata
        return [replace(s, screen=partial(_leader_outscores, search.lead, s)) for s in strata]
