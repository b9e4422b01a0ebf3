"""What the search works on: types for the cells of a table, and their cost.

A cell's type is held as its root u = √q. Near the sources the cost is F ≈ 2 Σ_c n_c ‖u_c − √p_c‖²,
so in the coordinates z = 2√n_c·(u − √p) it is ‖z‖²/2, for every cell and symbol alike. A root that
would be negative is 0, so the faces of the simplex can be reached, and kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...core.arrays import Batch, Bools, Floats, Ints
from ...core.entropy import divergence

Margin = Callable[[Floats, Floats, Ints], Floats]
"""All that the search knows of a test. From types (C, K, N), sizes (C, N) and shuffles (N,), to a
number that is at least 0 where the test errs. A bare yes or no is ±∞. If the number varies
smoothly, as a difference of scores may, the edge of the errors is found in fewer calls."""


def dot(a: Floats, b: Floats) -> Floats:
    """Over the cells and symbols, for each candidate."""
    return np.einsum("ckn,ckn->n", a, b)


def normalised(roots: Floats) -> Floats:
    """The roots of types, with negative entries at 0. A cell with nothing left is NaN."""
    roots = np.maximum(roots, 0)
    return roots / np.sqrt(np.einsum("ckn,ckn->cn", roots, roots))[:, None]


def margins_at(margin: Margin, roots: Floats, sizes: Floats, shuffles: Ints) -> Floats:
    """The test is asked only about roots that are types."""
    are_types = ~np.isnan(roots[:, 0].sum(0))
    if are_types.all():
        return margin(roots**2, sizes, shuffles)
    margins = np.full(len(shuffles), -np.inf)
    if are_types.any():
        kept = roots[..., are_types], sizes[:, are_types], shuffles[are_types]
        margins[are_types] = margins_at(margin, *kept)
    return margins


@dataclass
class Candidates(Batch):
    """N tables, in each of which the rows of a cell are equal. A cell may be empty."""

    points: Ints  # (N,): the point of the model for which each competes
    shuffles: Ints  # (N,): a number for the order of its rows, for a test that depends on that
    sizes: Floats  # (C, N)
    sources: Floats  # (C, K, N)
    roots: Floats
    cost: Floats  # (N,): F if the test errs there, and otherwise infinite

    @classmethod
    def at_sources(cls, sizes: Floats, sources: Floats) -> Self:
        """One for each point. The test has not been asked about them."""
        points = np.arange(sizes.shape[1])
        unknown = np.full(len(points), np.inf)
        return cls(points, np.zeros_like(points), sizes, sources, np.sqrt(sources), unknown)

    def __len__(self) -> int:
        return len(self.points)

    def where(self, condition: Bools) -> Self:
        return self.take(np.flatnonzero(condition))

    @property
    def types(self) -> Floats:
        return self.roots**2

    def origins(self, face: Bools) -> Floats:
        """The cheapest roots that are 0 outside the face."""
        return normalised(np.sqrt(self.sources) * face)

    def scale(self, origins: Floats) -> Floats:
        """The change of a root for a unit of z, within the origins' face."""
        movable = (origins > 0) & (self.sizes[:, None] > 0)
        return movable / (2 * np.sqrt(np.maximum(self.sizes, 1)))[:, None]

    def cost_at(self, roots: Floats) -> Floats:
        divergences = divergence(roots**2, self.sources, axis=1, to_rank=True)
        costs = np.einsum("cn,cn->n", self.sizes, divergences)
        return np.where(np.isnan(roots[:, 0].sum(0)), np.inf, costs)

    def erring_at(self, roots: Floats, errs: Bools) -> Self:
        return replace(self, roots=roots, cost=np.where(errs, self.cost_at(roots), np.inf))

    def try_instead(self, roots: Floats, margin: Margin) -> None:
        """Move to these roots wherever they are a cheaper error."""
        costs = self.cost_at(roots)
        cheaper = np.flatnonzero(costs < self.cost)
        if len(cheaper):
            asked = roots.take(cheaper, -1), self.sizes.take(cheaper, -1), self.shuffles[cheaper]
            better = cheaper[margins_at(margin, *asked) >= 0]
            self.roots[..., better] = roots[..., better]
            self.cost[better] = costs[better]

    def least_cost(self) -> Floats:
        """For each candidate, the least cost at its point."""
        least = np.full(self.points.max(initial=0) + 1, np.inf)
        np.minimum.at(least, self.points, self.cost)
        return least[self.points]
