"""Fitting a law to the very series that is to be scanned."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats
from .law import Law
from .scanning import scan

Fitted = TypeVar("Fitted", bound=Law)

_SEARCHED = 5000  # the samples on which the tightest half is looked for
_CUT = 5e-4  # the share of Gaussian samples that is taken for outliers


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
    best, least = x, np.inf
    for subset in starts:
        previous = np.nan
        for _ in range(30):
            distances, log_det = _distances(x, subset)
            if log_det == previous:
                break
            subset, previous = x[np.argpartition(distances, h - 1)[:h]], log_det
        if log_det < least:
            best, least = subset, log_det
    return best


def _shrinkage(share: float, d: int) -> float:
    """How much keeping only the central `share` of a Gaussian law shrinks its covariance."""
    from scipy.special import chdtr, chdtri

    return float(chdtr(d + 2, chdtri(d, 1 - share))) / share


def gaussian_inliers(x: Floats) -> Bools:
    """The samples that are not far from the tightest half of the series."""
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
    subset = _tightest_half(searched)
    shrinkage = _shrinkage(len(subset) / len(searched), d)
    for points in [searched] * 4 + [x]:
        m = len(subset)
        limit = d * (m * m - 1) / (m * (m - d)) * fdtri(d, m - d, 1 - _CUT) / shrinkage
        inliers = _distances(points, subset)[0] <= limit
        subset, shrinkage = points[inliers], _shrinkage(1 - _CUT, d)
    return inliers


def without_its_stretches(
    series: NDArray[Any], fit: Callable[[Bools], Fitted], usable: Bools
) -> Fitted:
    """Fit, scan, and fit again without the stretches that save most a sample, up to half of all.

    That removes changes that are too mild for any one sample to look wrong.
    """
    law, keep = fit(usable), usable
    for _ in range(3 if len(series) >= law.default_min_length else 0):
        found = sorted(scan(series, law), key=lambda s: s.bits / (s.start - s.stop))
        trimmed, room = usable.copy(), usable.sum() - len(series) // 2
        for start, stop, _ in found:
            room -= usable[start:stop].sum()
            if room < 0:
                break
            trimmed[start:stop] = False
        if (trimmed != keep).mean() < 0.01:
            break
        law, keep = fit(trimmed), trimmed
    return law
