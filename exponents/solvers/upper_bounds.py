"""Ways to find cheap errors in the non-convex regime. Each offers only feasible types."""

import numpy as np

from ..core.arrays import Floats, ranks, take
from ..core.entropy import LOG_ZERO, divergence, midpoint
from ..core.events import Events
from ..core.roots import bisect
from .cheapest import CheapestErrors
from .lagrangian import Lagrangian, Point
from .newton import MARGIN, newton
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


def _spread(mean: Floats, t: int, scatter: float) -> Floats | None:
    """t types with this mean and scatter. Member j moves towards the j-th of t slices of it."""
    edges = t * np.cumsum(np.append(0, mean)) - np.arange(t)[:, None]
    moves = np.diff(np.clip(edges, 0, 1)) - mean
    s = bisect(lambda s: divergence(mean + s * moves, mean, 1).sum() >= scatter, 1.0, 0.0, 50)
    return mean + s * moves if s < 1 else None


def offer_spread(events: Events, point: Point, cheapest: CheapestErrors) -> None:
    """Move the named sequences apart, about their mean at `point`, until U has risen to U′.

    That raises F and U alike and leaves U′ as it is. So if it succeeds from the dual's
    minimiser, the cost is the dual bound itself.
    """
    if (named := events.divisible_cell) is None or events.sizes[named].max() == 1:
        return
    deficits = point.U_rival - point.U + MARGIN * point.F
    for b in np.flatnonzero((deficits > 0) & (events.sizes[named] > 1)):
        t = int(events.sizes[named, b])
        q = point.q[..., b]
        if point.F[b] + deficits[b] >= cheapest.upper[events.owners[b]]:
            continue
        if (members := _spread(q[named], t, deficits[b])) is not None:
            cost = point.F[b : b + 1] + divergence(members, q[named], 1).sum()
            types = np.concatenate([q[:named], members, q[named + 1 :]])
            cheapest.offer(events.take(np.array([b])).split(), cost, types[..., None])


def _offer_if_feasible(events: Events, point: Point, cheapest: CheapestErrors) -> None:
    cheapest.offer(events, np.where(point.feasible, point.F, np.inf), point.q)


def offer_faces(events: Events, L: Lagrangian, relaxed: Relaxed, cheapest: CheapestErrors) -> None:
    """Search locally on the face of the simplex that each relaxation points to."""
    # Between far laws the minimiser may be the sources, conditioned on disjoint sets of symbols.
    scarce = relaxed.vanishing | (relaxed.d < -0.9)
    _offer_if_feasible(events, L.normalised(np.where(scarce, LOG_ZERO, 0.0)), cheapest)
    x = np.where(relaxed.vanishing, LOG_ZERO, relaxed.x)
    face = L.support & ~relaxed.vanishing
    found = newton(L, x, relaxed.kappa, cheapest.upper[events.owners], face=face)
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


def offer_nudge(events: Events, L: Lagrangian, point: Point, cheapest: CheapestErrors) -> None:
    """Bring a dual minimiser to U′ = U, by moving its cells towards their true means, or apart."""
    miss = point.U_rival - point.U
    useful = point.G < cheapest.cutoff(events.owners)
    near = np.flatnonzero(useful & (miss < 1e-3 * point.F))
    if len(near):
        L = L.take(near)
        point = point.take(near)
        other = L.normalised(point.x + point.slopes[0] * np.where(point.feasible, -1, 0.1))
        good, bad = np.where(point.feasible, [point.q, other.q], [other.q, point.q])
        _offer_between(events.take(near), L, good, bad, cheapest)


def offer_crossings(
    events: Events, L: Lagrangian, x: Floats, dual_types: Floats, cheapest: CheapestErrors
) -> None:
    """Go from the feasible x with the least G towards the dual's minimiser."""
    point = L.normalised(x)
    G = point.G
    useful = np.flatnonzero(point.feasible & (G < cheapest.cutoff(events.owners)))
    if len(useful):
        best = useful[ranks(events.owners[useful], G[useful]) == 0]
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
