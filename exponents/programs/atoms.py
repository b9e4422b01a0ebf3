"""Distributions, relative entropy and error events, as cvxpy expressions."""

from typing import NamedTuple

import cvxpy as cp
import numpy as np

from ..core.arrays import Bools, Floats
from ..core.events import Events, groups


class Type(NamedTuple):
    """A distribution to be chosen, which is 0 outside `support`."""

    q: cp.Variable
    support: Bools

    @classmethod
    def within(cls, name: str, *laws: Floats) -> "Type":
        """A distribution that has a finite divergence from each of the laws."""
        return cls(cp.Variable(len(laws[0]), name=name), np.all(laws, axis=0))

    @property
    def constraints(self) -> list[cp.Constraint]:
        zeros = [] if self.support.all() else [self.q[~self.support] == 0]
        return [cp.sum(self.q) == 1, *zeros]


def relative_entropy(q: cp.Expression, p: cp.Expression | Floats, support: Bools) -> cp.Expression:
    """Σ q log(q/p). Leaving out the symbols where q is 0 keeps the cones' interiors non-empty."""
    if not support.any():
        return cp.Constant(0)
    if not support.all():
        q, p = q[support], p[support]
    K = len(support)  # entries of order 1 gain the solver a digit or two
    return cp.sum(cp.rel_entr(K * q, K * p)) / K


def D(type_: Type, p: cp.Expression | Floats) -> cp.Expression:
    return relative_entropy(type_.q, p, type_.support)


def minimise(cost: cp.Expression, types: list[Type], *constraints: cp.Constraint) -> cp.Problem:
    simplices = [constraint for type_ in types for constraint in type_.constraints]
    return cp.Problem(cp.Minimize(cost), [*simplices, *constraints])


def event_program(event: Events, lam: float | None) -> cp.Problem:
    """The Lagrange dual of one event: min over q of max(F, F + U′ − U), or min L at `lam`."""
    n, p = event.sizes[:, 0], event.sources[..., 0]
    cells = [
        Type.within(role.name.lower() + (f"_{i}" if i >= 0 else ""), source)
        for role, i, source in zip(event.roles, event.sequences[:, 0], p, strict=True)
    ]

    def mean(group: list[int]) -> cp.Expression:
        return sum(n[c] / n[group].sum() * cells[c].q for c in group)

    def scatter(partition: list[list[int]]) -> cp.Expression:
        return sum(n[c] * D(cells[c], mean(g)) for g in partition if len(g) > 1 for c in g)

    true, rival = groups(event.rule, event.roles)
    F = sum(n[c] * D(cell, p[c]) for c, cell in enumerate(cells))
    # F − U is convex, by the Pythagorean identity: each true group has one source.
    F_minus_U = sum(
        n[g].sum() * relative_entropy(mean(g), p[g[0]], cells[g[0]].support) for g in true
    )
    G = F_minus_U + scatter(rival)
    if lam is None:
        return minimise(cp.maximum(F, G), cells)
    if not 0 <= lam <= 1:
        raise ValueError(f"lam is {lam!r}; the Lagrangian is convex only from 0 to 1")
    return minimise((1 - lam) * F + lam * G, cells)
