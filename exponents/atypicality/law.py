"""A typical law."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from .code import Code
from .encoded import Encoded
from .innovation_codes import Level, Spread
from .samples import as_numbers
from .words import change_of_mean, change_of_spread


class Law:
    """The law of typical data. To add one for numbers, subclass it and give `innovations`.

    A stretch may then change their level, or their spread and covariance. A law with other codes
    gives `codes`, `encode` and `in_words` instead.

    Examples
    --------
    >>> from scipy.stats import expon, norm
    >>> from exponents.atypicality import scan
    >>> class Waits(Law):
    ...     def innovations(self, x, t):
    ...         return norm.isf(expon.sf(x))
    >>> x = np.random.default_rng(0).exponential(size=1000)
    >>> x[300:360] /= 20
    >>> scan(x, Waits())
    [Segment(start=300, stop=360, ...)]
    """

    dimension = 1
    """The number of columns."""

    reach = 0
    """For how many samples one of them affects the typical code of the others."""

    def innovations(self, x: Floats, t: Ints) -> Floats:
        """From samples (n, d) at the times t, to numbers that are independent and standard normal
        if those are typical. NaN is a gap. The samples may be any part of a series."""
        raise NotImplementedError(f"{type(self).__name__} must define innovations(self, x, t)")

    def draw(self, count: int, rng: "np.random.Generator") -> Any:
        """A typical series. Only `sample_probability` needs it."""
        raise NotImplementedError(f"{type(self).__name__} must define draw(self, count, rng)")

    def covering(self, series: Any) -> "Law":
        """This law, widened if need be to the alphabet of a series."""
        return self

    def prepared(self, series: Any) -> NDArray[Any]:
        """A user's series, checked, as `encode` takes it. NaN, or a symbol of −1, is a gap."""
        x = as_numbers("the series", series, gaps=True)
        if x.shape[1] != self.dimension:
            raise ValueError(f"the series has {x.shape[1]} columns, and the law {self.dimension}")
        return x

    @property
    def codes(self) -> Sequence[Code]:
        """Those that a stretch may take."""
        return Level([np.ones(1)] * self.dimension), Spread(self.dimension)

    def encode(self, x: NDArray[Any], t: Ints) -> Sequence[Encoded]:
        """For each of the codes."""
        u = self._checked_innovations(x, t)
        return [code.encode(u) for code in self.codes if isinstance(code, Level | Spread)]

    def _checked_innovations(self, x: Floats, t: Ints) -> Floats:
        u = np.asarray(self.innovations(x, t), float)
        if u.shape not in (x.shape, (x.size,) if self.dimension == 1 else x.shape):
            raise ValueError(f"innovations gave the shape {u.shape} for samples of {x.shape}")
        return np.clip(u.reshape(x.shape), -1e3, 1e3)  # an impossible sample saves a finite amount

    def describe(self, stretch: Any, start: int = 0) -> str:
        """What changed in a stretch, in words. Its `start` gives the phase of any cycle."""
        return self.in_words(self.prepared(stretch), start, None)

    def in_words(self, x: NDArray[Any], start: int, code: int | None) -> str:
        """The same, for a prepared stretch, which may be known to take one of the `codes`."""
        u = np.nan_to_num(self._checked_innovations(x, start + np.arange(len(x))))
        identity = np.eye(self.dimension)
        words = [change_of_mean(u, np.zeros(self.dimension), identity, None)]
        if code != 0:
            words.append(change_of_spread(np.atleast_2d(np.cov(u.T, bias=True)), identity, None))
        return "innovations' " + "; ".join(filter(None, words))

    def joins(self, x: NDArray[Any], t: Ints, place: int) -> bool:
        """Whether these samples are one stretch, and not two that meet at the place."""
        return False


class Chosen(Law, ABC):
    """A law that `fit` chose, by the length of a whole description."""

    fitted: int
    """The number of typical samples."""

    length: float
    """Of their description, with that of the law."""

    @abstractmethod
    def own_length(self, x: NDArray[Any], t: Ints) -> float:
        """Of a stretch in a code of its own, which may fit more than the scan's codes do."""

    @abstractmethod
    def typical_length(self, x: NDArray[Any], t: Ints) -> float:
        """Of a stretch in the typical code."""

    def length_of_ends(self, length: int) -> float:
        """Of saying where a stretch starts, and how long it is."""
        return np.log(self.fitted + 1) + np.log(length)

    def joins(self, x: NDArray[Any], t: Ints, place: int) -> bool:
        parts = slice(place), slice(place, None), slice(None)
        first, second, both = (self.own_length(x[part], t[part]) for part in parts)
        return both < first + second + self.length_of_ends(len(x))
