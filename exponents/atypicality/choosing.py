"""Choosing the typical law of a series, by the length of its whole description.

The robust fit is run from the typical half, and from the whole series. Each law that it passes
through describes the series, with the stretches that it left out in codes of their own. The
shortest description wins, so a heavy tail or a slow excursion is left out only if that pays.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, Ints
from ..core.progress import ticking
from ..reading.series import series_of_frame
from .cycle import periods
from .law import Chosen, Law
from .margins import resolution
from .markov import Markov, alphabet_and_codes
from .robust import Spans, beyond_a_gap, left_out, outside, refit, spans_of, typical_half
from .samples import as_numbers, holds_symbols, names_of
from .search import is_gap
from .serial import Serial

_FEWEST = 10  # samples
_MOST_NUMBERS = 16_000  # a longer series is fitted on blocks from all over it
_MOST_SYMBOLS = 240_000
_BLOCKS = 8
_EVEN_ODDS = 0.5  # the level of the first scan by a law that may have absorbed the stretches
_FEW_VALUES = 16  # numbers that take so few may be described better as symbols


def _shortest(
    whole: Chosen, starts: Sequence[Law], fit: Callable[[Bools], Chosen], x: NDArray[Any], t: Ints
) -> Chosen:
    """The law of the shortest description."""
    candidates: dict[Spans, Chosen] = {(): whole}
    refit(whole, fit, x, t, candidates, _EVEN_ODDS)
    if x.ndim == 2 and (is_spike := beyond_a_gap(x)).any():
        candidates[spans_of(is_spike)] = fit(~is_spike)
    for start in starts:
        refit(start, fit, x, t, candidates)

    def length(spans: Spans) -> float:
        law = candidates[spans]
        total = law.length - math.lgamma(len(spans) + 1)  # their order need not be said
        for start, stop in spans:
            stretch = x[start:stop], t[start:stop]
            total += law.length_of_ends(stop - start)
            total += min(law.own_length(*stretch), law.typical_length(*stretch))
        return total

    return candidates[min(candidates, key=length)]


def _blocks(x: NDArray[Any], most: int, gap: float) -> tuple[NDArray[Any], Ints]:
    """So many samples at most, with a gap where a block starts; and their times."""
    if len(x) <= most:
        return x, np.arange(len(x))
    filled = np.flatnonzero(~is_gap(x))
    size = most // _BLOCKS
    starts = np.linspace(0, max(len(filled) - size, 0), _BLOCKS, dtype=int)
    t = np.unique(filled.take(starts[:, None] + np.arange(size), mode="clip"))
    x = x[t]
    x[1:][np.diff(t) > 1] = gap
    return x, t


def _for_symbols(series: Any) -> Chosen:
    symbols, codes = alphabet_and_codes(series)
    codes, t = _blocks(codes, _MOST_SYMBOLS, -1)
    fit = partial(Markov.fit, symbols, codes)
    return _shortest(fit(codes >= 0), [fit(typical_half(codes))], fit, codes, t)


def _may_be_symbols(x: Floats) -> bool:
    """Whether the values are few, and about evenly spaced. As a symbol, a spike is merely rare."""
    values = np.unique(x[~np.isnan(x)])
    if not 2 <= len(values) <= _FEW_VALUES:
        return False
    return bool(np.diff(values).max() <= 10 * np.diff(values).min())


def _for_numbers(
    x: Floats, t: Ints, names: list[str] | None, cycles: list[list[float | None]]
) -> Chosen:
    steps = [resolution(column[~np.isnan(column)]) for column in x.T]
    whole = Serial.fit(x, t, names, steps, cycles, np.ones(len(x), bool))
    # A cycle that pays on the whole series is kept, or its peaks might pass for stretches.
    pairs = zip(whole.columns, cycles, strict=True)
    cycles = [[column.cycle.period] if column.cycle else tried for column, tried in pairs]
    fit = partial(Serial.fit, x, t, names, steps, cycles)
    law = _shortest(whole, whole.plain(x, t), fit, x, t)
    assert isinstance(law, Serial)
    # The law may have been fitted to a stretch too, and a change is told against the rest.
    is_typical = outside(left_out(law, x, t), len(x))
    typical = np.where(is_typical[:, None], x, np.nan)
    if x.shape[1] == 1 and _may_be_symbols(x):
        is_usual = is_typical & np.isin(x[:, 0], x[typical_half(x)])
        chain = Markov.fit(*alphabet_and_codes(x), is_usual)
        usual = np.where(is_usual[:, None], x, np.nan)
        are_bits = len(chain.symbols) == len(np.unique(x[is_usual])) == 2
        if are_bits or (chain.order and chain.length < law.typical_length(usual, t)):
            return chain
    return law.with_moments_of(typical, t)


def law_for(series: Any) -> Law:
    """`fit`, for a series that has no columns but its data."""
    if holds_symbols(series):
        return _for_symbols(series)
    names = names_of(series)
    x = as_numbers("the series", series, gaps=True)
    if (sizes := np.count_nonzero(~np.isnan(x), axis=0)).min() < _FEWEST:
        raise ValueError(
            f"column {(names or range(len(sizes)))[sizes.argmin()]} has {sizes.min()} samples, "
            f"and choosing a law takes at least {_FEWEST}"
        )
    cycles = [[None, *periods(column)] for column in x.T]
    x, t = _blocks(x, _MOST_NUMBERS, np.nan)
    return _for_numbers(x, t, names, cycles)


@ticking("Fitting")
def fit(x: Any, *, label: Any = None, columns: Sequence[Any] | None = None) -> Law:
    """The typical law that, with its atypical stretches, describes a series most briefly.

    For numbers, each column may have a cycle, serial dependence, a variance that wanders, and a
    margin that is normal, heavy-tailed, skewed, or one of counts. For symbols it is a Markov law of
    order 0, 1 or 2.

    Parameters
    ----------
    x
        Numbers, or a row of them a sample; or symbols: text, or whole numbers that are all 0 or
        1. NaN and None are gaps. About half of the samples must be typical.
    label, columns
        As in `scan`.

    Returns
    -------
    Law
        For `scan`. It prints as a line on what was chosen. A cycle counts from the first sample.

    References
    ----------
    E. Sabeti and A. Høst-Madsen, "Atypicality for Vector Gaussian Models", 2015.

    Examples
    --------
    >>> fit(np.random.default_rng(0).poisson(2, 1000))
    Poisson counts, no serial dependence
    """
    read = series_of_frame(x, label, columns)
    return law_for(x if read is None else read.values)
