"""The exponents of the two ways past the paper's limits: rejecting, and stopping early."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import TINY, Floats, Ints, shaped
from ..core.cells import ANY_SEQUENCE, Cell, Cells, Role
from ..core.entropy import divergence, log_ratio
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.laws import as_rates, batch_shape
from ..core.minimiser import Minimiser
from ..core.model import INFINITE_M, Model, as_integers, flatten
from ..core.probability import Probability
from ..core.rules import NoAnswerError
from .false_none import false_none


def reject_exponent(model: Model, rate: ArrayLike) -> Exponent:
    """The exponent with which `Reject(rate)` answers "none" although there are outliers.

    It falls as the rate rises. With one outlier it is 0 from `sequential_exponent(model)` on.

    Parameters
    ----------
    model
        With neither law known, and an exact T.
    rate
        The exponent that wrong names and false alarms must have, in nats. It broadcasts.

    Returns
    -------
    Exponent

    References
    ----------
    After Zhou, Wei and Hero, arXiv:2009.03505.

    Examples
    --------
    >>> reject_exponent(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5), [0.02, 0.1, 0.3]).round(4)
    array([0.1351, 0.0359, 0.    ])
    """
    result = false_none(model, rate)
    warn_if_uncertified(result, ROUNDING)
    return result


def least_of(name: str, first: Exponent, second: Exponent) -> Exponent:
    """The exponent of either of two events: at each point, the less of theirs."""
    first_wins = np.ravel(first.value <= second.value)
    winners = [
        first.minimiser.cells().take(np.flatnonzero(first_wins)),
        second.minimiser.cells().take(np.flatnonzero(~first_wins)),
    ]
    filler = np.zeros((first.minimiser.types.shape[-1], len(first_wins)))
    minimiser = Minimiser.assemble([cells for cells in winners if cells.roles], filler, first.shape)
    lower = np.ravel(np.minimum(first.lower, second.lower))
    upper = np.ravel(np.minimum(first.upper, second.upper))
    convex = np.where(first_wins, np.ravel(first.convex), np.ravel(second.convex))
    return Exponent.of(name, lower, upper, convex, minimiser[...])


def _settled(mu: Floats, pi: Floats, M: Ints) -> tuple[Floats, Floats]:
    """G = V(μ once and π M − 2 times), at which every wrong U_j settles; and the mean w."""
    w = pi + (mu - pi) / (M - 1)
    return divergence(mu, w, -2) + (M - 2) * divergence(np.broadcast_to(pi, w.shape), w, -2), w


def _one_outlier(model: Model, what: str, knowing: tuple[str | None, ...]) -> None:
    if model.T != 1 or model.known not in knowing:
        raise NoAnswerError(f"{what} is for T = 1, and known among {knowing}")


@np.errstate(all="ignore")
def sequential_exponent(model: Model) -> Exponent:
    """The exponent of a sequential test, for each sample that it is expected to take.

    As the error level ε falls, log(1/ε) over the mean length tends to this. It is the scatter G of
    one μ and M − 2 times π; or D(μ‖π), if π is known. For close laws that is about twice the
    exponent at a fixed length.

    Parameters
    ----------
    model
        With one outlier, and either nothing or π known. It may be a batch.

    Returns
    -------
    Exponent

    References
    ----------
    After Li, Nitinawarat and Veeravalli, arXiv:1411.7324.

    Examples
    --------
    >>> sequential_exponent(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=[3, 10, np.inf])).round(4)
    array([0.1646, 0.2977, 0.3389])
    """
    _one_outlier(model, "the sequential exponent", (None, "pi"))
    mu, pi, M = flatten(model)
    pi_is_known = (model.known == "pi") | (M == INFINITE_M)
    G, _ = _settled(mu, pi, M)
    values = np.where(pi_is_known, divergence(mu, pi, -2), G)
    points = np.arange(len(M))
    worst = values.argmin(0)
    cells = [
        Cell(Role.OUTLYING, 1, mu[worst, :, points].T, worst if model.distinct else ANY_SEQUENCE),
        Cell(Role.TYPICAL, M - 1, pi),
    ]
    minimiser = Minimiser.assemble([Cells.of(cells, points)], pi, model.shape)
    least = values[worst, points]
    return Exponent.of("Sequential exponent", least, least, True, minimiser)


@np.errstate(all="ignore")
def reject_second_order(model: Model, rate: ArrayLike, n: ArrayLike) -> Probability:
    """The normal approximation to the chance of a false "none", for a rate near G.

    The M − 1 wrong statistics are about normal, with mean G. They share most of their variance,
    and the answer is "none" if the least of them is at most the rate.

    Parameters
    ----------
    model
        With one outlier, and nothing known.
    rate, n
        They broadcast with the model.

    Returns
    -------
    Probability
        It is off by about 1/√n, so it does not serve far out in the tail.

    References
    ----------
    After Zhou, Wei and Hero, arXiv:2009.03505.

    Examples
    --------
    >>> reject_second_order(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5), 0.23, n=1000)
    about 0.282 (a normal approximation)
    """
    from scipy.special import log_ndtr, logsumexp

    _one_outlier(model, "this approximation", (None,))
    if model.distinct:
        raise NoAnswerError("this approximation is for one outlier law; drop distinct")
    rates = as_rates(rate)
    n = as_integers("n", n, 1, 10**15)
    shape = batch_shape(model=model.shape, rate=rates.shape, n=n.shape)
    (mu,), pi, M = flatten(model, shape)
    G, w = _settled(mu, pi, M)

    def variance(p: Floats) -> Floats:
        x = log_ratio(p, w, p - w)
        return (p * (x - (p * x).sum(0)) ** 2).sum(0)

    # Each has the variance Var_μ + (M − 2)·Var_π, of which Var_π is its own.
    own = variance(pi)
    gap = np.ravel(np.sqrt(n) * (rates - G.reshape(shape)))
    common = variance(mu) + (M - 3) * own
    z = np.linspace(-10, 40, 1001)[:, None]  # the greatest of M − 1 standard normal variables
    log_density = np.log(M - 1) + (M - 2) * log_ndtr(z) - z**2 / 2
    logs = log_ndtr((gap + np.sqrt(own) * z) / np.sqrt(np.maximum(common, TINY)))
    found = np.minimum(logsumexp(logs + log_density, 0) - logsumexp(log_density, 0), 0)
    return Probability.approximately(shaped(found, shape), "normal")
