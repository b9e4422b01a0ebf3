"""Fitting a law to the very series that is to be scanned."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats
from .law import Law
from .running import segments
from .threshold import checked_lengths, default_tau

Fitted = TypeVar("Fitted", bound=Law)

_SEARCHED = 5000  # the samples on which the tightest half is looked for
_GROWTH, _KEPT = 0.995, 0.9998  # the shares of Gaussian samples that are let in, and kept at last


def _distances(x: Floats, subset: Floats) -> tuple[Floats, float]:
    """Squared Mahalanobis distances from the subset, and the log det of its covariance."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(subset.T)))
    singular = variances[0] <= 1e-12 * variances[-1] or variances[-1] < 1e-20
    variances = np.maximum(variances, 1e-12 * variances[-1] + 1e-20)
    z = (x - subset.mean(0)) @ (axes / np.sqrt(variances))
    return np.einsum("ij,ij->i", z, z), np.inf if singular else np.log(variances).sum()


def _tightest_half(x: Floats) -> Floats:
    """The minimum covariance determinant of Rousseeuw, by concentration from a few starts."""
    n, d = x.shape
    h = min(n // 2 + 3 * d, n - 1)  # with few samples a dimension, a half is too easily tight
    starts = [x[np.argsort((x**2).sum(1))[:h]]]
    starts += [part for part in np.array_split(x, 6) if len(part) > 2 * d]
    best = x
    least = np.inf
    for subset in starts:
        previous = np.nan
        for _ in range(30):
            distances, log_det = _distances(x, subset)
            if log_det == previous:
                break
            subset = x[np.argpartition(distances, h - 1)[:h]]
            previous = log_det
        if log_det < least:
            best = subset
            least = log_det
    return best


def _shrinkage(share: float, d: int) -> float:
    """How much keeping only the central `share` of a Gaussian law shrinks its covariance."""
    from scipy.special import chdtr, chdtri

    return float(chdtr(d + 2, chdtri(d, 1 - share))) / share


def remoteness(x: Floats) -> Floats:
    """Each sample's squared distance from the bulk of the series; above 1 for an outlier."""
    from scipy.special import fdtri

    n, d = x.shape
    x = x - np.median(x, axis=0)
    scale = np.median(np.abs(x), axis=0)
    x /= np.where(scale > 0, scale, x.std(0))
    searched = (
        x
        if n <= _SEARCHED
        else x[np.sort(np.random.default_rng(0).choice(n, _SEARCHED, replace=False))]
    )

    def relative(points: Floats, subset: Floats, share: float) -> Floats:
        """It is 1 on the ellipsoid that would hold this share of new samples."""
        m = len(subset)
        limit = d * (m * m - 1) / (m * (m - d)) * fdtri(d, m - d, share)
        return _distances(points, subset)[0] * _shrinkage(_GROWTH, d) / limit

    # Growing the half in small steps stops at a gap; one jump could span it and merge two levels.
    subset = _tightest_half(searched)
    for _ in range(20):
        size = len(subset)
        subset = searched[relative(searched, subset, _GROWTH) <= 1]
        if len(subset) <= size:
            break
    return relative(x, subset, _KEPT)


def without_its_stretches(
    series: NDArray[Any], fit: Callable[[Bools], Fitted], remote: Floats
) -> Fitted:
    """Fit to the inliers, scan, and fit again to what the scan leaves as typical.

    That removes changes too mild for any one sample to look wrong, and lets the tails of the
    typical data back in. The stretches that save most a sample go first, up to half of the series.
    """
    keep = inliers = remote <= 1
    law = fit(keep)
    for _ in range(3 if len(series) >= law.default_min_length else 0):
        typical = remote <= 4
        room = inliers.sum() - len(series) // 2
        lengths = checked_lengths(law, None, 1000)
        found = segments(law.encode(series), law, default_tau(law, len(series)), *lengths)
        for start, stop, _ in sorted(found, key=lambda s: s.bits / (s.start - s.stop)):
            room -= inliers[start:stop].sum()
            typical[start:stop] = inliers[start:stop] & (room < 0)
        if (typical != keep).mean() < 0.002:
            break
        law = fit(typical)
        keep = typical
    return law
