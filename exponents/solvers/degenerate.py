"""Events whose true statistic U is 0 at any types, as it is when π is a point mass.

U′ ≤ U then says that each group of U′ has one type. That set has no interior, so no finite Lagrange
multiplier exists, and the other solvers only creep towards the answer. But it has a closed form:
the least Σ n_c D(q‖p_c) over one type q is at the sources' weighted geometric mean.
"""

import numpy as np

from ..core.arrays import Bools, Floats
from ..core.entropy import divergence
from ..core.events import Events, groups


def is_degenerate(events: Events) -> Bools:
    """Whether each group of U is one cell, or has a source with one symbol."""
    true_groups, _ = groups(events.rule, events.roles)
    pooled = [group[0] for group in true_groups if len(group) > 1]
    return (np.count_nonzero(events.sources[pooled], axis=1) == 1).all(0)


def solve_degenerate(events: Events) -> tuple[Floats, Floats]:
    """The cost of each event, which is infinite if a group's sources share no symbol; and its
    types."""
    _, rival_groups = groups(events.rule, events.roles)
    types = events.sources.copy()
    for group in rival_groups:
        shares = events.sizes[group] / events.sizes[group].sum(0)
        means = np.prod(events.sources[group] ** shares[:, None], axis=0)
        types[group] = means / means.sum(0)
    costs = (events.sizes * divergence(np.nan_to_num(types), events.sources, 1)).sum(0)
    return np.where(np.isnan(types).any((0, 1)), np.inf, costs), types
