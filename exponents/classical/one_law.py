"""Sanov's and Cramér's theorems: what it costs for a sample of one law to be unlike that law."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, floor
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.cells import Cell, Cells, Role
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.labels import in_order, labels_of
from ..core.laws import as_law, batch_shape, one_law
from ..core.method_of_types import every_type, merged
from ..core.minimiser import Minimiser
from ..core.model import as_integers
from ..solvers.projection import i_projection
from . import lattice
from .cumulants import Cumulant, cramer
from .sources import cumulant_of, minimiser_of, on_symbols


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Exponent):
    """Sanov's exponent. Its minimiser is ∝ p·exp(`tilt`·f), with a tilt for each row of f."""

    tilt: Shaped


def _limits(at_least: ArrayLike | None, at_most: ArrayLike | None, rows: tuple[int, ...]) -> Floats:
    """Of shape (…, 2, rows). `rows` is empty if f is one row, for which they have no last axis."""
    if at_least is None and at_most is None:
        raise ValueError("give at_least, at_most, or both, which may be equal")
    count = rows[0] if rows else 1
    limits = {}
    for sign, name, given in (1, "at_least", at_least), (-1, "at_most", at_most):
        levels = np.asarray(-sign * np.inf if given is None else given, float)
        levels = levels if rows and levels.ndim else levels[..., None]
        if levels.shape[-1] not in (1, count) or not (sign * levels < np.inf).all():
            raise ValueError(f"{name} is {given!r:.60}; give a number for each row of f")
        limits[name] = levels
    shape = batch_shape(f=(count,), **{name: levels.shape for name, levels in limits.items()})
    if 0 in shape:
        raise ValueError("the limits are empty; give at least one")
    return np.stack([np.broadcast_to(levels, shape) for levels in limits.values()], -2)


def _checked(
    p: ArrayLike, f: Any, at_least: ArrayLike | None, at_most: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    """The law, f and the limits."""
    symbols = labels_of(p)
    p = one_law("p", as_law("p", in_order("p", p, None)))
    f = on_symbols(f, symbols, len(p))
    if f.ndim not in (1, 2) or f.shape[-1] != len(p) or not np.isfinite(f).all():
        raise ValueError(f"f has shape {f.shape}; give {len(p)} finite numbers a constraint")
    return p, f, _limits(at_least, at_most, f.shape[:-1])


def _constraints(f: Floats, limits: Floats) -> Floats:
    """The G of G·q ≥ 0: the lower limits, then the upper ones. An infinite one is a row of 0."""
    return np.nan_to_num(np.vstack([f - limits[0, :, None], limits[1, :, None] - f]), posinf=0)


@np.errstate(all="ignore")
def _project(p: Floats, f: Floats, limits: Floats) -> tuple[float, float, Floats, Floats]:
    q = np.zeros_like(p)
    lower, upper, q[p > 0], theta = i_projection(p[p > 0], _constraints(f, limits)[:, p > 0])
    return lower, upper, q, theta[: len(f)] - theta[len(f) :]


@np.errstate(all="ignore")
def _by_cumulant(source: Any, cumulant: Cumulant, limits: Floats) -> Projection:
    shape = limits.shape[:-2]
    rates, tilts = np.array([cramer(cumulant, low, high) for low, high in limits.reshape(-1, 2)]).T
    minimiser = minimiser_of(cumulant.at(tilts).law, source, shape)
    value, lower, upper = (shaped(rates.copy(), shape) for _ in range(3))
    return Projection(
        "Cramér's exponent", value, lower, upper, value >= 0, minimiser, shaped(tilts, shape)
    )


def sanov(
    p: Any, f: Any = None, at_least: ArrayLike | None = None, at_most: ArrayLike | None = None
) -> Projection:
    """Sanov's exponent: the least D(q‖p) over the q whose means of `f` are within the limits.

    Parameters
    ----------
    p
        One law; a `Chain`; or a law of `scipy.stats`.
    f
        A number for each symbol; or a row of them for each constraint, if the law is finite. It
        may be a function of the symbol, or of x, and by default it is the symbol or x itself.
    at_least, at_most
        The limits, with a last axis for the rows of `f` if it has any. Equal limits make an
        equation, and an infinite one is no limit. An array of them gives Cramér's curve.

    Returns
    -------
    Projection
        An `Exponent`, whose minimiser is the I-projection of p, with its `tilt`.

    References
    ----------
    I. Csiszár, "Sanov property, generalized I-projection and a conditional limit theorem",
    Annals of Probability 12(3), 1984.

    Examples
    --------
    >>> sanov([1 / 6] * 6, f=[1, 2, 3, 4, 5, 6], at_least=4)
    Sanov's exponent: 0.0432532 nats, certified
      the sample's type is (0.1031, 0.1227, 0.1461, 0.174, 0.2072, 0.2468)
    >>> sanov([1 / 6] * 6, f=[1, 2, 3, 4, 5, 6], at_least=[3, 4, 5]).tilt.round(3)
    array([0.   , 0.175, 0.63 ])
    """
    if cumulant := cumulant_of(p, f):
        return _by_cumulant(p, cumulant, _limits(at_least, at_most, ()))
    p, f, limits = _checked(p, f, at_least, at_most)
    rows = np.atleast_2d(f)
    shape = limits.shape[:-2]
    found = [_project(p, rows, limits[index]) for index in np.ndindex(shape)]
    lower, upper, q, tilts = map(np.array, zip(*found, strict=True))
    sources = np.tile(p[:, None], len(upper))
    sample = Cells.of([Cell(Role.SAMPLE, 1, sources)], np.arange(len(upper))).at(q.T[None])
    minimiser = Minimiser.assemble(sample.where_finite(upper), sources, shape)
    value, lower, upper = (shaped(a, shape) for a in (upper.copy(), lower, upper))
    result = Projection(
        "Sanov's exponent", value, lower, upper, value >= 0,
        minimiser,
        shaped(tilts, shape + f.shape[:-1]),
    )  # fmt: skip
    warn_if_uncertified(result, ROUNDING)
    return result


def _whole_limits(f: Floats, limits: Floats, n: int, step: float) -> tuple[int, int]:
    """The limits on the sum of n steps above min f. Within rounding of one counts as on it."""
    most = n * np.ptp(f) / step
    low, high = np.clip(n * (limits[:, 0] - f.min()) / step, -1, most + 1)
    rounding = 4e-16 * n * np.abs(f).max() / step + 1e-9
    return max(ceil(low - rounding), 0), min(floor(high + rounding), round(most))


def _exact(p: Floats, f: Floats, limits: Floats, n: int) -> float:
    if len(f) == 1 and (grid := lattice.on_lattice(f[0])):
        low, high = _whole_limits(f, limits, n, grid[0])
        k = grid[1]
        if low > high:
            return -np.inf
        # At an end of the range the tilt is infinite, and half a step inside does as well.
        aims = np.array([[min(low, n * k.max() - 0.5)], [max(high, 0.5)]]) / n
        theta = _project(p, k[None].astype(float), aims)[3].item()
        if not np.isnan(found := lattice.log_chance(p, k, n, low, high, theta)):
            return found
    p, f = merged(p, f)
    G = _constraints(f, limits)
    counts, logs = every_type(p, n)
    return np.logaddexp.reduce(logs[(counts @ G.T >= -1e-13 * n * np.abs(G).max(1)).all(1)])


def _upper_tail(p: Floats, f: Floats, level: float, step: float, n: int) -> float:
    """log P(mean of f ≥ level), where f takes values `step` apart, or 0 if it has no lattice.

    Lugannani and Rice's formula is Φ(−w) + φ(w)·(1/u − 1/w), with w = ±√(2nI) and u = θσ√n. It is
    taken in Barndorff-Nielsen's form, Φ(−w − log(u/w)/w), which is always a probability. Far out it
    becomes Bahadur and Rao's exp(−nI)/(u√(2π)).
    """
    from scipy.special import log_ndtr

    rounding = 1e-12 * np.abs(f).max()
    if level <= f.min() + rounding:
        return 0.0
    if level >= f.max() - rounding:  # every draw must be at the top
        return n * np.log(p[f == f.max()].sum()) if level <= f.max() + rounding else -np.inf
    level -= step / (2 * n)  # Daniels' second correction for continuity
    _, rate, q, (theta,) = _project(p, f[None], np.full((2, 1), level))
    deviations = f - q @ f
    sigma = np.sqrt(q @ deviations**2)
    w = np.sign(theta) * np.sqrt(2 * n * rate)
    if abs(w) < 1e-3:  # log(u/w)/w tends to a sixth of the skewness
        return log_ndtr(-w - q @ deviations**3 / (6 * sigma**3 * np.sqrt(n)))
    u = sigma * np.sqrt(n) * (2 * np.sinh(theta * step / 2) / step if step else theta)
    return log_ndtr(-w - np.log(u / w) / w)


def _saddlepoint(p: Floats, f: Floats, limits: Floats, n: int) -> float:
    """The difference of two tails, on the side of the mean where both are small."""
    if len(f) > 1:
        raise ValueError("the saddlepoint approximation is for one row of f")
    step = 0.0
    low, high = limits[:, 0]
    if grid := lattice.on_lattice(f[0]):
        step = grid[0]
        low, high = f.min() + step * np.array(_whole_limits(f, limits, n, step)) / n
    if low > high:
        return -np.inf
    sign, near, far = (-1, -high, -low) if high < p @ f[0] else (1, low, high)
    beyond = far + (step / n or 1e-9 * np.abs(f).max())
    whole, excess = (_upper_tail(p, sign * f[0], level, step, n) for level in (near, beyond))
    return whole + np.log1p(-np.exp(min(excess - whole, 0))) if excess > -np.inf else whole


@np.errstate(divide="ignore")
def sanov_log_probability(
    p: ArrayLike,
    f: Any = None,
    at_least: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    *,
    n: ArrayLike,
    method: Literal["exact", "saddlepoint", "bahadur-rao"] = "exact",
) -> Shaped:
    """The log of the probability of `sanov`'s event, for samples of length n.

    Parameters
    ----------
    p, f, at_least, at_most
        As in `sanov`, for a finite law.
    n
        It broadcasts with the limits.
    method
        "exact" takes any usual n if `f` is one row of evenly spaced values, and otherwise sums
        over the types. "saddlepoint", or "bahadur-rao", is Bahadur and Rao's approximation in
        Lugannani and Rice's form, which is off by a factor 1 + O(1/n), even near the mean.

    Returns
    -------
    float or numpy.ndarray

    References
    ----------
    R. R. Bahadur and R. Ranga Rao, "On deviations of the sample mean", Annals of Mathematical
    Statistics 31(4), 1960.
    R. Lugannani and S. Rice, Advances in Applied Probability 12(2), 1980.

    Examples
    --------
    >>> round(sanov_log_probability([1 / 6] * 6, f=[1, 2, 3, 4, 5, 6], at_least=4, n=1000), 6)
    -46.312523
    """
    if method not in ("exact", "saddlepoint", "bahadur-rao"):
        raise ValueError(f"method is {method!r:.60}; give 'exact' or 'saddlepoint'")
    p, f, limits = _checked(p, f, at_least, at_most)
    f = np.atleast_2d(f)
    n = as_integers("n", n, 1, 10**9)
    compute = _exact if method == "exact" else _saddlepoint
    shape = batch_shape(limits=limits.shape[:-2], n=n.shape)
    limits = np.broadcast_to(limits, shape + limits.shape[-2:])
    n = np.broadcast_to(n, shape)
    found = [compute(p[p > 0], f[:, p > 0], limits[i], int(n[i])) for i in np.ndindex(shape)]
    return shaped(np.array(found), shape)
