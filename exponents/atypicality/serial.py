"""What `fit` chooses for numbers: a law for each column, and the correlation between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from .column import Column
from .encoded import Encoded
from .innovation_codes import Excursion, Level, Spread
from .law import Chosen, Law
from .margins import normal, resolution
from .robust import typical_half
from .samples import in_columns
from .words import change_of_mean, change_of_spread

_FEWEST = 5  # typical samples; a column that has fewer is fitted to all of its own


def _shrinkage(n: int, d: int) -> float:
    """The weight of the identity in a fitted correlation: that of d more samples, or 0.2%."""
    return max(d / (n + d), 0.002)


def _correlation(u: Floats) -> tuple[Floats, float]:
    """That of the columns, with `_shrinkage`; and the nats that it saves."""
    u = u[~np.isnan(u).any(1)]
    n, d = u.shape
    u = u / np.sqrt((u * u).sum(0) + 1e-300)
    share = _shrinkage(n, d)
    correlation = (1 - share) * u.T @ u + share * np.eye(d)
    gain = -n / 2 * np.linalg.slogdet(correlation)[1] - d * (d - 1) / 4 * np.log(n + 1)
    return (correlation, gain) if gain > 0 and d > 1 else (np.eye(d), 0.0)


def _decorrelated(u: Floats, correlation: Floats, share: float) -> Floats:
    """Independent innovations, from correlated ones. A column's gap leaves the others to be judged.

    The correlation was shrunk as if independent noise had this share, so that noise is added.
    Otherwise nearly collinear columns would seem stuck.
    """
    noise = np.random.default_rng(1).standard_normal(u.shape)
    u = np.sqrt(1 - share) * u + np.sqrt(share) * noise
    is_seen = ~np.isnan(u)
    patterns = is_seen[:1] if is_seen.all() else np.unique(is_seen, axis=0)
    for pattern in patterns[patterns.any(1)]:
        variances, axes = np.linalg.eigh(correlation[np.ix_(pattern, pattern)])
        block = np.ix_((is_seen == pattern).all(1), pattern)
        u[block] = u[block] @ (axes / np.sqrt(variances) @ axes.T)
    return u


def _own_step(typical: Floats, step: float) -> float:
    """The typical samples may lie on a lattice that the stretches have left.

    Otherwise every fit keeps the series' own step, or their lengths could not be compared.
    """
    seen = typical[~np.isnan(typical)]
    values_repeat = 1 < len(np.unique(seen)) < len(seen) / 2
    return max(step, resolution(seen)) if values_repeat else step


def _covariance(x: Floats) -> Floats:
    """Of columns that may have gaps. It is NaN for one that has nothing else."""
    sizes = np.count_nonzero(~np.isnan(x), axis=0)
    deviations = np.nan_to_num(x - np.nansum(x, axis=0) / np.maximum(sizes, 1))
    return deviations.T @ deviations / np.sqrt(np.outer(*[np.where(sizes > 1, sizes, np.nan)] * 2))


def _cauchy_length(shift: float, scale: float, precision: float) -> float:
    """Of a number about as large as `scale`, or perhaps far larger."""
    return max(np.log(np.pi * scale / precision) + np.log1p((shift / scale) ** 2), 0)


def _errors_length(errors: Floats, scale: float, step: float) -> float:
    """In a normal law or Laplace's, of the typical scale or of their own."""
    n = len(errors)
    floor = step / (2 * math.e)  # at which a sample costs nothing
    spread = np.sqrt(np.mean(errors**2) + floor**2)
    own = spread * np.sqrt(2 * np.pi * math.e)  # the exponential of the entropy
    own = min(own, 2 * math.e * (np.abs(errors).mean() + floor))
    with_own = n * np.log(own / step) + _cauchy_length(np.log(spread / scale), 1, n**-0.5)
    typical = n * np.log(scale * np.sqrt(2 * np.pi) / step) + errors @ errors / (2 * scale**2)
    return min(with_own, max(typical, 0))


def _autoregression_length(r: Floats, scale: float, step: float) -> float:
    """Of residuals with their own mean, and an AR(1) term or none. The first sample's own length
    pays for the mean."""
    n = len(r)
    length = _cauchy_length(r.mean(), scale, step)
    if n == 1:
        return length
    y = r - r.mean()
    # The deviations from the mean have n − 1 degrees of freedom.
    independent = _errors_length(y * np.sqrt(n / (n - 1)), scale, step) * (n - 1) / n
    if n < 10:
        return length + np.log(n) / 2 + independent
    rho = np.clip(y[1:] @ y[:-1] / (y[:-1] @ y[:-1] + 1e-300), -1, 1)
    dependent = _errors_length(y[1:] - rho * y[:-1], scale, step) + np.log(n) / 2
    return length + np.log(n) / 2 + min(independent, dependent)


def _innovations(columns: list[Column], x: Floats, t: Ints) -> Floats:
    pairs = zip(columns, x.T, strict=True)
    return np.column_stack([column.innovations(values, t) for column, values in pairs])


class _Plain(Law):
    """Against it, whatever lies far from the usual level is a stretch."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns

    @property
    def codes(self) -> Sequence[Level]:
        return [Level([column.memory.filter for column in self.columns])]

    def innovations(self, x: Floats, t: Ints) -> Floats:
        return _innovations(self.columns, x, t)


@dataclass(frozen=True, repr=False, eq=False)
class Serial(Chosen):
    columns: list[Column]
    correlation: Floats  # of the columns' innovations
    names: list[str] | None
    fitted: int
    length: float
    mean: Floats  # of the typical residuals
    cov: Floats
    noise: Floats  # the covariance of what the memory leaves of them

    @classmethod
    def fit(
        cls,
        x: Floats,
        t: Ints,
        names: list[str] | None,
        steps: list[float],
        periods: list[list[float | None]],
        is_typical: Bools,
    ) -> "Serial":
        typical = np.where(is_typical[:, None], x, np.nan)
        typical = np.where(np.count_nonzero(~np.isnan(typical), axis=0) < _FEWEST, x, typical)
        steps = list(map(_own_step, typical.T, steps))
        fits = [Column.fit(typical[:, c], t, steps[c], periods[c]) for c in range(len(steps))]
        lengths, columns = zip(*fits, strict=True)
        correlation, gain = _correlation(_innovations(list(columns), typical, t))

        fitted = int(np.count_nonzero(~np.isnan(typical), axis=0).min())
        standard = np.zeros(len(steps)), np.eye(len(steps)), np.eye(len(steps))
        law = cls(list(columns), correlation, names, fitted, sum(lengths) - gain, *standard)
        return law.with_moments_of(typical, t)

    def plain(self, x: Floats, t: Ints) -> list[Law]:
        """With these cycles, but as independent normal samples, like the typical half of x."""
        residuals = self._deviations(x, t) + self.mean
        half = residuals[typical_half(residuals)]
        columns = []
        for c, column in enumerate(self.columns):
            seen = half[:, c] if np.isfinite(half[:, c]).any() else residuals[:, c]
            margin = normal(float(np.nanmean(seen)), float(np.nanstd(seen)), column.margin.step)
            columns.append(Column(column.cycle, margin))
        return [_Plain(columns), replace(self, columns=columns, correlation=np.eye(len(columns)))]

    def with_moments_of(self, x: Floats, t: Ints) -> "Serial":
        """With the mean and the covariance of these samples' residuals."""
        pairs = zip(self.columns, x.T, strict=True)
        residuals = np.column_stack([column.residuals(values, t) for column, values in pairs])
        if np.count_nonzero(~np.isnan(residuals), axis=0).min() < _FEWEST:
            return self
        rounding = np.diag([column.margin.step**2 / 12 for column in self.columns])
        cov, noise = (_covariance(r) + rounding for r in (residuals, self._unpredicted(residuals)))
        return replace(self, mean=np.nanmean(residuals, axis=0), cov=cov, noise=noise)

    def _unpredicted(self, residuals: Floats) -> Floats:
        pairs = zip(self.columns, residuals.T, strict=True)
        return np.column_stack([column.memory.errors(values) for column, values in pairs])

    def __repr__(self) -> str:
        if len(self.columns) == 1:
            return str(self.columns[0])
        kinds: dict[str, list[str]] = {}
        for name, column in zip(self.names or range(len(self.columns)), self.columns, strict=True):
            kinds.setdefault(str(column), []).append(str(name))
        return "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items())

    @property
    def reach(self) -> int:  # type: ignore[override]
        return max(column.reach for column in self.columns)

    @property
    def codes(self) -> Sequence[Level | Spread]:
        filters = [column.memory.filter for column in self.columns]
        codes = Level(filters, self.fitted), Spread(len(filters), self.fitted)
        # A linear margin leaves any heavy tail to the shocks, so its scores need not be normal.
        if len(filters) > 1 or self.columns[0].shocks is None or self.columns[0].is_linear:
            return codes
        return *codes, Excursion(filters, self.fitted)

    def encode(self, x: Floats, t: Ints) -> Sequence[Encoded]:
        level, spread, *excursion = self.codes
        u = self.innovations(x, t)
        found = [level.encode(u), spread.encode(u)]
        return found + [
            code.encode(self.columns[0].scores(x[:, 0], t)[:, None]) for code in excursion
        ]

    def prepared(self, series: Any) -> Floats:
        return in_columns(series, self.names, len(self.columns), gaps=True)

    def innovations(self, x: Floats, t: Ints) -> Floats:
        u = _innovations(self.columns, x, t)
        d = len(self.columns)
        if np.array_equal(self.correlation, np.eye(d)):
            return u
        return _decorrelated(u, self.correlation, _shrinkage(self.fitted, d))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        u = np.linalg.cholesky(self.correlation) @ rng.standard_normal((len(self.columns), count))
        return np.column_stack(list(map(Column.readings, self.columns, u)))

    def _deviations(self, x: Floats, t: Ints) -> Floats:
        pairs = zip(self.columns, x.T, strict=True)
        return (
            np.column_stack([column.residuals(values, t) for column, values in pairs]) - self.mean
        )

    def own_length(self, x: Floats, t: Ints) -> float:
        """Each column is an autoregression of its own, and their changes may be correlated."""
        deviations = self._deviations(x, t)
        scales = np.sqrt(self.cov.diagonal())
        total = 0.0
        for column, r, scale in zip(self.columns, deviations.T, scales, strict=True):
            if (is_seen := ~np.isnan(r)).any():
                total += _autoregression_length(r[is_seen], scale, column.margin.step)
                total += np.log(column.cycle.at(t[is_seen])[1]).sum() if column.cycle else 0
        if 1 < len(self.columns) < len(x) / 2:  # a common trend is no correlation
            total -= _correlation(np.diff(deviations, axis=0))[1]
        return total

    def typical_length(self, x: Floats, t: Ints) -> float:
        return sum(
            column.length(values, t) for column, values in zip(self.columns, x.T, strict=True)
        )

    def in_words(self, x: Floats, start: int, code: int | None) -> str:
        deviations = np.ma.masked_invalid(self._deviations(x, start + np.arange(len(x))))
        shifts = deviations.mean(0).filled(0)
        usual = np.ma.masked_invalid(x).mean(0).filled(0) - shifts
        words = [change_of_mean(shifts[None], usual, self.cov, self.names)]
        if code not in (1, None):
            return words[0]
        own = _covariance(self._unpredicted(deviations.filled(np.nan)))
        own += np.diag([column.margin.step**2 / 12 for column in self.columns])
        spread = change_of_spread(own, self.noise, self.names)
        is_shifted = (shifts**2 > np.diag(self.cov)).any()
        return "; ".join(filter(None, [words[0] if is_shifted or not spread else "", spread]))
