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
    """From the block whose nearest half are nearest, as in least median of squares.

    Both level and spread count, in units of the median spread.
    """
    means = np.array([block.mean(0) for block in blocks])
    spreads = np.array([block.std(0) for block in blocks])
    usual = np.median(spreads, axis=0)
    unit = np.where(usual > 0, usual, spreads.max(0) + means.std(0) + 1e-300)
    features = np.hstack([means / unit, spreads / unit])
    distances = ((features[:, None] - features) ** 2).sum(2)
    return distances[np.quantile(distances, 0.5, axis=1, method="lower").argmin()]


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


def beyond_a_gap(x: Floats) -> Bools:
    """The samples beyond the widest gap among the furthest 2%, if that is a factor of 1.5.

    Several spikes hide each other, since each makes the tail that is fitted to the others heavy.
    """
    deviations = np.abs(x - np.nanmedian(x, axis=0))
    distances = np.nan_to_num(deviations / (np.nanmean(deviations, axis=0) + 1e-300)).max(1)
    furthest = -np.sort(-distances)[: len(x) // 50 + 2] + 1e-300
    ratios = furthest[:-1] / furthest[1:]
    ratios[0] = 1  # one spike cannot hide
    return (distances >= furthest[ratios.argmax()]) & (ratios.max() > 1.5)


def spans_of(is_inside: Bools) -> Spans:
    edges = np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def outside(spans: Spans, n: int) -> Bools:
    is_outside = np.ones(n, bool)
    for start, stop in spans:
        is_outside[start:stop] = False
    return is_outside


def left_out(law: Law, x: NDArray[Any], t: Ints, level: float = _LEVEL) -> Spans:
    """Its stretches; but if they would fill the series, those that save most a sample."""
    most = _MOST_ATYPICAL * np.count_nonzero(~is_gap(x))
    found = stretches(law, x, t, default_tau(law, len(x), level), Lengths.checked(law), most)
    found.sort(key=lambda s: -s.bits / (s.stop - s.start))
    covered = np.cumsum([s.stop - s.start for s in found])
    room = covered.searchsorted(most)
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
        spans = left_out(law, x, t, level)
        if spans in fitted:
            break
        law = fitted[spans] = fit(outside(spans, len(x)))
    return fitted[spans]


def robust_fit(fit: Callable[[Bools], Fitted], x: NDArray[Any]) -> Fitted:
    return refit(fit(typical_half(x)), fit, x, np.arange(len(x)), {})
