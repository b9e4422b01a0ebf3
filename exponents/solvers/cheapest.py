"""The running minimum over the error events of each point of a model."""

import numpy as np

from ..core.arrays import Floats, Ints, every, ranks, some
from ..core.events import Events
from ..core.exponent import CERTIFIED

_GAP = CERTIFIED / 2  # the solvers aim at half the width that is certified


class CheapestErrors:
    """The cheapest error found so far at each point, and a bound on all that was set aside.

    Costs that are within `resolution` of each other cannot be told apart.
    """

    def __init__(self, points: int, resolution: float = 0.0) -> None:
        self.upper = np.full(points, np.inf)
        self.lower = np.full(points, np.inf)
        self.convex = np.zeros(points, bool)
        self._resolution = resolution
        self._offers: list[Events] = []
        self._best_offer = np.full(points, -1)

    def cutoff(self, points: Ints) -> Floats:
        """The lower bound at which an event, or a part of one, needs no more work."""
        return self.upper[points] * (1 - _GAP) - self._resolution

    def offer(
        self, events: Events, costs: Floats, types: Floats, dual: Floats | None = None
    ) -> None:
        """Record feasible types, one set an event, and keep the cheapest for each point.

        `dual` is the lower bound that the types' own gradient gives, if there is one.
        """
        wins = costs < self.upper[events.points]
        if len(events) > 1:
            wins &= ranks(events.points, costs) == 0
        if not some(wins):
            return
        winners = wins.nonzero()[0]
        events = events.at(types)
        if not every(wins):
            events = events.take(winners)
        self.upper[events.points] = costs[winners]
        self.convex[events.points] = dual is not None and (dual >= costs * (1 - 1e-9))[winners]
        self._best_offer[events.points] = len(self._offers)
        self._offers.append(events)

    def set_aside(self, points: Ints, lower: Floats) -> None:
        """Stop work on regions in which no error costs less than `lower`."""
        np.minimum.at(self.lower, points, lower)

    def prune(self, points: Ints, lower: Floats) -> Ints:
        """Set aside the regions that cannot matter, and return the places of the others."""
        closed = lower >= self.cutoff(points)
        self.set_aside(points[closed], lower[closed])
        return (~closed).nonzero()[0]

    def winners(self) -> list[Events]:
        """The events that cost `upper`, at their minimisers."""
        found = []
        for number, events in enumerate(self._offers):
            standing = (self._best_offer[events.points] == number).nonzero()[0]
            if len(standing) == len(events):
                found.append(events)
            elif len(standing):
                found.append(events.take(standing))
        return found
