"""Moving rows from one cell to another of the same source.

The cheapest way to move a median, or any order statistic, is to move just enough rows. So the sizes
of the cells must be searched for too.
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
