"""The linear algebra of a Newton step, in O(K).

The optimality conditions couple the symbols only through one normalisation a cell and one or
two constraints. So their matrix has a small block a symbol on its diagonal, and a thin border.
"""

from functools import cache

import numpy as np

from ..core.arrays import Floats

IGNORED = 1e300
"""The `softness` of a constraint that a step is to ignore, so that its multiplier stays put."""


@cache
def identity(C: int) -> Floats:
    """The identity on cells, for every symbol and point."""
    return np.eye(C)[:, :, None, None]


def eliminate(system: Floats) -> Floats:
    """Solve [A | b] on the first two axes, in place, for every entry of the other axes.

    LAPACK is slow on thousands of 3 × 3 systems, and refuses a batch with a singular one. There
    all the systems are eliminated together, without pivoting, since A is a scaled Hessian.
    """
    C = len(system)
    if system[0, 0].size < 8 * C:
        try:
            return np.asarray(np.linalg.solve(system[:, :C].T.mT, system[:, C:].T.mT).mT.T)
        except np.linalg.LinAlgError:
            pass
    for i in range(C):
        rest = system[:, i + 1 :]
        row = rest[i] / system[i, i]
        rest -= system[:, i, None] * row
        rest[i] = row
    return system[:, C:]


def bordered_step(
    jacobian: Floats,
    gradient: Floats,
    normals: Floats,
    q: Floats,
    mass: Floats,
    misses: Floats,
    softness: Floats | float,
) -> tuple[Floats, Floats, Floats]:
    """Return the dx, dν and dλ that solve

    jacobian·dx + dν + Σ_j normal_j·dλ_j = −gradient        for each symbol,
    Σ_y q·dx = −misses[c]                                   for each cell c,
    Σ_c,y mass·normal_j·dx − softness_j·dλ_j = −misses[C + j]    for each constraint j.

    `normals` has the constraints on its second axis.
    """
    C, J = normals.shape[:2]
    system = np.empty((C, 2 * C + J + 1, *q.shape[1:]))
    system[:, :C] = jacobian
    system[:, C : 2 * C] = identity(C)
    system[:, 2 * C : -1] = normals
    system[:, -1] = -gradient
    responses = eliminate(system)

    border = np.empty((C + J, C + J + 1, q.shape[-1]))
    np.einsum("ckb,cjkb->cjb", q, responses, out=border[:C])
    np.einsum("cikb,cjkb->ijb", mass[:, None] * normals, responses, out=border[C:])
    border[C:, C:-1] += softness * identity(J)[..., 0]
    border[:, -1] += misses
    multipliers = eliminate(border)[:, 0]
    dx = responses[:, -1] - np.einsum("cjkb,jb->ckb", responses[:, :-1], multipliers)
    return dx, multipliers[:C], multipliers[C:]


def safe_length(q: Floats, dx: Floats) -> Floats:
    """How much of the step to q·exp(dx) to take, for each point on the last axis.

    No entry grows more than e²-fold, unless it is still negligible after it has grown.
    """
    growth = dx + 0.8 * np.minimum(0, 3 + np.log(q))
    return 2 / np.maximum(growth.max(tuple(range(q.ndim - 1))), 2)
