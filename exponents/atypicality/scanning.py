"""The scan, and the ranking of stretches."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from ..core.model import as_integers
from ..core.progress import ticking
from ..reading.series import ABSENT, series_of_frame
from .categorical import Categorical
from .choosing import law_for
from .gaussian import Gaussian
from .law import Law
from .search import Lengths, Stretch, stretches
from .segments import Segment, Segments
from .threshold import Chance, check_level

_NEAR = 10  # samples
_LEVEL_OF_THE_NEXT = 0.99  # at its τ, a typical series shows −log 0.01, or about five, stretches
_LOWEST_TAU = 20  # bits below 0


def check_tau(tau: object) -> None:
    if not (isinstance(tau, Real) and np.isfinite(float(tau))):
        raise ValueError(f"tau is {tau!r:.60}; give a number of bits")


class Scan:
    """A series, a law and a τ, ready to give stretches. A frame's columns are all data here."""

    def __init__(
        self,
        series: Any,
        law: Law | None,
        tau: float | None = None,
        false_alarm: float = 0.01,
        min_length: int | None = None,
        max_length: int = 1000,
    ) -> None:
        check_level(false_alarm)
        law = law_for(series) if law is None else law
        self.law = law.covering(series) if isinstance(law, Law) else law
        self.lengths = Lengths.checked(self.law, min_length, max_length)
        self.x = self.law.prepared(series)
        n = len(self.x)
        if n < self.lengths.shortest[0]:
            raise ValueError(
                f"the series has {n} samples, and a stretch needs {self.lengths.shortest[0]}"
            )
        self.false_alarm = false_alarm
        self.tau = self.chance.tau_for(false_alarm) if tau is None else tau
        check_tau(self.tau)

    @cached_property
    def chance(self) -> Chance:
        return Chance(self.law, len(self.x), self.lengths, self.false_alarm)

    def _at(self, tau: float) -> list[Stretch]:
        """Those found at this τ, with their savings at the scan's own."""
        found = stretches(self.law, self.x, np.arange(len(self.x)), tau, self.lengths)
        return [stretch._replace(bits=stretch.bits + tau - self.tau) for stretch in found]

    def _segment(self, stretch: Stretch) -> Segment:
        start, stop, bits, code = stretch
        segment = Segment(start, stop, bits)
        segment.change = self.law.in_words(self.x[start:stop], start, code)
        segment.p_value = self.chance.of_any(self.tau + min(bits, 2000))
        return segment

    def passing(self) -> list[Segment]:
        return list(map(self._segment, self._at(self.tau)))

    def _are_one_change(self, first: Stretch, second: Stretch) -> bool:
        """Whether one stretch over both would save more, were it not for `max_length`."""
        if second.start - first.stop > _NEAR:
            return False
        both = np.arange(first.start, second.stop)
        as_one = stretches(self.law, self.x[both], both, self.tau, Lengths([len(both)], len(both)))
        return sum(stretch.bits for stretch in as_one) > first.bits + second.bits

    def _whole_changes(self, found: list[Stretch]) -> list[Stretch]:
        """For a law with one code, whose stretches are exactly the program's, and never joined."""
        kept = found[:1]
        for before, stretch in pairwise(found):
            if self._are_one_change(before, stretch):
                whole = kept.pop()
                stretch = stretch._replace(start=whole.start, bits=whole.bits + stretch.bits)
            kept.append(stretch)
        return kept

    def ranked(self, top: int, more: int = 0) -> list[Segment]:
        """Every stretch that passes, best first, and then the best that do not.

        Enough of the latter follow to make `top` in all, and at least `more` of them.
        """
        found = self._at(self.tau)
        if len(self.law.codes) == 1:
            found = self._whole_changes(found)
        wanted = max(top, len(found) + more)
        is_claimed = np.zeros(len(self.x), bool)
        reach = self.law.reach
        first_tau = min(self.tau - 1, self.chance.tau_for(_LEVEL_OF_THE_NEXT))
        # Each 3 bits bring about 8 times as many. Far below 0, every sample would be a stretch.
        for tau in np.arange(first_tau, -_LOWEST_TAU, -3).tolist():
            if len(found) >= wanted:
                break
            for start, stop, _, _ in found:
                is_claimed[max(start - reach, 0) : stop + reach] = True
            at_tau = self._at(tau)
            new = [s for s in at_tau if not is_claimed[s.start : s.stop].any()]
            found += [s._replace(bits=min(s.bits, 0.0)) for s in new]
            covered = sum(s.stop - s.start for s in at_tau) / len(self.x)
            if covered > 0.99:  # a lower τ has no samples left to claim
                break
        found.sort(key=lambda stretch: -stretch.bits)
        return list(map(self._segment, found[:wanted]))


def _in_own_rows(
    x: Any,
    law: Law | None,
    label: Any,
    columns: Sequence[Any] | None,
    run: Callable[[Any], list[Segment]],
) -> Segments:
    """Run a scan on the data of x. If that is a frame, give the stretches by its rows."""
    read = series_of_frame(x, label, columns)
    if read is None:
        return Segments(run(x))
    if isinstance(law, Categorical | Gaussian):  # to which the times are nothing
        read = read.take(np.flatnonzero(read.rows != ABSENT))
    found = Segments()
    for segment in run(read.values):
        first, last = sorted(read.first_and_last(segment.start, segment.stop))
        found.append(segment.moved(first, last + 1))
    found.usage = read.usage
    return found


@ticking("Scanning")
def scan(
    x: Any,
    law: Law | None = None,
    tau: float | None = None,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
    *,
    label: Any = None,
    columns: Sequence[Any] | None = None,
) -> Segments:
    """The atypical stretches, in order. They are disjoint, and chosen for their saving.

    Parameters
    ----------
    x
        The series: symbols, or a number or a row of numbers a sample.
    law
        The typical law. By default `fit(x)`, for which NaN and None are gaps that keep their
        places. A `Categorical` or a `Gaussian` takes no gaps.
    tau, false_alarm
        The price of a stretch's start, in bits. By default it is set so that a wholly typical
        series of this length shows any stretch with a probability of about `false_alarm`.
    min_length, max_length
        The lengths that a code may take. With a `Categorical` or a `Gaussian`, a longer change
        comes out as several stretches; a law from `fit` joins those. The default minimum is 1, or
        2d + 8 for the codes that fit a covariance.
    label, columns
        Of a data frame: the column of times, and those that hold the data.

    Returns
    -------
    list of Segment

    References
    ----------
    E. Sabeti and A. Høst-Madsen, "Atypicality for Vector Gaussian Models", 2015.

    Examples
    --------
    >>> x = np.random.default_rng(0).poisson(2, 1000)
    >>> x[300:340] += 9
    >>> scan(x)
    [Segment(start=300, stop=340, bits=...)]
    """
    setting = law, tau, false_alarm, min_length, max_length
    found = _in_own_rows(x, law, label, columns, lambda data: Scan(data, *setting).passing())
    found.sort()
    return found


@ticking("Scanning")
def rank(
    x: Any,
    law: Law | None = None,
    top: int = 10,
    *,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
    label: Any = None,
    columns: Sequence[Any] | None = None,
) -> Segments:
    """The disjoint stretches of greatest saving, best first, whether or not they pass the level.

    A change that lasts beyond `max_length` is one stretch.

    Parameters
    ----------
    x, law, false_alarm, min_length, max_length, label, columns
        As in `scan`. A stretch's `bits` are positive if it passes the level.
    top
        How many.

    Returns
    -------
    list of Segment

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> x[300:340] += 3
    >>> [found.p_value < 0.01 for found in rank(x, top=3)]
    [True, False, False]
    """
    top = int(as_integers("top", top, 1, 10**9))
    setting = law, None, false_alarm, min_length, max_length
    return _in_own_rows(x, law, label, columns, lambda data: Scan(data, *setting).ranked(top)[:top])
