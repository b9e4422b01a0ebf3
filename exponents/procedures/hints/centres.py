"""Strata for any mistake whose likeliest types, its *centres*, are known.

A centre can be placed on the exchangeable rows in many ways, and there may be several centres. So
each table's mistake is shared out, first among the centres and then among a centre's placements.
The shares sum to 1 on every table, and follow the rows when those are reordered. So any such
shares keep the estimate unbiased, and an error far from every centre still counts in full.

The variance is small if a table goes to what explains it best. That is the balance heuristic of
Veach and Guibas (SIGGRAPH 1995): shares in proportion to the likelihood ratios.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from math import lgamma
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.entropy import divergence
from ...core.hypothesis import Hypothesis
from ..verdicts import Mistake, Verdicts
from .stratum import Stratum

_NOISE = 0.15
"""Types whose n·D from their midpoint is less are about one standard deviation apart, (½)²/2."""

_PSEUDOCOUNT = 0.01  # it keeps a likelihood ratio finite on a face of the simplex


def _log_symmetric_sum(logs: Floats, k: int) -> Floats:
    """The log of the sum, over all sets of k columns, of the product of their exp(logs)."""
    sums = np.full((k + 1, len(logs)), -np.inf)
    sums[0] = 0
    for column in logs.T:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + column)
    return sums[k]


class Group(NamedTuple):
    """Exchangeable rows, and the cells into which a centre parts them.

    The cells take the `rows` in order. They come farthest from the source first, so each can pick
    its likeliest rows in turn: a nearer cell's row has the smaller ratio.
    """

    rows: Ints
    source: Floats
    types: Floats  # (cells, K)
    sizes: Ints
    log_ratios: Floats  # log(types/source)

    @classmethod
    def of(cls, rows: Ints, source: Floats, types: Floats, sizes: Ints, n: int) -> Self:
        """Cells that are within their own noise of each other are merged."""
        cells: list[tuple[Floats, int]] = []
        for type_, size in zip(types[sizes > 0], sizes[sizes > 0], strict=True):
            for c, (other, other_size) in enumerate(cells):
                pair = np.array([type_, other])
                if n * divergence(pair, pair.mean(0), 1).max() < _NOISE:
                    cells[c] = np.average(pair, 0, [size, other_size]), size + other_size
                    break
            else:
                cells.append((type_, size))
        cells.sort(key=lambda cell: -divergence(cell[0], source, 0))
        types = np.array([type_ for type_, _ in cells])
        sizes = np.array([size for _, size in cells])
        log_ratios = np.log((n * types + _PSEUDOCOUNT) / (n * source + _PSEUDOCOUNT))
        return cls(rows, source, types, sizes, log_ratios)

    @property
    def log_placements(self) -> float:
        return lgamma(len(self.rows) + 1) - sum(lgamma(size + 1) for size in self.sizes)

    def _gains(self, tables: Floats | Ints) -> Floats:
        """Each row's log-likelihood ratio for each cell, against the last cell: (cells, B,
        rows)."""
        slopes = self.log_ratios - self.log_ratios[-1]
        return np.einsum("bjy,cy->cbj", tables[:, self.rows], slopes)

    def best_log_ratio(self, tables: Floats | Ints) -> Floats:
        """The log-likelihood ratio against the source, when each cell picks its rows in turn."""
        logs = tables[:, self.rows].sum(1) @ self.log_ratios[-1]
        gains = self._gains(tables)
        tables_index = np.arange(len(tables))[:, None]
        for c, size in enumerate(self.sizes[:-1]):
            picked = np.argpartition(gains[c], -size, axis=1)[:, -size:]
            logs += gains[c][tables_index, picked].sum(1)
            gains[:, tables_index, picked] = -np.inf
        return logs

    def log_share(self, tables: Ints) -> Floats:
        """The chance that the cells pick the rows in order, if each picks a set of the rows left
        in proportion to its likelihood ratio."""
        logs = np.zeros(len(tables))
        starts = self.sizes.cumsum() - self.sizes
        for gains, start, size in zip(self._gains(tables)[:-1], starts, self.sizes, strict=False):
            left = gains[:, start:]
            logs += left[:, :size].sum(1) - _log_symmetric_sum(left, size)
        return logs


class Centre(NamedTuple):
    """Where a mistake is likeliest: a type for each outlier, and cells of typical rows."""

    outliers: Floats  # (outliers, K)
    typical: Floats  # (cells, K)
    sizes: Ints


def _groups(hypothesis: Hypothesis, centre: Centre, leader: int | None) -> list[Group]:
    """The outliers; a row of the `leader` cell by itself, if there is one; the other typical
    rows."""
    n, pi = hypothesis.n, hypothesis.model.pi
    laws = hypothesis.outlier_laws
    places = np.arange(len(laws))
    exchangeable = list(places[:, None]) if hypothesis.model.distinct else [places]
    groups = [
        Group.of(hypothesis.truth[p], laws[p[0]], centre.outliers[p], np.ones_like(p), n)
        for p in exchangeable
        if len(p)
    ]
    rows = hypothesis.typical
    sizes = centre.sizes.copy()
    if leader is not None:
        groups.append(Group.of(rows[:1], pi, centre.typical[[leader]], np.ones(1, np.int64), n))
        rows = rows[1:]
        sizes[leader] -= 1
    return [*groups, Group.of(rows, pi, centre.typical, sizes, n)]


@np.errstate(all="ignore")
def without_covered(hypothesis: Hypothesis, centres: Sequence[Centre]) -> list[Centre]:
    """Leave out each centre that lies behind an earlier one's tangent plane, or within a nat of it.

    Sampling about the earlier centre already gives small weights there. Also leave out one that
    the earlier centre's usual draws reach. A draw costs half a nat for each of a row's K − 1
    degrees of freedom, times its urn's dispersion, so at a dispersion of 2 it goes K − 1 nats.
    """
    kept: list[Centre] = []
    kept_tables: list[Floats] = []
    planes: list[tuple[list[Group], float]] = []
    for centre in centres:
        table = np.empty((1, hypothesis.model.M, centre.typical.shape[1]))
        table[0, hypothesis.truth] = hypothesis.n * centre.outliers
        table[0, hypothesis.typical] = hypothesis.n * centre.typical.repeat(centre.sizes, 0)
        is_behind = (_best_log_ratio(groups, table)[0] >= level - 1 for groups, level in planes)
        is_near = (_is_near(table[0], other) for other in kept_tables)
        if not (any(is_behind) or any(is_near)):
            kept.append(centre)
            kept_tables.append(table[0])
            groups = _groups(hypothesis, centre, None)
            planes.append((groups, _best_log_ratio(groups, table)[0]))
    return kept


def _is_near(counts: Floats, others: Floats) -> bool:
    """Whether two tables are less than K − 1 nats apart, and mostly lack the same symbols.

    Hellinger's distance stands for Σ n·D, since it is finite on a face too.
    """
    cost = 2 * np.sum((np.sqrt(counts) - np.sqrt(others)) ** 2)
    lacked, others_lacked = (np.median(table, axis=0) == 0 for table in (counts, others))
    return bool(cost < counts.shape[1] - 1 and (lacked == others_lacked).all())


def _best_log_ratio(groups: list[Group], tables: Floats | Ints) -> Floats:
    return np.sum([group.best_log_ratio(tables) for group in groups], axis=0)


def share_of_the_top(values: Floats, column: int) -> Floats:
    """The chance that this column has each row's greatest value, with ties broken at random."""
    at_the_top = values == values.max(1, keepdims=True)
    return at_the_top[:, column] / at_the_top.sum(1)


class Leader(Enum):
    """How one typical row is told from the others before any centre is chosen. It goes by rank,
    and not by likelihood, since it could stray in any direction."""

    NONE = "no centre sets a typical row apart"
    FARTHEST = "the row that is farthest from π"
    HIGHEST = "the row of the test's highest score"


@dataclass(frozen=True, kw_only=True)
class NearCentre(Stratum):
    """The share of a mistake that goes to one placement of the centre `own`."""

    mistake: Mistake
    leader: Leader
    groups: Sequence[list[Group]]  # of every centre
    own: int

    @np.errstate(all="ignore")
    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        chances = self.mistake.chance(verdicts)
        hypothesis = self.hypothesis
        if self.leader is Leader.HIGHEST:
            chances *= share_of_the_top(verdicts.scores[:, hypothesis.typical], 0)
        elif self.leader is Leader.FARTHEST:
            types = tables[:, hypothesis.typical] / hypothesis.n
            chances *= share_of_the_top(divergence(types, hypothesis.model.pi, 2), 0)

        erring = np.flatnonzero(chances)
        tables = tables[erring]
        log_shares = sum(group.log_share(tables) for group in self.groups[self.own])
        if len(self.groups) > 1:
            log_ratios = np.array([_best_log_ratio(groups, tables) for groups in self.groups])
            log_shares += log_ratios[self.own] - np.logaddexp.reduce(log_ratios)
        chances[erring] *= np.exp(log_shares)
        return chances


@np.errstate(all="ignore")
def strata_near(
    hypothesis: Hypothesis, mistake: Mistake, centres: Sequence[Centre], by_scores: bool = False
) -> list[Stratum]:
    """One stratum for each centre. With `by_scores`, the leader is `Leader.HIGHEST`, and is the
    first typical cell."""
    leader = Leader.NONE
    groups = [_groups(hypothesis, centre, None) for centre in centres]
    if by_scores or any(len(typical.sizes) > 1 for *_, typical in groups):
        leader = Leader.HIGHEST if by_scores else Leader.FARTHEST
        for c, centre in enumerate(centres):
            distances = divergence(centre.typical, hypothesis.model.pi, 1)
            farthest = int(np.argmax(np.where(centre.sizes > 0, distances, -1)))
            groups[c] = _groups(hypothesis, centre, 0 if by_scores else farthest)

    outliers = len(hypothesis.truth)
    has_leader = leader is not Leader.NONE
    log_leaders = np.log(len(hypothesis.typical)) if has_leader else 0.0
    strata: list[Stratum] = []
    for own, own_groups in enumerate(groups):
        # Every row is singled out but those of the very last cell, which are the rest.
        types = np.vstack([group.types for group in own_groups])
        sizes = np.concatenate([group.sizes for group in own_groups])
        types = types.repeat(np.append(sizes[:-1], 1), 0)
        stratum = NearCentre(
            hypothesis=hypothesis,
            rows=np.append(hypothesis.truth, hypothesis.typical)[: len(types) - 1],
            log_copies=log_leaders + sum(group.log_placements for group in own_groups),
            target=hypothesis.truth,
            centres=[types],
            straying=np.array([outliers] if has_leader else [], np.int64),
            mistake=mistake,
            leader=leader,
            groups=groups,
            own=own,
        )
        strata.append(stratum)
    return strata
