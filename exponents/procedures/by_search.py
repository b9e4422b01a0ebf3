"""The exponent of a test that has no theorem: the cost of the cheapest error that is found."""

from dataclasses import replace
from typing import ClassVar, Protocol, Self

import numpy as np

from ..core.arrays import Floats, Ints, blocks
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten, point_of
from ..solvers.search import LIMIT, MOVED, REST, Errors, Search, cells, local_minima

_GREATEST_M_RESOLVED = 10**6
"""A larger M changes an exponent by less than the search can resolve."""


class Scored(Protocol):
    title: ClassVar[str]
    sees_every_row: ClassVar[bool]

    def prepared_for(self, hypothesis: Hypothesis) -> Self: ...

    def search(self, M: int, n: float) -> Search: ...


def _cheapest(test: Scored, outliers: Floats, pi: Floats, M: Ints, T: int) -> Errors:
    """One error for each point, at an infinite cost where none is found."""
    sizes, sources = cells(outliers, pi, M, T)
    best = Errors(np.arange(len(M)), sizes.copy(), sources.copy(), np.full(len(M), np.inf))
    for block in blocks(len(M), sources[..., 0].size * 8):
        found = local_minima(sizes[:, block], sources[..., block], test.search(int(M[0]), LIMIT))
        owners, first = np.unique(found.owners, return_index=True)
        best.put(block[owners], found.take(first))
    return best


def _worst_set(test: Scored, mu: Floats, pi: Floats, T: int) -> Ints:
    """Of distinct laws (M, K), the T outliers that seem worst: the missed one, then the others.

    The set grows by the outlier that makes its error cheapest, as the missed one or beside it.
    """
    M = len(mu)
    chosen = NO_ROWS
    for size in range(1, T + 1):
        free = np.setdiff1d(np.arange(M), chosen)
        free = free[np.unique(mu[free], axis=0, return_index=True)[1]]
        sets = np.column_stack([np.tile(chosen, (len(free), 1)), free])
        sets = np.vstack([sets, np.roll(sets, 1, axis=1)]) if size > 1 else sets
        laws = mu[sets].transpose(1, 2, 0)
        typical = np.tile(pi[:, None], len(sets))
        chosen = sets[_cheapest(test, laws, typical, np.full(len(sets), M), size).cost.argmin()]
    return chosen


def _minimiser(
    errors: Errors, sources: Floats, sequences: Ints, shape: tuple[int, ...]
) -> Minimiser:
    sizes = errors.sizes * (errors.cost < np.inf)
    types = errors.types
    alike = (np.abs(types[MOVED] - types[REST]) < 1e-6).all(0)
    alike &= sizes[REST] > 0
    sizes[REST], sizes[MOVED] = sizes[REST] + alike * sizes[MOVED], ~alike * sizes[MOVED]
    labels = ("missed", "named", "rest", "rest") + ("kept",) * (len(sizes) - MOVED - 1)
    members, sequences = (
        a.T.reshape(*shape, len(labels)).astype(np.int64) for a in (sizes, sequences)
    )
    types, sources = (np.moveaxis(a, 2, 0).reshape(*shape, *a.shape[:2]) for a in (types, sources))
    return Minimiser(labels, members, types, sources, sequences)[()]


@np.errstate(all="ignore")
def by_search(test: Scored, model: Model) -> Exponent:
    mu, pi, true_M = flatten(model)
    M = np.minimum(true_M, _GREATEST_M_RESOLVED)
    T = model.T
    members = np.full((model.T if model.distinct else 1, len(M)), -1)
    outliers = mu[: len(members)].copy()
    sizes, sources = cells(outliers, pi, M, T)
    errors = Errors(np.arange(len(M)), sizes, sources, np.empty(len(M)))
    for count in np.unique(M) if test.sees_every_row else M[:1]:
        points = np.flatnonzero((M == count) | (not test.sees_every_row))
        first = point_of(model, np.unravel_index(points[0], model.shape))
        first = replace(first, M=count)
        ready = test.prepared_for(Hypothesis(first, LIMIT, np.arange(T)))
        for b in points if model.distinct else ():
            members[:, b] = _worst_set(ready, mu[..., b], pi[:, b], T)
            outliers[..., b] = mu[members[:, b], :, b]
        errors.put(points, _cheapest(ready, outliers[..., points], pi[:, points], M[points], T))

    errors.sizes[REST] += true_M - M
    sequences = np.full(sizes.shape, -1)
    sequences[[0, *range(MOVED + 1, MOVED + len(members))]] = members
    minimiser = _minimiser(errors, cells(outliers, pi, M, T)[1], sequences, model.shape)
    name = f"Exponent of the {test.title}"
    return Exponent.of(name, np.zeros(len(M)), errors.cost, False, minimiser, solver="search")
