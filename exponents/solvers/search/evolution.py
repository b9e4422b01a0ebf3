"""Differential evolution, on *islands* that never mix, and so may end at separate minima.

After R. Storn and K. Price, Journal of Global Optimization 11(4), 1997. A child replaces its parent
if it is a cheaper error, so only the test's yes or no is used.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints, ranks
from .candidates import Candidates, Margin, normalised
from .scattering import random_blocks

_CONVERGED = 1e-4  # the relative spread of an island's costs


@dataclass
class Population:
    """Each island's `members` are side by side."""

    errors: Candidates
    members: int

    def _best_places(self) -> Ints:
        costs = self.errors.cost.reshape(-1, self.members)
        return costs.argmin(1) + self.members * np.arange(len(costs))

    def best(self) -> Candidates:
        """Of each island."""
        return self.errors.take(self._best_places())

    def _crossed(self, rng: np.random.Generator) -> Floats:
        """Each member goes part of the way to its island's best, and by the difference of two
        more."""
        roots = self.errors.roots
        N = len(self.errors)
        first_of_island = np.arange(N) // self.members * self.members
        a, b = first_of_island + rng.integers(self.members, size=(2, N))
        best = roots.take(self._best_places().repeat(self.members), -1)
        differences = roots.take(a, -1) - roots.take(b, -1)
        return roots + rng.random(N) * (best - roots) + rng.uniform(0.4, 1, N) * differences

    def _mutated(self, places: Ints, rng: np.random.Generator) -> Floats:
        """A block of entries goes towards its source, another cell, a random point, or 0."""
        errors = self.errors.take(places)
        roots = errors.roots
        C, K, N = roots.shape
        another_cell = roots[rng.integers(C, size=N), :, np.arange(N)].T
        deviations = np.sqrt(np.minimum(errors.cost, 1) / K) * errors.scale(errors.sources)
        nearby = roots + deviations * rng.standard_normal(roots.shape)
        luck = rng.random(N)
        aims = np.where(luck < 0.5, np.sqrt(errors.sources), another_cell)
        aims = np.where(luck < 0.7, aims, np.where(luck < 0.9, nearby, 0))
        shares = np.minimum(2 * rng.random(N), 1)  # half of them go the whole way
        return roots + shares * random_blocks(roots.shape, rng) * (aims - roots)

    def _rescaled(self, children: Floats, rng: np.random.Generator) -> Floats:
        """Move each child along its ray, until it costs 0.3% to 30% less than its parent.

        So no child is wasted on being too dear, and what is tried is its direction.
        """
        errors = self.errors
        origins = errors.origins(children > 0)
        floor = errors.cost_at(origins)
        aim = errors.cost * (1 - 0.3 * 0.01 ** rng.random(len(errors)))
        t = np.sqrt((aim - floor) / (errors.cost_at(children) - floor))  # if F were quadratic
        return normalised(origins + np.where(t < 3, t, 1) * (children - origins))

    def evolve(
        self, generations: int, mutants: float, margin: Margin, rng: np.random.Generator
    ) -> None:
        """The share `mutants` of the children are mutated, and the others crossed."""
        errors = self.errors
        for _ in range(generations):
            costs = errors.cost.reshape(-1, self.members)
            if (costs.mean(1) <= costs.min(1) * (1 + _CONVERGED)).all():
                break
            children = self._crossed(rng)
            places = np.flatnonzero(rng.random(len(errors)) < mutants)
            children[..., places] = self._mutated(places, rng)
            children = normalised(children * (errors.sources > 0))
            errors.try_instead(self._rescaled(children, rng), margin)

    def leading(self, islands: int) -> "Population":
        """So many of the best islands at each point."""
        best = self.best()
        leads = ranks(best.points, best.cost) < islands
        return Population(self.errors.where(leads.repeat(self.members)), self.members)
