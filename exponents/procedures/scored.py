"""Tests that give each row a score, and name the T highest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import NO_ROWS
from ..core.rules import NoAnswerError
from .given import Given
from .procedure import Procedure
from .verdicts import Verdicts

_TIE = 1e-11  # the relative difference that rounding can make between equal scores


def refuse_nan(scores: Floats, tables: Floats | Ints) -> None:
    """For scores (B, M) of tables (B, M, K)."""
    if (bad := np.isnan(scores)).any():
        counts = tables[bad.any(1).argmax()].round(3).tolist()
        raise ValueError(
            f"test gave NaN for the counts {counts!s:.200}; if that comes from 0·log 0, use "
            "scipy.special.xlogy or rel_entr"
        )


def _compared_with(scores: Floats, cutoff: Floats) -> tuple[Bools, Bools]:
    """Which scores are above each table's cutoff, and which reach it."""
    rounding = _TIE * np.abs(np.where(np.isinf(cutoff), 0, cutoff))
    return scores > cutoff + rounding, scores >= cutoff - rounding


def credit_of(scores: Floats, target: Ints) -> Floats:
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

    abstains = False
    needs_shuffling = False

    def told(self, given: Given) -> Self:
        if given.unknown_number:
            raise NoAnswerError(
                f"the {self.title} names exactly the T highest scores, so it needs the number of "
                "outliers; give one T without at_most, or give a Decision"
            )
        return super().told(given)

    @abstractmethod
    def scores(self, tables: Ints) -> Floats:
        """From tables (B, M, K) to scores (M, B)."""

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        scores = self.scores(tables)
        B = len(tables)
        if len(target):
            named = np.empty((B, self.given.T), np.int64)
            credit = credit_of(scores, target)
        else:
            named = _highest(scores, self.given.T, coin)
            credit = np.zeros(B)
        return Verdicts(scores.T, named, credit, np.zeros(B, bool), np.ones(B, bool))
