"""Codes for a series that its law turns into independent standard normal *innovations* u."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from .code import Code, TailBound
from .encoded import Encoded, Fit


def _variances_of_sums(covariances: Floats) -> Floats:
    """Of 0, 1, … terms in a row, from their covariances at each lag."""
    return np.append(0, (2 * covariances.cumsum() - covariances[0]).cumsum())


@dataclass(frozen=True)
class Level(Code):
    """A shift of each column.

    If u = a ∗ x, for the `filters` a, then a shift of x on a stretch S adds a multiple of a ∗ 1_S
    to u: a jump at each end, and a little in between. Its log-likelihood ratio is s²/(2·var s),
    where s = ⟨a ∗ 1_S, u⟩ is the sum over S of u filtered backwards by a.
    """

    filters: Sequence[Floats]
    fitted: float = np.inf  # samples

    @property
    def parameters(self) -> int:
        return len(self.filters)

    def _variances(self, longest: int) -> Floats:
        lengths = np.arange(longest + 1)
        found = []
        for a in self.filters:
            covariances = np.append(np.correlate(a, a, "full")[len(a) - 1 :], np.zeros(longest))[
                :longest
            ]
            error_of_mean = (lengths * a.sum()) ** 2 / self.fitted
            found.append(_variances_of_sums(covariances) + error_of_mean)
        return np.array(found)

    def encode(self, u: Floats) -> Encoded:
        """A gap is no evidence."""
        columns = zip(np.nan_to_num(u.T), self.filters, strict=True)
        terms = [np.correlate(np.append(v, 0 * a[1:]), a, "valid") for v, a in columns]
        return Encoded(
            Fit.LEVEL, np.column_stack(terms), np.zeros(len(u)), len(terms), self._variances
        )

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        from . import wishart  # SciPy loads on first use

        return wishart.tail_bound(Fit.MEAN, self.parameters, self.parameters, lengths, np.inf)

    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        from . import wishart

        return wishart.tail(Fit.MEAN, self.parameters, length, level, rng)


@dataclass(frozen=True)
class Excursion(Level):
    """A shift of one column, judged by the sum of its normal scores, whose memory is the filter's.

    A change that comes gradually has no jumps for `Level` to see, and one that lasts teaches a
    wandering variance to expect it. This code sees how far the samples are from the usual ones.
    """

    def _variances(self, longest: int) -> Floats:
        (a,) = self.filters
        size = 2 ** int(np.log2(longest + 1000) + 3)
        spectrum = 1 / (np.abs(np.fft.rfft(a, size)) ** 2 + (2 / self.fitted) ** 2)
        covariances = np.fft.irfft(spectrum)
        error_of_mean = 1 + np.arange(longest + 1) / self.fitted
        return (_variances_of_sums(covariances[:longest] / covariances[0]) * error_of_mean)[None]

    def encode(self, u: Floats) -> Encoded:
        """It takes the scores."""
        return Encoded(Fit.LEVEL, np.nan_to_num(u), np.zeros(len(u)), 1, self._variances)


@dataclass(frozen=True)
class Spread(Code):
    """A mean and a covariance of its own for the innovations."""

    d: int
    fitted: float = np.inf

    @property
    def parameters(self) -> int:
        return self.d * (self.d + 3) // 2

    @property
    def shortest(self) -> int:
        return 2 * self.d + 8  # nearer to d, a fitted covariance is often almost singular

    def price(self, lengths: Ints | Floats, tau: float | Floats) -> Floats:
        """The typical law's own error widens the ratio by the factor 1 + l/fitted."""
        if self.fitted == np.inf:
            return super().price(lengths, tau)
        usual_price = super().price(lengths, np.log2(100 * self.fitted))
        return super().price(lengths, tau) + lengths / self.fitted * usual_price

    def encode(self, u: Floats) -> Encoded:
        """A gap is filled with a typical value."""
        is_gap = np.isnan(u)
        u = u.copy()
        u[is_gap] = np.random.default_rng(0).standard_normal(np.count_nonzero(is_gap))
        return Encoded(Fit.BOTH, u, np.einsum("ij,ij->i", u, u) / 2, self.d)

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        from . import wishart

        return wishart.tail_bound(Fit.BOTH, self.d, self.d, lengths, np.inf)

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        from . import wishart

        return wishart.bartlett_tails(Fit.BOTH, self.d, lengths)
