"""Distributions and relative entropy, as cvxpy expressions."""

from typing import NamedTuple

import cvxpy as cp
import numpy as np

from ..core.arrays import Bools, Floats
from .conic import Program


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
        q = q[support]
        p = p[support]
    K = len(support)  # entries of order 1 gain the solver a digit or two
    return cp.sum(cp.rel_entr(K * q, K * p)) / K


def D(type_: Type, p: cp.Expression | Floats) -> cp.Expression:
    return relative_entropy(type_.q, p, type_.support)


def simplices(types: list[Type]) -> list[cp.Constraint]:
    return [constraint for type_ in types for constraint in type_.constraints]


def minimise(
    cost: cp.Expression, types: list[Type], *constraints: cp.Constraint, zero: bool
) -> Program:
    """`zero` says that the least cost is exactly 0."""
    problem = Program(cp.Minimize(cost), [*simplices(types), *constraints])
    possible = all(type_.support.any() for type_ in types)
    problem.exactly = (0.0 if zero else None) if possible else np.inf
    return problem
