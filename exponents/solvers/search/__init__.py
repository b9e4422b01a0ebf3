"""The cheapest errors of any test, from its yes or no alone.

    minimise  F = Σ_c n_c D(q_c‖p_c)   subject to   the test errs at the types q.

That set need not be convex, smooth, or even open. Every table that is kept is a real error, so the
result is an upper bound. docs/searching.md has the method, in these steps.

1. `scattering` finds random errors, and keeps the best of each kind.
2. `evolution` rids them of the moves that they do not need.
3. `descent` polishes them.
4. The same is done about the best error, for as long as that finds a cheaper one.
5. A minimum in a corner shows that the edge is rough. Then a long evolution follows.
"""

import numpy as np

from ...core.arrays import Floats, ranks
from ...core.entropy import midpoint
from .candidates import Candidates, Margin, margins_at
from .descent import Precision, descend, repeats
from .evolution import Population
from .regrouping import regrouped, reordered
from .scattering import along_axes, into_islands, kinds, scattered

__all__ = ["Candidates", "Margin", "Precision", "local_minima", "polished"]

# The effort grows with the number D of free probabilities. scripts/benchmark_search.py measures how
# often it falls short.
_RAYS_PER_DIMENSION = 100
_MOST_HOPS = 6  # from the best error to a better one; it seldom takes more than two
_WORK = 2e6  # the counts that one stage may show the test at one point, give or take: 0.1 s
_TABLES_PER_RAY = 6  # the origin of a face, the ray's two ends, and a few in between
_ROUGH_ISLANDS = 6


class _Search:
    """`tables` has the sources of each point. The test reads `counts` counts of a table."""

    def __init__(self, tables: Candidates, margin: Margin, counts: int, precision: Precision):
        self.tables = tables
        self.margin = margin
        self.precision = precision
        self.rng = np.random.default_rng(0)
        self.found = tables.take(np.arange(0))
        self.is_rough = np.zeros(len(tables), bool)

        C, K, _ = tables.roots.shape
        self.dimension = max(C * (K - 1), 1)
        self.affordable = _WORK / counts  # tables

        # Any test errs where an outlier and a typical row have one type, at the cost 2B. Rays go
        # to eight times that, since a random direction crosses the edge later than the best one.
        self.ceilings = midpoint(tables.sources, tables.sources[-1], axis=1)[0][0]
        self.reach = np.sqrt(2 * 8 * np.minimum(self.ceilings, 3))

    def _least_costs(self) -> Floats:
        least = self.ceilings.copy()
        np.minimum.at(least, self.found.points, self.found.cost)
        return least

    def _polish(self, errors: Candidates) -> None:
        if not len(errors):
            return
        minima, in_a_corner = descend(errors, self.margin, self.precision, self._least_costs())
        self.found = Candidates.join([self.found, minima])
        self.is_rough[minima.points[in_a_corner]] = True

    def _best(self) -> Candidates:
        best = self.found.where(ranks(self.found.points, self.found.cost) == 0)
        return best.take(np.argsort(best.points))

    def regroup(self) -> None:
        """Move rows from cell to cell, in the errors that are near the best."""
        errors = self.found.where(~repeats(self.found))
        errors = errors.where(ranks(errors.points, errors.cost) < 3)
        self._polish(regrouped(errors, self.margin))

    def reorder(self) -> None:
        """Put the rows of each error in other places."""
        self._polish(reordered(self.found.where(~repeats(self.found)), self.margin))

    def _scattered(self, about: Candidates, effort: float = 1.0) -> Candidates:
        affordable = max(self.affordable / _TABLES_PER_RAY, self.dimension)
        count = min(_RAYS_PER_DIMENSION * self.dimension, affordable)
        return scattered(
            about, int(self.precision.effort * effort * count), self.reach, self.margin, self.rng
        )

    def _evolved(self, errors: Candidates, about: Candidates) -> Candidates:
        """Step 2, for errors that were scattered about one table for each of some points."""
        if not len(errors):
            return errors
        before = about.roots.take(np.searchsorted(about.points, errors.points), -1)
        # A step of one descent asks about four tables for each dimension.
        affordable = min(self.affordable / (4 * self.dimension), 16)
        islands = max(int(self.precision.effort * affordable), 4)
        population = Population(into_islands(errors, kinds(errors, before), islands, 6), 6)
        population.evolve(min(self.dimension, 15), 0.6, self.margin, self.rng)
        return population.best()

    def explore(self, guesses: Candidates) -> None:
        """Steps 1 to 3. The guesses that err descend too."""
        if len(guesses):
            margins = margins_at(self.margin, guesses.roots, guesses.sizes, guesses.shuffles)
            guesses = guesses.where(margins >= 0)
        on_axes = along_axes(self.tables, self.reach, self.margin)
        errors = Candidates.join([on_axes, self._scattered(self.tables)])
        self._polish(Candidates.join([guesses, self._evolved(errors, self.tables)]))

    def hop(self) -> None:
        """Step 4."""
        last_costs = np.full(len(self.tables), np.inf)
        for _ in range(_MOST_HOPS):
            self.regroup()
            best = self._best()
            gained = (best.cost < last_costs[best.points] * (1 - 1e-3)) & (best.cost > 0)
            if not gained.any():
                break
            last_costs[best.points] = best.cost
            best = best.where(gained)
            self._polish(self._evolved(self._scattered(best, effort=1 / 4), best))

    def evolve_at_length(self) -> None:
        """Step 5. It takes about 4D members and 40D generations, and is left out if it cannot have
        a tenth of them."""
        members = min(4 * self.dimension, 40)
        wanted = 40 * self.dimension
        generations = int(min(wanted, 350, 2 * self.affordable / (_ROUGH_ISLANDS * members)))
        if not self.is_rough.any() or generations < wanted / 10:
            return
        errors = self._scattered(self.tables.where(self.is_rough))
        islands = self.rng.integers(_ROUGH_ISLANDS, size=len(errors))
        population = Population(into_islands(errors, islands, _ROUGH_ISLANDS, members), members)
        population.evolve(generations, 0.2, self.margin, self.rng)
        self._polish(population.best())
        # The last per cent comes slowly, so the two best islands go on for as long again.
        population = population.leading(2)
        population.evolve(generations, 0.2, self.margin, self.rng)
        self._polish(population.best())
        self.regroup()


def _distinct(errors: Candidates) -> Candidates:
    errors = errors.where((errors.cost < np.inf) & ~repeats(errors))
    return errors.take(np.argsort(errors.cost, kind="stable"))


@np.errstate(all="ignore")
def local_minima(
    tables: Candidates,
    guesses: Candidates,
    margin: Margin,
    counts: int,
    precision: Precision,
    thorough: bool,
    reorder: bool,
) -> Candidates:
    """Errors of each point, the cheapest first. A point at which none is found has none.

    `tables` is `Candidates.at_sources`, with the outliers' cells first, and `guesses` may be
    errors. The test reads about so many `counts` of a table. Step 5 is taken only if `thorough`.
    `reorder` is for a test that depends on the rows' order. The result is the same on every call.
    """
    search = _Search(tables, margin, counts, precision)
    search.explore(guesses)
    if reorder:
        search.reorder()
    if precision.effort < 1:
        search.regroup()
        return _distinct(search.found)
    search.hop()
    if thorough:
        search.evolve_at_length()
    return _distinct(search.found)


@np.errstate(all="ignore")
def polished(tables: Candidates, margin: Margin, precision: Precision) -> Candidates:
    """The minima to which these tables lead, if they err or nearly do; the cheapest first."""
    if not len(tables):
        return tables
    tables = tables.erring_at(tables.roots, np.ones(len(tables), bool))
    unknown = np.full(tables.points.max() + 1, np.inf)
    minima, _ = descend(tables, margin, precision, unknown, are_errors=False)
    return _distinct(minima)
