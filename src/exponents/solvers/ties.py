"""Errors of Theorems 2 and 9 that can be written down, and so give upper bounds at once."""

import numpy as np

from ..arrays import Floats
from ..entropy import divergence, log_mean_exp, midpoint
from ..events import Events
from .lagrangian import Lagrangian
from .ledger import Ledger
from .newton import MARGIN


def offer_tie(events: Events, ledger: Ledger) -> None:
    """Give each missed outlier, and a named sequence with it, the type ∝ √(μπ).

    The two statistics are then equal, and the cost is 2B(μ, π) an outlier.
    """
    if events.loose is None:
        return
    missed = events.loose
    pi = events.sources[-1]
    costs, middles = midpoint(events.sources[:missed], pi, axis=1)
    costs = (events.sizes[:missed] * costs).sum(0)
    ledger.offer(
        events.split() if missed > 1 else events, costs, np.array([*middles, *middles, pi])
    )


def offer_spread(events: Events, L: Lagrangian, x: Floats, ledger: Ledger) -> None:
    """Move the named sequences apart, about their mean at x, until U has risen to U′.

    That raises F and U alike and leaves U′ as it is. So if it succeeds from the dual's
    minimiser, the cost is the dual bound itself. Member j moves towards the j-th of t equal
    slices of their mean type.
    """
    if (named := events.loose) is None or events.sizes[named].max() == 1:
        return
    point = L.at(x - log_mean_exp(L.p, x, axis=1))
    deficits = point.U_rival - point.U + MARGIN * point.F
    for b in np.flatnonzero((deficits > 0) & (events.sizes[named] > 1)):
        t, q = int(events.sizes[named, b]), point.q[..., b]
        if point.F[b] + deficits[b] >= ledger.upper[events.owners[b]]:
            continue
        edges = t * np.cumsum(np.append(0, q[named])) - np.arange(t)[:, None]
        slices = np.diff(np.clip(edges, 0, 1))
        low, high = 0.0, 1.0
        for _ in range(50):
            middle = (low + high) / 2
            rise = divergence(q[named] + middle * (slices - q[named]), q[named], 1).sum()
            low, high = (middle, high) if rise < deficits[b] else (low, middle)
        if high < 1:
            members = q[named] + high * (slices - q[named])
            cost = point.F[b : b + 1] + divergence(members, q[named], 1).sum()
            types = np.concatenate([q[:named], members, q[named + 1 :]])
            ledger.offer(events.take(np.array([b])).split(), cost, types[..., None])
