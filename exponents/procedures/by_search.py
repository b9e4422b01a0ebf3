"""The exponent of a test that has no theorem: the cost of the cheapest error that is found."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Ints, blocks
from ..core.cells import ANY_SEQUENCE, Cells, Role
from ..core.entropy import midpoint
from ..core.exponent import Exponent
from ..core.hypothesis import Hypothesis
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten, point_of
from ..solvers.search import Candidates, Precision
from .regions import Region

VERY_LONG = 2**40
"""The length at which a test's exponent is searched for. Terms like (log n)/n have vanished."""

_ROUNDING = 1e-30  # the cost of a row at its source, once its roots are squared again

_PRECISION = Precision(tolerance=1e-6)
_FIRST_LOOK = Precision(tolerance=3e-3, effort=0.1)
_SHORT_LIST = 3


def _cheapest(
    region: Region, mu: Floats, pi: Floats, M: Ints, precision: Precision = _PRECISION
) -> tuple[Candidates, Floats]:
    """One error for each point, at an infinite cost if there is none; and the rows that it names.

    The search competes with the tie.
    """
    best = region.tie(region.sources(mu, pi, M))
    cells = len(region.outlier_sizes)
    points = np.arange(len(M))
    missed = (best.roots[:cells] == best.roots[cells]).all(1).argmax(0)
    # The tie names the other outliers, and the first typical cell, which is one row.
    named = best.sizes.copy()
    named[cells + 1 :] = 0
    named[missed, points] = 0

    for block in blocks(len(M), 8 * best.roots[..., 0].size):
        sources = Candidates.at_sources(best.sizes[:, block], best.sources[..., block])
        minima = region.minima(sources, precision)
        minima = minima.take(np.unique(minima.points, return_index=True)[1])
        minima = minima.where(minima.cost < best.cost[block[minima.points]] * (1 + 1e-6))
        if len(minima):
            places = block[minima.points]
            named[:, places] = region.named(minima)
            best.put(places, replace(minima, points=places))
    return best, named


def _worst_outliers(region: Region, mu: Floats, pi: Floats, M: int) -> Ints:
    """Of distinct laws (laws, K), the set that seems worst.

    It starts from the laws that are nearest to π. Then each place in turn takes the law that makes
    the error cheapest. A first look at every law makes a short list for that.
    """

    def costs(sets: Ints, precision: Precision) -> Floats:
        laws = mu[sets].transpose(1, 2, 0)
        copies = np.tile(pi[:, None], len(sets)), np.full(len(sets), M)
        return _cheapest(region, laws, *copies, precision)[0].cost

    chosen = np.argsort(midpoint(mu, pi, axis=1)[0], kind="stable")[: region.outliers]
    for place in range(region.outliers):
        free = np.setdiff1d(np.arange(len(mu)), np.delete(chosen, place))
        free = free[np.unique(mu[free], axis=0, return_index=True)[1]]
        sets = np.tile(chosen, (len(free), 1))
        sets[:, place] = free
        if len(sets) > _SHORT_LIST:
            sets = sets[np.argsort(costs(sets, _FIRST_LOOK), kind="stable")[:_SHORT_LIST]]
        chosen = sets[costs(sets, _PRECISION._replace(tolerance=1e-4)).argmin()]
    return chosen


def _as_cells(errors: Candidates, named: Floats, sequences: Ints) -> Cells:
    """Part each cell by whether its rows are named, and merge those that are then alike.

    `sequences` has an entry for each of the outliers' cells.
    """
    outliers = len(sequences)
    unnamed = errors.sizes - named
    C = len(named)
    roles = [Role.MISSED] * outliers + [Role.REST] * (C - outliers)
    roles += [Role.KEPT] * outliers + [Role.NAMED] * (C - outliers)
    sizes = np.vstack([unnamed, named]) * (errors.cost < np.inf)
    types = np.tile(errors.types, (2, 1, 1))
    sequences = np.tile(
        np.vstack([sequences, np.full((C - outliers, len(errors)), ANY_SEQUENCE)]), (2, 1)
    )
    for later in range(len(roles)):
        for earlier in range(roles.index(roles[later]), later):
            alike = (np.abs(types[earlier] - types[later]) < 1e-9).all(0) & (sizes[earlier] > 0)
            alike &= (sequences[earlier] == sequences[later]) & (roles[earlier] is roles[later])
            sizes[earlier] += np.where(alike, sizes[later], 0)
            sizes[later, alike] = 0
    sources = np.tile(errors.sources, (2, 1, 1))
    return Cells(tuple(roles), sizes, sources, types, sequences, errors.points)


def _minimiser(found: list[Cells], pi: Floats, shape: tuple[int, ...]) -> Minimiser:
    """With the rows that are at fault first, and none that no point needs."""
    whole = Minimiser.assemble(found, pi, shape)
    rows = np.argsort(np.array(whole.labels) == Role.KEPT, kind="stable")
    labels = tuple(whole.labels[row] for row in rows)
    sizes, sequences = whole.sizes[..., rows], whole.sequences[..., rows]
    types, sources = whole.types[..., rows, :], whole.sources[..., rows, :]
    return Minimiser(labels, sizes, types, sources, sequences)[...]


def _batches(model: Model, M: Ints, sees_every_row: bool) -> list[Ints]:
    """The points that one search can take together: those at which the test is the same."""
    if model.known or model.distinct:
        return list(np.arange(len(M))[:, None])
    if sees_every_row:
        return [np.flatnonzero(M == sequences) for sequences in np.unique(M)]
    return [np.arange(len(M))] if len(M) else []


def _search(region: Region, mu: Floats, pi: Floats, M: Ints) -> tuple[Floats, Cells]:
    """The cost and the cells of each point's cheapest error. Distinct laws come one point at a
    time."""
    sequences = np.full((len(region.outlier_sizes), len(M)), ANY_SEQUENCE)
    if region.distinct:
        sequences[:, 0] = _worst_outliers(region, mu[: M[0], :, 0], pi[:, 0], M[0])
        mu = mu[sequences[:, 0]]
    errors, named = _cheapest(region, mu, pi, M)
    return errors.cost, _as_cells(errors, named, sequences)


@np.errstate(all="ignore")
def by_search(
    title: str, region_under: Callable[[Hypothesis], Region], sees_every_row: bool, model: Model
) -> Exponent:
    """`region_under` gives the test's errors under a hypothesis of one point."""
    mu, pi, M = flatten(model)
    least = np.full(len(M), np.inf)
    minimisers: list[Cells] = []
    for points in _batches(model, M, sees_every_row):
        first = point_of(model, tuple(map(int, np.unravel_index(points[0], model.shape))))
        costs, found = [], []
        for outliers in model.outlier_counts:
            region = region_under(Hypothesis(first, VERY_LONG, np.arange(outliers)))
            cost, cells = _search(region, mu[..., points], pi[:, points], M[points])
            costs.append(cost)
            found.append(replace(cells, points=points))
        least[points] = np.min(costs, axis=0)
        worst = np.argmin(costs, axis=0)
        minimisers += [cells.take(np.flatnonzero(worst == i)) for i, cells in enumerate(found)]
    least[least < _ROUNDING * M] = 0
    minimiser = _minimiser(minimisers, pi, model.shape)
    name = f"Exponent of the {title}"
    return Exponent.of(name, np.zeros(len(M)), least, False, minimiser, solver="search")
