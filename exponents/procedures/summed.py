"""Contrasts that are sums over symbols. Their errors are pairwise, so a tilt can sample them."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.entropy import divergence
from ..core.hypothesis import Hypothesis
from .contrast import Contrast, ContrastHints, Rows
from .hints import Hints
from .hints.pairwise import PairwiseError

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


class _SummedHints(ContrastHints):
    test: Summed

    def _differences(self, hypothesis: Hypothesis, a: Floats, b: Floats, r: Floats) -> Floats:
        """By how much b outscores a, symbol by symbol."""
        n, M = hypothesis.n, hypothesis.model.M
        if self.test.includes_itself:
            mean_for_a = mean_for_b = (a + b + r) / (n * M)
        else:
            mean_for_a = (b + r) / (n * (M - 1))
            mean_for_b = (a + r) / (n * (M - 1))
        return self.test.terms(b / n, mean_for_b) - self.test.terms(a / n, mean_for_a)

    @np.errstate(all="ignore")
    def pairwise(self, hypothesis: Hypothesis) -> PairwiseError | None:
        """A row's score is its lead over an average row of the rest.

        The difference of two such leads is the test's own for the MMD test, and is right to the
        second order for any other. That is enough for the tilt, which is only a proposal. The last
        count is drawn from the very edge of the errors, so it takes the exact differences.
        """
        n, model = hypothesis.n, hypothesis.model
        if len(hypothesis.truth) != 1:
            return None
        expected = n * model.pi
        unit = _greatest_curvature(partial(self._differences, hypothesis), expected, model.M)

        def differences(a: Floats, b: Floats, r: Floats) -> Floats:
            return self._differences(hypothesis, a + _FLOOR, b + _FLOOR, r + _FLOOR) / unit

        def score(x: Floats, r: Floats, symbols: Ints | slice = slice(None)) -> Floats:
            return differences(r / (model.M - 2), x, r)

        def limit_score(x: Floats, r: Floats, symbols: Ints | slice = slice(None)) -> Floats:
            usual_rest = (model.M - 2) * expected[symbols]
            return score(x, usual_rest + np.zeros_like(r))  # of the same shape as if r counted

        return PairwiseError(
            score=score,
            limit_score=limit_score,
            exact_differences=differences,
            uses_rest=True,
            known_mu=None,
            place_of_a=0,
            place_of_b=1,
        )


def _greatest_curvature(differences: Callable[..., Floats], expected: Floats, M: int) -> float:
    """The greatest, over the symbols, of the score's second derivative over the cost's.

    A count x costs x·log(x/expected), whose second derivative there is 1/expected.
    In this unit a score is like one in nats, for which the tilted sampler is made.
    """
    x = expected[expected > 0]
    step = 0.01 * x
    rises = [differences(x, x + move, (M - 2) * x) for move in (step, -step)]
    return float(np.max(np.sum(rises, 0) / step**2 * x))
