"""Error events: one description of the programs of Theorems 2, 9 and 11.

Fix the true outlier set S and a rival S′. Sequences with one source and one role in both
statistics form a *cell* c, of size n_c, source p_c and mean type q_c. Each statistic pools the
cells into *groups*, and sums the scatter of each group about its mean. The event's exponent is

    minimise  F = Σ_c n_c D(q_c‖p_c)   subject to   U′ ≤ U      (U true, U′ rival).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Bools, Floats, Ints
from .cells import Cell, Cells, Role
from .rules import AT_MOST_T, EXACTLY_T, Fit, Rule

_IN_TRUE_SET = Role.KEPT, Role.MISSED
_IN_RIVAL_SET = Role.KEPT, Role.NAMED


@dataclass(frozen=True)
class Events(Cells):
    """A batch of error events. The test's `rule` says which cells each statistic pools."""

    rule: Rule = EXACTLY_T

    @property
    def divisible_cell(self) -> int | None:
        """The cell that U pools and U′ does not: outside the convex regime its members differ."""
        return self.roles.index(Role.NAMED) if self.rule.outliers is Fit.FREE else None

    @property
    def single_swap(self) -> bool:
        """Whether the cells, once split, are one outlier, one named sequence and the rest."""
        return self.divisible_cell is not None and len(self.roles) == 3

    @property
    def parts(self) -> Ints:
        """The number of cells that `split` makes of each cell."""
        parts = np.ones(len(self.roles), np.int64)
        if self.divisible_cell is not None:
            parts[self.divisible_cell] = self.sizes[self.divisible_cell, 0]
        return parts

    def split(self) -> "Events":
        """Give each member of the divisible cell a cell of its own. The batch shares its size."""
        cells = np.repeat(np.arange(len(self.roles)), self.parts)
        return replace(
            self,
            roles=tuple(self.roles[c] for c in cells),
            sizes=(self.sizes / self.parts[:, None])[cells],
            sources=self.sources[cells],
            types=self.types[cells],
            sequences=self.sequences[cells],
        )

    @property
    def interchangeable(self) -> Bools:
        """Entry (c, d) says whether the event stays the same when cells c and d change places."""
        named = np.array([role is Role.NAMED for role in self.roles])
        return np.eye(len(named), dtype=bool) | np.outer(named, named)


def groups(rule: Rule, roles: Sequence[Role]) -> tuple[list[list[int]], list[list[int]]]:
    """The groups of U and of U′, as lists of cells. A cell that is not pooled is its own group."""

    def partition(in_set: tuple[Role, Role]) -> list[list[int]]:
        found: list[list[int]] = []
        for inside, fit in (True, rule.outliers), (False, rule.typical):
            side = [c for c, role in enumerate(roles) if (role in in_set) == inside]
            found += [side] if fit is Fit.POOLED else [[c] for c in side]
        return found

    return partition(_IN_TRUE_SET), partition(_IN_RIVAL_SET)


def swap(missed: Sequence[Cell], pi: Floats, rest: Floats | Ints, points: Ints) -> Events:
    """Theorems 2 and 9: as many typical sequences are named as outliers are missed."""
    named = Cell(Role.NAMED, sum(cell.size for cell in missed), pi)
    return Events.of([*missed, named, Cell(Role.REST, rest, pi)], points)


def regrouping(
    mu: Floats, pi: Floats, M: Ints, kept: Ints, missed: Ints, named: Ints, points: Ints
) -> Events:
    """Theorem 11: S = kept ∪ missed loses to S′ = kept ∪ named. Empty cells are left out."""
    cells = [
        Cell(Role.KEPT, kept, mu),
        Cell(Role.MISSED, missed, mu),
        Cell(Role.NAMED, named, pi),
        Cell(Role.REST, M - kept - missed - named, pi),
    ]
    return Events.of([cell for cell in cells if np.any(cell.size)], points, rule=AT_MOST_T)
