"""What a test answers, and the ways in which an answer is a mistake."""

from enum import Enum
from typing import NamedTuple

from ..core.arrays import Bools, Floats, Ints


class Verdicts(NamedTuple):
    """A test's decision on each of B tables.

    `detect` reads `named`. A simulation gives a *target* set instead, and reads `credit`, which
    averages over the test's tie-breaking.
    """

    scores: Floats  # (B, M): how suspect each row is by itself
    named: Ints  # (B, T), padded with −1; only filled in if there is no target
    credit: Floats  # (B,): the chance that the target is the set named
    silent: Bools  # (B,): whether the answer is "none", in spite of `named` and `credit`
    exhaustive: Bools  # (B,): whether every set was tried or ruled out
    likeliest: Ints | None = None  # the GL test's `named`, if that was found on the way

    @property
    def names_target(self) -> Floats:
        """The chance that the answer is the target."""
        return self.credit * ~self.silent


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
