"""Hoeffding's trade-off between the two errors of telling two laws apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.entropy import divergence
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.laws import as_pair, batch_shape, columns, one_law
from ..core.method_of_types import every_type
from ..core.minimiser import Minimiser
from ..core.model import whole_numbers
from ..solvers.tilts import Path, chernoff_of_products, nearest_within


@dataclass(frozen=True, eq=False, repr=False)
class TradeOff(Exponent):
    """Hoeffding's curve: `value` is the best exponent under q of a test that has `rate` under p.

    Attributes
    ----------
    tilt
        The s of the minimising type, which is ∝ p^s q^(1−s).
    stein
        D(p‖q) and D(q‖p), where the curve meets its axes.
    chernoff, chernoff_tilt
        C(p, q), where the two exponents are equal, and the s there.
    """

    rate: Shaped
    tilt: Shaped
    stein: tuple[float, float]
    chernoff: float
    chernoff_tilt: float


def _rates(rate: ArrayLike) -> Floats:
    rates = np.asarray(rate, float)
    if not (rates >= 0).all():
        raise ValueError(f"rate is {rate!r:.60}; give an exponent of 0 or more, in nats")
    return rates


def _two_laws(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats]:
    p, q = as_pair(("p", "q"), p, q)
    return one_law("p", p), one_law("q", q)


def hoeffding(p: ArrayLike, q: ArrayLike, rate: ArrayLike | None = None) -> TradeOff:
    """Hoeffding's exponent: the least D(t‖q) over D(t‖p) ≤ rate. By default, the whole curve.

    >>> curve = hoeffding([0.7, 0.3], [0.3, 0.7])
    >>> print(f"{curve.value[0]:.4f} {curve.chernoff:.4f} {curve.chernoff_tilt:.1f}")
    0.3389 0.0872 0.5
    """
    p, q = _two_laws(p, q)
    with np.errstate(all="ignore"):
        pair = p[None, :, None], q[None, :, None]
        stein = float(divergence(p, q, 0)), float(divergence(q, p, 0))
        if rate is None:
            ends = np.nan_to_num(Path(*pair).at(np.array([1.0, 0.0])).from_p)
            rate = np.linspace(ends[0] * (stein[0] == np.inf), ends[1], 101)
        rates = _rates(rate)
        first, second = columns(p, rates.shape), columns(q, rates.shape)
        lower, upper, t = nearest_within(Path(first[None], second[None]), rates.ravel())
        lower[rates.ravel() >= stein[1]] = upper[rates.ravel() >= stein[1]] = 0
        balance = chernoff_of_products(*pair)
    numbers = upper.copy(), lower, upper, np.ones(len(upper), bool), rates, t.s
    value, lower, upper, convex, rates, tilt = (shaped(a.ravel(), np.shape(rate)) for a in numbers)
    minimiser = Minimiser.of_sample(t.law[0], second, np.shape(rate))
    result = TradeOff(
        "Hoeffding's exponent", value, lower, upper, convex, minimiser,
        rates, tilt, stein, balance.lower.item(), balance.s.item(),
    )  # fmt: skip
    warn_if_uncertified(result, ROUNDING)
    return result


@np.errstate(all="ignore")
def hoeffding_log_errors(
    p: ArrayLike, q: ArrayLike, rate: ArrayLike, *, n: ArrayLike
) -> tuple[Shaped, Shaped]:
    """The exact log-errors, under p and under q, of accepting p if D(type‖p) ≤ rate."""
    p, q = _two_laws(p, q)
    rates, n = _rates(rate), whole_numbers("n", n, 1, 10**9)
    shape, found = batch_shape(rate=rates.shape, n=n.shape), []
    for limit, length in np.broadcast(rates, n):
        for law, accepted in (p, False), (q, True):
            counts, logs = every_type(law, int(length))
            found.append(
                np.logaddexp.reduce(logs[(divergence(counts / length, p, 1) <= limit) == accepted])
            )
    return shaped(np.array(found[::2]), shape), shaped(np.array(found[1::2]), shape)
