"""Tests that score a row by how far its type is from a summary of all the rows."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from ..core.arrays import Floats, Ints
from ..solvers.search import MISSED, MOVED, NAMED, Search
from .scored import Scored, difference


def _sorted(rows: Floats) -> Floats:
    """Sort along the first axis. A few long rows are far quicker to exchange whole."""
    if len(rows) > 12:
        return np.sort(rows, axis=0)
    for i, j in combinations(range(len(rows)), 2):
        rows[i], rows[j] = np.minimum(rows[i], rows[j]), np.maximum(rows[i], rows[j])
    return rows


@dataclass(frozen=True)
class Rows:
    """Counts, of shape (rows, symbols, …). Each row may stand for several equal ones.

    Every property has that shape, or broadcasts to it, and means are weighted by the lengths.
    """

    counts: Floats
    lengths: Floats
    copies: Floats | None = None

    @property
    def types(self) -> Floats:
        return self.counts / self.lengths

    def _total(self, values: Floats) -> Floats:
        return (values if self.copies is None else self.copies * values).sum(0, keepdims=True)

    @property
    def mean(self) -> Floats:
        return self._total(self.counts) / self._total(self.lengths)

    @property
    def mean_of_others(self) -> Floats:
        others = np.maximum(self._total(self.counts) - self.counts, 0)
        return others / (self._total(self.lengths) - self.lengths)

    @property
    def median(self) -> Floats:
        """Each symbol's median share. They need not sum to 1."""
        types = self.types
        if self.copies is None:
            ordered = _sorted(types)
            M = len(types)
            return (ordered[None, (M - 1) // 2] + ordered[None, M // 2]) / 2
        below = np.einsum("cd...,d...->c...", types[:, None] > types, self.copies)
        M = self.copies.sum(0)
        lower, upper = (types * (below <= place) for place in ((M - 1) // 2, M // 2))
        return (lower.max(0, keepdims=True) + upper.max(0, keepdims=True)) / 2


@dataclass(frozen=True, eq=False)
class Contrast(Scored):
    """A subclass gives `distance`. A row's score is that times its length.

    Equal rows are scored once, so the search for its errors costs the same for any M.
    """

    by_mean: ClassVar[bool] = False
    """Whether the other rows enter only by their mean, which shortens that search."""

    decision_cost = 4

    @abstractmethod
    def distance(self, rows: Rows) -> Floats:
        """A number for each row: the shape of `rows.counts`, without the axis of symbols."""

    @np.errstate(all="ignore")
    def scores(self, tables: Ints) -> Floats:
        lengths = tables[0].sum(1, dtype=float)[:, None]
        counts = np.ascontiguousarray(tables.transpose(1, 2, 0), float)
        return lengths * self.distance(Rows(counts, lengths[:, None]))

    def search(self, M: int, n: float) -> Search:
        def lead(types: Floats, sizes: Floats) -> Floats:
            rows = Rows(types, np.ones((len(types), 1, 1, 1)), sizes[:, None, None])
            distances = self.distance(rows)
            return difference(distances[NAMED], distances[MISSED])

        return Search(lead, not self.by_mean, MOVED + self.given.T, n)
