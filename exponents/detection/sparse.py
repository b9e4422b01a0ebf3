"""Tables that are too large to be made dense."""

from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..procedures.gl import GL

_BLOCK = 64  # rows that are made dense together
_FOLDED = 4 * 10**6  # cells


def _beside_the_rest(table: Any, rows: Ints, totals: Ints, N: int) -> Ints:
    """Some rows, and last all the others as one. The symbols that they lack are merged too.

    Neither merger changes the score of any set of those rows.
    """
    part = table[rows]
    used, columns = np.unique(part.indices, return_inverse=True)
    dense = np.zeros((len(rows) + 1, len(used) + 1), np.int64)
    dense[np.repeat(np.arange(len(rows)), np.diff(part.indptr)), columns] = part.data
    dense[-1] = np.append(totals[used], N - totals[used].sum()) - dense.sum(0)
    return dense[None]


def best_rows(test: GL, table: Any) -> tuple[Floats, Ints]:
    """Each row's exact score, and the best of the sets that the highest scores make."""
    totals = table.sum(0)
    M = table.shape[0]
    alone = GL()
    N = totals.sum()
    parts = np.array_split(np.arange(M), M // _BLOCK + 1)
    verdicts = (alone.decide(_beside_the_rest(table, rows, totals, N)) for rows in parts)
    scores = np.concatenate([found.scores[0, :-1] for found in verdicts])
    top = np.argsort(-scores, kind="stable")[: test.given.T]
    dense = _beside_the_rest(table, top, totals, N)
    size = max(test.given.sizes, key=lambda size: test.score(dense, np.arange(size))[0])
    return scores, top[:size]


def folded(table: Any) -> Ints:
    """A dense table, in which symbols of like frequency are merged.

    That choice depends only on the margins, so a p-value for it is one for the whole table.
    """
    from scipy.sparse import csr_array

    totals = table.sum(0)
    width = max(_FOLDED // table.shape[0], 8)
    order = np.argsort(totals, kind="stable")
    shares = np.cumsum(np.sqrt(totals[order]))
    cells = np.minimum(width * shares / shares[-1], width - 1).astype(np.int64)
    return (table @ csr_array((np.ones_like(order), (order, cells)), (len(order), width))).toarray()
