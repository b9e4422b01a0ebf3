"""The τ at which a typical series rarely shows any stretch."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from numbers import Real
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.model import as_integers
from ..core.roots import bisect
from .law import FITS, Law, Segment, TailBound
from .running import segments

_MARGIN = 0.8  # of the level: the clumping and the errors of fit are both sampled
_EVERY = 48  # below this length, whole counts put large ripples on the tails
_CLUMPS = 80  # simulated stretches, from which the bound's excess is measured
_CROWDED = 0.1  # of the samples
_RESOLVED = 10 / FITS  # the least level that the drawn errors of fit can resolve


def checked_lengths(law: Law, min_length: int | None, max_length: int) -> tuple[int, int]:
    if not isinstance(law, Law):
        raise ValueError(f"law is {law!r:.60}; give a Categorical, a Gaussian, or what fit returns")
    shortest = law.default_min_length if min_length is None else min_length
    shortest = int(as_integers("min_length", shortest, law.shortest, 10**12))
    return shortest, int(as_integers("max_length", max_length, shortest, 10**12))


def length_bins(shortest: int, longest: int, every: int = 0) -> Ints:
    """The lengths below `every`, and lengths a quarter apart."""
    steps = int(np.log(longest / shortest) / np.log(1.25)) + 2
    spaced = np.rint(np.geomspace(shortest, longest, steps))
    return np.union1d(spaced, range(shortest, min(every, longest))).astype(np.int64)


def sum_over_lengths(lengths: Ints, terms: Floats) -> Floats:
    """Σ over every length, taking for those between two bins the larger of their terms."""
    between = np.maximum(terms[..., 1:], terms[..., :-1]) @ (np.diff(lengths) - 1)
    return terms.sum(-1) + between


def _union(law: Law, bound: TailBound, lengths: Ints, weights: Floats, tau: float) -> Floats:
    return sum_over_lengths(lengths, weights * np.exp(bound(law.price(lengths, tau))))


def _apart(law: Law, lengths: Ints) -> Floats:
    """The share of stretches that are not near copies of each other. Moving either end of a long
    one hardly changes it, so that share falls like 1/l² (Siegmund and Venkatraman, 1995)."""
    return 1 / (1 + lengths / (15 + law.parameters + law.reach)) ** 2


@dataclass(frozen=True)
class _Null:
    shape: Hashable
    law: Law = field(compare=False)


@lru_cache(maxsize=256)
def _clumping(null: _Null, shortest: int, longest: int) -> float:
    """The stretches that a typical series shows, over the union bound on them.

    The bound counts a stretch again for each of its neighbours, and its terms are often loose. The
    ratio changes only slowly with τ, so it is measured at a τ low enough to show some stretches.
    """
    law = null.law
    lengths = length_bins(shortest, longest, _EVERY)
    least = 1 if law.reach else 2  # for single samples that stand alone, the bound is tight
    briefest = min(max(shortest, least), longest)
    series = law.simulated(law.trial_length // (1 + law.parameters // 8), np.random.default_rng(0))
    bound = law.tails(lengths, np.inf)
    weights = (lengths >= least) * len(series.values) * _apart(law, lengths)

    def expected(tau: float) -> float:
        return _union(law, bound, lengths, weights, tau).item()

    def rarer_than(aim: float, tau: float) -> bool:
        return expected(tau) < aim

    def crowded(found: list[Segment]) -> bool:
        """Stretches that fill the series hide each other, as short ones do at a low τ."""
        return sum(s.stop - s.start for s in found) > _CROWDED * len(series.values)

    for aim in _CLUMPS * 4.0 ** np.arange(2, 7, 2):
        tau = lowest = float(bisect(partial(rarer_than, aim), 100.0, 0.0, 9))
        while crowded(found := segments(series, law, tau, briefest, longest)):
            tau += max(np.median([s.bits for s in found]), 0) + 0.3
        bits = np.sort([s.bits for s in found if s.stop >= s.start + least])[::-1]
        if len(bits) > _CLUMPS or lowest < 0.5 or tau > lowest:
            break
    more = bits[_CLUMPS] + 1e-6 if len(bits) > _CLUMPS else 0.0  # ties fall on one side, in both
    ratios: list[float] = [(np.count_nonzero(bits > more) + 3) / max(expected(tau + more), 1)]
    # Rare symbols are all found at some τ, below which only the bound goes on rising.
    for k in 8, 16, 32:
        ratios += [(k - 2.3 * k**0.5) / max(expected(tau + last), 1) for last in bits[k - 1 : k]]
    return min(max(ratios), 10)


def default_tau(
    law: Law,
    n: int,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
) -> float:
    """The τ, in bits, at which n typical samples show a stretch with about that probability.

    It comes from the union bound over every start and length, less that bound's excess in a
    simulation. For a fitted law, the bound is averaged over the errors that such a fit makes.

    Parameters
    ----------
    law, false_alarm, min_length, max_length
        As in `scan`.
    n
        The length of the series.

    Returns
    -------
    float

    Examples
    --------
    >>> from exponents.atypicality import Categorical
    >>> round(default_tau(Categorical([0.5, 0.5]), 1000))
    10
    """
    if not (isinstance(false_alarm, Real) and 0 < false_alarm < 1):
        raise ValueError(f"false_alarm is {false_alarm!r}; give a level between 0 and 1")
    shortest, longest = checked_lengths(law, min_length, max_length)
    n = max(int(as_integers("n", n, 1, 10**15)), shortest)
    lengths = length_bins(shortest, min(longest, n), _EVERY * (law.samples == np.inf))
    level = float(false_alarm)
    samples = law.samples
    if samples < np.inf:
        # Below that level, errors as rare as `false_alarm` are made common by shrinking the fit.
        level = max(level, _RESOLVED)
        samples *= (NormalDist().inv_cdf(level / 2) / NormalDist().inv_cdf(false_alarm / 2)) ** 2
    bound = law.tails(lengths, samples)
    excess = _clumping(_Null(law.shape, law.exact), shortest, max(int(lengths[-1]), shortest))
    weights = (n - lengths + 1) * np.where(
        (lengths > 1) | (law.reach > 0), np.minimum(excess * _apart(law, lengths), 1), 1
    )

    def too_low(tau: float) -> bool:
        union = _union(law, bound, lengths, weights, tau)
        return np.minimum(union * level / false_alarm, 1).mean() > _MARGIN * level

    low = 0.0
    high = 32.0
    while too_low(high):
        low = high
        high = 2 * high
    return float(bisect(lambda tau: not too_low(tau), high, low, 10))
