"""Grids that stand for the counts of one row, so that a sum over them costs the same at any n."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from ...core.arrays import Floats

HALF_WIDTH = 6.5
"""In standard deviations. A normal law has 1e-10 of its mass beyond."""

NODES = 40
"""Three to a standard deviation, which leaves room for a law to narrow before it is laid anew. The
trapezoid rule sums a normal law to 1e-8 with only one (Trefethen and Weideman, SIAM Review 56(3),
2014)."""


class Grid(NamedTuple):
    """For each symbol: (K, nodes). A node stands for as many counts as its weight."""

    nodes: Floats
    weights: Floats

    @classmethod
    def about(cls, means: Floats, deviations: Floats, greatest: float, most_nodes: int) -> "Grid":
        """Up to the `greatest` count. A narrow grid is the integers themselves."""
        # The root of a Poisson count is far nearer to normal than the count is.
        roots = np.sqrt(means)
        half_widths = HALF_WIDTH * deviations / (2 * np.sqrt(means + 1))
        low = np.floor(np.fmax(roots - half_widths, 0) ** 2)[:, None]
        high = (roots + half_widths) ** 2 + np.where(means > 0, 3, 0)  # 3 more for a rare symbol
        high = np.fmin(high, greatest)[:, None]

        count = int(min(np.ceil((high - low).max()) + 1, most_nodes))
        steps = max(count - 1, 1)
        index = np.arange(count)
        # What unit steps do not cover is spread evenly; or, from 0, where each count matters, as
        # t³.
        uncovered = np.maximum(high - low - (count - 1), 0)
        power = np.where(low > 0, 1, 3)
        t = index / steps
        nodes = low + index + uncovered * t**power
        weights = 1 + uncovered * power * t ** (power - 1) / steps  # d nodes/d index
        weights[:, -1] = (weights[:, -1] + 1) / 2
        return cls(nodes, np.where(nodes <= greatest + 1e-6, weights, 0))

    def log_poisson(self, means: Floats) -> Floats:
        """The log of the Poisson probability that each node stands for."""
        x, means = self.nodes, means[:, None]
        return xlogy(x, means) - means - gammaln(x + 1) + np.log(self.weights)

    def rounded(self, means: Floats) -> "Grid":
        """On integers. Each stands for the counts halfway to its neighbours, if it can occur."""
        integers = np.floor(self.nodes + 0.5)
        gaps = np.diff(integers, prepend=integers[:, :1] - 1, append=integers[:, -1:] + 1)
        possible = self.log_poisson(means) > -np.inf
        return Grid(integers, np.where(possible, (gaps[:, 1:] + gaps[:, :-1]) / 2, 0))

    def holds(self, law: Floats, deviations: Floats, greatest: float) -> bool:
        """Whether a law on these nodes neither spills over the ends nor falls between them."""
        at_the_low_end = law[self.nodes[:, 0] > 0, 0].sum()
        at_the_high_end = law[self.nodes[:, -1] < greatest - 1, -1].sum()
        if at_the_low_end + at_the_high_end > 2e-3:  # a tenth of the sampler's precision
            return False
        if self.nodes.shape[1] == 1:
            return True
        spacings = (law * np.gradient(self.nodes, axis=1)).sum(1)
        return bool((spacings <= 1.01 + deviations).all())
