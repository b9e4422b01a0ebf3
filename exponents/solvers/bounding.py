"""Lower bounds on boxes: which relaxation each one gets, and what its prices rule out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.events import Events
from .boxes import Boxes, overshoot
from .hull import convexify
from .lagrangian import Lagrangian
from .relaxation import Relaxed, relax

Relaxation = Callable[[Lagrangian, Boxes, Floats, Floats], Relaxed]
"""It takes the boxes, the bounds that would close them, and the exponents' orders of magnitude."""

dual = partial(relax, dual=True)
chords = partial(relax, dual=False)


def ceiling(L: Lagrangian) -> Floats:
    """More than any finite F: an event that costs at least this cannot happen."""
    return 1 - (L.n * np.log(np.where(L.support, L.p, 1).min(1))).sum(0)


def bound(method: Relaxation, L: Lagrangian, boxes: Boxes, cutoff: Floats, which: Ints) -> Relaxed:
    """Raise the lower bounds of the boxes at `which`; the other arguments have an entry a box."""
    L = L.take(which)
    lower = boxes.lower[which]
    impossible = ceiling(L)
    cutoff = np.minimum(cutoff[which], impossible)
    relaxed = method(L, boxes.take(which), cutoff, np.minimum(cutoff, 2 * lower + 1))
    boxes.lower[which] = np.where(
        relaxed.lower >= impossible, np.inf, np.fmax(lower, relaxed.lower)
    )
    return relaxed


def bound_boxes(events: Events, L: Lagrangian, boxes: Boxes, cutoff: Floats) -> Relaxed:
    """Raise every box's lower bound.

    Chords serve any event. In a single swap the hull takes over once their fault is spread over
    several symbols, and a box's children keep to the hull for as long as it raises the bound.
    """
    relaxed = Relaxed.blank(L)
    by_hull = np.isfinite(boxes.multipliers[0])
    if len(which := np.flatnonzero(~by_hull)):
        relaxed.put(which, bound(chords, L, boxes, cutoff, which))
    if not events.single_swap:
        return relaxed

    faults = overshoot(L, boxes, relaxed.cut_weights, relaxed.d).sum(0)
    on_several_symbols = faults.max(0) < faults.sum(0) / 2
    newly_by_hull = ~by_hull & on_several_symbols & (boxes.lower < cutoff)
    if len(which := np.flatnonzero(by_hull | newly_by_hull)):
        boxes.multipliers[:, newly_by_hull] = relaxed.multipliers[:, newly_by_hull]
        before = boxes.lower[which]
        found = bound(convexify, L, boxes, cutoff, which)
        raised = found.lower > before
        boxes.multipliers[:, which] = np.where(raised, found.multipliers, np.nan)
        better = np.flatnonzero(raised | by_hull[which])
        relaxed.put(which[better], found.take(better))
    return relaxed


def narrow(L: Lagrangian, boxes: Boxes, relaxed: Relaxed, upper: Floats) -> Boxes:
    """Cut off the shares whose price would lift the box's bound above `upper`."""
    weight = L.own_weights
    # Invert the closed-form bound of `relaxation`: how far can one share move within the gap?
    gap = -np.expm1((relaxed.lower - upper) * weight / L.n[:, None])
    affordable = -np.log1p(-gap / relaxed.masses) / (weight * np.abs(relaxed.prices))
    width = boxes.hi - boxes.lo
    # Rounding outwards keeps the boxes from collapsing, and keeps symmetric ones equal.
    kept = (np.floor(32 * affordable / width) + 1) / 32
    lo = np.where((kept < 1) & (relaxed.prices < 0), boxes.hi - kept * width, boxes.lo)
    hi = np.where((kept < 1) & (relaxed.prices > 0), boxes.lo + kept * width, boxes.hi)
    return replace(boxes, lo=lo, hi=hi)
