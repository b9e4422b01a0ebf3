"""The scan."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ..core.progress import ticking
from ..reading.roles import Usage
from ..reading.series import ABSENT, series_of_frame
from .categorical import Categorical
from .choosing import fit
from .gaussian import Gaussian
from .law import Law, Segment
from .running import segments
from .threshold import checked_lengths, default_tau


class Segments(list[Segment]):
    """A list. If the series was a data frame, `usage` says which of its columns were read."""

    usage: Usage | None = None

    def __repr__(self) -> str:
        return super().__repr__() + ("" if self.usage is None else f"\n{self.usage}")


def check_tau(tau: object) -> None:
    if not (isinstance(tau, Real) and np.isfinite(float(tau))):
        raise ValueError(f"tau is {tau!r:.60}; give a number of bits")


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
    """The disjoint stretches of greatest total saving, in order.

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
        The lengths allowed. A longer change comes out as several stretches that touch. The
        default minimum is 1, or 2d + 8 for the codes that fit a covariance.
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
    read = series_of_frame(x, label, columns)
    if read is None:
        return Segments(_scan(x, law, tau, false_alarm, min_length, max_length))
    if isinstance(law, Categorical | Gaussian):
        read = read.take(np.flatnonzero(read.rows != ABSENT))
    found = Segments()
    for start, stop, bits in _scan(read.values, law, tau, false_alarm, min_length, max_length):
        first, last = sorted(read.first_and_last(start, stop))
        found.append(Segment(first, last + 1, bits))
    found.sort()
    found.usage = read.usage
    return found


def _scan(
    x: Any,
    law: Law | None,
    tau: float | None,
    false_alarm: float,
    min_length: int | None,
    max_length: int,
) -> list[Segment]:
    law = fit(x, columns=getattr(x, "columns", None)) if law is None else law
    shortest, longest = checked_lengths(law, min_length, max_length)
    law = law.covering(x)
    series = law.encode(x)
    n = len(series.values)
    if n < shortest:
        raise ValueError(f"the series has {n} samples, and a stretch needs at least {shortest}")
    if tau is None:
        tau = default_tau(law, n, false_alarm, shortest, longest)
    check_tau(tau)
    return segments(series, law, tau, shortest, longest)
