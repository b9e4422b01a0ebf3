"""The errors of a test that names the T rows of greatest score."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.hypothesis import Hypothesis, Way
from ..solvers.search import Lead
from .procedure import Procedure


@dataclass(frozen=True)
class Overtaking(Way):
    """The test errs, with `missed` its least suspect outlier and `named` its most suspect other."""

    missed: int
    named: int

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        verdicts = test.decide(tables, hypothesis.truth)
        chance = (1 - verdicts.credit) * ~verdicts.silent
        sides = (hypothesis.truth, self.missed, -1), (hypothesis.typical, self.named, 1)
        for rows, row, sign in sides:
            scores = sign * verdicts.scores[:, rows]
            top = scores.max(1, keepdims=True)
            chance *= (sign * verdicts.scores[:, row] == top[:, 0]) / (scores == top).sum(1)
        return chance


class Minimum(NamedTuple):
    """A local minimum of the cost of one overtaking, as the log of each row's type over its law."""

    singled: Floats  # (T + 1, K): the outliers, and the named row
    moved: Floats  # (K,): so many of the other rows,
    movers: int
    rest: Floats  # and those that are left
    cost: float

    def log_ratio(self, singled: Floats | Ints, others: Floats | Ints, anywhere: bool) -> Floats:
        """Its likelihood ratio with the first rows moved, or summed over every choice of them.

        That is relative to the ratio at the minimum itself, so it is 0 on the tangent plane there.
        """
        logs = np.einsum("bry,ry->b", singled, self.singled) + others.sum(1) @ self.rest
        if self.movers:
            gains = (others @ (self.moved - self.rest)).T
            if anywhere:  # an elementary symmetric polynomial, in logs
                sums = np.full((self.movers + 1, len(logs)), -np.inf)
                sums[0] = 0
                for gain in gains:
                    sums[1:] = np.logaddexp(sums[1:], sums[:-1] + gain)
            logs += sums[-1] if anywhere else gains[: self.movers].sum(0)
        return logs - self.cost


@dataclass(frozen=True)
class OvertakingNear(Overtaking):
    """That error's share for one of its `minima`, by how well each of them explains the table.

    The shares sum to 1 on every table, so an error far from all of them still counts in full.
    """

    own: Minimum
    minima: list[Minimum]
    lead: Lead | None  # given if the rest enter the scores only by their mean

    @property
    def screens(self) -> bool:
        return self.lead is not None

    @np.errstate(all="ignore")
    def possible(self, test: Procedure, hypothesis: Hypothesis, counts: Ints) -> Bools:
        if self.lead is None:
            return super().possible(test, hypothesis, counts)
        first = [np.flatnonzero(self.rows == row)[0] for row in (self.missed, self.named)]
        order = np.append(first, np.delete(np.arange(counts.shape[1]), first))
        sizes = self.sizes(hypothesis)[order, None]
        types = counts.transpose(1, 2, 0)[order] / (hypothesis.n * sizes[:, None])
        return self.lead(types[..., None], sizes)[:, 0] >= -1e-9

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        chance = super().chance(test, hypothesis, tables)
        if len(self.minima) > 1 or self.own.movers:
            erring = chance.nonzero()[0]
            rows = self.rows[: len(hypothesis.truth) + 1]
            parts = tables[erring][:, rows], np.delete(tables[erring], rows, 1)
            whole = np.logaddexp.reduce([m.log_ratio(*parts, anywhere=True) for m in self.minima])
            chance[erring] *= np.exp(self.own.log_ratio(*parts, anywhere=False) - whole)
        return chance
