"""An error event as a conic problem that is well scaled for any M.

A cell of size n moves by about 1/n, which a solver cannot see in its type. So the variables are the
moves of the masses, e = n·(q − p). Every term of F, F − U and U′ is then

    (base + move)·log(1 + move/base),     with the base and the move affine in e.

Where the base is large, an exponential cone loses that term in rounding. There it gives way to
Bernstein's lower bound, move + 3·move²/(6·base + 2·move), which is short by only move⁴/(72·base³).
"""

from collections.abc import Sequence
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Bools, Floats
from ..core.entropy import LOG_ZERO
from ..solvers.lagrangian import Lagrangian
from . import conic

LARGE = 100.0
"""The mass from which Bernstein's bound is used, unless it proves too short."""


class Affine(NamedTuple):
    """A function of e, with an entry for each row and symbol. It mixes the cells alike at each."""

    constant: Floats  # (rows, K)
    cells: Floats  # (rows, C)

    def value(self, e: Floats) -> Floats:
        return self.constant + self.cells @ e

    def at(self, e: cp.Variable, where: Bools) -> cp.Expression:
        rows, symbols = where.nonzero()
        C = self.cells.shape[1]
        K = where.shape[1]
        columns = symbols[:, None] + K * np.arange(C)
        starts = C * np.arange(len(rows) + 1)
        matrix = csr_array((self.cells[rows].ravel(), columns.ravel(), starts), (len(rows), C * K))
        return self.constant[where] + matrix @ e


class Solution(NamedTuple):
    value: float  # 0 if the solver failed
    lower: float  # that, less the solver's uncertainty
    x: Floats | None = None  # log(q/p)
    bernstein_loss: float = 0  # by how much Bernstein's bound fell short there


def _terms(L: Lagrangian) -> tuple[Affine, Affine, Bools]:
    """The bases and the moves of the terms of F, F − U and U′, in turn; and those that exist."""
    n = L.n
    p = L.p[..., 0]
    eye = np.eye(len(L.n))
    true, rival = n * L.weights[..., 0] / n.T  # from the masses, to n_c times a group's mean
    gaps = n * np.einsum("cd,cdk->ck", L.weights[1, ..., 0], p[:, None] - p)
    base = Affine(np.vstack([n * p, n * p, n * p - gaps]), np.vstack([0 * eye, 0 * eye, rival]))
    move = Affine(np.vstack([0 * p, 0 * p, gaps]), np.vstack([eye, true, eye - rival]))
    return base, move, np.vstack([p > 0, p > 0, (p > 0) & L.pooled[1, ..., 0]])


class Scaled:
    """Minimise max(F, F + U′ + margin − U), which is F wherever the rival wins.

    `means` has the user's variables, with the weight of each cell in them. With `boxed`, the
    shares of `solvers.boxes` are confined, and U′ + margin must be below a linear stand-in for U.
    """

    def __init__(
        self, L: Lagrangian, means: Sequence[tuple[cp.Variable, Floats]],
        constraints: Sequence[cp.Constraint], margin: float, large: float, boxed: bool,
    ) -> None:  # fmt: skip
        n = L.n
        p = L.p[..., 0]
        C, K, _ = L.p.shape
        self.mass = n * p
        self.e = cp.Variable(C * K)
        self.base, self.move, used = _terms(L)
        self.big = used & (np.tile(self.mass, (3, 1)) >= large)
        terms, rules = self._epigraphs(used)
        # Each of these three selects its own terms, so that `F @ terms` is F.
        F, F_minus_U, U_rival = np.eye(3)[:, used.nonzero()[0] // C]

        rules.append(np.eye(C).repeat(K, 1) @ self.e == 0)
        if not p.all():
            rules.append(self.e[p.ravel() == 0] == 0)
        for q, weights in means:
            mean = Affine(weights[None] @ p, weights / n.T)
            rules.append(q == mean.at(self.e, np.ones((1, K), bool)))
        if boxed:
            self.real = (p > 0) & L.pooled[0, ..., 0]
            self.box = [cp.Parameter(np.count_nonzero(self.real)) for _ in range(4)]
            lo, hi, intercept, slope = self.box
            v = Affine(self.mass, self.move.cells[C : 2 * C])
            d = Affine(0 * p, np.eye(C) - v.cells)
            means_ = v.at(self.e, self.real)
            moves = d.at(self.e, self.real)
            rules += [moves >= cp.multiply(lo, means_), moves <= cp.multiply(hi, means_)]
            rules.append(U_rival @ terms + margin <= intercept @ means_ + slope @ moves)
        cost = cp.max(np.array([F, F_minus_U + U_rival]) @ terms + np.array([0, margin]))
        self.problem = cp.Problem(cp.Minimize(cost), [*rules, *constraints])

    def _epigraphs(self, used: Bools) -> tuple[cp.Variable, list[cp.Constraint]]:
        """A variable for each term, and the cones that keep it above that term."""
        e = self.e
        big = self.big
        small = used & ~self.big
        terms = cp.Variable(np.count_nonzero(used))
        rules = []
        if small.any():
            mass = Affine(*map(np.add, self.base, self.move)).at(e, small)
            base = self.base
            logs = -terms[small[used]]
            # A constant base near the solver's tolerance is raised: x log(x/b) is linear in log b.
            raised = np.where(
                base.cells.any(1, keepdims=True), base.constant, base.constant.clip(1e-3)
            )
            if (lifts := np.log(raised[small] / base.constant[small])).any():
                logs += cp.multiply(lifts, mass)
            rules.append(cp.ExpCone(logs, mass, Affine(raised, base.cells).at(e, small)))
        if big.any():  # 2·excess·room ≥ move², with both sides of order 1
            scale = self.base.constant[big]
            moves = self.move.at(e, big)
            excess = terms[big[used]] - moves
            room = (self.base.at(e, big) + moves / 3) / scale
            sides = cp.vstack([cp.multiply(moves, np.sqrt(2 / scale)), excess - room])
            rules.append(cp.SOC(excess + room, sides, axis=0))
        return terms, rules

    def solve(self, *box: Floats) -> Solution:
        """`box` is the lo and hi of the shares, and the intercept and slope of the stand-in."""
        for parameter, value in zip(self.box if box else (), box, strict=True):
            parameter.value = value[self.real, 0]
        cost, uncertainty = conic.solve(self.problem)
        if not np.isfinite(cost):
            return Solution(cost, cost) if cost == np.inf else Solution(0, 0)
        e = self.e.value.reshape(self.mass.shape)
        bases = self.base.value(e)[self.big]
        moves = self.move.value(e)[self.big]
        x = np.where(e > -self.mass, np.log1p(e / self.mass), LOG_ZERO)
        x = np.where(self.mass > 0, x, 0)[..., None]
        return Solution(cost, cost - uncertainty, x, np.sum(moves**4 / bases**3) / 72)
