"""What each theorem's function takes and returns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints, take
from ..core.cells import Cells
from ..core.model import Model
from ..solvers.cheapest import CheapestErrors


class Answer(NamedTuple):
    """A bracket for each of a model's points, and the cells that cost `upper`."""

    lower: Floats
    upper: Floats
    convex: Bools
    minimisers: Sequence[Cells]
    terms: Sequence[Cells] | None = None
    """If not the minimisers: the divergences whose weighted sum is stationary at the exponent."""

    @classmethod
    def of(cls, cheapest: CheapestErrors) -> "Answer":
        return cls(cheapest.lower, cheapest.upper, cheapest.convex, cheapest.winners())

    @classmethod
    def convex_program(cls, lower: Floats, upper: Floats, minimiser: Cells) -> "Answer":
        """The answer of a theorem that has one convex program a point."""
        return cls(lower, upper, np.ones(len(upper), bool), minimiser.where_finite(upper))


Theorem = Callable[[Model, Floats, Floats, Ints], Answer]
"""It takes the model, and the mu, pi and M that `flatten` makes of it."""


def by_cases(
    cases: Sequence[tuple[Bools, Theorem]], model: Model, mu: Floats, pi: Floats, M: Ints
) -> Answer:
    """Each theorem's answer, at the points where its condition holds."""
    lower, upper = np.empty((2, len(M)))
    convex = np.empty(len(M), bool)
    minimisers: list[Cells] = []
    for condition, theorem in cases:
        points = np.flatnonzero(condition)
        found = theorem(model, *take(points, mu, pi, M))
        lower[points] = found.lower
        upper[points] = found.upper
        convex[points] = found.convex
        minimisers += [replace(cells, points=points[cells.points]) for cells in found.minimisers]
    return Answer(lower, upper, convex, minimisers)
