"""The events of a false "none": two sets S and S′ both have a statistic of at most the rate.

Each set has t rows that the other lacks. Of those of S, a are outliers; of those of S′, b; and
c outliers are in neither set. So the two statistics pool a + c and b + c outliers.

With one outlier, the pair (outlier, typical) is never dearer than (typical, typical). Given types
for the latter, put the mean w of all typical rows but one in their place: the cost falls, and the
scatter of the typical rows is at most D(that one‖w), which is at most the scatter that was capped.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats, Ints, blocks
from ...core.events import Cell, Events, Role, swap
from ...core.exponent import Exponent
from ...core.laws import as_rates, batch_shape
from ...core.minimiser import Minimiser, Part
from ...core.model import Model, flatten
from ...core.rules import EXACTLY_T, NoAnswerError
from ...solvers.capped import least_capped
from ...solvers.cheapest import CheapestErrors
from ...solvers.lagrangian import Lagrangian

MOST_OUTLIERS = 1000

_LABELS = {3: ("outlying", "typical", "typical"), 6: ("outlying", "typical") * 3}  # by the cells


def _pair_of_sets(mu: Floats, pi: Floats, rest: Ints, shapes: Ints, owners: Ints) -> Events:
    """`shapes` has the rows t, a, b and c; and `rest` is M − T. No cell is quite empty."""
    t, a, b, c = shapes
    sides = (Role.MISSED, a, t), (Role.NAMED, b, t), (Role.REST, c, rest - t)
    cells = (Cell(role, n, p) for role, k, size in sides for n, p in ((k, mu), (size - k, pi)))
    events = Events.of(EXACTLY_T, list(cells), owners)
    return replace(events, sizes=np.maximum(events.sizes, 1e-30))


def _solve(events: Events, rates: Floats, cheapest: CheapestErrors) -> Floats:
    lower = np.empty(len(events))
    C, K, _ = events.sources.shape
    for block in blocks(len(events), C * C * K // 2):
        piece = events if len(block) == len(events) else events.take(block)
        found = least_capped(Lagrangian.of(piece), rates[piece.owners])
        cheapest.offer(piece, found.upper, found.types)
        cheapest.set_aside(piece.owners, found.lower)
        lower[block] = found.lower
    return lower


def _shapes(pooled: list[int], M: int, T: int) -> Iterator[tuple[int, int, int, int]]:
    """Those in which each statistic pools one of these numbers of outliers."""
    for fewer, more in combinations_with_replacement(pooled, 2):
        for c in range(max(fewer + more - T, 0), fewer + 1):
            a = more - c
            b = fewer - c
            yield from ((t, a, b, c) for t in range(max(a, 1), min(a + b + c, M - T - c) + 1))


def _other_pairs(
    mu: Floats, pi: Floats, M: int, T: int, point: int, rates: Floats, cheapest: CheapestErrors
) -> None:
    """Solve those pairs at one point that one cap alone does not rule out."""
    k = np.arange(1, T + 1)
    ones = np.ones(T, np.int64)
    cells = [Cell(Role.MISSED, k, mu * ones), Cell(Role.MISSED, M - T - k, pi * ones)]
    alone = Events.of(EXACTLY_T, cells, 0 * ones)
    bounds = _solve(alone, rates[point : point + 1], CheapestErrors(1))
    pooled = [0, *k[cheapest.prune(point * ones, bounds)].tolist()]
    if shapes := list(_shapes(pooled, M, T)):
        ones = np.ones(len(shapes), np.int64)
        events = _pair_of_sets(
            mu * ones, pi * ones, (M - T) * ones, np.array(shapes).T, point * ones
        )
        _solve(events, rates, cheapest)


@np.errstate(all="ignore")
def cheapest_silence(mu: Floats, pi: Floats, M: Ints, T: int, rates: Floats) -> CheapestErrors:
    """The arguments are as `flatten` makes them, with a rate for each point."""
    cheapest = CheapestErrors(len(M))
    M = np.minimum(M, 10**12 + 2)
    law, b = np.divmod(np.arange(len(mu) * len(M)), len(M))
    missed = Cell(Role.MISSED, 1, mu[law, :, b].T, law if len(mu) > 1 else -1)
    _solve(swap([missed], pi.take(b, 1), M[b] - T - 1, b), rates, cheapest)
    for point in np.flatnonzero(cheapest.upper > 0).tolist() if T > 1 else ():
        _other_pairs(mu[0][:, [point]], pi[:, [point]], M[point], T, point, rates, cheapest)
    return cheapest


def check_setting(knows_a_law: bool, unknown_number: bool) -> None:
    if knows_a_law or unknown_number:
        raise NoAnswerError(
            "the reject option is for the test that knows neither law, and knows the number of "
            "outliers; drop the known laws and at_most"
        )


def false_none(model: Model, rate: ArrayLike) -> Exponent:
    check_setting(model.known is not None, model.unknown_number)
    if model.T > (1 if model.distinct else MOST_OUTLIERS):
        raise NoAnswerError(
            "the exponent of a false 'none' takes one distinct outlier, or up to "
            f"{MOST_OUTLIERS:,} identical ones"
        )
    rates = as_rates(rate)
    shape = batch_shape(model=model.shape, rate=rates.shape)
    mu, pi, M = flatten(model, shape)
    cheapest = cheapest_silence(mu, pi, M, model.T, np.broadcast_to(rates, shape).ravel())
    parts = [
        Part.of(*found)._replace(labels=_LABELS[len(found[1])]) for found in cheapest.winners()
    ]
    minimiser = Minimiser.assemble(parts, pi, shape)
    minimiser = minimiser[...] if model.T > 1 else minimiser
    return Exponent.of(
        "Exponent of a false 'none'", cheapest.lower, cheapest.upper, True, minimiser
    )
