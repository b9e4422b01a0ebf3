"""The exponent of a false "none": two sets S and S′ both have a statistic of at most the rate.

Each set has t rows that the other lacks. Of those of S, a are outliers; of those of S′, b; and
c outliers are in neither set. So the two statistics pool b + c and a + c outliers.

With one outlier, the pair (outlier, typical) is never dearer than (typical, typical). Given types
for the latter, put the mean w of all typical rows but one in their place: the cost falls, and the
scatter of the typical rows is at most D(that one‖w), which is at most the scatter that was capped.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, blocks
from ..core.cells import ANY_SEQUENCE, Cell, Role
from ..core.events import Events, swap
from ..core.exponent import Exponent
from ..core.laws import as_rates, batch_shape
from ..core.minimiser import Minimiser
from ..core.model import Model, flatten
from ..core.rules import NoAnswerError
from ..solvers.capped import least_capped
from ..solvers.cheapest import CheapestErrors
from ..solvers.lagrangian import Lagrangian

MOST_OUTLIERS_WITH_REJECTION = 1000

_EMPTY = 1e-30  # the size of an empty cell, since the solver divides by the sizes


def _solve(events: Events, rates: Floats, cheapest: CheapestErrors) -> Floats:
    """Offer each event's minimiser, and return its lower bound."""
    lower = np.empty(len(events))
    C, K, _ = events.sources.shape
    for block in blocks(len(events), C * C * K // 2):
        piece = events if len(block) == len(events) else events.take(block)
        found = least_capped(Lagrangian.of(piece), rates[piece.points])
        cheapest.offer(piece, found.upper, found.types)
        cheapest.set_aside(piece.points, found.lower)
        lower[block] = found.lower
    return lower


def _single_swaps(mu: Floats, pi: Floats, M: Ints, T: int) -> Events:
    """S is the true set, and S′ has a typical row in place of one outlier, of any law."""
    law, points = np.divmod(np.arange(len(mu) * len(M)), len(M))
    sequences = law if len(mu) > 1 else ANY_SEQUENCE
    missed = Cell(Role.MISSED, 1, mu[law, :, points].T, sequences)
    return swap([missed], pi.take(points, 1), M[points] - T - 1, points)


def _one_cap_bounds(mu: Floats, pi: Floats, M: int, T: int, rate: float) -> Floats:
    """For k = 1…T, the cost of capping one statistic alone, which pools k outliers."""
    k = np.arange(1, T + 1)
    cells = [
        Cell(Role.MISSED, k, np.tile(mu[:, None], T)),
        Cell(Role.MISSED, M - T - k, np.tile(pi[:, None], T)),
    ]
    events = Events.of(cells, np.zeros(T, np.int64))
    return _solve(events, np.array([rate]), CheapestErrors(1))


def _overlaps(pooled: list[int], M: int, T: int) -> Iterator[tuple[int, int, int, int]]:
    """Each (t, a, b, c) at which both statistics pool one of these numbers of outliers."""
    for fewer, more in combinations_with_replacement(pooled, 2):
        for c in range(max(fewer + more - T, 0), fewer + 1):
            a = more - c
            b = fewer - c
            for t in range(max(a, 1), min(a + b + c, M - T - c) + 1):
                yield t, a, b, c


def _pairs_of_sets(mu: Floats, pi: Floats, M: int, T: int, overlaps: Ints, point: int) -> Events:
    """Six cells: the outliers and the typical rows of S alone, of S′ alone, and of neither."""
    t, a, b, c = overlaps.T
    cells = []
    for role, outliers, size in (Role.MISSED, a, t), (Role.NAMED, b, t), (Role.REST, c, M - T - t):
        cells.append(Cell(role, outliers, np.tile(mu[:, None], len(t))))
        cells.append(Cell(role, size - outliers, np.tile(pi[:, None], len(t))))
    events = Events.of(cells, np.full(len(t), point))
    return replace(events, sizes=np.maximum(events.sizes, _EMPTY))


def _by_source(events: Events) -> Events:
    """No set is named, so the cells are told apart only by whether they are outliers."""
    if len(events.roles) == 3:
        return replace(events, roles=(Role.OUTLYING, Role.TYPICAL, Role.TYPICAL))
    return replace(events, roles=(Role.OUTLYING, Role.TYPICAL) * 3)


def check_setting(knows_a_law: bool, unknown_number: bool) -> None:
    if knows_a_law or unknown_number:
        raise NoAnswerError(
            "the reject option is for the test that knows neither law, and knows the number of "
            "outliers; drop the known laws and at_most"
        )


@np.errstate(all="ignore")
def false_none(model: Model, rate: ArrayLike) -> Exponent:
    """The minimiser leaves out the rows that both sets hold, which stay at their sources."""
    check_setting(model.known is not None, model.unknown_number)
    T = model.T
    if T > (1 if model.distinct else MOST_OUTLIERS_WITH_REJECTION):
        raise NoAnswerError(
            "the exponent of a false 'none' takes one distinct outlier, or up to "
            f"{MOST_OUTLIERS_WITH_REJECTION:,} identical ones"
        )
    rates = as_rates(rate)
    shape = batch_shape(model=model.shape, rate=rates.shape)
    rates = np.broadcast_to(rates, shape).ravel()
    mu, pi, M = flatten(model, shape)

    cheapest = CheapestErrors(len(M))
    _solve(_single_swaps(mu, pi, M, T), rates, cheapest)
    # With several outliers, try the other pairs of sets that one cap alone does not rule out.
    for point in np.flatnonzero(cheapest.upper > 0).tolist() if T > 1 else ():
        setting = mu[0, :, point], pi[:, point], M[point], T
        bounds = _one_cap_bounds(*setting, rates[point])
        pooled = 1 + cheapest.prune(np.full(T, point), bounds)
        if overlaps := list(_overlaps([0, *pooled.tolist()], M[point], T)):
            _solve(_pairs_of_sets(*setting, np.array(overlaps), point), rates, cheapest)

    minimiser = Minimiser.assemble(list(map(_by_source, cheapest.winners())), pi, shape)
    if T > 1:
        minimiser = minimiser[...]  # without its empty cells
    name = "Exponent of a false 'none'"
    return Exponent.of(name, cheapest.lower, cheapest.upper, True, minimiser)
