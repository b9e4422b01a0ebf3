"""What a search of the sets finds."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ..verdicts import Verdicts


class Ranking(NamedTuple):
    """For each table. A set's score is its log-likelihood, less that of "no outlier"."""

    best: Floats
    credit: Floats  # the chance that the target is named, with ties broken at random
    worst: Floats  # the least score, or any that is more than the `gap` below the best
    exhaustive: Bools
    named: Ints  # (tables, T), padded with −1; only filled in if there is no target
    singles: Floats  # (tables, M): the score of each row alone

    @classmethod
    def blank(cls, singles: Floats, T: int) -> "Ranking":
        B = len(singles)
        named = np.empty((B, T), np.int64)
        return cls(np.empty(B), np.empty(B), np.zeros(B), np.ones(B, bool), named, singles)

    def verdicts(self) -> Verdicts:
        silent = np.zeros(len(self.best), bool)
        return Verdicts(self.singles, self.named, self.credit, silent, self.exhaustive, self.named)
