"""Hoeffding's and Gutman's trade-offs between the two errors of telling two laws apart."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.cells import Cell, Role
from ..core.entropy import divergence
from ..core.events import Events
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.laws import as_pair, as_rates, batch_shape, columns, one_law
from ..core.method_of_types import every_type
from ..core.minimiser import Minimiser
from ..core.model import INFINITE_M, as_integers
from ..solvers.capped import least_capped
from ..solvers.lagrangian import Lagrangian
from ..solvers.tilts import Path, Tilts, chernoff_along, nearest_within
from .divergences import kl
from .sources import minimiser_of, path_between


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


def _two_laws(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats]:
    p, q = as_pair(("p", "q"), p, q)
    return one_law("p", p), one_law("q", q)


@np.errstate(all="ignore")
def hoeffding(p: Any, q: Any, rate: ArrayLike | None = None) -> TradeOff:
    """Hoeffding's exponent: the least D(t‖q) over D(t‖p) ≤ rate. By default, the whole curve.

    Parameters
    ----------
    p, q
        One law each, two `Chain`s, or two laws of `scipy.stats`. The test knows p.
    rate
        The exponent of the error under p, or an array of them.

    Returns
    -------
    TradeOff

    References
    ----------
    W. Hoeffding, "Asymptotically optimal tests for multinomial distributions", Annals of
    Mathematical Statistics 36(2), 1965.

    Examples
    --------
    >>> curve = hoeffding([0.7, 0.3], [0.3, 0.7])
    >>> print(f"{curve.value[0]:.4f} {curve.chernoff:.4f} {curve.chernoff_tilt:.1f}")
    0.3389 0.0872 0.5
    """
    path: Tilts | None = path_between(p, q)
    is_finite = path is None
    if path is None:
        p, q = _two_laws(p, q)
        path = Path(p[None, :, None], q[None, :, None])
    ends = path.at(np.array([1.0, 0.0]))
    stein = float(kl(p, q)), float(kl(q, p))
    balance = chernoff_along(path)
    if rate is None:
        first, last = np.nan_to_num(ends.from_p, posinf=np.inf) * ~path.disjoint
        last = np.nan_to_num(last if last < np.inf else 20 * balance.lower.item())
        rate = np.linspace(np.nan_to_num(first) if path.p_has_more[0] else 0, last, 101)
    rates = as_rates(rate)
    lower, upper, t = nearest_within(path, rates.ravel())
    lower[rates.ravel() >= stein[1]] = upper[rates.ravel() >= stein[1]] = 0
    if is_finite:
        minimiser = Minimiser.of_sample(t.law[0], columns(q, rates.shape), rates.shape)
    else:
        upper = lower.copy()  # the dual value holds at a corner of Λ too
        minimiser = minimiser_of(t.law[0], q, rates.shape)
    numbers = upper.copy(), lower, upper, np.ones(len(upper), bool), rates, t.s
    value, lower, upper, convex, rates, tilt = (shaped(a.ravel(), np.shape(rate)) for a in numbers)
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
    """The exact log-errors, under p and under q, of accepting p if D(type‖p) ≤ rate.

    Parameters
    ----------
    p, q, rate
        As in `hoeffding`.
    n
        The length of the sample. It broadcasts with `rate`.

    Returns
    -------
    under_p, under_q

    Examples
    --------
    >>> np.exp(hoeffding_log_errors([0.7, 0.3], [0.3, 0.7], 0.05, n=50)).round(4)
    array([0.0305, 0.0001])
    """
    p, q = _two_laws(p, q)
    rates = as_rates(rate)
    n = as_integers("n", n, 1, 10**9)
    shape = batch_shape(rate=rates.shape, n=n.shape)
    found = []
    for limit, length in np.broadcast(rates, n):
        for law, accepted in (p, False), (q, True):
            counts, logs = every_type(law, int(length))
            found.append(
                np.logaddexp.reduce(logs[(divergence(counts / length, p, 1) <= limit) == accepted])
            )
    return shaped(np.array(found[::2]), shape), shaped(np.array(found[1::2]), shape)


def gutman(p: ArrayLike, q: ArrayLike, rate: ArrayLike, ratio: ArrayLike = 1) -> Exponent:
    """The exponent with which Gutman's test matches a sample of q to a training sequence of p.

    The test matches them if their scatter, weighted 1 and `ratio`, is at most `rate`. So it parts
    two samples of one law with exponent `rate`, whatever that law is. As `ratio` grows, this
    becomes `hoeffding(p, q, rate)`.

    Parameters
    ----------
    p, q
        Laws along the last axis. All four arguments broadcast.
    rate
        In nats for each sample of the test sequence.
    ratio
        How many times longer the training sequence is. It may be infinite.

    Returns
    -------
    Exponent

    References
    ----------
    M. Gutman, "Asymptotically optimal classification for multiple tests with empirically observed
    statistics", IEEE Transactions on Information Theory 35(2), 1989.

    Examples
    --------
    >>> gutman([0.55, 0.45], [0.19, 0.81], 0.0431, ratio=[1, np.inf]).round(5)
    array([0.03156, 0.12145])
    """
    p, q = as_pair(("p", "q"), p, q)
    rates = as_rates(rate)
    ratios = np.asarray(ratio, float)
    if not (ratios > 0).all():
        raise ValueError(f"ratio is {ratio!r:.60}; give a positive number")
    shape = batch_shape(p=p.shape[:-1], q=q.shape[:-1], rate=rates.shape, ratio=ratios.shape)
    rates, ratios = (
        np.broadcast_to(a, shape).ravel() for a in (rates, np.minimum(ratios, INFINITE_M))
    )
    p = columns(p, shape)
    q = columns(q, shape)
    points = np.arange(len(rates))
    events = Events.of([Cell(Role.MISSED, 1, q), Cell(Role.REST, ratios, p)], points)
    with np.errstate(all="ignore"):
        found = least_capped(Lagrangian.of(events), rates)
    sizes = np.where(found.upper < np.inf, 1.0, np.zeros_like(events.sizes))
    cells = replace(events, roles=(Role.SAMPLE, Role.TRAINING), sizes=sizes, types=found.types)
    minimiser = Minimiser.assemble([cells], p, shape)
    result = Exponent.of("Gutman's exponent", found.lower, found.upper, True, minimiser)
    warn_if_uncertified(result, ROUNDING)
    return result
