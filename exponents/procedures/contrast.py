"""Tests that score a row by how far its type is from a summary of all the rows."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import Hypothesis
from ..solvers.search import Candidates
from .hints import Hints
from .hints.stratum import Stratum
from .regions import Region, rival_margin, swapped
from .scored import Scored, refuse_nan
from .verdicts import Mistake


def _sorted(rows: Floats) -> Floats:
    """Sort along the first axis. A few long rows are far quicker to exchange whole."""
    if len(rows) > 12:
        return np.sort(rows, axis=0)
    for i, j in combinations(range(len(rows)), 2):
        rows[i], rows[j] = np.minimum(rows[i], rows[j]), np.maximum(rows[i], rows[j])
    return rows


@dataclass(frozen=True)
class Rows:
    """Counts, of shape (rows, symbols, tables). Each row may stand for several equal ones.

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
        copies = self.copies.astype(np.min_scalar_type(int(self.copies.sum(0).max())))
        M = copies.sum(0, dtype=copies.dtype)  # small integers are the quickest to add
        lower, upper = np.zeros((2, *types.shape[1:]))
        for row in types:
            rows_below = ((types < row) * copies).sum(0, dtype=copies.dtype)
            np.maximum(lower, row * (rows_below <= (M - 1) // 2), out=lower)
            np.maximum(upper, row * (rows_below <= M // 2), out=upper)
        return (lower + upper)[None] / 2


@dataclass(frozen=True, eq=False)
class Contrast(Scored):
    """A subclass gives `distance`. A row's score is that times its length.

    Equal rows are scored once, so the search for its errors costs the same for any M.
    """

    by_mean: ClassVar[bool] = False
    """Whether the other rows enter only by their mean, which shortens that search."""

    sees_every_row = False

    @abstractmethod
    def distance(self, rows: Rows) -> Floats:
        """A number for each row of each table: (rows, tables)."""

    @np.errstate(all="ignore")
    def distances(self, rows: Rows) -> Floats:
        """`distance`, checked."""
        found = np.asarray(self.distance(rows), float)
        expected = len(rows.counts), rows.counts.shape[2]
        if found.shape != expected:
            raise ValueError(
                f"the {self.title}'s distance must turn rows of shape {rows.counts.shape} into an "
                f"array of shape {expected}, and not {found.shape}; the symbols are on axis 1"
            )
        refuse_nan(found.T, rows.counts.transpose(2, 0, 1))
        return found

    def scores(self, tables: Ints) -> Floats:
        lengths = tables[0].sum(1, dtype=float)[:, None]
        counts = np.ascontiguousarray(tables.transpose(1, 2, 0), float)
        return lengths * self.distances(Rows(counts, lengths[:, None]))

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        outliers = len(hypothesis.truth)
        return _ByCells(
            outliers=outliers, distinct=hypothesis.model.distinct, test=self, n=hypothesis.n
        )

    @property
    def hints(self) -> Hints:
        return ContrastHints(self)


@dataclass(frozen=True, kw_only=True)
class _ByCells(Region):
    """A contrast's errors. Each cell is scored once, whatever its size."""

    test: Contrast
    n: int

    may_be_rough = False

    def cut(self, rows: Ints) -> Floats:
        if not self.test.by_mean:
            return super().cut(rows)
        # An error needs one row of each side, and the others are cheapest at their mean.
        sizes = np.array([np.ones(len(rows)), rows - 1])
        return sizes[sizes.any(1)]

    def counts_read(self, tables: Candidates) -> int:
        return tables.roots[..., 0].size

    def _distances(self, types: Floats, sizes: Floats) -> Floats:
        # An empty cell repeats the first of its side, so that it adds no score of its own.
        if not sizes.all():
            outlying = len(self.outlier_sizes)
            firsts = np.where(np.arange(len(types)) < outlying, 0, outlying)
            types = np.where(sizes[:, None] > 0, types, types[firsts])
        lengths = np.full((len(types), 1, 1), float(self.n))
        return self.test.distances(Rows(self.n * types, lengths, sizes[:, None]))

    def margin(self, types: Floats, sizes: Floats, shuffles: Ints) -> Floats:
        distances = self._distances(types, sizes)
        cells = len(self.outlier_sizes)
        return rival_margin(distances[:cells], distances[cells:])

    def named(self, errors: Candidates) -> Floats:
        distances = self._distances(errors.types, errors.sizes)
        return swapped(distances, errors.sizes, len(self.outlier_sizes))


class ContrastHints(Hints):
    decision_cost = 4
    names_the_highest = True

    def __init__(self, test: Contrast) -> None:
        self.test = test
        if test.by_mean:
            self.leader_screen = self._leader_outscores

    def _leader_outscores(self, stratum: Stratum, counts: Ints) -> Bools:
        n = stratum.hypothesis.n
        sizes = stratum.sizes[:, None, None]
        lengths = np.full(sizes.shape, float(n))
        distances = self.test.distances(Rows(counts.transpose(1, 2, 0) / sizes, lengths, sizes))
        leader = len(stratum.hypothesis.truth)
        return distances[leader] >= distances[:leader].min(0) - 1e-9
