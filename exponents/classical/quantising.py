"""Two laws on the real line, put on K symbols.

The quantiser of greatest B cuts the likelihood ratio (Tsitsiklis, 1993). So the line is cut into
thin slices, which are sorted by that ratio, and a dynamic program groups them into K runs. The
slices beside each boundary are then made thinner, and the boundaries are moved again.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import TINY, Floats, Ints
from ..core.model import as_integers
from ..core.progress import ticking
from .line import LineLaw
from .quantiles import cells_of_equal_mass

MOST_SYMBOLS = 1000

_WINDOW = np.arange(-12, 13)  # the moves that each boundary may make in one pass, in strides
_ZOOMS = 3
_THINNER = 24


@dataclass(frozen=True, eq=False)
class Quantised:
    """A pair on K symbols.

    Attributes
    ----------
    mu, pi
        The laws of the symbols. `mu` is None if it was not given.
    cuts, runs
        The symbol is `runs[i]` from just above `cuts[i − 1]` up to `cuts[i]`.
    """

    mu: Any
    pi: Floats
    cuts: Floats
    runs: Ints

    def symbols(self, x: ArrayLike) -> Ints:
        """The symbol, from 0 to K − 1, of each number."""
        if np.isnan(x := np.asarray(x, float)).any():
            raise ValueError("x has NaN, which has no symbol; drop the gaps")
        return self.runs[self.cuts.searchsorted(x)]


def _best_ends(mu: Floats, pi: Floats, ends: Ints, stride: int) -> Ints:
    """Move the ends of the runs of sorted slices, all at once, for the least Σ √(μπ)."""
    before = np.append(0, mu.cumsum())
    after = np.append(pi[::-1].cumsum()[::-1], 0)
    best = np.inf
    while stride:
        places = np.clip(ends[:, None] + stride * _WINDOW, 0, len(mu))
        places = np.vstack([0 * _WINDOW, places, len(mu) + 0 * _WINDOW])
        left = places[:-1, :, None]
        right = places[1:, None]
        overlaps = np.sqrt((before[right] - before[left]) * (after[left] - after[right]))
        overlaps[right < left] = np.inf
        for k in range(1, len(overlaps)):
            overlaps[k] += overlaps[k - 1].min(0)[:, None]
        choice = 0
        ends = ends.copy()
        for k in reversed(range(len(ends))):
            ends[k] = places[k + 1, choice := int(overlaps[k + 1, :, choice].argmin())]
        # A stride stays for as long as it gains and its moves reach far.
        far = np.abs(ends - places[1:-1, len(_WINDOW) // 2]).max() > stride * _WINDOW[-1] // 2
        least = overlaps[-1].min()
        stride = stride if far and least < best * (1 - 1e-15) else (stride + 2) // 4
        best = least
    return ends


def _first_ends(mu: Floats, pi: Floats, ratios: Floats, K: int) -> Ints:
    """Where the ends lie as K grows: their density is the cube root of that of the loss."""
    steps = np.minimum(np.gradient(ratios), 2)
    shares = np.cumsum(np.cbrt(np.sqrt(mu * pi) * steps**2) + 1e-300)
    return shares.searchsorted(shares[-1] * np.arange(1, K) / K) + 1


def _by_level(mu: Floats, pi: Floats, ratios: Floats, K: int) -> Ints | None:
    """A symbol for each level of the log-ratio, if K levels lose nothing, as for uniform laws.

    A thin slice's ratio is mostly rounding, so it takes that of the nearest thick one.
    """
    thick = np.flatnonzero(np.minimum(mu, pi) > 1e-5)
    if len(thick):
        nearest = np.rint(np.interp(np.arange(len(mu)), thick, np.arange(len(thick)))).astype(int)
        ratios = np.where(mu * pi > 0, ratios[thick[nearest]], ratios)
    levels, symbols = np.unique(ratios.round(8), return_inverse=True)
    overlap = np.sqrt(np.bincount(symbols, mu) * np.bincount(symbols, pi)).sum()
    least = np.sqrt(mu * pi).sum()
    loses_nothing = overlap - least <= 1e-9 * least * (1 - least) + 1e-15 * least
    return symbols if len(levels) <= K and loses_nothing else None


def _for_every_slice(symbols: Ints, reached: Ints, slices: int) -> Ints:
    """From the symbols of the slices that have mass. Any other goes with the one before it."""
    return symbols[np.maximum(reached.searchsorted(np.arange(slices), "right") - 1, 0)]


def _optimal(mu: LineLaw, pi: LineLaw, K: int) -> tuple[Floats, Ints]:
    """Cuts, and the symbol of each slice."""
    cuts = np.union1d(mu.landmarks(300 + 4 * K), pi.landmarks(300 + 4 * K))
    thresholds = None
    whole = mu.discrete and not (cuts % 1).any()
    for zooms_left in reversed(range(1 + _ZOOMS * (whole or not mu.discrete))):
        a = mu.masses(cuts)
        b = pi.masses(cuts)
        ratios = (np.log(np.maximum(a, TINY)) - np.log(np.maximum(b, TINY))).round(9)
        ratios = np.where(a * b > 0, ratios, 800 * np.sign(ratios))
        order = np.flatnonzero(a + b > 0)
        if (
            thresholds is None
            and (exact := _by_level(a[order], b[order], ratios[order], K)) is not None
        ):
            return cuts, _for_every_slice(exact, order, len(cuts) + 1)
        order = order[np.argsort(ratios[order], kind="stable")]
        a = a[order]
        b = b[order]
        levels = ratios[order]
        if len(order) <= K:
            ends = np.arange(1, len(order))
            break
        if thresholds is None:
            ends = _best_ends(a, b, _first_ends(a, b, levels, K), len(order) // (4 * K + 16) + 1)
        else:
            ends = _best_ends(a, b, levels.searchsorted(thresholds), 2)
        thresholds = np.convolve(np.pad(levels, 1, "edge"), [0.5, 0.5], "valid")[ends]
        near = np.unique(order.take(ends[:, None] + np.arange(-4, 4), mode="clip"))
        near = near[(near > 0) & (near < len(cuts))]
        if zooms_left:
            finer = np.linspace(cuts[near - 1], cuts[near], _THINNER + 1)[1:-1].ravel()
            cuts = np.union1d(cuts, np.floor(finer) if whole else finer)
    symbols = ends.searchsorted(np.arange(len(order)), "right")
    return cuts, _for_every_slice(symbols[np.argsort(order)], np.sort(order), len(cuts) + 1)


def _quantiles(pi: LineLaw, K: int) -> tuple[Floats, Ints]:
    """Cuts, and the symbol of each slice. A value of half a symbol's mass is a symbol by itself."""
    if not pi.discrete:
        return pi.ppf(np.arange(1, K) / K), np.arange(K)
    cuts = pi.landmarks(300 + 40 * K)
    masses = pi.masses(cuts)
    reached = np.flatnonzero(masses > 0)
    masses = masses[reached]
    is_among_heaviest = np.argsort(-masses).argsort() < K - 1
    is_atom = is_among_heaviest & (masses > 1 / (2 * K))
    symbols = cells_of_equal_mass(masses, is_atom, K - int(is_atom.sum()))
    return cuts, _for_every_slice(np.minimum(symbols, K - 1), reached, len(cuts) + 1)


@ticking("Quantising")
@np.errstate(all="ignore")
def quantise(
    mu: Any, pi: Any, K: int, how: Literal["optimal", "quantiles"] = "optimal"
) -> Quantised:
    """Put two laws of `scipy.stats` on K symbols.

    Parameters
    ----------
    mu, pi
        Both continuous, or both discrete.
    K
        The number of symbols. Some have no probability if the laws cannot use so many.
    how
        "optimal" cuts the likelihood ratio for the greatest B(μ, π), so a symbol need not be an
        interval. "quantiles" cuts π into equal parts, of which an atom has its own,
        and `mu` may be None.

    Returns
    -------
    Quantised

    References
    ----------
    J. N. Tsitsiklis, "Extremal properties of likelihood-ratio quantizers", IEEE Transactions on
    Communications 41(4), 1993.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> pair = quantise(norm(0, 2), norm(0, 1), 2)
    >>> pair.cuts.round(2), pair.symbols([-3, 0, 3])
    (array([-1.99,  1.99]), array([1, 0, 1]))
    """
    if how not in ("optimal", "quantiles"):
        raise ValueError(f"how is {how!r:.60}; give 'optimal' or 'quantiles'")
    K = int(as_integers("K", K, 2, MOST_SYMBOLS))
    typical = LineLaw("pi", pi)
    outlying = typical if mu is None and how == "quantiles" else LineLaw("mu", mu)
    if outlying.discrete != typical.discrete:
        raise ValueError("one law is discrete and one continuous, so one sample tells them apart")
    is_shifted = typical.discrete and (outlying.median - typical.median) % 1 > 0
    if is_shifted and not pi.pmf(outlying.landmarks(300)).any():
        raise ValueError("the laws have no value in common, so one sample tells them apart")
    if how == "optimal":
        cuts, symbols = _optimal(outlying, typical, K)
    else:
        cuts, symbols = _quantiles(typical, K)
    changes = np.flatnonzero(np.diff(symbols))
    cuts = cuts[changes]
    runs = symbols[np.append(changes, -1)]
    a, b = (np.bincount(runs, law.masses(cuts), K) for law in (outlying, typical))
    return Quantised(None if mu is None else a, np.asarray(b, float), cuts, runs)
