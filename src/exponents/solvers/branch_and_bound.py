"""The global search for events that Newton's method does not settle.

Upper bounds come from local searches, started at the relaxations' minimisers. Lower bounds
come from the relaxations alone, so a local minimum cannot pass for the answer.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, blocks, ranks, take
from ..events import Events, Role
from .boxes import Boxes, branch, consistent, root
from .lagrangian import Lagrangian
from .ledger import Ledger
from .newton import newton
from .relaxation import Relaxed, relax
from .upper_bounds import offer_crossings, offer_faces, offer_spread

BUDGET = 600_000
"""The work allowed on one kind of event at one point, in boxes × symbols × (cells/3)³."""

_ROUNDS = 400
_WIDTH = 64  # boxes of one point that are bounded together


def _ceiling(L: Lagrangian) -> Floats:
    """More than any finite F: an event that costs at least this cannot happen."""
    return 1 - (L.n * np.log(np.where(L.support, L.p, 1).min(1))).sum(0)


def _root(events: Events, L: Lagrangian, lower: Floats, ledger: Ledger) -> Boxes:
    lo, hi = root(L, np.minimum(ledger.upper[events.owners] * 1.01, _ceiling(L)))
    each = np.arange(len(events))
    return consistent(L, Boxes(each, lower, 0 * each, lo, hi))[0]


def _bound(events: Events, L: Lagrangian, boxes: Boxes, ledger: Ledger, dual: bool) -> Relaxed:
    """Raise the boxes' lower bounds; the other arguments have an entry a box."""
    ceiling = _ceiling(L)
    cutoff = np.minimum(ledger.cutoff(events.owners), ceiling)
    scale = np.minimum(cutoff, 2 * boxes.lower + 1)
    relaxed = relax(L, boxes, cutoff, scale, dual=dual)
    boxes.lower = np.where(relaxed.lower >= ceiling, np.inf, np.fmax(boxes.lower, relaxed.lower))
    return relaxed


def dual_bounds(events: Events, lower: Floats, ledger: Ledger) -> Floats:
    """The slow, sure way to each event's Lagrange dual. It settles the convex regime."""
    L = Lagrangian.of(events)
    boxes = _root(events, L, lower, ledger)
    lower = np.full(len(events), np.inf)
    events, L = events.take(boxes.events), L.take(boxes.events)
    relaxed = _bound(events, L, boxes, ledger, dual=True)
    found = newton(L, relaxed.x, relaxed.kappa, ledger.upper[events.owners], face=L.support)
    ledger.offer(events, found.upper, found.types, found.lower)
    offer_spread(events, L, relaxed.x, ledger)
    lower[boxes.events] = np.fmax(boxes.lower, found.lower)
    return lower


def _narrow(L: Lagrangian, boxes: Boxes, relaxed: Relaxed, upper: Floats) -> Boxes:
    """Cut off the shares whose price would lift the box's bound above `upper`."""
    weight = L.own_weights
    spare = -np.expm1((relaxed.lower - upper) * weight / L.n[:, None])
    reach = -np.log1p(-spare / relaxed.masses) / (weight * np.abs(relaxed.prices))
    width = boxes.hi - boxes.lo
    # Rounding outwards keeps the boxes from collapsing, and keeps symmetric ones equal.
    kept = (np.floor(32 * reach / width) + 1) / 32
    lo = np.where((kept < 1) & (relaxed.prices < 0), boxes.hi - kept * width, boxes.lo)
    hi = np.where((kept < 1) & (relaxed.prices > 0), boxes.lo + kept * width, boxes.hi)
    return replace(boxes, lo=lo, hi=hi)


def _split(whole: Lagrangian, boxes: Boxes, relaxed: Relaxed, alike: Bools) -> Boxes:
    """Branch once, and while the boxes are few up to twice more: a small batch costs no less."""
    place = (relaxed.d - boxes.lo) / (boxes.hi - boxes.lo)
    # A share that sits at an end of its range has an exact chord there, and seldom needs a cut.
    v, d = relaxed.v * np.where((place > 0.01) & (place < 0.99), 1, 1e-3), relaxed.d
    for margin in 0.02, 0.25, 0.25:
        boxes, keep = consistent(whole.take(boxes.events), boxes)
        v, d = take(keep, v, d)
        boxes = branch(whole.take(boxes.events), boxes, alike, v, d, margin)
        v, d = np.tile(v, 2), np.tile(d, 2)
        if v[0].size > 400 or len(boxes) > 16:
            break
    return consistent(whole.take(boxes.events), boxes)[0]


def _refine(events: Events, whole: Lagrangian, boxes: Boxes, alike: Bools, ledger: Ledger) -> Boxes:
    """Bound the boxes, look for cheap errors in the best, and split those that stay open."""
    events, L = events.take(boxes.events), whole.take(boxes.events)
    relaxed = _bound(events, L, boxes, ledger, dual=False)
    keep = ledger.prune(events.owners, boxes.lower)
    hopeful = keep[ranks(events.owners[keep], boxes.lower[keep]) < 8]
    if len(hopeful):
        offer_crossings(events, L, relaxed.x, boxes.events, ledger)
        offer_faces(events.take(hopeful), L.take(hopeful), relaxed.take(hopeful), ledger)
        keep = ledger.prune(events.owners, boxes.lower)
    boxes, L, relaxed = boxes.take(keep), L.take(keep), relaxed.take(keep)
    boxes = _narrow(L, boxes, relaxed, ledger.upper[events.owners[keep]])
    return _split(whole, boxes, relaxed, alike)


def search(events: Events, lower: Floats, ledger: Ledger) -> None:
    """Close the events' brackets, or set aside what is still open when the budget runs out."""
    whole = Lagrangian.of(events)
    C, K, _ = whole.p.shape
    named = np.array([role is Role.NAMED for role in events.roles])
    alike = np.eye(C, dtype=bool) | np.outer(named, named)
    work = K * C**3 // 27
    allowance = max(2, BUDGET // work)
    spent = np.zeros(len(ledger.upper), np.int64)
    pool = _root(events, whole, lower, ledger)
    for _ in range(_ROUNDS):
        pool = pool.take(ledger.prune(events.owners[pool.events], pool.lower))
        owners = events.owners[pool.events]
        # Best bound first; among bounds that agree, the deepest, which finds errors sooner.
        places = ranks(owners, pool.lower * (1 - 1e-7 * pool.depth))
        chosen = places < np.minimum(_WIDTH + spent[owners] // 16, allowance - spent[owners])
        if not chosen.any():
            break
        np.add.at(spent, owners[chosen], 1)
        due = np.flatnonzero(chosen)
        children = [
            _refine(events, whole, pool.take(due[block]), alike, ledger)
            for block in blocks(len(due), 4 * work)
        ]
        pool = Boxes.join([pool.take(np.flatnonzero(~chosen)), *children])
    ledger.set_aside(events.owners[pool.events], pool.lower)
