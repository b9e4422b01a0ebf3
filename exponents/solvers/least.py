"""The least exponent among many error events, each worked on only while it could be the least."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..core.arrays import Floats, blocks
from ..core.events import Events
from .branch_and_bound import branch_and_bound, dual_bounds
from .cheapest import CheapestErrors
from .degenerate import is_degenerate, solve_degenerate
from .lagrangian import Lagrangian
from .newton import close_pair_start, newton
from .upper_bounds import offer_tie

MOST_MEMBERS = 30
"""Branch and bound gives no more named sequences than this a cell each."""

Open = list[tuple[Events, Floats]]
"""Batches of events that are not settled, with their lower bounds."""


def _still_open(events: Events, lower: Floats, cheapest: CheapestErrors) -> Open:
    keep = cheapest.prune(events.points, lower)
    return [(events.take(keep), lower[keep])] if len(keep) else []


def _pieces(events: Events) -> Iterator[Events]:
    C, K, B = events.sources.shape
    for block in blocks(B, K * C * C // 2):
        yield events if len(block) == B else events.take(block)


def lagrangian_bounds(events: Events, cutoff: float) -> Floats:
    """Lower bounds on min L, at the λ of close pairs, which depends on the cells' sizes alone."""
    bounds = []
    for piece in _pieces(events):
        L = Lagrangian.of(piece)
        found = newton(L, *close_pair_start(L), np.full(len(piece), cutoff), hold_multiplier=True)
        bounds.append(found.lower)
    return np.concatenate(bounds)


def solve_by_newton(events: Events, cheapest: CheapestErrors) -> Open:
    """Run Newton's method on the events, and return those that it leaves open."""
    left: Open = []
    for piece in _pieces(events):
        L = Lagrangian.of(piece)
        found = newton(L, *close_pair_start(L), cheapest.upper[piece.points])
        cheapest.offer(piece, found.upper, found.types, found.lower)
        left += _still_open(piece, found.lower, cheapest)
    return left


def _settle_degenerate(events: Events, lower: Floats, cheapest: CheapestErrors) -> Open:
    """Solve those events that have a closed form, and return the others."""
    degenerate = is_degenerate(events)
    if degenerate.any():
        settled = events.take(np.flatnonzero(degenerate))
        costs, types = solve_degenerate(settled)
        cheapest.offer(settled, costs, types)
        cheapest.set_aside(settled.points, costs)
    others = np.flatnonzero(~degenerate)
    return [(events.take(others), lower[others])] if len(others) else []


def solve_events(batches: Iterable[Events], points: int) -> CheapestErrors:
    """The cheapest error of all these events, at each of so many points."""
    cheapest = CheapestErrors(points)
    left: Open = []
    for events in batches:
        left += solve_by_newton(events, cheapest)
    solve_globally(left, cheapest)
    return cheapest


def solve_globally(left: Open, cheapest: CheapestErrors) -> None:
    """Settle what `solve_by_newton` left open: by the dual if it can, else by branch and bound."""
    left = [regular for batch in left for regular in _settle_degenerate(*batch, cheapest)]
    for events, _ in left:
        offer_tie(events, cheapest)
    non_convex = []
    for batch in left:
        for events, lower in _still_open(*batch, cheapest):
            non_convex.append((events, *dual_bounds(events, lower, cheapest)))
    for events, lower, dual_types in non_convex:
        members = (
            np.ones(len(events))
            if events.divisible_cell is None
            else events.sizes[events.divisible_cell]
        )
        for count in np.unique(members):
            same = np.flatnonzero(members == count)
            same = same[cheapest.prune(events.points[same], lower[same])]
            if count > MOST_MEMBERS:
                cheapest.set_aside(events.points[same], lower[same])
            elif len(same):
                branch_and_bound(
                    events.take(same), lower[same], dual_types.take(same, -1), cheapest
                )
