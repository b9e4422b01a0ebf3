"""A test's errors, as the search sees them: a margin on tables whose rows are grouped into
cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, blocks, rounded_counts
from ..core.entropy import midpoint
from ..core.hypothesis import Hypothesis
from ..solvers.search import Candidates, Precision, local_minima, polished
from .verdicts import Mistake

MOST_SEARCHED_COUNTS = 10**6
"""The M·K at which a search of whole tables, which shows the test thousands, ends within
minutes."""

_MOST_SINGLE_ROWS = 6
_LONGEST_IN_INTEGERS = 10**8  # the n at which int64 holds the square of a sum over 30 rows

Judge = Callable[[NDArray[Any], Ints], NDArray[Any]]


def cut(rows: Ints) -> Floats:
    """The sizes (cells, points) into which so many exchangeable rows are cut.

    A few rows get a cell each. Of more, three get one, and the others are halved. A mean is moved
    most cheaply by all the rows alike, an extreme by a few, and a median by about half. One more
    cell is left empty, for the search to move rows into.
    """
    sizes = (np.arange(_MOST_SINGLE_ROWS)[:, None] < rows).astype(float)
    many = rows > _MOST_SINGLE_ROWS
    half = (rows[many] - 3) // 2
    sizes[3:, many] = half, rows[many] - 3 - half, 0 * half
    return sizes if many.any() else sizes[sizes.any(1)]


@dataclass(frozen=True, kw_only=True)
class Region(ABC):
    """The tables on which a test makes a mistake. The cells of the `outliers` come first."""

    outliers: int
    distinct: bool

    grain: float = 0.0
    """The least change of z over which the search takes a difference."""

    depends_on_order: bool = False

    may_be_rough: ClassVar[bool] = True
    """Whether the test may compare rows with each other, which gives its errors many corners."""

    def cut(self, rows: Ints) -> Floats:
        return cut(rows)

    @cached_property
    def outlier_sizes(self) -> Floats:
        if self.distinct:
            return np.ones(self.outliers)
        return self.cut(np.array([self.outliers]))[:, 0]

    def sources(self, mu: Floats, pi: Floats, M: Ints) -> Candidates:
        """At P points: mu is (outliers, K, P), or (1, K, P) if they are identical."""
        typical = self.cut(M - self.outliers)
        outlying = np.tile(self.outlier_sizes[:, None], len(M))
        laws = [np.broadcast_to(mu, (len(outlying), *pi.shape)), np.tile(pi, (len(typical), 1, 1))]
        return Candidates.at_sources(np.vstack([outlying, typical]), np.concatenate(laws))

    def tie(self, sources: Candidates) -> Candidates:
        """The outlier that is nearest to π and one typical row both have the type ∝ √(μπ).

        No test can tell which is which, so it errs there half the time.
        """
        cells = len(self.outlier_sizes)
        tie = sources.take(np.arange(len(sources)))
        if cells:
            costs, middles = midpoint(tie.sources[:cells], tie.sources[-1], axis=1)
            missed = costs.argmin(0)
            each = np.arange(len(tie))
            tie.cost = costs[missed, each]
            tie.roots[missed, :, each] = np.sqrt(middles[missed, :, each])
            tie.roots[cells] = tie.roots[missed, :, each].T
        return tie

    def minima(self, sources: Candidates, precision: Precision) -> Candidates:
        """The errors that the search finds, the cheapest first."""
        precision = precision._replace(grain=self.grain)
        counts = self.counts_read(sources)
        # In many dimensions, no random error descends as far as the tie does.
        tie = self.tie(sources)
        guesses = tie.where(tie.cost < np.inf)
        return local_minima(
            sources,
            guesses,
            self.margin,
            counts,
            precision,
            self.may_be_rough,
            self.depends_on_order,
        )

    def polished(self, tables: Candidates, precision: Precision) -> Candidates:
        return polished(tables, self.margin, precision._replace(grain=self.grain))

    @abstractmethod
    def counts_read(self, tables: Candidates) -> int:
        """By the test, in one table."""

    @abstractmethod
    def margin(self, types: Floats, sizes: Floats, shuffles: Ints) -> Floats:
        """See `solvers.search.Margin`."""

    @abstractmethod
    def named(self, errors: Candidates) -> Floats:
        """How many rows of each cell the test names, where it errs: (cells, N)."""


def rival_margin(outliers: Floats, typical: Floats) -> Floats:
    """The highest typical score less the lowest outlier's, along the first axis.

    Scores that are equal but for rounding tie, and so do equal infinities.
    """
    highest = typical.max(0)
    lowest = outliers.min(0)
    difference = highest - lowest
    tied = (highest == lowest) | (np.abs(difference) < 1e-14 * np.abs(lowest))
    return np.where(tied, 0, difference)


def swapped(scores: Floats, sizes: Floats, outlier_cells: int) -> Floats:
    """`Region.named`, if the typical row of the highest score takes the lowest outlier's place."""
    named = sizes.copy()
    named[outlier_cells:] = 0
    each = np.arange(sizes.shape[1])
    lowest = np.where(sizes > 0, scores, np.inf)[:outlier_cells].argmin(0)
    typical = np.where(sizes > 0, scores, -np.inf)[outlier_cells:]
    named[lowest, each] -= 1
    named[outlier_cells + typical.argmax(0), each] += 1
    return named


@dataclass(frozen=True, kw_only=True)
class WholeTables(Region):
    """For a test that must see every row. `judge` takes tables (N, M, K) and their shuffles."""

    n: int
    takes_floats: bool
    judge: Judge

    @classmethod
    def under(
        cls,
        hypothesis: Hypothesis,
        judge: Judge,
        takes_floats: bool,
        depends_on_order: bool,
        **more: Any,
    ) -> Self:
        n = hypothesis.n if takes_floats else min(hypothesis.n, _LONGEST_IN_INTEGERS)
        # Differences over half a standard deviation feel a test's jumps, and not its rounding.
        return cls(
            outliers=len(hypothesis.truth),
            distinct=hypothesis.model.distinct,
            grain=0.5 / np.sqrt(n),
            depends_on_order=depends_on_order,
            n=n,
            takes_floats=takes_floats,
            judge=judge,
            **more,
        )

    def counts_read(self, tables: Candidates) -> int:
        counts = int(tables.sizes[:, 0].sum()) * tables.roots.shape[1]
        if counts > MOST_SEARCHED_COUNTS:
            raise ValueError(
                f"the search for this test's errors takes at most M·K = {MOST_SEARCHED_COUNTS:,}; "
                "a subclass of exponents.Contrast serves for any M"
            )
        return counts

    def judged(self, types: Floats, sizes: Floats, shuffles: Ints) -> NDArray[Any]:
        """What `judge` gives for each row: (N, M)."""
        _, K, N = types.shape
        M = int(sizes[:, 0].sum())
        parts = []
        for block in blocks(N, M * K // 8 + 1):
            shares = types.take(block, -1).transpose(2, 0, 1).reshape(-1, K)
            counts = self.n * shares if self.takes_floats else rounded_counts(shares, self.n)
            rows = counts.repeat(sizes[:, block].T.ravel().astype(np.int64), 0)
            parts.append(self.judge(rows.reshape(-1, M, K), shuffles[block]))
        return np.concatenate(parts)

    def by_cell(self, reduce: np.ufunc, errors: Candidates) -> Floats:
        """Reduce what `judge` gives for each row, over the rows of each cell: (cells, N)."""
        rows = self.judged(errors.types, errors.sizes, errors.shuffles).astype(float).ravel()
        sizes = errors.sizes.T.ravel().astype(np.int64)
        reduced = np.zeros(len(sizes))
        reduced[sizes > 0] = reduce.reduceat(rows, (sizes.cumsum() - sizes)[sizes > 0])
        return reduced.reshape(len(errors), -1).T


@dataclass(frozen=True, kw_only=True)
class ByScores(WholeTables):
    """`judge` gives each row's score, and the highest are named."""

    def margin(self, types: Floats, sizes: Floats, shuffles: Ints) -> Floats:
        scores = self.judged(types, sizes, shuffles).T
        return rival_margin(scores[: self.outliers], scores[self.outliers :])

    def named(self, errors: Candidates) -> Floats:
        cells = len(self.outlier_sizes)
        scores = self.by_cell(np.maximum, errors)
        scores[:cells] = self.by_cell(np.minimum, errors)[:cells]
        return swapped(scores, errors.sizes, cells)


@dataclass(frozen=True, kw_only=True)
class ByAnswers(WholeTables):
    """`judge` gives whether each row is named."""

    misses_count: bool
    wrong_names_count: bool

    def margin(self, types: Floats, sizes: Floats, shuffles: Ints) -> Floats:
        named = self.judged(types, sizes, shuffles).astype(bool)
        silent = ~named.any(1)
        wrong = (named != (np.arange(named.shape[1]) < self.outliers)).any(1)
        errs = wrong & np.where(silent, self.misses_count, self.wrong_names_count)
        return np.where(errs, np.inf, -np.inf)

    def named(self, errors: Candidates) -> Floats:
        return self.by_cell(np.add, errors)


def by_answers(
    hypothesis: Hypothesis,
    mistake: Mistake | None,
    judge: Judge,
    takes_floats: bool = False,
    depends_on_order: bool = False,
) -> Region:
    """With no `mistake`, any wrong answer counts."""
    return ByAnswers.under(
        hypothesis,
        judge,
        takes_floats,
        depends_on_order,
        misses_count=mistake in (None, Mistake.MISS),
        wrong_names_count=mistake is not Mistake.MISS,
    )
