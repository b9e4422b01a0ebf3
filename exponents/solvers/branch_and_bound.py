"""The global search for events that Newton's method does not settle.

Upper bounds come from local searches, started at the relaxations' minimisers. Lower bounds
come from the relaxations alone, so a local minimum cannot pass for the answer.
"""

import numpy as np

from ..core.arrays import Bools, Floats, blocks, ranks, take
from ..core.events import Events, Role
from .bounding import bound, bound_boxes, ceiling, dual, narrow
from .boxes import Boxes, branch, consistent, root
from .cheapest import CheapestErrors
from .lagrangian import Lagrangian
from .newton import newton
from .relaxation import Relaxed
from .upper_bounds import offer_crossings, offer_faces, offer_nudge, offer_partition, offer_spread

BUDGET = 600_000
"""The work allowed on one kind of event at one point, in boxes × symbols × (cells/3)³."""

_ROUNDS = 400  # each deepens the tree, and double precision allows only so many cuts of a share
_WIDTH = 64  # boxes of one point that are bounded together: below this, NumPy's overhead dominates
_HOPEFUL = 8  # boxes of one point in which errors are looked for; the optimum is in one of the best

# A cut is kept this share of a box's width from its ends. The first goes to the relaxed point,
# where it gains most. Further cuts are made before any new bound, so they stay nearer the middle.
_MARGINS = 0.02, 0.25, 0.25
_FEW_BOXES, _FEW_SHARES = 16, 400  # a batch this small costs what one box does


def _root(events: Events, L: Lagrangian, lower: Floats, cheapest: CheapestErrors) -> Boxes:
    # The spare hundredth keeps the best error so far off the walls of the box.
    lo, hi = root(L, np.minimum(cheapest.upper[events.owners] * 1.01, ceiling(L)))
    each = np.arange(len(events))
    no_start = np.full((len(L.n) + 1, len(events)), np.nan)
    return consistent(L, Boxes(each, lower, 0 * each, lo, hi, no_start))[0]


def dual_bounds(events: Events, lower: Floats, cheapest: CheapestErrors) -> tuple[Floats, Floats]:
    """The slow, sure way to each event's Lagrange dual. It settles the convex regime.

    Return the bounds, and the types that attain them.
    """
    L = Lagrangian.of(events)
    boxes = _root(events, L, lower, cheapest)
    lower = np.full(len(events), np.inf)
    types = L.p.copy()
    events = events.take(boxes.events)
    L = L.take(boxes.events)
    relaxed = bound(dual, L, boxes, cheapest.cutoff(events.owners), np.arange(len(boxes)))
    found = newton(L, relaxed.x, relaxed.kappa, cheapest.upper[events.owners], face=L.support)
    cheapest.offer(events, found.upper, found.types, found.lower)
    point = L.normalised(relaxed.x)
    offer_nudge(events, L, point, cheapest)
    offer_spread(events, point, cheapest)
    lower[boxes.events] = np.fmax(boxes.lower, found.lower)
    types[..., boxes.events] = point.q
    return lower, types


def _split(whole: Lagrangian, boxes: Boxes, relaxed: Relaxed, alike: Bools) -> Boxes:
    """Branch once, and while the boxes are few up to twice more: a small batch costs no less."""
    place = (relaxed.d - boxes.lo) / (boxes.hi - boxes.lo)
    # A share that sits at an end of its range has an exact chord there, and seldom needs a cut.
    v = relaxed.cut_weights * np.where((place > 0.01) & (place < 0.99), 1, 1e-3)
    d = relaxed.d
    for margin in _MARGINS:
        boxes, keep = consistent(whole.take(boxes.events), boxes)
        v, d = take(keep, v, d)
        boxes = branch(whole.take(boxes.events), boxes, alike, v, d, margin)
        v = np.tile(v, 2)
        d = np.tile(d, 2)
        if v[0].size > _FEW_SHARES or len(boxes) > _FEW_BOXES:
            break
    return consistent(whole.take(boxes.events), boxes)[0]


def _refine(
    events: Events,
    whole: Lagrangian,
    boxes: Boxes,
    alike: Bools,
    dual_types: Floats,
    cheapest: CheapestErrors,
) -> Boxes:
    """Bound the boxes, look for cheap errors in the best, and split those that stay open."""
    events = events.take(boxes.events)
    L = whole.take(boxes.events)
    relaxed = bound_boxes(events, L, boxes, cheapest.cutoff(events.owners))
    keep = cheapest.prune(events.owners, boxes.lower)
    hopeful = keep[ranks(events.owners[keep], boxes.lower[keep]) < _HOPEFUL]
    if len(hopeful):
        dual_types = dual_types.take(boxes.events, -1)
        offer_crossings(events, L, relaxed.x, dual_types, cheapest)
        best = events.take(hopeful), L.take(hopeful)
        offer_faces(*best, relaxed.take(hopeful), cheapest)
        if events.single_swap:
            x, dual_types = take(hopeful, relaxed.x, dual_types)
            offer_partition(*best, x, dual_types, cheapest)
        keep = cheapest.prune(events.owners, boxes.lower)
    boxes = boxes.take(keep)
    L = L.take(keep)
    relaxed = relaxed.take(keep)
    boxes = narrow(L, boxes, relaxed, cheapest.upper[events.owners[keep]])
    return _split(whole, boxes, relaxed, alike)


def search(events: Events, lower: Floats, dual_types: Floats, cheapest: CheapestErrors) -> None:
    """Close the events' brackets, or set aside what is still open when the budget runs out.

    `lower` and `dual_types` are the bounds and types of `dual_bounds`.
    """
    events, dual_types = events.split(), dual_types.repeat(events.parts, 0)
    whole = Lagrangian.of(events)
    C, K, _ = whole.p.shape
    named = np.array([role is Role.NAMED for role in events.roles])
    alike = np.eye(C, dtype=bool) | np.outer(named, named)
    work = K * C**3 // 27
    allowance = max(2, BUDGET // work)
    spent = np.zeros(len(cheapest.upper), np.int64)
    pool = _root(events, whole, lower, cheapest)
    for _ in range(_ROUNDS):
        pool = pool.take(cheapest.prune(events.owners[pool.events], pool.lower))
        owners = events.owners[pool.events]
        # Best bound first; among bounds that agree, the deepest, which finds errors sooner.
        places = ranks(owners, pool.lower * (1 - 1e-7 * pool.depth))
        # A search that has already been long is likely to go on, so its batches grow.
        chosen = places < np.minimum(_WIDTH + spent[owners] // 16, allowance - spent[owners])
        if not chosen.any():
            break
        np.add.at(spent, owners[chosen], 1)
        due = np.flatnonzero(chosen)
        children = [
            _refine(events, whole, pool.take(due[block]), alike, dual_types, cheapest)
            for block in blocks(len(due), 4 * work)
        ]
        pool = Boxes.join([pool.take(np.flatnonzero(~chosen)), *children])
    cheapest.set_aside(events.owners[pool.events], pool.lower)
