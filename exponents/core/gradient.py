"""The derivative of an exponent by its laws, read off its minimiser.

An exponent is a stationary value of Σ n_c D(q_c‖p_c). By the envelope theorem its derivative by a
law p is that of the sum with the types held still: −Σ n_c q_c/p over the cells that p emits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Floats
from .cells import Cells, Role


class Gradient(NamedTuple):
    """Its product with a direction that sums to 0 is the derivative along that direction.

    It is NaN at a probability of 0, and where the exponent is infinite.
    """

    mu: Floats
    pi: Floats


@dataclass(frozen=True)
class Envelope:
    """What a gradient is made from, when it is asked for."""

    terms: Sequence[Cells]
    mu: Floats  # (laws, K, points)
    pi: Floats  # (K, points)
    shape: tuple[int, ...]
    distinct: bool
    indices: tuple[Any, ...] = ()

    def __getitem__(self, index: Any) -> Self:
        return replace(self, indices=(*self.indices, (*np.index_exp[index],)))

    @np.errstate(all="ignore")
    def gradient(self) -> Gradient:
        laws = np.concatenate([self.mu, self.pi[None]]).transpose(2, 0, 1)  # π comes last
        derivatives = np.full(laws.shape, np.nan)
        for cells in self.terms:
            derivatives[cells.points] = np.where(laws[cells.points] > 0, 0, np.nan)
        for cells in self.terms:
            for c, role in enumerate(cells.roles):
                outlying = role in (Role.MISSED, Role.KEPT)
                law = np.maximum(cells.sequences[c], 0) % len(self.mu) if outlying else -1
                # 1 − q/p serves for −q/p, since only directions that sum to 0 count.
                slopes = (cells.sources[c] - cells.types[c]) / cells.sources[c]
                derivatives[cells.points, law] += (cells.sizes[c] * slopes).T

        points = np.arange(len(derivatives)).reshape(self.shape)
        for index in self.indices:
            points = points[index]
        derivatives = derivatives[points]
        by_mu = derivatives[..., :-1, :] if self.distinct else derivatives[..., 0, :]
        return Gradient(by_mu, derivatives[..., -1, :])
