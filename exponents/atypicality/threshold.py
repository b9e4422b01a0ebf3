"""The τ at which a typical series rarely shows any stretch."""

from numbers import Real
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.model import whole_numbers
from ..core.roots import bisect
from .law import FITS, Law

_MARGIN = 0.7  # of the level: the errors of fit are a sample, and the union bound can be tight
_RESOLVED = 10 / FITS  # the least level that the drawn errors of fit can resolve


def checked_lengths(law: Law, min_length: int | None, max_length: int) -> tuple[int, int]:
    if not isinstance(law, Law):
        raise ValueError(f"law is {law!r:.60}; give a Categorical or a Gaussian")
    shortest = law.default_min_length if min_length is None else min_length
    shortest = int(whole_numbers("min_length", shortest, law.shortest, 10**12))
    return shortest, int(whole_numbers("max_length", max_length, shortest, 10**12))


def length_bins(shortest: int, longest: int) -> Ints:
    """Every short length, and then lengths a quarter apart."""
    steps = int(np.log(longest / shortest) / np.log(1.25)) + 2
    return np.unique(np.rint(np.geomspace(shortest, longest, steps))).astype(np.int64)


def sum_over_lengths(lengths: Ints, terms: Floats) -> Floats:
    """Σ over every length, taking for those between two bins the larger of their terms."""
    between = np.maximum(terms[..., 1:], terms[..., :-1]) @ (np.diff(lengths) - 1)
    return terms.sum(-1) + between


def default_tau(
    law: Law,
    n: int,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
) -> float:
    """The τ, in bits, at which n typical samples show a stretch with probability ≤ `false_alarm`.

    It comes from the union bound over every start and length. For a fitted law, that bound is
    averaged over the errors that such a fit makes.
    """
    if not (isinstance(false_alarm, Real) and 0 < false_alarm < 1):
        raise ValueError(f"false_alarm is {false_alarm!r}; give a level between 0 and 1")
    shortest, longest = checked_lengths(law, min_length, max_length)
    n = max(int(whole_numbers("n", n, 1, 10**15)), shortest)
    lengths = length_bins(shortest, min(longest, n))
    level, samples = float(false_alarm), law.samples
    if samples < np.inf:
        # Below that level, errors as rare as `false_alarm` are made common by shrinking the fit.
        level = max(level, _RESOLVED)
        samples *= (NormalDist().inv_cdf(level / 2) / NormalDist().inv_cdf(false_alarm / 2)) ** 2
    bound = law.tail_bound(lengths, samples)

    def too_low(tau: float) -> bool:
        union = sum_over_lengths(
            lengths, (n - lengths + 1) * np.exp(bound(law.price(lengths, tau)))
        )
        return np.minimum(union * level / false_alarm, 1).mean() > _MARGIN * level

    low, high = 0.0, 32.0
    while too_low(high):
        low, high = high, 2 * high
    return float(bisect(lambda tau: not too_low(tau), high, low, 10))
