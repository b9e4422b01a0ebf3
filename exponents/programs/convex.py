"""The theorems as cvxpy problems.

Theorems 2, 9 and 11 minimise F subject to U′ ≤ U, which is not a convex set. Their problems here
are the Lagrange dual, minimise max(F, F + U′ − U), which is convex. Its value is the exponent
in the convex regime (see `Exponent.convex`), and only a lower bound outside it. With `lam`, the
objective is instead the Lagrangian F + lam·(U′ − U).
"""

from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from ..core.arrays import Floats
from ..core.entropy import midpoint
from ..core.events import Cell, Role, regrouping, swap
from ..core.model import Model, flatten, require_one_point, whole_numbers
from ..solvers.ball import ball_radius
from .atoms import D, Type, event_program, minimise

_ONE_POINT = np.zeros(1, np.int64)


def _laws(model: Model, outlier: int | None = None) -> tuple[Floats, Floats]:
    """The μ of one outlier, and π."""
    require_one_point(model, "a program")
    if not model.distinct:
        return model.mu, model.pi
    if outlier is None:
        raise ValueError("the outliers are distinct; use a program that takes the outlier's index")
    return model.mu[whole_numbers("the outlier's index", outlier, 0, model.M - 1)], model.pi


def _require_one_outlier(model: Model, instead: str) -> None:
    if model.T > 1:
        raise ValueError(f"T is {model.T}, and this theorem is for one outlier; use {instead}")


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
    (mu_i, pi), (mu_j, _) = _laws(model, i), _laws(model, j)
    a, b = Type.within("missed", mu_i, pi), Type.within("named", mu_j, pi)
    return minimise(cp.maximum(D(a, mu_i) + D(b, pi), D(a, pi) + D(b, mu_j)), [a, b])


def chernoff_limit(model: Model) -> cp.Problem:
    """C(μ, π), the optimal exponent for an unknown number of outliers."""
    mu, pi = _laws(model)
    q = Type.within("named", mu, pi)
    return minimise(cp.maximum(D(q, mu), D(q, pi)), [q])


def theorem_8(model: Model, i: int | None = None) -> cp.Problem:
    """2B(μ_i, π). The exponent with π known is its least value over i."""
    mu, pi = _laws(model, i)
    q = Type.within("q", mu, pi)
    return minimise(D(q, mu) + D(q, pi), [q])


def theorem_9(model: Model, missed: int | Sequence[int], *, lam: float | None = None) -> cp.Problem:
    """One error event of test (40), whose exponent is the least over them.

    `missed` is the number of outliers missed or, if they are distinct, a list of their indices.
    """
    if model.distinct:
        if not isinstance(missed, Sequence) or len(set(missed)) < len(missed):
            raise ValueError(f"missed is {missed!r}; list the missed outliers' indices, each once")
        cells = [Cell(Role.MISSED, 1, _laws(model, i)[0][:, None], i) for i in missed]
    t = whole_numbers("the number missed", len(cells) if model.distinct else missed, 1, model.T)
    if not model.distinct:
        cells = [Cell(Role.MISSED, t, _laws(model)[0][:, None])]
    return event_program(swap(cells, model.pi[:, None], model.M - model.T - t, _ONE_POINT), lam)


@np.errstate(all="ignore")
def theorem_10(model: Model, i: int | None = None, optimal: float | None = None) -> cp.Problem:
    """min 2B(μ_i, q) subject to D(q‖π) ≤ (E* + T·C_π)/(M − T). The bound is the least over i.

    For distinct outliers give E*, the value of `optimal_exponent`, as `optimal`.
    """
    mu, pi = _laws(model, i)
    if optimal is None and model.distinct:
        raise ValueError("the outliers are distinct; give optimal=optimal_exponent(model).value")
    E_star = midpoint(mu, pi, axis=0)[0] if optimal is None else np.array(optimal)
    radius = ball_radius(E_star, *flatten(model), model.T).item()

    a, q = Type.within("missed", mu), Type.within("estimate", mu + pi)
    ball = [D(q, pi) <= radius] if radius < np.inf else [q.q >= 0]
    return minimise(D(a, mu) + D(a, q.q), [a, q], *ball)  # 2B(μ, q), by Lemma 2


def theorem_11(
    model: Model, kept: int, missed: int, named: int, *, lam: float | None = None
) -> cp.Problem:
    """One error event of test (55): kept ∪ missed is taken for kept ∪ named."""
    mu, pi = _laws(model)
    k, j, n = (
        whole_numbers(name, size, 0, model.T)
        for name, size in (("kept", kept), ("missed", missed), ("named", named))
    )
    if not (1 <= k + j <= model.T and 1 <= k + n <= model.T and j + n):
        raise ValueError(
            f"kept, missed and named are {k}, {j} and {n}; the true set and its rival must "
            f"differ, and each must have 1 to {model.T} members"
        )
    return event_program(regrouping(mu[:, None], pi[:, None], model.M, k, j, n, _ONE_POINT), lam)
