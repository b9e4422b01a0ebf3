"""The loop of branch and bound, whichever solver bounds the boxes."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats, ranks
from ..core.events import Events
from .bounding import ceiling
from .boxes import Boxes, consistent, root
from .cheapest import CheapestErrors
from .lagrangian import Lagrangian

_MOST_ROUNDS = 400  # each deepens the tree, and double precision allows only so many cuts


def root_boxes(events: Events, L: Lagrangian, lower: Floats, cheapest: CheapestErrors) -> Boxes:
    """For each event, one box that holds every error as cheap as the best so far."""
    # The spare hundredth keeps that best error off the walls of the box.
    greatest_cost = np.minimum(1.01 * cheapest.upper[events.points], ceiling(L))
    lo, hi = root(L, greatest_cost)
    boxes = Boxes(
        events=np.arange(len(events)),
        lower=lower,
        depth=np.zeros(len(events), np.int64),
        lo=lo,
        hi=hi,
        multipliers=np.full((len(L.n) + 1, len(events)), np.nan),
    )
    return consistent(L, boxes)[0]


def best_first(
    events: Events,
    boxes: Boxes,
    refine: Callable[[Boxes], Boxes],
    cheapest: CheapestErrors,
    *,
    most_boxes: int,
    batch: int,
) -> None:
    """Refine the boxes of least bound, until none could hold a cheaper error than the best.

    `refine` bounds boxes, offers the errors that it meets to `cheapest`, and returns the halves of
    those that stay open. At each point it gets about `batch` boxes at a time, and `most_boxes` in
    all. What is still open then is set aside, and so widens the bracket.
    """
    spent = np.zeros(len(cheapest.upper), np.int64)
    for _ in range(_MOST_ROUNDS):
        boxes = boxes.take(cheapest.prune(events.points[boxes.events], boxes.lower))
        points = events.points[boxes.events]
        # Among bounds that agree the deepest box comes first, which finds errors sooner.
        priority = ranks(points, boxes.lower * (1 - 1e-7 * boxes.depth))
        # A search that has already been long is likely to go on, so its batches grow.
        quota = np.minimum(batch + spent // 16, most_boxes - spent)
        chosen = priority < quota[points]
        if not chosen.any():
            break
        np.add.at(spent, points[chosen], 1)
        halves = refine(boxes.take(np.flatnonzero(chosen)))
        boxes = Boxes.join([boxes.take(np.flatnonzero(~chosen)), halves])
    cheapest.set_aside(events.points[boxes.events], boxes.lower)
