"""Contrasts that are sums over symbols. Their errors are pairwise, so a tilt can sample them."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.entropy import divergence
from ..core.hypothesis import Hypothesis
from .contrast import Contrast, ContrastHints, Rows
from .hints import Hints
from .hints.pairwise import ALL_SYMBOLS, PairwiseError

_FLOOR = 1e-9  # added to each count, it keeps every score finite


@dataclass(frozen=True, eq=False)
class Summed(Contrast):
    """A subclass gives `terms`: each symbol's part of a row's distance."""

    by_mean = True
    includes_itself = False
    """Whether the mean that a row is compared with is that of all the rows, or of the others."""

    @abstractmethod
    def terms(self, shares: Floats, mean_shares: Floats) -> Floats:
        """Entry by entry, and convex in the row's own `shares`."""

    def summed_terms(self, types: Floats, mean: Floats) -> Floats:
        """Over the symbols, on axis 1."""
        return self.terms(types, mean).sum(1)

    def distance(self, rows: Rows) -> Floats:
        mean = rows.mean if self.includes_itself else rows.mean_of_others
        return self.summed_terms(rows.types, mean)

    @property
    def hints(self) -> Hints:
        return _SummedHints(self)


class DivergenceFromMean(Summed):
    def terms(self, shares: Floats, mean_shares: Floats) -> Floats:
        return shares * np.log(shares / mean_shares) - shares + mean_shares

    def summed_terms(self, types: Floats, mean: Floats) -> Floats:
        """To full precision, and with zeros."""
        return divergence(types, mean, axis=1, to_rank=True)


@dataclass(frozen=True)
class _Lead:
    """By how much one row outscores another, symbol by symbol, in some `unit`.

    The other rows count only by their total r.
    """

    test: Summed
    hypothesis: Hypothesis
    unit: float = 1.0

    def _unfloored(self, a: Floats, b: Floats, r: Floats) -> Floats:
        n, M = self.hypothesis.n, self.hypothesis.model.M
        if self.test.includes_itself:
            mean_for_a = mean_for_b = (a + b + r) / (n * M)
        else:
            mean_for_a = (b + r) / (n * (M - 1))
            mean_for_b = (a + r) / (n * (M - 1))
        return self.test.terms(b / n, mean_for_b) - self.test.terms(a / n, mean_for_a)

    def of_b_over_a(self, a: Floats, b: Floats, r: Floats) -> Floats:
        return self._unfloored(a + _FLOOR, b + _FLOOR, r + _FLOOR) / self.unit

    def over_an_average_row(
        self, x: Floats, r: Floats, symbols: Ints | slice = ALL_SYMBOLS
    ) -> Floats:
        return self.of_b_over_a(r / (self.hypothesis.model.M - 2), x, r)

    def over_a_row_at_pi(self, x: Floats, r: Floats, symbols: Ints | slice = ALL_SYMBOLS) -> Floats:
        model = self.hypothesis.model
        usual_rest = (model.M - 2) * (self.hypothesis.n * model.pi)[symbols]
        return self.over_an_average_row(x, usual_rest + np.zeros_like(r))  # shaped as if r counted

    def in_nats(self) -> "_Lead":
        """In the unit that makes it like a score in nats, for which the tilted sampler is made.

        That is the greatest, over the symbols, of its second derivative over the cost's. A count
        x costs x·log(x/expected), whose second derivative there is 1/expected.
        """
        model = self.hypothesis.model
        x = self.hypothesis.n * model.pi[model.pi > 0]
        step = 0.01 * x
        rises = [self._unfloored(x, x + move, (model.M - 2) * x) for move in (step, -step)]
        second_derivatives = np.sum(rises, 0) / step**2
        return replace(self, unit=float(np.max(second_derivatives * x)))


class _SummedHints(ContrastHints):
    test: Summed

    @np.errstate(all="ignore")
    def pairwise(self, hypothesis: Hypothesis) -> PairwiseError | None:
        """A row's score is its lead over an average row of the rest.

        The difference of two such leads is the test's own for the MMD test, and is right to the
        second order for any other. That is enough for the tilt, which is only a proposal. The last
        count is drawn from the very edge of the errors, so it takes the exact differences.
        """
        if len(hypothesis.truth) != 1:
            return None
        lead = _Lead(self.test, hypothesis).in_nats()
        return PairwiseError(
            score=lead.over_an_average_row,
            limit_score=lead.over_a_row_at_pi,
            exact_differences=lead.of_b_over_a,
            uses_rest=True,
            known_mu=None,
            place_of_a=0,
            place_of_b=1,
        )
