"""The scan."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from .law import TIE, Code, Encoded, Law
from .threshold import checked_lengths, default_tau

MOST_SUMS = 5 * 10**8


class Segment(NamedTuple):
    """The samples from `start` up to, but not including, `stop`, and the bits that they save."""

    start: int
    stop: int
    bits: float


def check_tau(tau: object) -> None:
    if not (isinstance(tau, Real) and np.isfinite(float(tau))):
        raise ValueError(f"tau is {tau!r:.60}; give a number of bits")


def run_program(
    series: Encoded, law: Law, tau: float, shortest: int, longest: int, every: bool = False
) -> tuple[Ints, Floats]:
    from .program import shortest_description  # Numba loads on first use

    code, values, _, width = series
    longest = min(longest, len(values))
    if longest * width * (width if code > Code.MEAN else 1) > MOST_SUMS:
        raise ValueError(
            f"max_length times the statistics of a stretch is over {MOST_SUMS:.0e}; "
            "lower max_length, or use fewer symbols or columns"
        )
    prices = law.price(np.maximum(np.arange(longest + 1), 1), tau) + TIE
    return shortest_description(series, prices, shortest, every)


def scan(
    x: Any,
    law: Law,
    tau: float | None = None,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
) -> list[Segment]:
    """The disjoint stretches of greatest total saving, in order.

    Parameters
    ----------
    x
        The series: symbols for a `Categorical` law, and a number or a row of numbers a sample
        for a `Gaussian` one. It may have no gaps.
    tau, false_alarm
        The price of a stretch's start, in bits. By default it is set so that a wholly typical
        series of this length shows any stretch with probability at most `false_alarm`.
    min_length, max_length
        The lengths allowed. A longer change comes out as several stretches that touch. The
        default minimum is 1, or 2d + 8 for the codes that fit a covariance.
    """
    from .program import trace_back

    shortest, longest = checked_lengths(law, min_length, max_length)
    law = law.covering(x)
    series = law.encode(x)
    n = len(series.values)
    if n < shortest:
        raise ValueError(f"the series has {n} samples, and a stretch needs at least {shortest}")
    if tau is None:
        tau = default_tau(law, n, false_alarm, shortest, longest)
    check_tau(tau)
    found = trace_back(*run_program(series, law, tau, shortest, longest), series.typical)
    return [
        Segment(start, stop, (nats + TIE) / math.log(2)) for start, stop, nats in reversed(found)
    ]
