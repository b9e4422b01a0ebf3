"""Theorems 2, 9 and 11 as the paper writes them, over all M distributions, for SciPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ..core.arrays import Bools, Floats
from ..core.model import Model, as_integers, dealt_out, require_one_point

_FLOOR = 1e-12  # keeps the gradients finite at the edge of the simplex


def as_written(
    model: Model, true: Sequence[int] = (0,), rival: Sequence[int] = (1,)
) -> dict[str, Any]:
    """The arguments of `scipy.optimize.minimize` for one true set S and one rival S′:

        minimise  Σ_{i∈S} D(q_i‖μ_i) + Σ_{j∉S} D(q_j‖π)   subject to   U_S′ ≤ U_S.

    The defaults give Theorem 2. The variable is the M × K array of the q_i, flattened.
    The feasible set is not convex, so the solver may report success at a local minimum.

    >>> from scipy.optimize import minimize
    >>> found = minimize(**as_written(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=5)))
    >>> print(f"{found.fun:.6f}")
    0.103570
    """
    require_one_point(model, "a program")
    M = model.M
    K = len(model.pi)
    S, S_rival = (
        np.isin(np.arange(M), as_integers(f"an index in {name}", members, 0, M - 1))
        for name, members in (("true", true), ("rival", rival))
    )
    sizes = list(model.outlier_counts)
    if S.sum() not in sizes or S_rival.sum() not in sizes or (S_rival == S).all():
        raise ValueError(
            f"true is {true} and rival is {rival}; give two different sets, "
            f"each with a size among {sizes!s:.60}"
        )
    p = np.where(S[:, None], dealt_out(model).mu, model.pi)

    def divergences(q: Floats, laws: Floats) -> tuple[float, Floats]:
        """Σ_j D(q_j‖law_j), and log(q/law)."""
        laws = np.maximum(laws, _FLOOR**2)
        return rel_entr(q, laws).sum(), np.log(np.maximum(q, _FLOOR**2) / laws).ravel()

    def cost(x: Floats) -> tuple[float, Floats]:
        F, logs = divergences(x.reshape(M, K), p)
        return F, logs + 1

    def statistic(x: Floats, outliers: Bools) -> tuple[float, Floats]:
        q = x.reshape(M, K)
        inside = q[outliers].mean(0) if model.unknown_number else q
        return divergences(q, np.where(outliers[:, None], inside, q[~outliers].mean(0)))

    row_sums = np.kron(np.eye(M), np.ones(K))
    support = p > 0
    start = np.where((S_rival != S)[:, None], p + p[S_rival != S].mean(0), p) * support
    return {
        "fun": cost,
        "jac": True,
        "x0": (start / start.sum(1, keepdims=True)).ravel(),
        "method": "SLSQP",
        "bounds": [(_FLOOR, 1) if allowed else (0, 0) for allowed in support.ravel()],
        "constraints": [
            {"type": "eq", "fun": lambda x: row_sums @ x - 1, "jac": lambda x: row_sums},
            {
                "type": "ineq",
                "fun": lambda x: statistic(x, S)[0] - statistic(x, S_rival)[0],
                "jac": lambda x: statistic(x, S)[1] - statistic(x, S_rival)[1],
            },
        ],
        "options": {"ftol": 1e-12, "maxiter": 500},
    }
