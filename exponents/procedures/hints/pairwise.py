"""A pairwise error: a row b outscores a row a, in a score that is a sum over symbols.

Write r for the total counts of the rest. The *score difference* is

    Δ = Σ_y [score(b_y, r_y) − score(a_y, r_y)],

and the error is Δ ≥ margin. The tilted sampler and the saddlepoint both rest on this form.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints, total

TIE = 1e-9
"""Scores that differ by less are equal but for rounding."""

ALL_SYMBOLS = slice(None)


class SymbolScores(Protocol):
    """A row's score, symbol by symbol, from its counts x and the rest's counts r.

    The last axis has the `symbols`.
    """

    def __call__(self, x: Floats, r: Floats, symbols: Ints | slice = ...) -> Floats: ...


@dataclass(frozen=True, kw_only=True)
class PairwiseError:
    score: SymbolScores
    limit_score: SymbolScores
    """What the score tends to as the rest grows, and so shows π itself."""

    uses_rest: bool
    """Whether the score depends on r. It does not if the test knows a law."""

    known_mu: Floats | None
    """μ, if the test knows it. Without it, the score is convex in the counts."""

    place_of_a: int | None
    """In its stratum. Without a row a, it is b's own score that must reach the margin."""

    place_of_b: int
    margin: float = 0.0

    has_spikes: bool = False
    """Whether b errs by a great excess of any one symbol, as it may if scores outgrow costs."""

    exact_differences: Callable[[Floats, Floats, Floats], Floats] | None = None
    """The terms of Δ, from a, b and r, if those that `score` gives are only close to them."""

    def a_b_and_rest(self, places: NDArray[Any]) -> NDArray[Any]:
        """Pick these three from a stratum's places, which are on the last axis but one."""
        picked = places[..., [self.place_of_a or 0, self.place_of_b, -1], :]
        if self.place_of_a is None:
            picked[..., 0, :] = 0
        return picked

    def differences(
        self, a: Floats, b: Floats, r: Floats, symbols: Ints | slice = ALL_SYMBOLS
    ) -> Floats:
        """The terms of Δ."""
        if self.exact_differences is not None:
            return self.exact_differences(a, b, r)
        if self.place_of_a is None:
            return self.score(b, r, symbols)
        return self.score(b, r, symbols) - self.score(a, r, symbols)

    def limit_scores(self, counts: Ints) -> Floats:
        """The `limit_score` of each row of counts."""
        return total(self.limit_score(counts.astype(float), np.zeros(1)))
