"""Ways to find cheap errors in the non-convex regime. Each offers only feasible types."""

import numpy as np

from ..core.arrays import Floats, ranks, take
from ..core.entropy import LOG_ZERO, midpoint
from ..core.events import Events
from ..core.roots import bisect
from .cheapest import CheapestErrors
from .lagrangian import Lagrangian, Point
from .newton import newton
from .relaxation import Relaxed


def offer_tie(events: Events, cheapest: CheapestErrors) -> None:
    """Give each missed outlier, and a named sequence with it, the type ∝ √(μπ).

    The two statistics are then equal, and the cost is 2B(μ, π) an outlier.
    """
    if events.divisible_cell is None:
        return
    missed = events.divisible_cell
    pi = events.sources[-1]
    costs, middles = midpoint(events.sources[:missed], pi, axis=1)
    costs = (events.sizes[:missed] * costs).sum(0)
    cheapest.offer(
        events.split() if missed > 1 else events, costs, np.array([*middles, *middles, pi])
    )


def _offer_if_feasible(events: Events, point: Point, cheapest: CheapestErrors) -> None:
    cheapest.offer(events, np.where(point.feasible, point.F, np.inf), point.q)


def offer_faces(events: Events, L: Lagrangian, relaxed: Relaxed, cheapest: CheapestErrors) -> None:
    """Search locally on the face of the simplex that each relaxation points to."""
    # Between far laws the minimiser may be the sources, conditioned on disjoint sets of symbols.
    scarce = relaxed.vanishing | (relaxed.d < -0.9)
    _offer_if_feasible(events, L.normalised(np.where(scarce, LOG_ZERO, 0.0)), cheapest)
    x = np.where(relaxed.vanishing, LOG_ZERO, relaxed.x)
    face = L.support & ~relaxed.vanishing
    found = newton(L, x, relaxed.kappa, cheapest.upper[events.points], face=face)
    cheapest.offer(events, found.upper, found.types)


def _offer_between(
    events: Events, L: Lagrangian, good: Floats, bad: Floats, cheapest: CheapestErrors
) -> None:
    """Find where U′ = U between feasible types and infeasible ones.

    The cost there is G = (F − U) + U′, which is convex. So this works where G is flat, and
    Newton's method has no footing.
    """
    good = bisect(lambda q: L.normalised(L.coordinates(q)).feasible, good, bad, 30)
    _offer_if_feasible(events, L.normalised(L.coordinates(good)), cheapest)


def offer_crossings(
    events: Events, L: Lagrangian, x: Floats, dual_types: Floats, cheapest: CheapestErrors
) -> None:
    """Go from the feasible x with the least G towards the dual's minimiser."""
    point = L.normalised(x)
    G = point.G
    useful = np.flatnonzero(point.feasible & (G < cheapest.cutoff(events.points)))
    if len(useful):
        best = useful[ranks(events.points[useful], G[useful]) == 0]
        good, bad = take(best, point.q, dual_types)
        _offer_between(events.take(best), L.take(best), good, bad, cheapest)


def offer_partition(
    events: Events, L: Lagrangian, x: Floats, dual_types: Floats, cheapest: CheapestErrors
) -> None:
    """Give the named sequence of a single swap whole symbols, as many as make up its part of v.

    That raises U most, and G hardly at all if the outlier seldom emits them. So the symbols are
    packed first fit, from the one that it emits least.
    """
    point = L.normalised(x)
    order = np.argsort(point.q[0] / point.v[1], axis=0)
    sizes = np.take_along_axis(point.v[1] / L.own_weights[1], order, 0)
    packed = np.zeros(sizes.shape, bool)
    room = np.ones(len(events))
    for _ in range(8):
        fits = ~packed & (sizes <= room)
        fits &= np.cumsum(sizes * fits, 0) <= room
        packed = packed | fits
        room = room - (sizes * fits).sum(0)
    named = np.take_along_axis(packed, np.argsort(order, axis=0), 0)
    x = np.where([named & False, ~named, named], LOG_ZERO, point.drift)
    offer_crossings(events, L, x, dual_types, cheapest)
