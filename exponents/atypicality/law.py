"""What the scan, and the choice of τ, need from a typical law. Lengths of codes are in nats."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.probability import Probability

FITS = 1000
"""The errors of fit that are drawn, to allow for a law that was itself estimated."""

TILTS = 1 / (1 + np.exp(-np.linspace(-3.5, 5, 22)))
"""The values of θ that Chernoff's bound tries, as shares of the greatest that it may."""

TIE = 1e-8
"""A saving below this is taken for 0, as it often is exactly with symbols, and is not atypical."""

TailBound = Callable[[Floats], Floats]
"""From a level for each length, to log P(log-likelihood ratio ≥ level): (fits, lengths)."""


class Code(IntEnum):
    """What the code of a stretch fits."""

    SYMBOLS = 0
    MEAN = 1
    COVARIANCE = 2
    BOTH = 3
    LEVEL = 4  # of a dependent series

    @property
    def fits_a_covariance(self) -> bool:
        return self in (Code.COVARIANCE, Code.BOTH)


class Segment(NamedTuple):
    """The samples from `start` up to, but not including, `stop`, and the bits that they save."""

    start: int
    stop: int
    bits: float


class Encoded(NamedTuple):
    """A series as the dynamic program takes it."""

    code: Code
    values: Floats  # (samples, d): whitened, or the numbers of the symbols
    typical: Floats  # the typical code's length for each sample
    width: int  # d, or the number of symbols
    variances: Callable[[int], Floats] | None = None
    """For a level: each column's variance of a sum of 0, 1, … values, up to so many."""


def chernoff_bound(theta: Floats, log_mgf: Floats) -> TailBound:
    """Both have shape (fits, lengths, tilts)."""
    theta, log_mgf = (np.moveaxis(a, -1, 0).copy() for a in np.broadcast_arrays(theta, log_mgf))
    return lambda levels: np.minimum((log_mgf - theta * levels).min(0), 0)


class Law(ABC):
    """A typical law, with the kind of change to look for."""

    samples: float
    """How many samples it was fitted to; infinite if it was given."""

    @property
    def trial_length(self) -> int:
        """That of the simulation that sets τ."""
        return 2**17

    @property
    def exact(self) -> "Law":
        """This law, with no allowance in its prices for errors of fit."""
        return self

    @property
    @abstractmethod
    def parameters(self) -> int:
        """k, the number of parameters that the code of a stretch fits."""

    @property
    def shortest(self) -> int:
        """The least length at which that code exists."""
        return 1

    @property
    def default_min_length(self) -> int:
        return 1

    def price(self, lengths: Ints | Floats, tau: float | Floats) -> Floats:
        """What it costs to describe a stretch's parameters, length and start."""
        return (self.parameters + 2) / 2 * np.log(lengths) + tau * np.log(2)

    @property
    def reach(self) -> float:
        """Stretches that are nearer than this, in samples, show one and the same excursion."""
        return 0

    def tidied(
        self, found: list[Segment], series: Encoded, tau: float, longest: int
    ) -> list[Segment]:
        """The program takes the stretches for independent. Here a law can mend that."""
        return found

    def covering(self, series: Any) -> "Law":
        """This law, widened if need be to the alphabet of a series."""
        return self

    @abstractmethod
    def encode(self, series: Any) -> Encoded: ...

    @abstractmethod
    def describe(self, stretch: Any, start: int = 0) -> str:
        """What changed in a stretch, in words. Its `start` gives the phase of any cycle."""

    @abstractmethod
    def draw(self, count: int, rng: "np.random.Generator") -> Any:
        """A typical series."""

    def simulated(self, count: int, rng: "np.random.Generator") -> Encoded:
        return self.encode(self.draw(count, rng))

    @property
    @abstractmethod
    def shape(self) -> Hashable:
        """All that the chance of a false alarm depends on, if the law is exact."""

    @abstractmethod
    def tail(self, length: int, level: float, rng: "np.random.Generator") -> Probability:
        """The chance that a typical stretch's log-likelihood ratio is above `level`."""

    @abstractmethod
    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """A bound on that chance, for each of many true laws that a fit to `samples` might hide."""

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        """The tightest such bound that is quick to compute."""
        return self.tail_bound(lengths, samples)
