"""What each theorem's function takes and returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints, take
from ..core.events import Events
from ..core.minimiser import Part
from ..core.model import Model
from ..solvers.cheapest import CheapestErrors


class Answer(NamedTuple):
    """A bracket for each of a model's points, and the types that cost `upper`."""

    lower: Floats
    upper: Floats
    convex: Bools
    parts: list[Part]
    terms: list[Part] | None = None
    """If not `parts`: the divergences whose weighted sum is stationary at the exponent."""

    @classmethod
    def of(cls, cheapest: CheapestErrors) -> "Answer":
        parts = [Part.of(*winner) for winner in cheapest.winners()]
        return cls(cheapest.lower, cheapest.upper, cheapest.convex, parts)

    @classmethod
    def convex_program(
        cls, lower: Floats, upper: Floats, events: Events, types: Floats
    ) -> "Answer":
        """The answer of a theorem that has one convex program a point."""
        finite = np.flatnonzero(upper < np.inf)
        parts = [Part.of(events.take(finite), types.take(finite, -1))] if len(finite) else []
        return cls(lower, upper, np.ones(len(upper), bool), parts)

    @classmethod
    def by_parts(
        cls, first: Bools, theorems: "tuple[Theorem, Theorem]", model: Model, *laws_and_M: Any
    ) -> "Answer":
        """One theorem's answer at the `first` points, and the other's elsewhere."""
        whole = cls(np.empty(len(first)), np.empty(len(first)), np.empty_like(first), [])
        for theorem, points in zip(theorems, map(np.flatnonzero, (first, ~first)), strict=True):
            found = theorem(model, *take(points, *laws_and_M))
            whole.lower[points], whole.upper[points], whole.convex[points] = found[:3]
            whole.parts.extend(part._replace(points=points[part.points]) for part in found.parts)
        return whole


Theorem = Callable[[Model, Floats, Floats, Ints], Answer]
"""It takes the model, and the mu, pi and M that `flatten` makes of it."""
