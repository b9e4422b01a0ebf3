"""The theorems as cvxpy problems.

Theorems 2, 9 and 11 minimise F subject to U′ ≤ U, which is not a convex set. Their problems state
the Lagrange dual, minimise max(F, F + U′ − U), and their `solve` goes on to branch and bound where
that is not tight. To change one, use `error_event`. With `lam`, a builder gives instead the plain
problem of minimising F + lam·(U′ − U), whose value is a lower bound.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..core.cells import Cell, Role
from ..core.entropy import divergence, midpoint
from ..core.events import Events, regrouping, swap
from ..core.laws import as_rates
from ..core.model import MOST_SEQUENCES, Model, as_integers, flatten, require_one_point
from ..solvers.ball import ball_radius
from .atoms import D, Type, minimise
from .event import ErrorEvent, EventProgram

_ONE_POINT = np.zeros(1, np.int64)


def _laws(model: Model, outlier: int | None = None) -> tuple[Floats, Floats]:
    """The μ of one outlier, and π."""
    require_one_point(model, "a program")
    if not model.distinct:
        return model.mu, model.pi
    if outlier is None:
        raise ValueError("the outliers are distinct; use a program that takes the outlier's index")
    index = as_integers("the outlier's index", outlier, 0, min(model.M, MOST_SEQUENCES) - 1)
    return model.mu[index % len(model.mu)], model.pi


def _require_one_outlier(model: Model, instead: str) -> None:
    if model.T != 1:
        raise ValueError(f"T is {model.T}, and this theorem is for one outlier; use {instead}")


def _alike(*laws: Floats) -> bool:
    return not np.ptp(laws, axis=0).any()


def _program(event: Events, lam: float | None) -> cp.Problem:
    return EventProgram(ErrorEvent(event)) if lam is None else ErrorEvent(event).lagrangian(lam)


def _finite_M(model: Model) -> int:
    if model.M == np.inf:
        raise ValueError("M is infinite, and a program needs a number of sequences")
    return model.M


def _exact_T(model: Model) -> int:
    if isinstance(model.T, frozenset):
        raise ValueError("T is a set, and this theorem is for one number; use theorem_11")
    return model.T


def _swap(model: Model, missed: int | Sequence[int]) -> Events:
    T = _exact_T(model)
    if model.distinct:
        if not isinstance(missed, Sequence) or len(set(missed)) < len(missed):
            raise ValueError(f"missed is {missed!r}; list the missed outliers' indices, each once")
        cells = [Cell(Role.MISSED, 1, _laws(model, i)[0][:, None], i) for i in missed]
    t = as_integers("the number missed", len(cells) if model.distinct else missed, 1, T)
    if not model.distinct:
        cells = [Cell(Role.MISSED, t, _laws(model)[0][:, None])]
    return swap(cells, model.pi[:, None], _finite_M(model) - T - t, _ONE_POINT)


def _regrouping(model: Model, kept: int, missed: ArrayLike, named: ArrayLike) -> Events:
    mu, pi = _laws(model)
    counts = model.outlier_counts if model.unknown_number else range(1, model.T + 1)
    k, j, n = (
        as_integers(name, size, 0, counts[-1])
        for name, size in (("kept", kept), ("missed", missed), ("named", named))
    )
    if not (int(k + j) in counts and int(k + n) in counts and j + n):
        raise ValueError(
            f"kept, missed and named are {k}, {j} and {n}; the true set and its rival must "
            "differ, and each must have a number of members that the model allows"
        )
    return regrouping(mu[:, None], pi[:, None], np.array(_finite_M(model)), k, j, n, _ONE_POINT)


def error_event(
    model: Model,
    missed: int | Sequence[int] = 1,
    *,
    kept: int = 0,
    named: int | None = None,
    lengths: Mapping[str, float] | None = None,
) -> ErrorEvent:
    """One error event of the test that knows neither law. By default, that of Theorem 2.

    Parameters
    ----------
    model
        One pair of laws, and one M.
    missed
        The number of outliers that are missed or, if they are distinct, a list of their indices.
    kept, named
        With `at_most`: the outliers that are found, and the typical sequences that are named.
        Otherwise as many are named as are missed.
    lengths
        By label, the length of a cell's sequences as a multiple of n.

    Returns
    -------
    ErrorEvent

    References
    ----------
    Li, Nitinawarat and Veeravalli (2014), Theorems 2, 9 and 11.

    Examples
    --------
    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5)
    >>> (event := error_event(model))
    minimise 1·D(missed‖its law) + 1·D(named‖its law) + 3·D(rest‖its law)
    subject to V(missed, rest) ≤ V(named, rest)
    >>> round(event.solve([event.types["rest"] == model.pi]), 6)
    0.168901
    """
    if model.known:
        raise ValueError("an error event is one of the test that knows neither law; drop known")
    if model.unknown_number:
        return ErrorEvent(
            _regrouping(model, kept, missed, missed if named is None else named), lengths
        )
    if kept or named not in (None, missed):
        raise ValueError("kept and named are for a model with at_most; give only missed")
    return ErrorEvent(_swap(model, missed), lengths)


def reject(model: Model, rate: float) -> cp.Problem:
    """The least F with U ≤ rate and U′ ≤ rate, for one missed outlier and one named sequence.

    With one outlier that is `reject_exponent`. With more it is one of its events.
    """
    event = error_event(model)
    cap = float(as_rates(rate))
    for label, variable in event.types.items():
        variable.value = event.sources[label]
    capped = event.U <= cap, event.U_rival <= cap
    return minimise(event.F, event.cells, *capped, zero=bool(event.U_rival.value <= cap))


def theorem_1(model: Model) -> cp.Problem:
    """2B(μ, π) = min D(q‖μ) + D(q‖π), by Lemma 2."""
    return theorem_8(model)


def theorem_2(model: Model, *, lam: float | None = None) -> cp.Problem:
    """The exponent of test (15), over three types: "missed", "named" and "rest"."""
    _require_one_outlier(model, "theorem_9")
    return theorem_9(model, missed=1, lam=lam)


def theorem_3(model: Model) -> cp.Problem:
    """min 2B(μ, q) subject to D(q‖π) ≤ (2B(μ, π) + C_π)/(M − 1)."""
    _require_one_outlier(model, "theorem_10")
    return theorem_10(model)


def proposition_7(model: Model, i: int | None = None, j: int | None = None) -> cp.Problem:
    """C(μ_i × π, π × μ_j). The optimal exponent is its least value over i < j."""
    mu_i, pi = _laws(model, i)
    mu_j, _ = _laws(model, j)
    a = Type.within("missed", mu_i, pi)
    b = Type.within("named", mu_j, pi)
    return minimise(
        cp.maximum(D(a, mu_i) + D(b, pi), D(a, pi) + D(b, mu_j)),
        [a, b],
        zero=_alike(mu_i, mu_j, pi),
    )


def chernoff_limit(model: Model) -> cp.Problem:
    """C(μ, π), the optimal exponent for an unknown number of outliers."""
    mu, pi = _laws(model)
    q = Type.within("named", mu, pi)
    return minimise(cp.maximum(D(q, mu), D(q, pi)), [q], zero=_alike(mu, pi))


def theorem_8(model: Model, i: int | None = None) -> cp.Problem:
    """2B(μ_i, π). The exponent with π known is its least value over i."""
    mu, pi = _laws(model, i)
    q = Type.within("q", mu, pi)
    return minimise(D(q, mu) + D(q, pi), [q], zero=_alike(mu, pi))


def theorem_9(model: Model, missed: int | Sequence[int], *, lam: float | None = None) -> cp.Problem:
    """One error event of test (40), whose exponent is the least over them.

    `missed` is the number of outliers missed or, if they are distinct, a list of their indices.
    """
    return _program(_swap(model, missed), lam)


@np.errstate(all="ignore")
def theorem_10(model: Model, i: int | None = None, optimal: float | None = None) -> cp.Problem:
    """min 2B(μ_i, q) subject to D(q‖π) ≤ (E* + T·C_π)/(M − T). The bound is the least over i.

    For distinct outliers give E*, the value of `optimal_exponent`, as `optimal`.
    """
    mu, pi = _laws(model, i)
    if optimal is None and model.distinct:
        raise ValueError("the outliers are distinct; give optimal=optimal_exponent(model).value")
    E_star = midpoint(mu, pi, axis=0)[0] if optimal is None else np.array(optimal)
    radius = ball_radius(E_star, *flatten(model), _exact_T(model)).item()

    a = Type.within("missed", mu)
    q = Type.within("estimate", mu + pi)
    ball = [D(q, pi) <= radius] if radius < np.inf else [q.q >= 0]
    cost = D(a, mu) + D(a, q.q)  # 2B(μ, q), by Lemma 2
    return minimise(cost, [a, q], *ball, zero=bool(divergence(mu, pi, 0) <= radius))


def theorem_11(
    model: Model, kept: int, missed: int, named: int, *, lam: float | None = None
) -> cp.Problem:
    """One error event of test (55): kept ∪ missed is taken for kept ∪ named."""
    return _program(_regrouping(model, kept, missed, named), lam)
