"""Fitting a law to the very series that is to be scanned.

A law that is fitted to all of it absorbs the stretches. So it is fitted to the typical half, as in
least trimmed squares, and then again to all that a scan with that law leaves.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, Ints
from .law import Law
from .search import Lengths, is_gap, stretches
from .threshold import default_tau

Fitted = TypeVar("Fitted", bound=Law)

Spans = tuple[tuple[int, int], ...]
"""The starts and stops of some stretches."""

_BLOCKS = 32
_ROUNDS = 3
_LEVEL = 0.01
_MOST_ATYPICAL = 0.55  # of the samples


def _block_distances(blocks: list[Floats]) -> Floats:
    """From the median block, in level and in spread, with both in units of that spread."""
    means = np.array([block.mean(0) for block in blocks])
    spreads = np.array([block.std(0) for block in blocks])
    usual = np.median(spreads, axis=0)
    unit = np.where(usual > 0, usual, spreads.max(0) + means.std(0) + 1e-300)
    shifts = (means - np.median(means, axis=0)) / unit
    return (shifts**2 + ((spreads - usual) / unit) ** 2).sum(1)


def typical_half(x: NDArray[Any]) -> Bools:
    """The half of a prepared series' blocks that are most like the others, less any far samples."""
    rows = np.flatnonzero(~is_gap(x))
    if x.ndim == 1:  # symbols are numbers that say whether each of the commonest came
        commonest = np.argsort(-np.bincount(x[rows]))[:8]
        values = (x[rows, None] == commonest).astype(float)
    else:
        values = np.nan_to_num(x[rows] - np.nanmedian(x, axis=0))
    is_kept = np.ones(len(rows), bool)
    blocks = min(len(rows) // (4 + values.shape[1]), _BLOCKS)
    if blocks >= 8:
        distances = _block_distances(np.array_split(values, blocks))
        sizes = list(map(len, np.array_split(rows, blocks)))
        is_kept = np.repeat(distances <= np.median(distances), sizes)
    if x.ndim == 2:  # the quartiles of a normal law are at 0.67 standard deviations, so this is 5.4
        limits = 8 * np.median(np.abs(values), axis=0)
        is_near = ((np.abs(values) <= limits) | (limits == 0)).all(1)
        if 2 * np.count_nonzero(is_kept & is_near) > np.count_nonzero(is_kept):
            is_kept &= is_near
    return np.isin(np.arange(len(x)), rows[is_kept])


def _left_out(law: Law, x: NDArray[Any], t: Ints, level: float) -> Spans:
    """Its stretches; but if they would fill the series, those that save most a sample."""
    found = stretches(law, x, t, default_tau(law, len(x), level), Lengths.checked(law))
    found.sort(key=lambda s: -s.bits / (s.stop - s.start))
    covered = np.cumsum([s.stop - s.start for s in found])
    room = covered.searchsorted(_MOST_ATYPICAL * np.count_nonzero(~is_gap(x)))
    return tuple(sorted((s.start, s.stop) for s in found[:room]))


def refit(
    law: Law,
    fit: Callable[[Bools], Fitted],
    x: NDArray[Any],
    t: Ints,
    fitted: dict[Spans, Fitted],
    first_level: float = _LEVEL,
) -> Fitted:
    """Scan, and fit again to what is left, until that brings nothing new. Return the last law.

    Each law is put in `fitted`, under the stretches that were left out of it.
    """
    for level in first_level, *[_LEVEL] * (_ROUNDS - 1):
        spans = _left_out(law, x, t, level)
        if spans in fitted:
            break
        is_typical = np.ones(len(x), bool)
        for start, stop in spans:
            is_typical[start:stop] = False
        law = fitted[spans] = fit(is_typical)
    return fitted[spans]


def robust_fit(fit: Callable[[Bools], Fitted], x: NDArray[Any]) -> Fitted:
    return refit(fit(typical_half(x)), fit, x, np.arange(len(x)), {})
