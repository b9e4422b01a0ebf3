"""The classical results that the paper leans on, each with its exact probability at a finite n."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Shaped, shaped
from .entropy import divergence
from .exponent import Exponent, warn_if_uncertified
from .laws import as_law, as_pair, batch_shape, columns
from .method_of_types import every_type
from .minimiser import Minimiser
from .model import whole_numbers
from .solvers.projection import i_projection
from .solvers.tilts import Path, chernoff_of_products, nearest_within

_ROUNDING = "it is at the limit of double precision"


def _sample(types: Floats, sources: Floats, shape: tuple[int, ...]) -> Minimiser:
    """The minimiser of a result about one sample, from arrays of shape (K, points)."""
    ones = np.ones((*shape, 1), np.int64)
    types, sources = (a.T.reshape(*shape, 1, len(a)) for a in (types, sources))
    return Minimiser(("sample",), ones, types, sources, -ones)


def _one_law(name: str, law: Floats) -> Floats:
    if law.ndim != 1:
        raise ValueError(f"{name} has shape {law.shape}; give one law here")
    return law


def _constraints(
    p: ArrayLike, f: ArrayLike, at_least: ArrayLike | None, at_most: ArrayLike | None
) -> tuple[Floats, Floats]:
    """The law, and the G of the constraints G·q ≥ 0."""
    p, f = _one_law("p", as_law("p", p)), np.array(f, float, ndmin=2)
    if f.shape != (len(f), len(p)) or not np.isfinite(f).all():
        raise ValueError(f"f has shape {f.shape}; give {len(p)} finite numbers a constraint")
    if at_least is None and at_most is None:
        raise ValueError("give at_least, at_most, or both, which may be equal")
    rows = []
    for sign, name, given in (1, "at_least", at_least), (-1, "at_most", at_most):
        levels = np.asarray(-sign * np.inf if given is None else given, float)
        if levels.shape not in ((), (len(f),)) or not (sign * levels < np.inf).all():
            raise ValueError(f"{name} is {given!r:.60}; give a number for each row of f")
        rows.append(sign * (f - levels.reshape(-1, 1)))
    G = np.vstack(rows)
    return p, G[np.isfinite(G[:, 0])]


def sanov(
    p: ArrayLike, f: ArrayLike, at_least: ArrayLike | None = None, at_most: ArrayLike | None = None
) -> Exponent:
    """Sanov's exponent: the least D(q‖p) over the q whose means of `f` are within the limits.

    `f` has a number for each symbol, and a row for each constraint. Equal limits make an
    equation, and an infinite one is no limit. The minimiser is the I-projection of p.

    >>> sanov([1 / 6] * 6, f=[1, 2, 3, 4, 5, 6], at_least=4)
    Sanov's exponent: 0.0432532 nats, certified
      the sample's type is (0.1031, 0.1227, 0.1461, 0.174, 0.2072, 0.2468)
    """
    p, G = _constraints(p, f, at_least, at_most)
    q = np.zeros_like(p)
    with np.errstate(all="ignore"):
        lower, upper, q[p > 0] = i_projection(p[p > 0], G[:, p > 0])
    minimiser = _sample(q[:, None], p[:, None], ())
    if upper == np.inf:
        minimiser = Minimiser.assemble([], p[:, None], ())
    result = Exponent("Sanov's exponent", upper, lower, upper, True, minimiser)
    warn_if_uncertified(result, _ROUNDING)
    return result


def sanov_log_probability(
    p: ArrayLike,
    f: ArrayLike,
    at_least: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    *,
    n: ArrayLike,
) -> Shaped:
    """The log of the exact probability of `sanov`'s event, for samples of each length n."""
    p, G = _constraints(p, f, at_least, at_most)
    n, found = whole_numbers("n", n, 1, 10**9), []
    for length in n.ravel().tolist():
        counts, logs = every_type(p, length)
        inside = (counts @ G.T >= -1e-13 * length * np.abs(G).max(1)).all(1)
        found.append(np.logaddexp.reduce(logs[inside]))
    return shaped(np.array(found), n.shape)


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
    return _one_law("p", p), _one_law("q", q)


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
    minimiser = _sample(t.law[0], second, np.shape(rate))
    result = TradeOff(
        "Hoeffding's exponent", value, lower, upper, convex, minimiser,
        rates, tilt, stein, balance.lower.item(), balance.s.item(),
    )  # fmt: skip
    warn_if_uncertified(result, _ROUNDING)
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
