"""What each theorem's function takes and returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..events import Events
from ..minimiser import Part
from ..model import Model
from ..solvers.ledger import Ledger


class Answer(NamedTuple):
    """A bracket for each of a model's points, and the types that cost `upper`."""

    lower: Floats
    upper: Floats
    convex: Bools
    parts: list[Part]

    @classmethod
    def of(cls, ledger: Ledger) -> "Answer":
        parts = [Part.of(*winner) for winner in ledger.winners()]
        return cls(ledger.lower, ledger.upper, ledger.convex, parts)

    @classmethod
    def convex_program(
        cls, lower: Floats, upper: Floats, events: Events, types: Floats
    ) -> "Answer":
        """The answer of a theorem that has one convex program a point."""
        finite = np.flatnonzero(upper < np.inf)
        parts = [Part.of(events.take(finite), types.take(finite, -1))] if len(finite) else []
        return cls(lower, upper, np.ones(len(upper), bool), parts)


Theorem = Callable[[Model, Floats, Floats, Ints], Answer]
"""It takes the model, and the mu, pi and M that `flatten` makes of it."""
