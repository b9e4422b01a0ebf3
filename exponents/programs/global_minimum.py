"""The least cost of an edited error event: by one dual solve, or else by branch and bound.

Lower bounds come from cvxpy, on the boxes and chords of the fast solver. Every upper bound is the
cost of types that have been checked, by the statistics themselves and by the user's constraints.
"""

from collections.abc import Sequence
from dataclasses import replace

import cvxpy as cp
import numpy as np

from ..core.arrays import Floats, Ints
from ..core.entropy import midpoint
from ..core.events import Events
from ..core.exponent import CERTIFIED
from ..solvers.best_first import best_first, root_boxes
from ..solvers.bounding import ceiling
from ..solvers.boxes import Boxes, branch, chord, consistent, scatter
from ..solvers.cheapest import CheapestErrors
from ..solvers.degenerate import is_degenerate, solve_degenerate
from ..solvers.lagrangian import Lagrangian, Point
from .scaled import LARGE, Scaled, Solution

MOST_CVXPY_BOXES = 3000

RESOLUTION = 3e-10
"""No two costs that are closer can be told apart by the solver."""

_SOLVER_FAILED = 1e-6  # a greater uncertainty than this may shrink on smaller boxes
_VIOLATION = 1e-8  # that a user's constraint may have
_DESCENTS = 8  # the steps of one local search, which is run in every eighth box
_INSIDE = 1e-11  # errors are aimed this share of F past U′ = U, so that rounding keeps them errors
_THE_POINT = np.zeros(1, np.int64)


class EditedEvent:
    """One event, with the user's constraints and margin. Its errors are offered to `cheapest`.

    The cells' sizes include their lengths. Each of the user's `variables` is the mean type of as
    many cells as `parts` says.
    """

    def __init__(
        self,
        event: Events,
        parts: Ints,
        variables: Sequence[cp.Variable],
        constraints: Sequence[cp.Constraint],
        margin: float,
        cheapest: CheapestErrors,
    ) -> None:
        self.event = event
        self.L = Lagrangian.of(event)
        self.averages = np.repeat(np.eye(len(parts)) / parts, parts, axis=1)
        self.variables = variables
        self.constraints = constraints
        self.margin = margin
        self.cheapest = cheapest
        self.large = LARGE
        self.boxes_solved = 0

    def relaxation(self, boxed: bool) -> Scaled:
        mentioned = {v.id for constraint in self.constraints for v in constraint.variables()}
        pairs = zip(self.variables, self.averages, strict=True)
        means = [(q, weights) for q, weights in pairs if q.id in mentioned]
        return Scaled(self.L, means, self.constraints, self.margin, self.large, boxed)

    def assign(self, types: Floats) -> None:
        """Give the user's variables the values of these types, of shape (C, K)."""
        for variable, mean in zip(self.variables, self.averages @ types, strict=True):
            variable.value = mean

    def closed(self, lower: float) -> bool:
        return bool(lower >= self.cheapest.cutoff(_THE_POINT)[0])

    def _meets_constraints(self, types: Floats) -> bool:
        self.assign(types)
        return all(np.max(rule.violation()) <= _VIOLATION for rule in self.constraints)

    def _offer(self, point: Point) -> None:
        """Offer the cheapest of a batch of types that is an error, and meets the constraints."""
        errs = point.U_rival + self.margin <= point.U * (1 + 1e-14) + 1e-28  # to rounding
        candidates = np.flatnonzero(errs & (point.F < self.cheapest.upper))
        for b in candidates[np.argsort(point.F[candidates])]:
            if self._meets_constraints(point.q[..., b]):
                self.cheapest.offer(self.event, point.F[[b]], point.q[..., [b]])
                return

    def _offer_near(self, x: Floats) -> None:
        """Try x with each cell alone tilted until the rival just wins; and last, x itself."""
        C = len(x)
        L = self.L.take(_THE_POINT.repeat(C + 1))
        moving = np.eye(C, C + 1)[:, None]
        point = L.normalised(x.repeat(C + 1, -1))
        for _ in range(4):  # Newton's method, along the gradient of U − U′
            shortfall = point.U_rival + self.margin - point.U + _INSIDE * point.F
            if (np.abs(shortfall) < _INSIDE * point.F)[:C].all():
                break
            direction = np.clip(point.slopes[0] - point.slopes[1], -30, 30) * moving
            direction = (direction - (point.q * direction).sum(1, keepdims=True)) * L.support
            step = shortfall / (point.mass * direction**2).sum((0, 1))
            point = L.normalised(point.x + np.clip(np.nan_to_num(step), -2, 2) * direction)
        self._offer(point)

    def _offer_tie(self) -> None:
        """Each missed outlier, and a named sequence with it, takes the type ∝ √(μπ)."""
        missed = self.event.divisible_cell  # the cells before the named ones
        if missed is None:
            return
        L = self.L
        pi = L.p[-1]
        _, middles = midpoint(L.p[:missed], pi, axis=1)
        named = np.resize(middles, (len(L.p) - missed - 1, *pi.shape))
        self._offer(L.normalised(L.coordinates(np.array([*middles, *named, pi]))))

    def dual(self) -> Solution:
        """Solve the Lagrange dual, and offer the errors near its minimiser."""
        found = self.relaxation(boxed=False).solve()
        while found.bernstein_loss > 1e-8 * max(found.lower, 1e-3):
            self.large *= 100
            found = self.relaxation(boxed=False).solve()
        if found.x is not None:
            self._offer_near(found.x)
            if not self.closed(found.value) or found.value < RESOLUTION:
                self._offer(self.L.at(np.zeros_like(found.x)))  # the sources themselves
        return found

    def _descend(self, problem: Scaled, root: Boxes, x: Floats) -> None:
        """A local search. U's tangent lies below U, so with it for a chord every point errs."""
        for _ in range(_DESCENTS):
            before = self.cheapest.upper[0]
            slope = np.maximum(self.L.normalised(x).slopes[0], -25)
            d = np.expm1(slope)
            found = problem.solve(root.lo, root.hi, scatter(d) - slope * d, slope)
            if found.x is None:
                return
            x = found.x
            self._offer_near(x)
            if self.cheapest.upper[0] > before * (1 - CERTIFIED / 20):
                return

    def _refine(self, problem: Scaled, root: Boxes, box: Boxes) -> Boxes:
        """Bound one box, look for errors in it, and return its halves if it stays open."""
        L = self.L
        found = problem.solve(box.lo, box.hi, *chord(L, box))
        lower = max(box.lower[0], found.lower)
        v = L.p
        d = (box.lo + box.hi) / 2
        if found.x is not None and not self.closed(found.value):
            self._offer_near(found.x)
            if self.boxes_solved % _DESCENTS == 0:
                self._descend(problem, root, found.x)
            point = L.normalised(found.x)
            v = point.v
            d = np.expm1(point.slopes[0])
        self.boxes_solved += 1

        impossible = lower >= ceiling(L)[0]
        # A box that only the solver's uncertainty keeps open would gain nothing from a cut.
        if impossible or self.closed(min(found.value, lower + _SOLVER_FAILED)):
            self.cheapest.set_aside(_THE_POINT, np.array([np.inf if impossible else lower]))
            return box.take(_THE_POINT[:0])
        box = replace(box, lower=np.array([lower]))
        halves = branch(L, box, self.event.interchangeable, v, d, margin=0.1)
        return consistent(L.take(halves.events), halves)[0]

    def branch_and_bound(self, lower: float) -> None:
        """Close the gap that the dual's bound leaves."""
        self._offer_tie()
        if self.margin >= 0 and is_degenerate(self.event)[0]:
            costs, types = solve_degenerate(self.event)
            lower = max(lower, costs[0]) if self.margin == 0 else np.inf  # U′ < U = 0 never holds
            if lower < np.inf and self._meets_constraints(types[..., 0]):
                self.cheapest.offer(self.event, costs, types)
        problem = self.relaxation(boxed=True)
        root = root_boxes(self.event, self.L, np.array([lower]), self.cheapest)

        def refine(boxes: Boxes) -> Boxes:
            each = (boxes.take(np.array([b])) for b in range(len(boxes)))
            return Boxes.join([self._refine(problem, root, box) for box in each])

        best_first(self.event, root, refine, self.cheapest, most_boxes=MOST_CVXPY_BOXES, batch=1)
