"""A series as the dynamic program takes it."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from ..core.arrays import Floats


class Fit(IntEnum):
    """What the code of a stretch fits."""

    SYMBOLS = 0
    MEAN = 1
    COVARIANCE = 2
    BOTH = 3
    LEVEL = 4  # of a dependent series
    TRANSITIONS = 5

    @property
    def has_covariance(self) -> bool:
        return self in (Fit.COVARIANCE, Fit.BOTH)


class Encoded(NamedTuple):
    fit: Fit
    values: Floats  # (samples, d): whitened; or the numbers of the symbols, or of the transitions
    typical: Floats  # the typical code's length for each sample
    width: int  # d, or the number of symbols
    variances: Callable[[int], Floats] | None = None
    """For a level: each column's variance of a sum of 0, 1, … values, up to so many."""
