"""Theorem 9 for distinct outliers: the search for the set that is cheapest to miss.

Let L(A, m) be the least Lagrangian when the set A is missed beside a rest of m, at a fixed λ ≤ 1.
Scatter only falls when a group is cut up, so sharing out the rest in proportion gives

    L(A ∪ B, m)  ≥  L(A, m·|A|/t) + Σ_{i∈B} L({i}, m/t),        t = |A| + |B|.

Sets are therefore grown one outlier at a time, in rising order of L({i}, m/t), and a partial
set is dropped once its own bound and the next cheapest outliers cost more than the best error.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, ranks
from ..core.cells import Cell, Role
from ..core.events import Events, swap
from ..core.model import INFINITE_M, Model
from ..solvers.cheapest import CheapestErrors
from ..solvers.least import Open, lagrangian_bounds, solve_by_newton, solve_globally
from .answer import Answer, by_cases
from .known_laws import theorem_8

MOST_SET_WORK = 1e9
"""The work allowed at one point, in sets × symbols × cells³."""

_CHUNK = 512  # sets that are bounded together


@dataclass
class _MissedSets:
    """The sets that could be missed, at one point of the model."""

    mu: Floats  # (laws, K)
    pi: Floats
    M: int
    T: int
    point: int
    cheapest: CheapestErrors
    spent: float = 0

    def __post_init__(self) -> None:
        _, self.firsts, law = np.unique(self.mu, axis=0, return_index=True, return_inverse=True)
        self.law = law.ravel()
        self.copy = ranks(self.law, np.zeros(len(law)))  # how many equal laws come before

    @property
    def best(self) -> float:
        return self.cheapest.upper[self.point]

    def events(self, sets: Ints, t: int) -> Events:
        """The events of missing each row of `sets`, with its share of the rest of a set of t."""
        count, size = sets.shape
        self.spent += count * len(self.pi) * (size + 2) ** 3
        missed = [Cell(Role.MISSED, 1, self.mu[members].T, members) for members in sets.T]
        rest = np.full(count, (self.M - self.T - t) * size / t)
        return swap(missed, np.tile(self.pi[:, None], count), rest, np.full(count, self.point))

    def candidates(self, t: int) -> tuple[Ints, Floats]:
        """The outliers that could be in the worst set of t, in rising order of their bounds."""
        singles = lagrangian_bounds(self.events(self.firsts[:, None], t), self.best)[self.law]
        order = np.lexsort((self.law, singles))
        order = order[(self.copy[order] < t) & (singles[order] < self.best)]
        return order, singles[order]

    def grow(self, t: int, outliers: Ints, singles: Floats) -> Open:
        """Solve every set of t that the bounds cannot rule out, depth first."""
        totals = np.append(0, np.cumsum(singles))
        left: Open = []
        # Partial sets, as places in `outliers`, with their own bounds.
        stack = [(np.empty((1, 0), np.int64), np.zeros(1))]
        while stack:
            sets, own = stack.pop()
            size = sets.shape[1]
            after = sets[:, -1] + 1 if size else np.zeros(1, np.int64)
            to_come = totals[after + t - size] - totals[after]
            alive = own + to_come < self.best
            sets = sets[alive]
            own = own[alive]
            after = after[alive]
            to_come = to_come[alive]
            if not len(sets):
                continue
            if self.spent > MOST_SET_WORK:
                self.cheapest.set_aside(np.full(len(sets), self.point), own + to_come)
                continue
            if size == t:
                left += solve_by_newton(self.events(outliers[sets], t), self.cheapest)
                continue
            if size > 1 and len(sets) > 1:
                own = np.maximum(own, lagrangian_bounds(self.events(outliers[sets], t), self.best))

            places = np.arange(len(outliers) - (t - size) + 1)
            bounds = own[:, None] + (totals[places + t - size] - totals[places])
            # Equal laws are taken in their order, so that each multiset comes up once.
            next_in_line = (places == after[:, None]) | (self.copy[outliers[places]] == 0)
            parent, place = np.nonzero(
                (places >= after[:, None]) & next_in_line & (bounds < self.best)
            )
            order = np.argsort(bounds[parent, place])
            for start in reversed(range(0, len(order), _CHUNK)):
                chunk = order[start : start + _CHUNK]
                children = np.column_stack([sets[parent[chunk]], place[chunk]])
                stack.append((children, own[parent[chunk]] + singles[place[chunk]]))
        return left

    def run(self) -> None:
        left = solve_by_newton(self.events(self.firsts[:, None], 1), self.cheapest)
        # A good first answer makes the pruning bite, so try each size's likeliest set first.
        sizes = {}
        for t in range(self.T, 1, -1):
            outliers, singles = self.candidates(t)
            if len(outliers) >= t and singles[:t].sum() < self.best:
                sizes[t] = outliers, singles
                left += solve_by_newton(self.events(outliers[None, :t], t), self.cheapest)
        solve_globally(left, self.cheapest)
        for t, (outliers, singles) in sizes.items():
            solve_globally(self.grow(t, outliers, singles), self.cheapest)


def theorem_9_distinct(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """The least, over every set of 1 to T outliers, of the cost of missing that set."""
    if M.max(initial=0) == INFINITE_M:  # Theorem 10: the limit is min_i 2B(μ_i, π)
        finite = M < INFINITE_M
        return by_cases([(finite, theorem_9_distinct), (~finite, theorem_8)], model, mu, pi, M)
    cheapest = CheapestErrors(len(M))
    for point, sequences in enumerate(M.tolist()):
        _MissedSets(
            mu[:sequences, :, point], pi[:, point], sequences, model.T, point, cheapest
        ).run()
    return Answer.of(cheapest)
