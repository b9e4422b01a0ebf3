"""The serial dependence of normal scores, as an autoregression.

Its terms are the last three samples, and the means of the last 8, 32 and 128. So a few numbers
describe a long memory too, as in Corsi's HAR model (Journal of Financial Econometrics 7, 2009).
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints

_SPANS = np.array([1, 2, 3, 8, 32, 128])


def _past_means(z: Floats, spans: Ints) -> Floats:
    """For each span, the mean of the samples that there are among so many before each."""
    is_seen = ~np.isnan(z)
    reach = spans.max(initial=0)
    sums = np.append(np.zeros(reach + 1), np.where(is_seen, z, 0)).cumsum()
    counts = np.append(np.zeros(reach + 1), is_seen).cumsum()
    means = np.empty((len(spans), len(z)))
    for row, span in zip(means, spans, strict=True):
        now = slice(reach, -1)
        then = slice(reach - span, -1 - span)
        row[:] = (sums[now] - sums[then]) / np.maximum(counts[now] - counts[then], 1)
    return means


def _has_past(z: Floats, lags: int) -> Bools:
    """Whether so many samples before each are there."""
    is_seen = np.append(np.zeros(lags, bool), ~np.isnan(z))
    found = np.ones(len(z), bool)
    for lag in range(lags):
        found &= is_seen[lag : lag + len(z)]
    return found


@dataclass(frozen=True)
class Memory:
    weights: Floats  # of the first few past means
    intercept: float = 0.0

    @classmethod
    def fit(cls, z: Floats) -> "Memory":
        """By least squares, at the order that Schwarz's criterion prefers. NaN marks a gap."""
        rows = np.flatnonzero(_has_past(z, 3) & ~np.isnan(z))
        n = len(rows)
        best = cls(np.zeros(0))
        if n < 10:
            return best
        X = _past_means(z, _SPANS[_SPANS <= n / 10])[:, rows]
        centres = X.mean(1)
        X -= centres[:, None]
        y = z[rows] - z[rows].mean()
        gram = X @ X.T + 1e-9 * np.eye(len(X))
        moments = X @ y
        least = n / 2 * np.log(y @ y + 1e-12)
        for order in range(1, len(X) + 1):
            weights = np.linalg.solve(gram[:order, :order], moments[:order])
            squares = max(y @ y - weights @ moments[:order], 0) + 1e-12
            length = n / 2 * np.log(squares) + order / 2 * np.log(n)
            if length < least:
                least = length
                weights /= max(weights.sum(), 1)  # no more than a random walk
                best = cls(weights, z[rows].mean() - weights @ centres[:order])
        return best

    @property
    def filter(self) -> Floats:
        """1, −φ₁, −φ₂, …."""
        spans = _SPANS[: len(self.weights)]
        lags = np.arange(1, spans.max(initial=0) + 1)
        return np.append(1, -(self.weights / spans) @ (lags <= spans[:, None]))

    def errors(self, z: Floats) -> Floats:
        """Of each sample's prediction. They are NaN where the last few samples are not there."""
        order = len(self.weights)
        if not order:
            return z
        predictions = self.intercept + self.weights @ _past_means(z, _SPANS[:order])
        return np.where(_has_past(z, min(order, 3)), z - predictions, np.nan)
