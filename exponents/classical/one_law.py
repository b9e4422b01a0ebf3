"""Sanov's theorem: what it costs for a sample of one law to be unlike that law."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.exponent import ROUNDING, Exponent, warn_if_uncertified
from ..core.laws import as_law, one_law
from ..core.method_of_types import every_type
from ..core.minimiser import Minimiser
from ..core.model import whole_numbers
from ..solvers.projection import i_projection


def _constraints(
    p: ArrayLike, f: ArrayLike, at_least: ArrayLike | None, at_most: ArrayLike | None
) -> tuple[Floats, Floats]:
    """The law, and the G of the constraints G·q ≥ 0."""
    p, f = one_law("p", as_law("p", p)), np.array(f, float, ndmin=2)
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
    minimiser = Minimiser.of_sample(q[:, None], p[:, None], ())
    if upper == np.inf:
        minimiser = Minimiser.assemble([], p[:, None], ())
    result = Exponent("Sanov's exponent", upper, lower, upper, True, minimiser)
    warn_if_uncertified(result, ROUNDING)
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
