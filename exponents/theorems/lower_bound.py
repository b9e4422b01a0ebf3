"""Theorems 3 and 10: the paper's lower bound on the exponent of the GL test."""

import numpy as np

from ..core.arrays import Floats, Ints, blocks
from ..core.cells import ANY_SEQUENCE, Cell, Cells, Role
from ..core.entropy import midpoint
from ..core.model import INFINITE_M, Model
from ..solvers.ball import ball_radius, nearest_in_ball
from .answer import Answer, by_cases
from .known_laws import proposition_7, theorem_8


def theorem_3(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """min 2B(μ, q) over D(q‖π) ≤ (2B(μ, π) + C_π)/(M − 1)."""
    return theorem_10(model, mu, pi, M)


def theorem_10(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """min_i min 2B(μ_i, q) over D(q‖π) ≤ radius. With T = 1 and one μ this is Theorem 3."""
    laws, K, P = mu.shape
    if model.distinct:
        optimal = proposition_7(model, mu, pi, M).upper
    else:
        optimal, _ = midpoint(mu[0], pi, axis=0)
    rho = ball_radius(optimal, mu, pi, M, model.T)
    shrunk = (M == INFINITE_M) & (rho < np.inf)  # the ball is π alone
    if shrunk.any():
        return by_cases([(shrunk, theorem_8), (~shrunk, theorem_10)], model, mu, pi, M)
    lower = np.empty((laws, P))
    upper = np.empty((laws, P))
    q = np.empty((laws, P, K))
    for block in blocks(laws * P, K):
        i, b = np.divmod(block, P)
        found = nearest_in_ball(np.ascontiguousarray(mu[i, :, b].T), pi.take(b, 1), rho[b])
        lower[i, b] = found.lower
        upper[i, b] = found.upper
        q[i, b] = found.q.T

    i = upper.argmin(0)
    points = np.arange(P)
    outlier = mu[i, :, points].T
    estimate = q[i, points].T
    cells = [
        Cell(Role.MISSED, 1, outlier, i if model.distinct else ANY_SEQUENCE),
        Cell(Role.ESTIMATE, M - model.T, pi),
    ]
    _, middle = midpoint(outlier, estimate, axis=0)
    minimiser = Cells.of(cells, points).at(np.array([middle, estimate]))
    return Answer(lower.min(0), upper[i, points], np.ones(P, bool), [minimiser])
