"""Rectangles of numbers that are raw samples, and not counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats

_FEWEST = 20  # columns: shorter sequences could not show an outlier


def could_be_samples(x: NDArray[Any]) -> bool:
    """Whether the columns are alike, as times are and symbols seldom are, and the values are
    measurements, or stop short at a greatest one as counts do not."""
    x = x[: 10**5 // x.shape[1] + 3].astype(float)
    if x.shape[1] < _FEWEST or np.ptp(np.nansum(x, 1)) < 1e-6 * np.nanmax(np.abs(x)):
        return False
    values, ranks = np.unique(x, return_inverse=True)
    ranks = ranks.reshape(x.shape) - ranks.reshape(x.shape).mean(1, keepdims=True)
    between = len(x) * ranks.mean(0).var()
    if between > (1 + 6 / np.sqrt(x.shape[1])) * ranks.var(0, ddof=1).mean():
        return False
    if (values < 0).any() or (values % 1 > 0).any():
        return True
    from scipy.special import pdtrc

    top = np.nanmax(values)
    return (
        top == 1 or x.size * pdtrc(top, np.nanmean(x)) > 10 or (top > 4 and (x == top).sum() > 15)
    )


def on_pooled_quantiles(rows: list[Floats], K: int | None) -> tuple[list[NDArray[Any]], Floats]:
    """Each sample's place among K cells of equal pooled mass, and the cuts. Gaps are dropped.

    By default K is about n^⅓: finer cells see more, but each needs samples.
    """
    rows = [row[~np.isnan(row)] for row in rows]
    K = K or max(round(float(np.median([len(row) for row in rows])) ** (1 / 3)), 2)
    cuts = np.unique(np.quantile(np.concatenate(rows), np.arange(1, K) / K, method="lower"))
    return [cuts.searchsorted(row) for row in rows], cuts
