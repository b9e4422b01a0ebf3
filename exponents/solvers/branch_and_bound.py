"""The global search for events that Newton's method does not settle.

Upper bounds come from local searches, started at the relaxations' minimisers. Lower bounds
come from the relaxations alone, so a local minimum cannot pass for the answer.
"""

import numpy as np

from ..core.arrays import Bools, Floats, blocks, ranks, take
from ..core.events import Events
from .best_first import best_first, root_boxes
from .bounding import bound, bound_boxes, dual, narrow
from .boxes import Boxes, branch, consistent
from .cheapest import CheapestErrors
from .lagrangian import Lagrangian
from .newton import newton
from .relaxation import Relaxed
from .upper_bounds import offer_crossings, offer_faces, offer_partition

MOST_BOX_WORK = 600_000
"""The work allowed on one kind of event at one point, in boxes × symbols × (cells/3)³."""

_BATCH = 64  # boxes of one point that are bounded together: below this, NumPy's overhead dominates
_HOPEFUL = 8  # boxes of one point in which errors are looked for; the optimum is in one of the best

# A cut is kept this share of a box's width from its ends. The first goes to the relaxed point,
# where it gains most. Further cuts are made before any new bound, so they stay nearer the middle.
_MARGINS = 0.02, 0.25, 0.25, 0.25
_FEW_BOXES, _FEW_SHARES = 16, 400  # a batch this small costs what one box does

_NEAR_THE_EDGE = 0.01  # U′ − U, as a share of the cost


def dual_bounds(events: Events, lower: Floats, cheapest: CheapestErrors) -> tuple[Floats, Floats]:
    """The slow, sure way to each event's Lagrange dual. It settles the convex regime.

    Return the bounds, and the types that attain them.
    """
    L = Lagrangian.of(events)
    boxes = root_boxes(events, L, lower, cheapest)
    lower = np.full(len(events), np.inf)
    types = L.p.copy()
    events = events.take(boxes.events)
    L = L.take(boxes.events)
    relaxed = bound(dual, L, boxes, cheapest.cutoff(events.points), np.arange(len(boxes)))
    point = L.normalised(relaxed.x)
    lower[boxes.events] = boxes.lower
    # Where the dual's minimiser is at the edge of the errors, Newton's method can finish from it.
    if len(near := np.flatnonzero(point.U_rival - point.U < _NEAR_THE_EDGE * point.F)):
        close = events.take(near)
        x, kappa, face = take(near, relaxed.x, relaxed.kappa, L.support)
        found = newton(L.take(near), x, kappa, cheapest.upper[close.points], face=face)
        cheapest.offer(close, found.upper, found.types, found.lower)
        lower[boxes.events[near]] = np.fmax(boxes.lower[near], found.lower)
    types[..., boxes.events] = point.q
    return lower, types


def _split(L_all: Lagrangian, boxes: Boxes, relaxed: Relaxed, alike: Bools) -> Boxes:
    """Branch once, and while the boxes are few up to thrice more: a small batch costs no less."""
    place = (relaxed.d - boxes.lo) / (boxes.hi - boxes.lo)
    # A share that sits at an end of its range has an exact chord there, and seldom needs a cut.
    interior = (place > 0.01) & (place < 0.99)
    v = relaxed.cut_weights * np.where(interior, 1, 1e-3)
    d = relaxed.d
    for margin in _MARGINS:
        boxes, keep = consistent(L_all.take(boxes.events), boxes)
        v, d = take(keep, v, d)
        boxes = branch(L_all.take(boxes.events), boxes, alike, v, d, margin)
        v = np.tile(v, 2)
        d = np.tile(d, 2)
        if v[0].size > _FEW_SHARES or len(boxes) > _FEW_BOXES:
            break
    return consistent(L_all.take(boxes.events), boxes)[0]


def _refine(
    events: Events,
    L_all: Lagrangian,
    boxes: Boxes,
    dual_types: Floats,
    cheapest: CheapestErrors,
) -> Boxes:
    """Bound the boxes, look for cheap errors in the best, and split those that stay open."""
    events = events.take(boxes.events)
    L = L_all.take(boxes.events)
    relaxed = bound_boxes(events, L, boxes, cheapest.cutoff(events.points))
    keep = cheapest.prune(events.points, boxes.lower)
    hopeful = keep[ranks(events.points[keep], boxes.lower[keep]) < _HOPEFUL]
    if len(hopeful):
        dual_types = dual_types.take(boxes.events, -1)
        offer_crossings(events, L, relaxed.x, dual_types, cheapest)
        best = events.take(hopeful), L.take(hopeful)
        offer_faces(*best, relaxed.take(hopeful), cheapest)
        if events.single_swap:
            x, dual_types = take(hopeful, relaxed.x, dual_types)
            offer_partition(*best, x, dual_types, cheapest)
        keep = cheapest.prune(events.points, boxes.lower)
    boxes = boxes.take(keep)
    if not len(boxes):
        return boxes
    L = L.take(keep)
    relaxed = relaxed.take(keep)
    boxes = narrow(L, boxes, relaxed, cheapest.upper[events.points[keep]])
    return _split(L_all, boxes, relaxed, events.interchangeable)


def branch_and_bound(
    events: Events, lower: Floats, dual_types: Floats, cheapest: CheapestErrors
) -> None:
    """Close the events' brackets, or set aside what is still open when the work runs out.

    `lower` and `dual_types` are the bounds and types of `dual_bounds`.
    """
    dual_types = dual_types.repeat(events.parts, 0)
    events = events.split()
    L = Lagrangian.of(events)
    C, K, _ = L.p.shape
    work_per_box = K * C**3 // 27

    def refine(boxes: Boxes) -> Boxes:
        pieces = (boxes.take(block) for block in blocks(len(boxes), 4 * work_per_box))
        return Boxes.join([_refine(events, L, piece, dual_types, cheapest) for piece in pieces])

    most_boxes = max(2, MOST_BOX_WORK // work_per_box)
    boxes = root_boxes(events, L, lower, cheapest)
    best_first(events, boxes, refine, cheapest, most_boxes=most_boxes, batch=_BATCH)
