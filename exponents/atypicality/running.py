"""Running the dynamic program for a law and a τ."""

import math

import numpy as np

from ..core.arrays import Floats, Ints
from .law import TIE, Encoded, Law, Segment

MOST_SUMS = 5 * 10**8


def run_program(
    series: Encoded, law: Law, tau: float, shortest: int, longest: int, every: bool = False
) -> tuple[Ints, Floats]:
    from .program import shortest_description  # Numba loads on first use

    longest = min(longest, len(series.values))
    width = series.width
    if longest * width * (width if series.code.fits_a_covariance else 1) > MOST_SUMS:
        raise ValueError(
            f"max_length times the statistics of a stretch is over {MOST_SUMS:.0e}; "
            "lower max_length, or use fewer symbols or columns"
        )
    prices = law.price(np.maximum(np.arange(longest + 1), 1), tau) + TIE
    return shortest_description(series, prices, shortest, every)


def segments(series: Encoded, law: Law, tau: float, shortest: int, longest: int) -> list[Segment]:
    from .program import trace_back

    found = trace_back(*run_program(series, law, tau, shortest, longest), series.typical)
    plain = [Segment(start, stop, (nats + TIE) / math.log(2)) for start, stop, nats in found[::-1]]
    return law.tidied(plain, series, tau, longest)
