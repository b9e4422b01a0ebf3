"""The discrete part of the search: the sizes of the cells, and the places of their rows.

The cheapest way to move a median, or any order statistic, is to move just enough rows. And a test
that depends on the rows' order may be weak at one place, which a random order seldom tries.
"""

import numpy as np

from ...core.arrays import Ints, ranks
from .candidates import Candidates, Margin
from .rays import Rays

_MOST_ROUNDS = 20  # each finds one binary digit of a size
_AMOUNTS = 2.0 ** -np.arange(6)  # the shares of a cell that are tried, beside one row


def _moves(errors: Candidates) -> tuple[Candidates, Ints]:
    """Each error with some rows of a large cell moved to another cell; and which error that was."""
    same_source = (errors.sources[:, None] == errors.sources).all(2)
    # An empty cell takes rows back to their source.
    errors.roots = np.where(errors.sizes[:, None] > 0, errors.roots, np.sqrt(errors.sources))
    differ = (errors.roots[:, None] != errors.roots).any(2)
    leaving, entering, owners = np.nonzero(same_source & differ & (errors.sizes[:, None] > 1))
    spare = errors.sizes[leaving, owners] - 1
    amounts = np.ceil(np.vstack([spare * _AMOUNTS[:, None], np.ones_like(spare)]))
    is_new = np.diff(amounts, axis=0, prepend=np.inf) < 0
    _, pairs = np.nonzero(is_new)

    moved = errors.take(owners[pairs])
    each = np.arange(len(moved))
    moved.sizes[leaving[pairs], each] -= amounts[is_new]
    moved.sizes[entering[pairs], each] += amounts[is_new]
    return moved, owners[pairs]


def regrouped(errors: Candidates, margin: Margin) -> Candidates:
    """Those errors that moving rows makes cheaper, after the best moves."""
    errors = errors.take(np.arange(len(errors)))
    first_costs = errors.cost.copy()
    going = np.arange(len(errors))
    for _ in range(_MOST_ROUNDS):
        moved, owners = _moves(errors.take(going))
        if not len(moved):
            break
        rays = Rays.through(moved, moved.roots)
        moved = rays.errors_at(rays.crossings(margin, 0.9, 1.1, 1e-4))
        owners = going[owners]
        wins = (ranks(owners, moved.cost) == 0) & (moved.cost < errors.cost[owners] * (1 - 1e-4))
        going = owners[wins]
        errors.put(going, moved.where(wins))
    return errors.where(errors.cost < first_costs)


def reordered(errors: Candidates, margin: Margin) -> Candidates:
    """Those errors that are cheaper in one of the M rotations of their rows, in the best one."""
    found = [errors.take(np.arange(0))]
    for place in range(len(errors)):
        M = int(errors.sizes[:, place].sum())
        rotated = errors.take(np.full(M, place))
        rotated.shuffles = rotated.shuffles // M * M + np.arange(M)
        rays = Rays.through(rotated, rotated.roots)
        rotated = rays.errors_at(rays.crossings(margin, 0, 0.99, 0.05))
        best = rotated.take(np.argsort(rotated.cost)[:1])
        found.append(best.where(best.cost < errors.cost[place]))
    return Candidates.join(found)
