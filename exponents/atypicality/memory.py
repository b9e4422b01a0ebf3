"""The serial dependence of normal scores, as an autoregression.

Its terms are the last three samples, and the means of the last 8, 32 and 128. So a few numbers
describe a long memory too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.special import gammaln

from ..core.arrays import Floats

_SPANS = np.array([1, 2, 3, 8, 32, 128])
_FREEDOMS = np.array([2.0, 4, 10])[:, None]  # of the Student laws that innovations are tried with
_BURST = 8  # samples: where innovations are not normal, so many may stray as one
_HEAVIER = 1.15  # and their sums have heavier tails than normal ones


def bridged(z: Floats) -> Floats:
    """With straight lines across the gaps."""
    if not (gaps := np.isnan(z)).any():
        return z
    z = z.copy()
    z[gaps] = (
        np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), z[~gaps]) if not gaps.all() else 0
    )
    return z


def _past_means(z: Floats, spans: np.ndarray) -> Floats:
    """For each span, the mean of so many samples before each. The first is repeated."""
    reach = spans.max(initial=0)
    sums = np.concatenate([[0], np.full(reach, z[0]), z]).cumsum()
    return np.array([(sums[reach:-1] - sums[reach - k : -1 - k]) / k for k in spans]).reshape(
        -1, len(z)
    )


@dataclass(frozen=True)
class Memory:
    weights: Floats  # of the first few past means
    variance: float  # of an innovation
    spread: float  # the variance of the scores: less than 1 if they stand for wide cells
    by_jumps: bool  # whether the innovations are normal, so that a jump is evidence of a shift
    gain: float  # in nats, over independent scores
    jumpy: bool = False  # whether the innovations are heavy-tailed

    @classmethod
    def fit(cls, z: Floats) -> "Memory":
        """The order of shortest description. NaN marks a gap."""
        rows = 1 + np.flatnonzero(~np.isnan(z[1:] + z[:-1]))
        spread = float(np.nanmean(z * z))
        spans = _SPANS[_SPANS <= len(rows) / 10]
        X = _past_means(bridged(z), spans)[:, rows]
        y = z[rows]
        n = len(rows)
        gram = X @ X.T + 1e-9 * np.eye(len(X))
        moments = X @ y
        grain = (1 - spread) * (spread < 0.9)
        weights: Floats = np.zeros(0)
        variance = spread
        gain = 0.0
        for order in range(1, len(X) + 1):
            fitted = np.linalg.solve(gram[:order, :order], moments[:order])
            left = max(float(y @ y - fitted @ moments[:order]), 1e-12) / n
            found = n / 2 * np.log(
                (y @ y / n + grain + 1e-12) / (left + grain)
            ) - order / 2 * np.log(n)
            if found > gain:
                weights = np.asarray(fitted, float)
                variance = left * n / (n - order)
                gain = found
        if not len(weights):
            return cls(weights, spread, spread, False, 0.0)
        squares = (y - weights @ X[: len(weights)]) ** 2 / variance
        scales = _FREEDOMS * np.median(squares) / np.array([[0.67], [0.55], [0.49]]) + 1e-9
        logs = gammaln((_FREEDOMS + 1) / 2) - gammaln(_FREEDOMS / 2) - np.log(scales / 2) / 2
        student = (
            (logs - (_FREEDOMS + 1) / 2 * np.log1p(squares / scales) + squares / 2).sum(1).max()
        )
        heavy = max(student - np.log(n) / 2, 0) * (not grain)
        weights = weights * min(1, (1 - 2 / n) / max(weights.sum(), 1e-9))
        # Jumps are trusted only under a short memory: a long one is a sign of a wandering level.
        by_jumps = not heavy and not grain and len(weights) <= 3
        return cls(weights, variance, spread, by_jumps, gain + heavy, bool(heavy))

    @property
    def polynomial(self) -> Floats:
        """1 − φ₁B − φ₂B² − …."""
        spans = _SPANS[: len(self.weights)]
        lags = np.arange(1, spans.max(initial=0) + 1)
        return np.append(1, -(self.weights / spans) @ (lags <= spans[:, None]))

    def _gains(self, size: int) -> Floats:
        return np.abs(fft.rfft(self.polynomial, size)) ** 2 + 1e-12

    def evidence(self, z: Floats) -> Floats:
        """What is summed over a stretch: the scores; or Σ⁻¹ times them, which gives the shift's
        likelihood ratio, and sees its two jumps. A gap adds nothing."""
        if not self.by_jumps:
            return np.nan_to_num(z)
        z, a, gaps = bridged(z), self.polynomial, np.isnan(z)
        innovations = np.convolve(np.append(np.full(len(a) - 1, z[0]), z), a, "valid")
        return np.correlate(np.append(innovations, 0 * a[1:]), a, "valid") / self.variance * ~gaps

    def _spectrum(self, size: int) -> Floats:
        """That of the evidence. What a wide cell hides counts as noise."""
        if self.by_jumps:
            return self._gains(size) / self.variance
        spectrum = 1 / self._gains(size)
        return self.spread * spectrum / fft.irfft(spectrum)[0] + max(1 - self.spread, 0)

    def variances(self, longest: int) -> Floats:
        """Of sums of 0 to `longest` values of the evidence."""
        spectrum = self._spectrum(2 ** int(np.log2(longest + 1000) + 3))
        covariances = fft.irfft(spectrum)[:longest]
        lengths = np.arange(longest + 1)
        found = np.append(0, (2 * covariances.cumsum() - covariances[0]).cumsum())
        if len(self.weights) and not self.by_jumps:
            found = _HEAVIER * np.maximum(
                found, covariances[0] * np.minimum(lengths, min(_BURST, self.length)) ** 2
            )
        return found

    def simulated(self, count: int, rng: np.random.Generator, evidence: bool) -> Floats:
        size = 2 * fft.next_fast_len(count // 2 + 1, real=True)
        spectrum = self._spectrum(size) if evidence else 1 / self._gains(size)
        spectrum /= 1 if evidence else fft.irfft(spectrum)[0]
        return fft.irfft(np.sqrt(spectrum) * fft.rfft(rng.standard_normal(size)))[:count]

    @cached_property
    def length(self) -> float:
        """How many samples tell as much about the variance as one independent sample does."""
        spectrum = 1 / self._gains(4096)
        return max(float(np.mean(spectrum**2) / np.mean(spectrum) ** 2), 1)
