"""Theorems 2, 9 and 11: the exponents of the tests that know neither law, for identical outliers.

Each is the least exponent over a list of error events, which all go to the same solvers.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.arrays import Floats, Ints, blocks
from ..core.cells import Cell, Role
from ..core.events import Events, regrouping, swap
from ..core.model import INFINITE_M, Model
from ..solvers.least import solve_events
from .answer import Answer, by_cases
from .known_laws import theorem_8

MOST_OUTLIERS = 10**6
MOST_OUTLIERS_OF_UNKNOWN_NUMBER = 200


def _require_few(T: int, most: int, theorem: str) -> None:
    if T > most:
        raise ValueError(f"T is {T:,}; {theorem} has too many error events beyond T = {most:,}")


def theorem_2(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """The one outlier changes places with a typical sequence, beside a rest of M − 2."""
    return theorem_9(model, mu, pi, M)


def theorem_9(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """t = 1…T outliers change places with as many typical sequences. T = 1 is Theorem 2."""
    T = model.T
    P = len(M)
    _require_few(T, MOST_OUTLIERS, "Theorem 9")
    if M.max(initial=0) == INFINITE_M:  # the rest then shows π itself
        finite = M < INFINITE_M
        return by_cases([(finite, theorem_9), (~finite, theorem_8)], model, mu, pi, M)

    def events() -> Iterator[Events]:
        for block in blocks(T * P, len(pi)):
            turn, b = np.divmod(block, P)
            t = (turn - 1) % T + 1  # T and 1 come first: one of them is usually the worst
            yield swap([Cell(Role.MISSED, t, mu[0].take(b, 1))], pi.take(b, 1), M[b] - T - t, b)

    return Answer.of(solve_events(events(), P))


def _triples(counts: Sequence[int]) -> list[Ints]:
    """Each (kept, missed, named) with S ≠ S′ of these sizes, sorted by which cells are empty."""
    T = counts[-1]
    kept, missed, named = np.ogrid[:T, : T + 1, : T + 1]
    allowed = np.isin(kept + missed, counts) & np.isin(kept + named, counts)
    sizes = np.array(np.nonzero(allowed))
    patterns = (1, 0, 1), (1, 1, 0), (0, 1, 1), (1, 1, 1)
    return [sizes[:, ((sizes.T > 0) == pattern).all(1)] for pattern in patterns]


def theorem_11(model: Model, mu: Floats, pi: Floats, M: Ints) -> Answer:
    """Any set of an allowed size is taken for any other."""
    P = len(M)
    _require_few(model.outlier_counts[-1], MOST_OUTLIERS_OF_UNKNOWN_NUMBER, "Theorem 11")

    def events() -> Iterator[Events]:
        for triples in _triples(model.outlier_counts):
            for block in blocks(triples.shape[1] * P, len(pi)):
                turn, b = np.divmod(block, P)
                kept, missed, named = triples[:, turn]
                yield regrouping(mu[0].take(b, 1), pi.take(b, 1), M[b], kept, missed, named, b)

    return Answer.of(solve_events(events(), P))
