"""A user's own function from counts to scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, blocks, rounded_counts
from ..core.hypothesis import Hypothesis
from ..solvers.search import MISSED, NAMED, Search
from .scored import Scored, difference

MOST_SEARCHED_COUNTS = 10**6
"""The M·K at which a search, of some thousands of calls, still ends within minutes."""

_LONGEST_IN_INTEGERS = 10**8  # the longest n at which int64 holds the square of a sum over 30 rows


def _agree(a: Floats, b: Floats, rtol: float) -> bool:
    size = np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=rtol, atol=rtol * size, equal_nan=True)


@dataclass(frozen=True, eq=False)
class UserTest(Scored):
    """`function` takes counts (M, K). `prepared_for` finds out what else it takes."""

    function: Callable[[Any], Any]
    takes_batches: bool = False
    takes_floats: bool = False

    title = "given test"
    sees_every_row = True
    decision_cost = 10

    def _call(self, tables: NDArray[Any]) -> Floats:
        f = self.function
        _, M, K = tables.shape
        tables = tables.copy()
        scores = np.asarray(f(tables) if self.takes_batches else [f(t) for t in tables], float)
        if scores.shape != tables.shape[:2]:
            raise ValueError(
                f"test must turn counts of shape {M, K} into {M} scores, one for each row"
            )
        return scores

    def scores(self, tables: Ints) -> Floats:
        scores = self._call(tables)
        if (bad := np.isnan(scores).any(1)).any():
            raise ValueError(
                f"test gave NaN for the counts {tables[bad.argmax()].tolist()!s:.200}; if that "
                "comes from 0·log 0, use scipy.special.xlogy or rel_entr"
            )
        return np.ascontiguousarray(scores.T)

    @np.errstate(all="ignore")
    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        """Try the function on a few unlike tables, and use whatever changes none of its scores."""
        rng = np.random.default_rng(0)
        M = hypothesis.model.M
        n = min(hypothesis.n, _LONGEST_IN_INTEGERS)
        count = 17 if hypothesis.table_size < MOST_SEARCHED_COUNTS else 2
        pooled = hypothesis.pooled_law
        laws = (pooled + 0.1 * (pooled > 0) / len(pooled)) * rng.lognormal(
            0, 1, (count, M, len(pooled))
        )
        tables = rng.multinomial(n, laws / laws.sum(2, keepdims=True))
        expected = UserTest(self.function)._call(tables)
        if not _agree(
            np.roll(expected, 1, 1), UserTest(self.function)._call(np.roll(tables, 1, 1)), 1e-6
        ):
            raise ValueError(
                "test must treat the rows alike, and be free of chance: when the rows are "
                "reordered, its scores must follow them"
            )

        def takes(batches: bool, dtype: type) -> bool:
            try:
                return _agree(
                    expected, UserTest(self.function, batches)._call(tables.astype(dtype)), 1e-11
                )
            except Exception:  # whatever it raised, it was not written for these
                return False

        batches = takes(True, np.int64)
        return replace(self, takes_batches=batches, takes_floats=takes(batches, float))

    def search(self, M: int, n: float) -> Search:
        """The function sees whole tables, of counts that vary smoothly if it takes floats."""
        n = n if self.takes_floats else min(n, _LONGEST_IN_INTEGERS)

        def lead(types: Floats, sizes: Floats) -> Floats:
            C, K, E, B = types.shape
            if M * K > MOST_SEARCHED_COUNTS:
                raise ValueError(
                    "the search for a function's errors takes at most "
                    f"M·K = {MOST_SEARCHED_COUNTS:,}; "
                    "a subclass of exponents.Contrast serves for any M"
                )
            shares = types.transpose(2, 3, 0, 1).reshape(-1, C, K)
            counts = n * shares if self.takes_floats else rounded_counts(shares, int(n))
            copies = np.tile(sizes.T.astype(np.int64), (E, 1))
            leads = np.full(E * B, np.nan)
            for b in blocks(E * B, M * K // 8 + 1):
                tables = counts[b].reshape(-1, K).repeat(copies[b].ravel(), 0)
                scores = self._call(tables.reshape(-1, M, K))
                leads[b] = difference(scores[:, NAMED], scores[:, MISSED])
            return leads.reshape(E, B)

        return Search(lead, True, M if self.takes_batches else M + 100, n)
