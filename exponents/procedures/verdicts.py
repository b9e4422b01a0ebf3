"""What a test answers, and the ways in which an answer is a mistake."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import NO_ROWS


class Verdicts(NamedTuple):
    """A test's decision on each of B tables.

    `detect` reads `named`. A simulation gives a *target* set instead, and reads `credit`, which
    averages over the test's tie-breaking.
    """

    scores: Floats  # (B, M): how suspect each row is by itself
    named: Ints  # (B, T or more), padded with −1; only filled in if there is no target
    credit: Floats  # (B,): the chance that the target is the set named
    silent: Bools  # (B,): whether the answer is "none", in spite of `named` and `credit`
    exhaustive: Bools  # (B,): whether every set was tried or ruled out
    likeliest: Ints | None = None  # the GL test's `named`, if that was found on the way

    @classmethod
    def naming(cls, answers: NDArray[Any], target: Ints = NO_ROWS) -> "Verdicts":
        """From whether each row of each table is named, (B, M). No row is the answer "none"."""
        answers = as_booleans(answers)
        B, M = answers.shape
        named = np.where(answers, np.arange(M), -1)
        is_target = (answers == np.isin(np.arange(M), target)).all(1)
        silent = np.count_nonzero(answers, axis=1) == 0
        return cls(answers.astype(float), named, is_target.astype(float), silent, np.ones(B, bool))

    @property
    def names_target(self) -> Floats:
        """The chance that the answer is the target."""
        return self.credit * ~self.silent


def as_booleans(values: NDArray[Any]) -> Bools:
    if (neither := (values != 0) & (values != 1)).any():
        raise ValueError(
            f"a Decision must give True or False for each row, and it gave {values[neither][0]:g}; "
            "a function of scores is given as test= by itself"
        )
    return values == 1


def members(named: Ints, M: int) -> Bools:
    """Whether each row is in each table's set, which is padded with −1."""
    inside = np.zeros((len(named), M + 1), bool)
    np.put_along_axis(inside, named, True, 1)
    return inside[:, :M]


class Mistake(Enum):
    WRONG_NAME = "naming a set that is not the true one"
    MISS = "the answer 'none', although there are outliers"
    FALSE_ALARM = "naming a set, although there is no outlier"

    def chance(self, verdicts: Verdicts) -> Floats:
        """Its chance on each table, from verdicts whose target was the true set."""
        if self is Mistake.WRONG_NAME:
            return (1 - verdicts.credit) * ~verdicts.silent
        mistaken = verdicts.silent if self is Mistake.MISS else ~verdicts.silent
        return mistaken.astype(float)
