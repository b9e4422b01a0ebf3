"""The code that a stretch takes in place of the typical one. Lengths of codes are in nats."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from .encoded import Encoded
from .program import shortest_description

FITS = 1000
"""The errors of fit that are drawn, to allow for a law that was itself estimated."""

TILTS = 1 / (1 + np.exp(-np.linspace(-3.5, 5, 22)))
"""The values of θ that Chernoff's bound tries, as shares of the greatest that it may."""

TIE = 1e-8
"""A saving below this is taken for 0, as it often is exactly with symbols, and is not atypical."""

TailBound = Callable[[Floats], Floats]
"""From a level for each length, to log P(log-likelihood ratio ≥ level): (fits, lengths)."""


def chernoff_bound(theta: Floats, log_mgf: Floats) -> TailBound:
    """Both have shape (fits, lengths, tilts)."""
    theta, log_mgf = (np.moveaxis(a, -1, 0).copy() for a in np.broadcast_arrays(theta, log_mgf))
    return lambda levels: np.minimum((log_mgf - theta * levels).min(0), 0)


class Code(ABC):
    """What it fits, what that costs, and how much it saves by chance on typical data."""

    samples: float = np.inf
    """How many samples the typical law was fitted to, if `tails` should allow for that."""

    @property
    @abstractmethod
    def parameters(self) -> int:
        """k, the number that it fits."""

    @property
    def shortest(self) -> int:
        """The least length at which it exists."""
        return 1

    @property
    def default_min_length(self) -> int:
        return self.shortest

    def price(self, lengths: Ints | Floats, tau: float | Floats) -> Floats:
        """What it costs to describe a stretch's parameters, length and start."""
        return (self.parameters + 2) / 2 * np.log(lengths) + tau * np.log(2)

    def shortest_description(
        self, series: Encoded, prices: Floats, shortest: int, every: bool
    ) -> tuple[Ints, Floats]:
        """See `program.shortest_description`."""
        return shortest_description(series, prices, shortest, every)

    @abstractmethod
    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """A bound on the chance that a typical stretch's log-likelihood ratio reaches a level, for
        each of many true laws that a fit to `samples` might hide."""

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        """The closest approximation to that chance that is quick. It sets τ."""
        return self.tail_bound(lengths, samples)

    def tail(self, length: int, level: float, rng: "np.random.Generator") -> Probability:
        """That chance itself, for an exact law. By default only the bound is known."""
        return Probability(-np.inf, np.inf)
