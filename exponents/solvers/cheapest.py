"""The running minimum over the error events of each point of a model."""

import numpy as np

from ..core.arrays import Floats, Ints, every, ranks, some
from ..core.events import Events
from ..core.exponent import CERTIFIED

_GAP = CERTIFIED / 2


class CheapestErrors:
    """The cheapest error found so far at each point, and a bound on all that was set aside."""

    def __init__(self, points: int) -> None:
        self.upper = np.full(points, np.inf)
        self.lower = np.full(points, np.inf)
        self.convex = np.zeros(points, bool)
        self._offers: list[tuple[Events, Floats]] = []
        self._latest = np.full(points, -1)

    def cutoff(self, owners: Ints) -> Floats:
        """The lower bound at which an event, or a part of one, needs no more work."""
        return self.upper[owners] * (1 - _GAP)

    def offer(
        self, events: Events, costs: Floats, types: Floats, dual: Floats | None = None
    ) -> None:
        """Record feasible types, one set an event, and keep the cheapest for each point.

        `dual` is the lower bound that the types' own gradient gives, if there is one.
        """
        wins = costs < self.upper[events.owners]
        if len(events) > 1:
            wins &= ranks(events.owners, costs) == 0
        if some(wins):
            winners = wins.nonzero()[0]
            if not every(wins):
                events = events.take(winners)
                types = types.take(winners, -1)
            self.upper[events.owners] = costs[winners]
            self.convex[events.owners] = dual is not None and (dual >= costs * (1 - 1e-9))[winners]
            self._latest[events.owners] = len(self._offers)
            self._offers.append((events, types))

    def set_aside(self, owners: Ints, lower: Floats) -> None:
        """Stop work on regions in which no error costs less than `lower`."""
        np.minimum.at(self.lower, owners, lower)

    def prune(self, owners: Ints, lower: Floats) -> Ints:
        """Set aside the regions that cannot matter, and return the places of the others."""
        closed = lower >= self.cutoff(owners)
        self.set_aside(owners[closed], lower[closed])
        return (~closed).nonzero()[0]

    def winners(self) -> list[tuple[Events, Floats]]:
        """The events and types that cost `upper`."""
        found = []
        for number, (events, types) in enumerate(self._offers):
            standing = (self._latest[events.owners] == number).nonzero()[0]
            if len(standing) == len(events):
                found.append((events, types))
            elif len(standing):
                found.append((events.take(standing), types.take(standing, -1)))
        return found
