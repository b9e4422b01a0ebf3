"""Rectangles of numbers that are raw samples, and not counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..classical.quantiles import cells_of_equal_mass
from ..core.arrays import Floats, Ints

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


def on_pooled_quantiles(rows: list[Floats], K: int | None) -> Ints:
    """Each row's counts in cells of equal pooled mass. Gaps are dropped.

    An *atom*, such as the 0 of days without rain, has a cell to itself. By default the rest gets
    about n^⅓ cells: finer ones see more, but each needs samples.
    """
    rows = [row[~np.isnan(row)] for row in rows]
    _, places, masses = np.unique(np.concatenate(rows), return_inverse=True, return_counts=True)
    wanted = K or max(round(float(np.median([len(row) for row in rows])) ** (1 / 3)), 2)
    is_heavy = masses > max(masses.sum() / (2 * wanted), 1)
    stands_out = masses >= max(masses.sum() / 100, 10 * masses.mean())
    is_atom = is_heavy | stands_out
    rest = wanted if K is None else max(K - int(is_atom.sum()), 2)
    cells = cells_of_equal_mass(masses, is_atom, rest)
    pieces = np.split(cells[places], np.cumsum([len(row) for row in rows])[:-1])
    return np.array([np.bincount(piece, minlength=cells.max(initial=0) + 1) for piece in pieces])
