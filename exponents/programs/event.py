"""An error event, as cvxpy objects to read, to edit and to solve."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Ints
from ..core.cells import ANY_SEQUENCE
from ..core.events import Events, groups
from ..core.exponent import Exponent, warn_if_uncertified
from ..core.laws import as_law
from ..core.minimiser import Minimiser
from ..core.progress import ticking
from ..solvers.cheapest import CheapestErrors
from . import conic
from .atoms import D, Type, relative_entropy, simplices
from .global_minimum import RESOLUTION, EditedEvent


class ErrorEvent:
    """Minimise `F` subject to `U_rival` ≤ `U`: the cheapest way for one rival set to win.

    Attributes
    ----------
    types
        The cvxpy variable of each cell's mean type, by its label. `solve` gives them values.
    sizes, sources
        By label too: each cell's number of sequences times their length, and its law.
    F, U, U_rival
        The cost, and the statistics of the true set and of its rival, as cvxpy expressions.
    """

    def __init__(self, event: Events, lengths: Mapping[str, float] | None = None) -> None:
        cells = zip(event.roles, event.sequences[:, 0], strict=True)
        labels = [role.value if i == ANY_SEQUENCE else f"{role}_{i}" for role, i in cells]
        for label, length in (lengths or {}).items():
            if label not in labels or not (isinstance(length, Real) and 0 < length < np.inf):
                raise ValueError(
                    f"lengths has {label!r}: {length!r}; give positive numbers for any of {labels}"
                )
        self._event = event
        self._lengths = np.array([[(lengths or {}).get(label, 1.0)] for label in labels])
        self._n = (event.sizes * self._lengths)[:, 0]
        self._p = event.sources[..., 0]
        self.cells = list(map(Type.within, labels, self._p))
        self._true, self._rival = groups(event.rule, event.roles)
        self.types = {label: cell.q for label, cell in zip(labels, self.cells, strict=True)}
        self.sizes = dict(zip(labels, self._n.tolist(), strict=True))
        self.sources = dict(zip(labels, self._p, strict=True))

    def __repr__(self) -> str:
        def scatter(partition: list[list[int]]) -> str:
            names = ([self.cells[c].q.name() for c in g] for g in partition if len(g) > 1)
            return " + ".join(f"V({', '.join(group)})" for group in names) or "0"

        cost = " + ".join(f"{n:g}·D({label}‖its law)" for label, n in self.sizes.items())
        return f"minimise {cost}\nsubject to {scatter(self._rival)} ≤ {scatter(self._true)}"

    def _mean(self, group: list[int]) -> cp.Expression:
        return sum(self._n[c] / self._n[group].sum() * self.cells[c].q for c in group)

    def _scatter(self, partition: list[list[int]]) -> cp.Expression:
        pooled = [(c, group) for group in partition if len(group) > 1 for c in group]
        terms = (self._n[c] * D(self.cells[c], self._mean(group)) for c, group in pooled)
        return sum(terms, cp.Constant(0))

    @cached_property
    def F(self) -> cp.Expression:
        return sum(n * D(cell, p) for n, cell, p in zip(self._n, self.cells, self._p, strict=True))

    @cached_property
    def U(self) -> cp.Expression:
        return self._scatter(self._true)

    @cached_property
    def U_rival(self) -> cp.Expression:
        return self._scatter(self._rival)

    @cached_property
    def F_minus_U(self) -> cp.Expression:
        """It is convex, by the Pythagorean identity: each group of U has one source."""
        return sum(
            self._n[g].sum() * relative_entropy(self._mean(g), self._p[g[0]], self._p[g[0]] > 0)
            for g in self._true
        )

    def D(self, label: str, law: ArrayLike) -> cp.Expression:
        """D(a cell's type ‖ law), for use in constraints."""
        return D(self.cells[list(self.types).index(label)], as_law("law", law))

    @ticking("Solving")
    @np.errstate(all="ignore")
    def bracket(self, constraints: Sequence[cp.Constraint] = (), margin: float = 0) -> Exponent:
        """What `solve` returns, without its warning."""
        constraints = [constraints] if isinstance(constraints, cp.Constraint) else list(constraints)
        for constraint in constraints:
            if not (isinstance(constraint, cp.Constraint) and constraint.is_dcp()):
                raise ValueError(f"{constraint!s:.80} is not a convex constraint by cvxpy's rules")
        if not (isinstance(margin, Real) and np.isfinite(float(margin))):
            raise ValueError(f"margin is {margin!r:.60}; give a number of nats")
        variables = list(self.types.values())
        cheapest = CheapestErrors(1, RESOLUTION)

        def edit(event: Events, parts: Ints) -> EditedEvent:
            weighted = replace(event, sizes=event.sizes * self._lengths.repeat(parts, 0))
            return EditedEvent(weighted, parts, variables, constraints, margin, cheapest)

        event = self._event
        edited = edit(event, np.ones(len(variables), np.int64))
        dual = edited.dual()
        lower = max(dual.lower, 0)
        convex = edited.closed(dual.value)
        candidates = [(event, edited)]
        if not convex:
            split = edit(event.split(), event.parts)
            split.large = edited.large
            split.branch_and_bound(lower)
            candidates.append((event.split(), split))
            lower = cheapest.lower[0]

        found = []
        edited.assign(self._p)
        for winner in cheapest.winners():
            cells, edited = next(pair for pair in candidates if pair[0].roles == winner.roles)
            edited.assign(winner.types[..., 0])
            found.append(cells.at(winner.types))
        minimiser = Minimiser.assemble(found, event.sources[-1], ())
        name = "Exponent of the error event"
        return Exponent.of(
            name, np.array([lower]), cheapest.upper, convex, minimiser, solver="cvxpy"
        )

    def solve(self, constraints: Sequence[cp.Constraint] = (), margin: float = 0) -> Exponent:
        """The global minimum: by one dual solve if that is tight, and else by branch and bound.

        Parameters
        ----------
        constraints
            Convex constraints on `types`. They may bring variables of their own.
        margin
            The rival must win by this much: U′ + margin ≤ U. It may be negative.

        Returns
        -------
        Exponent
            It is infinite if no error meets the constraints. `upper` is the cost of a real error,
            and `lower` is the solver's dual bound, less an allowance for its residuals.
        """
        result = self.bracket(constraints, margin)
        warn_if_uncertified(result, "cvxpy reached its budget, or the limit of its precision")
        return result

    def lagrangian(self, lam: float) -> cp.Problem:
        """Minimise F + lam·(U′ − U), which is a lower bound on the exponent."""
        if not 0 <= lam <= 1:
            raise ValueError(f"lam is {lam!r}; the Lagrangian is convex only from 0 to 1")
        cost = (1 - lam) * self.F + lam * (self.F_minus_U + self.U_rival)
        return cp.Problem(cp.Minimize(cost), simplices(self.cells))


class EventProgram(conic.Program):
    """It states the event's Lagrange dual. Its `solve` also closes any gap that the dual leaves."""

    def __init__(self, event: ErrorEvent) -> None:
        cost = cp.maximum(event.F, event.F_minus_U + event.U_rival)
        super().__init__(cp.Minimize(cost), simplices(event.cells))
        self.event = event

    def checked_value(self) -> float:
        conic.solve(self)  # for the stated problem's `solver_stats` and dual values
        found = self.event.bracket()
        conic.refuse(found.lower, found.upper)
        return found.value
