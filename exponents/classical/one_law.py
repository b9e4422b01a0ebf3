"""Sanov's and Cramér's theorems: what it costs for a sample of one law to be unlike that law."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, floor
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.cells import Cell, Cells, Role
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.labels import in_order, labels_of
from ..core.laws import as_law, batch_shape, one_law
from ..core.method_of_types import every_type
from ..core.minimiser import Minimiser
from ..core.model import as_integers
from ..solvers.projection import i_projection
from . import lattice


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Exponent):
    """Sanov's exponent. Its minimiser is ∝ p·exp(`tilt`·f), with a tilt for each row of f."""

    tilt: Shaped


def _checked(
    p: ArrayLike, f: ArrayLike, at_least: ArrayLike | None, at_most: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    """The law; f, as rows; and the limits, of shape (…, 2, rows)."""
    f = np.asarray(in_order("f", f, labels_of(p)), float)
    p = one_law("p", as_law("p", in_order("p", p, None)))
    if f.ndim not in (1, 2) or f.shape[-1] != len(p) or not np.isfinite(f).all():
        raise ValueError(f"f has shape {f.shape}; give {len(p)} finite numbers a constraint")
    if at_least is None and at_most is None:
        raise ValueError("give at_least, at_most, or both, which may be equal")
    limits, f, one_row = {}, np.atleast_2d(f), f.ndim == 1
    for sign, name, given in (1, "at_least", at_least), (-1, "at_most", at_most):
        levels = np.asarray(-sign * np.inf if given is None else given, float)
        levels = levels[..., None] if one_row or not levels.ndim else levels
        if levels.shape[-1] not in (1, len(f)) or not (sign * levels < np.inf).all():
            raise ValueError(f"{name} is {given!r:.60}; give a number for each row of f")
        limits[name] = levels
    shape = batch_shape(f=(len(f),), **{name: levels.shape for name, levels in limits.items()})
    return p, f, np.stack([np.broadcast_to(levels, shape) for levels in limits.values()], -2)


def _constraints(f: Floats, limits: Floats) -> Floats:
    """The G of G·q ≥ 0: the lower limits, then the upper ones. An infinite one is a row of 0."""
    return np.nan_to_num(np.vstack([f - limits[0, :, None], limits[1, :, None] - f]), posinf=0)


@np.errstate(all="ignore")
def _project(p: Floats, f: Floats, limits: Floats) -> tuple[float, float, Floats, Floats]:
    q = np.zeros_like(p)
    lower, upper, q[p > 0], theta = i_projection(p[p > 0], _constraints(f, limits)[:, p > 0])
    return lower, upper, q, theta[: len(f)] - theta[len(f) :]


def sanov(
    p: ArrayLike, f: ArrayLike, at_least: ArrayLike | None = None, at_most: ArrayLike | None = None
) -> Projection:
    """Sanov's exponent: the least D(q‖p) over the q whose means of `f` are within the limits.

    Parameters
    ----------
    p
        One law.
    f
        A number for each symbol; or a row of them for each constraint.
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
    p, rows, limits = _checked(p, f, at_least, at_most)
    shape = limits.shape[:-2]
    if not limits.size:
        raise ValueError("the limits are empty; give at least one")
    found = [_project(p, rows, limits[index]) for index in np.ndindex(shape)]
    lower, upper, q, tilts = map(np.array, zip(*found, strict=True))
    sources = np.tile(p[:, None], len(upper))
    sample = Cells.of([Cell(Role.SAMPLE, 1, sources)], np.arange(len(upper))).at(q.T[None])
    minimiser = Minimiser.assemble(sample.where_finite(upper), sources, shape)
    value, lower, upper = (shaped(a, shape) for a in (upper.copy(), lower, upper))
    result = Projection(
        "Sanov's exponent", value, lower, upper, value >= 0,
        minimiser,
        shaped(tilts, shape + np.shape(in_order("f", f, None))[:-1]),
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
    G = _constraints(f, limits)
    counts, logs = every_type(p, n)
    return np.logaddexp.reduce(logs[(counts @ G.T >= -1e-13 * n * np.abs(G).max(1)).all(1)])


def _bahadur_rao(p: Floats, f: Floats, limits: Floats, n: int) -> float:
    """exp(−nI)/(θσ√(2πn)). On a lattice of step h, θ gives way to (1 − exp(−θh))/h."""
    if grid := lattice.on_lattice(f[0]):
        limits = f.min() + grid[0] * np.array(_whole_limits(f, limits, n, grid[0]))[:, None] / n
    _, rate, q, tilt = _project(p, f, limits)
    theta = abs(tilt[0])
    variance = q @ (f[0] - q @ f[0]) ** 2
    if len(f) > 1 or rate == 0:
        raise ValueError("Bahadur and Rao's formula is for one row of f, and a limit in its tail")
    if rate == np.inf or variance < 1e-12 * np.ptp(f) ** 2:  # every draw is at the extreme
        return -n * rate
    width = np.diff(limits[:, 0])[0] + (grid[0] / n if grid else 0)
    slope = -np.expm1(-theta * grid[0]) / grid[0] if grid else theta
    inside = -np.expm1(-n * theta * width)
    return -n * rate + np.log(inside / (slope * np.sqrt(2 * np.pi * n * variance)))


@np.errstate(divide="ignore")
def sanov_log_probability(
    p: ArrayLike,
    f: ArrayLike,
    at_least: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    *,
    n: ArrayLike,
    method: Literal["exact", "bahadur-rao"] = "exact",
) -> Shaped:
    """The log of the probability of `sanov`'s event, for samples of length n.

    Parameters
    ----------
    p, f, at_least, at_most
        As in `sanov`.
    n
        It broadcasts with the limits.
    method
        "exact" takes any usual n if `f` is one row of evenly spaced values, and otherwise sums
        over the types. "bahadur-rao" is the approximation of that name, off by a factor 1 + O(1/n).

    Returns
    -------
    float or numpy.ndarray

    References
    ----------
    R. R. Bahadur and R. Ranga Rao, "On deviations of the sample mean", Annals of Mathematical
    Statistics 31(4), 1960.

    Examples
    --------
    >>> round(sanov_log_probability([1 / 6] * 6, f=[1, 2, 3, 4, 5, 6], at_least=4, n=1000), 6)
    -46.312523
    """
    if method not in ("exact", "bahadur-rao"):
        raise ValueError(f"method is {method!r:.60}; give 'exact' or 'bahadur-rao'")
    p, f, limits = _checked(p, f, at_least, at_most)
    n = as_integers("n", n, 1, 10**9)
    compute = _exact if method == "exact" else _bahadur_rao
    shape = batch_shape(limits=limits.shape[:-2], n=n.shape)
    limits = np.broadcast_to(limits, shape + limits.shape[-2:])
    n = np.broadcast_to(n, shape)
    found = [compute(p[p > 0], f[:, p > 0], limits[i], int(n[i])) for i in np.ndindex(shape)]
    return shaped(np.array(found), shape)
