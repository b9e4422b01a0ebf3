"""The τ at which a typical series rarely shows any stretch, and a stretch's p-value."""

from numbers import Real
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.model import as_integers
from ..core.roots import bisect
from .code import FITS
from .law import Law
from .search import Lengths, tau_with_choice

_EVERY = 48  # below this length, whole counts put large ripples on the tails
_RESOLVED = 10 / FITS  # the least level that the drawn errors of fit can resolve


def length_bins(shortest: int, longest: int, every: int = 0) -> Ints:
    """The lengths below `every`, and lengths a quarter apart."""
    steps = int(np.log(longest / shortest) / np.log(1.25)) + 2
    spaced = np.rint(np.geomspace(shortest, longest, steps))
    return np.union1d(spaced, range(shortest, min(every, longest))).astype(np.int64)


def sum_over_lengths(lengths: Ints, terms: Floats) -> Floats:
    """Σ over every length, taking for those between two bins the larger of their terms."""
    between = np.maximum(terms[..., 1:], terms[..., :-1]) @ (np.diff(lengths) - 1)
    return terms.sum(-1) + between


class Chance:
    """How often n typical samples show a stretch, by a union bound over codes, starts and lengths.

    Moving either end of a long stretch hardly changes it, so the share of the stretches that count
    falls like 1/l² (Siegmund and Venkatraman, Annals of Statistics 23, 1995).
    """

    def __init__(self, law: Law, n: int, lengths: Lengths, level: float = _RESOLVED) -> None:
        # For a level below those that the draws resolve, the fit is shrunk to make errors common.
        self._magnified = max(_RESOLVED / level, 1)
        quantile = NormalDist().inv_cdf
        shrinkage = (quantile(level * self._magnified / 2) / quantile(level / 2)) ** 2
        self._law = law
        self._terms = []
        for code, shortest in zip(law.codes, lengths.shortest, strict=True):
            if shortest <= (longest := min(lengths.longest, n)):
                bins = length_bins(shortest, longest, _EVERY * (code.samples == np.inf))
                weights = (n - bins + 1) * _share_apart(bins, code.parameters)
                self._terms.append(
                    (code, bins, weights, code.tails(bins, code.samples * shrinkage))
                )

    def _by_fit(self, tau: float) -> Floats:
        tau = tau_with_choice(self._law, tau)
        return sum(
            (
                sum_over_lengths(bins, weights * np.exp(tails(code.price(bins, tau))))
                for code, bins, weights, tails in self._terms
            ),
            np.zeros(1),
        )

    def of_any(self, tau: float) -> float:
        """Of any stretch at τ. Given the true law, their number is about Poisson's."""
        return float(-np.expm1(-self._by_fit(tau) * self._magnified).mean() / self._magnified)

    def tau_for(self, level: float) -> float:
        """It is never below 0."""
        low = 0.0
        high = 32.0
        while self.of_any(high) > level:
            low = high
            high = 2 * high
        return float(bisect(lambda tau: self.of_any(tau) <= level, high, low, 10))


def _share_apart(lengths: Ints, parameters: int) -> Floats:
    return 1 / (1 + (lengths - 1) / (15 + parameters)) ** 2


def check_level(false_alarm: object) -> None:
    if not (isinstance(false_alarm, Real) and 0 < float(false_alarm) < 1):
        raise ValueError(f"false_alarm is {false_alarm!r}; give a level between 0 and 1")


def default_tau(
    law: Law,
    n: int,
    false_alarm: float = 0.01,
    min_length: int | None = None,
    max_length: int = 1000,
) -> float:
    """The τ, in bits, at which n typical samples show a stretch with about that probability.

    It comes from the union bound over every start and length. For a fitted law, the bound
    is averaged over the errors that such a fit makes.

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
    check_level(false_alarm)
    lengths = Lengths.checked(law, min_length, max_length)
    n = max(int(as_integers("n", n, 1, 10**15)), lengths.shortest[0])
    return Chance(law, n, lengths, false_alarm).tau_for(false_alarm)
