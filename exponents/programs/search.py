"""The least cost of an edited error event: by one dual solve, or else by branch and bound.

Lower bounds come from cvxpy, on the boxes and chords of the fast solver. Every upper bound is the
cost of types that have been checked, by the statistics themselves and by the user's constraints.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count

import cvxpy as cp
import numpy as np

from ..core.arrays import Floats
from ..core.entropy import midpoint
from ..core.events import Events, Role
from ..core.exponent import CERTIFIED
from ..core.progress import ticking, with_progress
from ..solvers.bounding import ceiling
from ..solvers.boxes import Boxes, branch, chord, consistent, root, scatter
from ..solvers.lagrangian import Lagrangian, Point
from .scaled import LARGE, Scaled, Solution

BUDGET = 3000
"""The boxes that one search may bound."""

_RESOLUTION = 3e-10  # no two costs that are closer can be told apart by the solver
_MOST_DOUBT = 1e-6  # beyond this the solver has failed, and may do better on smaller boxes
_VIOLATION = 1e-8  # that a user's constraint may have
_DESCENTS = 8  # the steps of one local search, which is run in every eighth box


class Search:
    """`events` has one event, whose sizes include the lengths. `types` has a variable a cell."""

    types: Floats  # those that cost `upper`

    def __init__(
        self, events: Events, types: Sequence[cp.Variable], constraints: Sequence[cp.Constraint],
        margin: float,
    ) -> None:  # fmt: skip
        self.variables = types
        self.constraints = constraints
        self.margin = margin
        self.upper = np.inf
        self.large = LARGE
        self.take(events, np.ones(len(types), np.int64))

    def take(self, events: Events, parts: np.ndarray) -> None:
        """Work on these cells, of which so many `parts` make up each variable."""
        self.events = events
        self.L = Lagrangian.of(events)
        self.parts = parts
        self.weights = np.repeat(np.eye(len(parts)) / parts, parts, axis=1)
        self.types = self.types.repeat(parts, 0) if self.upper < np.inf else self.L.p[..., 0]

    def relaxation(self, boxed: bool) -> Scaled:
        mentioned = {v.id for constraint in self.constraints for v in constraint.variables()}
        pairs = zip(self.variables, self.weights, strict=True)
        means = [(q, weights) for q, weights in pairs if q.id in mentioned]
        return Scaled(self.L, means, self.constraints, self.margin, self.large, boxed)

    def show(self, types: Floats) -> None:
        for variable, mean in zip(self.variables, self.weights @ types, strict=True):
            variable.value = mean

    def closed(self, lower: float) -> bool:
        return lower >= self.upper * (1 - CERTIFIED / 2) - _RESOLUTION

    def _offer(self, point: Point) -> None:
        errs = point.U_rival + self.margin <= point.U * (1 + 1e-14)
        for b in sorted(np.flatnonzero(errs & (self.upper > point.F)), key=lambda b: point.F[b]):
            self.show(point.q[..., b])
            if all(np.max(rule.violation()) <= _VIOLATION for rule in self.constraints):
                self.upper = float(point.F[b])
                self.types = point.q[..., b]
                return

    def offer_near(self, x: Floats) -> None:
        """Try x itself; and x with each cell alone tilted until the rival just wins."""
        C = len(x)
        L = self.L.take(np.zeros(C + 1, np.int64))
        movers = np.eye(C, C + 1)[:, None]
        point = L.normalised(x.repeat(C + 1, -1))
        for _ in range(4):
            way = np.clip(point.slopes[0] - point.slopes[1], -30, 30) * movers
            way = (way - (point.q * way).sum(1, keepdims=True)) * L.support
            miss = point.U_rival + self.margin - point.U
            if (np.abs(miss + 1e-11 * point.F)[:C] < 1e-11 * point.F[:C]).all():
                break
            step = (miss + 1e-11 * point.F) / (point.mass * way * way).sum((0, 1))
            point = L.normalised(point.x + np.clip(np.nan_to_num(step), -2, 2) * way)
        self._offer(point)

    def dual(self) -> Solution:
        found = self.relaxation(boxed=False).solve()
        while found.short > 1e-8 * max(found.lower, 1e-3):
            self.large *= 100
            found = self.relaxation(boxed=False).solve()
        if found.x is not None:
            self.offer_near(found.x)
            if not self.closed(found.value) or found.value < _RESOLUTION:
                self._offer(self.L.at(0 * found.x))
        return found

    def _offer_tie(self) -> None:
        if (missed := self.events.divisible_cell) is not None:
            middles = midpoint(self.L.p[:missed], self.L.p[-1], axis=1)[1]
            pi = self.L.p[-1]
            named = np.resize(middles, (len(self.L.p) - missed - 1, *pi.shape))
            self._offer(self.L.normalised(self.L.coordinates(np.array([*middles, *named, pi]))))

    def _descend(self, problem: Scaled, whole: Boxes, x: Floats) -> None:
        """A local search. U's tangent lies below U, so with it for a chord every point errs."""
        for _ in range(_DESCENTS):
            slope = np.maximum(self.L.normalised(x).slopes[0], -25)
            d = np.expm1(slope)
            before = self.upper
            if (
                found := problem.solve(whole.lo, whole.hi, scatter(d) - slope * d, slope).x
            ) is None:
                return
            self.offer_near(x := found)
            if self.upper > before * (1 - CERTIFIED / 20):
                return

    def _bounds(self, lower: float) -> Iterator[float]:
        """The least bound of all the boxes, after each is solved.

        A box that only the solver's doubt keeps open would gain nothing from a cut.
        """
        L = self.L
        problem = self.relaxation(boxed=True)
        order = count()
        named = np.array([role is Role.NAMED for role in self.events.roles])
        alike = np.eye(len(named), dtype=bool) | np.outer(named, named)
        one = np.zeros(1, np.int64)
        impossible = ceiling(L)
        shares = root(L, np.minimum(1.01 * self.upper, impossible))
        whole = consistent(L, Boxes(one, np.zeros(1), one, *shares, np.zeros((1, 1))))[0]
        heap = [(lower, next(order), whole)]
        settled = np.inf
        for turn in range(BUDGET):
            if not heap or self.closed(heap[0][0]):
                return
            lower, _, box = heapq.heappop(heap)
            found = problem.solve(box.lo, box.hi, *chord(L, box))
            lower = max(lower, found.lower)
            v = L.p
            d = (box.lo + box.hi) / 2
            if found.x is not None and not self.closed(found.value):
                self.offer_near(found.x)
                if turn % _DESCENTS == 0:
                    self._descend(problem, whole, found.x)
                point = L.normalised(found.x)
                v = point.v
                d = np.expm1(point.slopes[0])
            if self.closed(min(found.value, lower + _MOST_DOUBT)) or lower >= impossible[0]:
                settled = min(settled, lower if lower < impossible[0] else np.inf)
            else:
                halves = consistent(L.take(one.repeat(2)), branch(L, box, alike, v, d, 0.1))[0]
                for half in range(len(halves)):
                    heapq.heappush(heap, (lower, next(order), halves.take(one + half)))
            yield min(settled, heap[0][0] if heap else np.inf)

    def branch_and_bound(self, lower: float) -> float:
        """Close the gap that the dual's bound leaves, and return the bound at the end."""
        self._offer_tie()
        with ticking("Solving"):
            return [lower, *with_progress(self._bounds(lower), "boxes")][-1]
