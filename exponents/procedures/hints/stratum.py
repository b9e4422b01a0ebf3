"""Strata: the disjoint parts of an error event, each of which is sampled by itself.

The typical rows are exchangeable. So "some typical row is named" is M − 1 equally likely events,
and it is enough to sample "the first typical row is named", and to multiply:

    P(mistake) = Σ over strata of  copies × E[chance(table)].
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.entropy import divergence
from ...core.hypothesis import Hypothesis
from ..verdicts import Verdicts
from .pairwise import PairwiseError

MOST_STRATA = 5000


@dataclass(frozen=True, kw_only=True)
class Stratum(ABC):
    """One part of a mistake, which stands for all its copies.

    It singles out some `rows`: the outliers, and then some typical rows. The other rows are the
    *rest*, of which a sampler at first draws only the total. So the arrays here have an entry for
    each of `rows`, and a last one for the rest. A *place* is an index into them.
    """

    hypothesis: Hypothesis
    rows: Ints
    log_copies: float
    target: Ints
    """The set whose credit `chance` reads."""

    centres: list[Floats]
    """Types at which this error is likeliest: the dominating points of Sadowsky and Bucklew."""

    straying: Ints
    """The places of the rows that could stray in any direction at much the same cost."""

    rest_slope: float = 0.0
    """How the other typical rows' mean type moves with that of the straying rows, if known."""

    screen: Callable[[Ints], Bools] | None = None
    """From the counts of `rows` and the rest's total, to whether this error is still possible."""

    pairwise: PairwiseError | None = None

    shell_cost: float | None = None
    """If it is a false alarm that has no direction of its own: about what that costs, in nats."""

    @abstractmethod
    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        """The chance, on each whole table, of a mistake that falls in this stratum."""

    @cached_property
    def sources(self) -> Floats:
        typical_places = len(self.rows) - len(self.hypothesis.truth) + 1
        typical = np.tile(self.hypothesis.model.pi, (typical_places, 1))
        return np.vstack([self.hypothesis.outlier_laws, typical])

    @cached_property
    def sizes(self) -> Floats:
        """The number of sequences at each place."""
        return np.append(np.ones(len(self.rows)), self.hypothesis.model.M - len(self.rows))

    @property
    def lengths(self) -> Floats:
        """The number of samples at each place."""
        return self.hypothesis.n * self.sizes

    @np.errstate(all="ignore")
    def costs(self, centre: Floats) -> Floats:
        """By Sanov's theorem, about −log of the chance that each place has the centre's type."""
        return self.lengths * divergence(centre, self.sources, axis=1)

    @property
    def least_cost(self) -> float:
        return min(self.costs(centre).sum() for centre in self.centres)

    def straying_costs(self, centre: Floats) -> Floats:
        """How far the straying rows go, in whichever direction."""
        return self.costs(centre)[self.straying]

    def row_by_row(self) -> Self:
        """This stratum with every row singled out, for errors in which the rest scatters."""
        others = np.delete(np.arange(self.hypothesis.model.M), self.rows)
        rows = np.append(self.rows, others[:-1])  # the last row is all that is left of the rest
        old_places = np.minimum(np.arange(len(rows) + 1), len(self.rows))
        centres = [centre[old_places] for centre in self.centres]
        return replace(self, rows=rows, centres=centres)
