"""A Gaussian typical law, and the codes for a change of its mean or its covariance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Bools, Floats, Ints
from ..core.labels import labels_of, places
from ..core.probability import Probability
from ..reading.series import ABSENT, series_of_frame
from .code import Code, TailBound
from .encoded import Encoded, Fit
from .law import Law
from .robust import robust_fit
from .samples import as_numbers, in_columns, names_of
from .words import change_of_mean, change_of_spread

Change = Literal["mean", "covariance", "both"]

_FITS = {"mean": Fit.MEAN, "covariance": Fit.COVARIANCE, "both": Fit.BOTH}


def _whitener(cov: Floats, names: list[str]) -> Floats:
    """The W with Wᵀ·cov·W = I. Working with correlations keeps the units out of the checks."""
    if (flat := np.diag(cov) <= 0).any():
        raise ValueError(
            f"column {names[flat.argmax()]} has no variance in its typical samples; "
            "drop it, or let atypicality.fit choose the law"
        )
    scale = np.sqrt(np.diag(cov))
    correlation = cov / scale / scale[:, None]
    variances, axes = np.linalg.eigh(correlation)
    if variances[0] < -1e-9 or not np.allclose(correlation, correlation.T, atol=1e-6):
        raise ValueError("cov is not symmetric and positive definite, as a covariance must be")
    if variances[0] < 1e-10:
        involved = np.abs(axes[:, variances < 1e-10]).max(1) > 1e-4
        listing = ", ".join(np.array(names)[involved])
        raise ValueError(f"the columns {listing} are collinear; drop one of them")
    return axes / np.sqrt(variances) / scale[:, None]


class Gaussian(Law, Code):
    """I.i.d. samples from N(mean, cov), and the `change` to look for: in either, or in both.

    Parameters
    ----------
    mean, cov
        A vector and a matrix; or, in one dimension, a mean and a variance.
    span
        For a change of mean: a matrix whose columns span the shifts to look for.
    signal, bounds
        Or a function s from a vector θ to a shift, and a pair (low, high) for each entry of θ.
    samples
        If the law is an estimate, how many samples it came from. `fit` sets it.
    names
        The names of the columns, for messages and for matching data frames.
    """

    def __init__(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        change: Change = "mean",
        *,
        span: ArrayLike | None = None,
        signal: Callable[[Floats], ArrayLike] | None = None,
        bounds: ArrayLike | None = None,
        samples: float = np.inf,
        names: list[str] | None = None,
    ) -> None:
        if change not in _FITS:
            raise ValueError(f"change is {change!r}; give 'mean', 'covariance' or 'both'")
        self.mean = as_numbers("mean", mean).flatten()
        self.cov = as_numbers("cov", cov).copy()
        d = len(self.mean)
        if self.cov.shape != (d, d):
            raise ValueError(f"cov has shape {self.cov.shape}; for this mean, give {d} × {d}")
        if not samples > d + 1:
            raise ValueError(f"a law in {d} dimensions needs over {d + 1} samples, not {samples}")
        self.change = change
        self.samples = samples
        self.names = names or names_of(cov)
        if self.names and (own := labels_of(mean)):
            self.mean = self.mean[places("mean", own, self.names, "columns")]
        self._whitener = _whitener(self.cov, self.names or [str(column) for column in range(d)])
        self._signal = None
        if signal is not None or bounds is not None:
            from .signal import Signal  # SciPy loads on first use

            if change != "mean" or span is not None:
                raise ValueError("signal goes with change='mean', and without span")
            self._signal = Signal(signal, bounds, self._whitener, samples)
        if span is not None:
            H = as_numbers("span", span)
            if change != "mean" or len(H) != d:
                raise ValueError(f"span goes with change='mean', and needs {d} rows")
            H = self._whitener.T @ H
            if not H.any(0).all() or np.linalg.matrix_rank(H / np.abs(H).max(0), 1e-8) < H.shape[1]:
                raise ValueError("the columns of span are not independent; drop the spare ones")
            self._whitener = self._whitener @ np.linalg.qr(H)[0]

    @classmethod
    def fit(
        cls,
        data: Any,
        change: Change = "mean",
        *,
        span: ArrayLike | None = None,
        signal: Callable[[Floats], ArrayLike] | None = None,
        bounds: ArrayLike | None = None,
        robust: bool = False,
    ) -> Gaussian:
        """Estimate the law from typical data or, with `robust`, from the series to be scanned.

        A robust fit needs more than half of the series to be typical.
        """
        if (read := series_of_frame(data)) is not None:
            data = read.take(np.flatnonzero(read.rows != ABSENT)).values
        return cls.fit_columns(data, change, robust, span=span, signal=signal, bounds=bounds)

    @classmethod
    def fit_columns(cls, data: Any, change: Change, robust: bool, **shifts: Any) -> Gaussian:
        """`fit`, for a series that has no columns but its data."""
        x = as_numbers("data", data)
        names = names_of(data)
        if len(x) <= x.shape[1] + 1:
            raise ValueError(f"data has shape {x.shape}; give a row a sample, and more of them")

        def fit_to(rows: Bools | slice) -> Gaussian:
            # Moving the origin first keeps a constant column's variance at exactly 0.
            origin = x[rows][0]
            kept = x[rows] - origin
            cov = np.atleast_2d(np.cov(kept.T))
            # A robust fit chose its own samples, so it counts for a little less than a plain one.
            worth = max(round(0.9 * len(kept)), len(cov) + 2) if robust else len(kept)
            return cls(origin + kept.mean(0), cov, change, samples=worth, names=names, **shifts)

        if not robust or not np.ptp(x, axis=0).all():
            return fit_to(slice(None))
        return robust_fit(fit_to, x)

    def __repr__(self) -> str:
        fitted = f", as sure as a fit to {self.samples:,} samples" if self.samples < np.inf else ""
        spread = np.sqrt(np.diag(self.cov))
        mean, sd = (
            ", ".join(f"{v:.4g}" for v in a[:4]) + ", …" * (len(a) > 4) for a in (self.mean, spread)
        )
        return f"Gaussian with mean ({mean}) and standard deviation ({sd}){fitted}"

    @property
    def parameters(self) -> int:
        d = self._whitener.shape[1]
        return d * (self.change != "covariance") + d * (d + 1) // 2 * (self.change != "mean")

    @property
    def shortest(self) -> int:
        return 1 if self.change == "mean" else len(self.mean) + (self.change == "both")

    @property
    def default_min_length(self) -> int:
        # Just above d samples a fitted covariance is nearly singular, and false alarms are common.
        return 1 if self.change == "mean" else 2 * len(self.mean) + 8

    @property
    def codes(self) -> Sequence[Code]:
        return (self._signal or self,)

    def prepared(self, series: Any) -> Floats:
        return in_columns(series, self.names, len(self.mean))

    def encode(self, x: Floats, t: Ints) -> Sequence[Encoded]:
        z = np.ascontiguousarray(np.dot(x - self.mean, self._whitener))
        return [Encoded(_FITS[self.change], z, np.einsum("ij,ij->i", z, z) / 2, z.shape[1])]

    def in_words(self, x: Floats, start: int, code: int | None) -> str:
        x = x - self.mean
        words = []
        if self._signal:
            theta = self._signal.nearest(x.mean(0) @ self._whitener)
            words.append(f"signal at θ = ({', '.join(f'{value:.4g}' for value in theta)})")
        if self.change != "covariance":
            words.append(change_of_mean(x, self.mean, self.cov, self.names))
            x = x - x.mean(0)
        if self.change != "mean":
            words.append(change_of_spread(x.T @ x / len(x), self.cov, self.names))
        return "; ".join(filter(None, words)) or "a slight change of covariance"

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.multivariate_normal(self.mean, self.cov, count, method="cholesky")

    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        from . import wishart  # SciPy loads on first use

        return wishart.tail(_FITS[self.change], self._whitener.shape[1], length, level, rng)

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        from . import wishart

        d, k = self._whitener.shape
        return wishart.tail_bound(_FITS[self.change], d, k, lengths, samples)

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        from . import wishart

        if self.change != "mean" and samples == np.inf and lengths[0] >= self.default_min_length:
            return wishart.bartlett_tails(_FITS[self.change], len(self.mean), lengths)
        return self.tail_bound(lengths, samples)
