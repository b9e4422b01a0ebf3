"""Relative entropy, Bhattacharyya distance and Chernoff information, in nats.

Symbols lie along the last axis, and the other axes broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Shaped, shaped
from ..core.entropy import divergence, midpoint
from ..core.laws import as_pair, batch_shape, columns
from ..solvers.tilts import chernoff_of_products


def _checked(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats, tuple[int, ...]]:
    p, q = as_pair(("p", "q"), p, q)
    shape = batch_shape(p=p.shape[:-1], q=q.shape[:-1])
    return columns(p, shape), columns(q, shape), shape


@np.errstate(all="ignore")
def kl(p: ArrayLike, q: ArrayLike) -> Shaped:
    """D(p‖q) = Σ p log(p/q).

    >>> round(kl([0.25, 0.75, 0], [0.5, 0.25, 0.25]), 6)
    0.650672
    """
    p, q, shape = _checked(p, q)
    return shaped(divergence(p, q, axis=0), shape)


@np.errstate(all="ignore")
def bhattacharyya(p: ArrayLike, q: ArrayLike) -> Shaped:
    """B(p, q) = −log Σ √(pq).

    >>> round(bhattacharyya([0.3, 0.7], [0.7, 0.3]), 6)
    0.087177
    """
    p, q, shape = _checked(p, q)
    return shaped(midpoint(p, q, axis=0)[0] / 2, shape)


@np.errstate(all="ignore")
def chernoff(p: ArrayLike, q: ArrayLike) -> Shaped:
    """C(p, q), the greatest −log Σ p^s q^(1−s) over 0 ≤ s ≤ 1.

    >>> round(chernoff([1, 0], [0.5, 0.5]), 6)
    0.693147
    """
    p, q, shape = _checked(p, q)
    return shaped(chernoff_of_products(p[None], q[None]).lower, shape)
