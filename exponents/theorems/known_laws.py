"""Theorem 1, Proposition 7 and Theorem 8: the exponents of tests that know π, or every law."""

from itertools import pairwise

import numpy as np

from ..core.arrays import Floats, Ints, blocks
from ..core.cells import ANY_SEQUENCE, Cell, Cells, Role
from ..core.entropy import midpoint
from ..core.events import regrouping, swap
from ..core.model import Model
from ..solvers.tilts import Chernoff, chernoff_of_products
from .answer import Answer


def theorem_1(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """2B(μ, π): an outlier and a typical sequence meet at the type ∝ √(μπ) of Lemma 2."""
    return theorem_8(model, mu, pi, M)


def theorem_8(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """min_i 2B(μ_i, π). With one μ this is Theorem 1, and Proposition 7 for identical outliers."""
    costs, middles = midpoint(mu, pi, axis=1)
    i = costs.argmin(0)
    points = np.arange(len(M))
    least = costs[i, points]
    middle = middles[i, :, points].T
    missed = Cell(Role.MISSED, 1, mu[i, :, points].T, i if model.distinct else ANY_SEQUENCE)
    events = swap([missed], pi, M - model.outlier_counts[0] - 1, points)
    return Answer.convex_program(least, least, events.at(np.array([middle, middle, pi])))


def _confusion(mu_i: Floats, mu_j: Floats, pi: Floats) -> Chernoff:
    """C(μ_i × π, π × μ_j)."""
    pi = np.broadcast_to(pi, mu_i.shape)
    return chernoff_of_products(np.array([mu_i, pi]), np.array([pi, mu_j]))


def _closest_pair(mu: Floats, pi: Floats) -> tuple[int, int]:
    """The pair of Proposition 7, for laws of shape (M, K).

    Putting s = ½ shows that a pair costs at least B(μ_i, π) + B(μ_j, π). So the laws are taken
    in rising order of B, and only while that sum is below the best cost so far.
    """
    _, first, law = np.unique(mu, axis=0, return_index=True, return_inverse=True)
    others = np.setdiff1d(np.arange(len(mu)), first)
    second = others[np.unique(law.ravel()[others], return_index=True)[1]]
    rows = np.concatenate([first, second])  # each law at most twice
    B = midpoint(mu[rows], pi, axis=1)[0] / 2
    rows = rows[np.argsort(B)]
    B = np.sort(B)

    best = np.inf
    pair = (int(rows[0]), int(rows[1]))
    for i in range(len(rows) - 1):
        if B[i] + B[i + 1] >= best:
            break
        start = i + 1
        while len(j := start + np.flatnonzero(B[i] + B[start:] < best)):
            j = j[next(blocks(len(j) if best < np.inf else 1, len(pi)))]
            partners = mu[rows[j]].T
            costs = _confusion(
                np.broadcast_to(mu[rows[i], :, None], partners.shape), partners, pi[:, None]
            ).lower
            if costs.min() < best:
                best = costs.min()
                pair = (int(rows[i]), int(rows[j[costs.argmin()]]))
            start = j[-1] + 1
    return pair


def _chernoff_terms(s: Floats, q: Floats, mu: Floats, pi: Floats, outlier: Ints) -> Cells:
    """s·D(q‖μ) + (1 − s)·D(q‖π), which is stationary at Chernoff's information."""
    cells = [Cell(Role.MISSED, s, mu, outlier), Cell(Role.NAMED, 1 - s, pi, outlier)]
    return Cells.of(cells, np.arange(len(s))).at(np.array([q, q]))


def proposition_7(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """min over i < j of C(μ_i × π, π × μ_j): outlier i is missed, and j is named."""
    points = np.arange(len(M))
    pairs = [sorted(_closest_pair(mu[: M[b], :, b], pi[:, b])) for b in points]
    i, j = np.array(pairs, np.int64).reshape(-1, 2).T
    mu_i = mu[i, :, points].T
    mu_j = mu[j, :, points].T
    lower, upper, tilted, s = _confusion(mu_i, mu_j, pi)
    cells = [
        Cell(Role.MISSED, 1, mu_i, i),
        Cell(Role.NAMED, 1, pi, j),
        Cell(Role.REST, M - model.T - 1, pi),
    ]
    minimiser = Cells.of(cells, points).at(np.array([*tilted, pi]))
    terms = [
        *_chernoff_terms(s, tilted[0], mu_i, pi, i).where_finite(upper),
        *_chernoff_terms(1 - s, tilted[1], mu_j, pi, j).where_finite(upper),
    ]
    return Answer.convex_program(lower, upper, minimiser)._replace(terms=terms)


def least_of_consecutive(model: Model) -> int | None:
    """The least T for which both T and T + 1 outliers are allowed, if there is one.

    Without one, hypotheses differ in at least two sequences. Two added outliers cost 2C, which is
    no less than the 2B of a swap, so the optimal exponent is that of a known number.
    """
    return next((T for T, more in pairwise(model.outlier_counts) if more == T + 1), None)


def chernoff_limit(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """C(μ, π): with an unknown number of outliers, two hypotheses can differ in one sequence."""
    lower, upper, tilted, s = chernoff_of_products(mu, pi[None])
    one = np.ones_like(M)
    none = np.zeros_like(M)
    kept = np.full_like(M, least_of_consecutive(model))
    events = regrouping(mu[0], pi, M, kept=kept, missed=none, named=one, points=np.arange(len(M)))
    minimiser = events.at(np.array([mu[0], tilted[0], pi]))
    terms = _chernoff_terms(s, tilted[0], mu[0], pi, none).where_finite(upper)
    return Answer.convex_program(lower, upper, minimiser)._replace(terms=terms)
