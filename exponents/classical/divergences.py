"""Relative entropy, Bhattacharyya distance, Chernoff information and Rényi divergence, in nats.

Symbols lie along the last axis, and the other axes broadcast. For two chains they are rates.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import TINY, Floats, Shaped, shaped
from ..core.entropy import divergence, kl_terms, log_ratio, midpoint
from ..core.labels import in_order
from ..core.laws import as_law, as_pair, batch_shape, columns
from ..solvers.tilts import Path, chernoff_along
from .cumulants import CumulantPath
from .sources import entropy_of, path_between


def _checked(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats, tuple[int, ...]]:
    p, q = as_pair(("p", "q"), p, q)
    shape = batch_shape(p=p.shape[:-1], q=q.shape[:-1])
    return columns(p, shape), columns(q, shape), shape


def _renyi_along(path: CumulantPath, order: float) -> float:
    """Λ(α)/(α − 1). At α = 1 that is Λ′(1), and at infinity the limit of Λ′."""
    if path.cumulant is None or path.disjoint[0] or (order >= 1 and path.p_has_more[0]):
        return np.inf
    if order == np.inf:
        far = 1e7 * path.cumulant.unit_tilt
        before, last = path.moments(np.array([far / 2, far])).mean
        return float(last) if last - before < 1e-3 * (1 + abs(last)) else np.inf
    if abs(order - 1) < 1e-5 and not path.p_has_more[0]:  # the slope of a short chord
        return max(float(path.moments(np.array([(1 + order) / 2])).mean[0]), 0.0) + 0.0
    log_mgf = path.moments(np.array([order], float)).log_mgf
    return max(float(log_mgf[0] / (order - 1)), 0.0) + 0.0


@np.errstate(all="ignore")
def entropy(p: Any) -> Shaped:
    """H(p) = −Σ p log p.

    Parameters
    ----------
    p
        Laws along the last axis; a `Chain`, for its entropy rate; or a law of `scipy.stats`, for
        its differential entropy if it has a density.

    Returns
    -------
    float or numpy.ndarray
        In nats.

    Examples
    --------
    >>> round(entropy([0.5, 0.25, 0.25]), 6)
    1.039721
    """
    if (found := entropy_of(p)) is not None:
        return found
    p = as_law("p", in_order("p", p, None))
    return shaped(np.ravel(-(p * np.log(p + TINY)).sum(-1)) + 0.0, p.shape[:-1])


@np.errstate(all="ignore")
def kl(p: Any, q: Any) -> Shaped:
    """D(p‖q) = Σ p log(p/q).

    Parameters
    ----------
    p, q
        Laws along the last axis, whose other axes broadcast; two `Chain`s; or two laws of
        `scipy.stats`.

    Returns
    -------
    float or numpy.ndarray
        In nats.

    References
    ----------
    S. Kullback and R. A. Leibler, Annals of Mathematical Statistics 22(1), 1951.

    Examples
    --------
    >>> round(kl([0.25, 0.75, 0], [0.5, 0.25, 0.25]), 6)
    0.650672
    """
    if path := path_between(p, q):
        return _renyi_along(path, 1)
    p, q, shape = _checked(p, q)
    return shaped(divergence(p, q, axis=0), shape)


@np.errstate(all="ignore")
def bhattacharyya(p: Any, q: Any) -> Shaped:
    """B(p, q) = −log Σ √(pq).

    Parameters
    ----------
    p, q
        Laws along the last axis, whose other axes broadcast; two `Chain`s; or two laws of
        `scipy.stats`.

    Returns
    -------
    float or numpy.ndarray
        In nats.

    References
    ----------
    A. Bhattacharyya, Bulletin of the Calcutta Mathematical Society 35, 1943.

    Examples
    --------
    >>> round(bhattacharyya([0.3, 0.7], [0.7, 0.3]), 6)
    0.087177
    """
    if path := path_between(p, q):
        return _renyi_along(path, 0.5) / 2
    p, q, shape = _checked(p, q)
    return shaped(midpoint(p, q, axis=0)[0] / 2, shape)


@np.errstate(all="ignore")
def chernoff(p: Any, q: Any) -> Shaped:
    """C(p, q), the greatest −log Σ p^s q^(1−s) over 0 ≤ s ≤ 1.

    Parameters
    ----------
    p, q
        Laws along the last axis, whose other axes broadcast; two `Chain`s; or two laws of
        `scipy.stats`.

    Returns
    -------
    float or numpy.ndarray
        In nats.

    References
    ----------
    H. Chernoff, Annals of Mathematical Statistics 23(4), 1952.

    Examples
    --------
    >>> round(chernoff([1, 0], [0.5, 0.5]), 6)
    0.693147
    """
    if path := path_between(p, q):
        return chernoff_along(path).lower.item()
    p, q, shape = _checked(p, q)
    return shaped(chernoff_along(Path(p[None], q[None])).lower, shape)


@np.errstate(all="ignore")
def renyi(p: Any, q: Any, order: ArrayLike) -> Shaped:
    """D_α(p‖q) = log Σ p^α q^(1−α) / (α − 1). At α = ½ it is 2B, and at α = 1 it is D(p‖q).

    Parameters
    ----------
    p, q
        Laws along the last axis, whose other axes broadcast; two `Chain`s; or two laws of
        `scipy.stats`.
    order
        α, from 0 to infinity. It broadcasts too.

    Returns
    -------
    float or numpy.ndarray
        In nats.

    References
    ----------
    T. van Erven and P. Harremoës, IEEE Transactions on Information Theory 60(7), 2014.

    Examples
    --------
    >>> renyi([0.3, 0.7], [0.7, 0.3], [0.5, 1, np.inf]).round(4)
    array([0.1744, 0.3389, 0.8473])
    """
    orders = np.asarray(order, float)
    if not (orders >= 0).all():
        raise ValueError(f"order is {order!r:.60}; give a number from 0 to infinity")
    if path := path_between(p, q):
        return shaped(np.array([_renyi_along(path, a) for a in orders.flat]), orders.shape)
    p, q = as_pair(("p", "q"), p, q)
    shape = batch_shape(p=p.shape[:-1], q=q.shape[:-1], order=orders.shape)
    p = columns(p, shape)
    q = columns(q, shape)
    alpha = np.broadcast_to(orders, shape).ravel()
    # The sum is also Σ q^α′ p^(1−α′) at α′ = 1 − α, and keeps its digits for an order from ½ up.
    a, b = np.where(alpha < 0.5, [q, p], [p, q])
    beta = np.where(alpha < 0.5, -alpha, alpha - 1)
    x = log_ratio(a, b, a - b)
    both = (a > 0) & (b > 0)
    bend = kl_terms(a, a * np.exp(beta * x), -beta * x)
    rise = np.where(both, bend + beta * kl_terms(a, b, x), beta * b - (1 + beta) * a).sum(0)
    logs = np.logaddexp.reduce(np.where(both, np.log(a) + beta * x, -np.inf))
    found = np.where(np.abs(rise) < 0.5, np.log1p(rise), logs) / (alpha - 1)
    found = np.where(alpha == np.inf, np.where(p > 0, x, 0).max(0), found)
    found = np.where((alpha > 1) & ((p > 0) & (q == 0)).any(0), np.inf, found)
    return shaped(np.where(alpha == 1, divergence(p, q, 0), found) + 0.0, shape)
