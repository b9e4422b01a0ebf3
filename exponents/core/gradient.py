"""The derivative of an exponent by its laws, read off its minimiser.

An exponent is a stationary value of Σ n_c D(q_c‖p_c). By the envelope theorem its derivative by a
law p is that of the sum with the types held still: −Σ n_c q_c/p over the cells that p emits.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Floats
from .minimiser import Part


class Gradient(NamedTuple):
    """Its product with a direction that sums to 0 is the derivative along that direction.

    It is NaN at a probability of 0, and where the exponent is infinite.
    """

    mu: Floats
    pi: Floats


@dataclass(frozen=True)
class Envelope:
    """What a gradient is made from, when it is asked for."""

    terms: list[Part]
    mu: Floats  # (laws, K, points)
    pi: Floats  # (K, points)
    shape: tuple[int, ...]
    indices: tuple[Any, ...] = ()

    def __getitem__(self, index: Any) -> Self:
        return replace(self, indices=(*self.indices, (*np.index_exp[index],)))

    @np.errstate(all="ignore")
    def gradient(self) -> Gradient:
        laws = np.concatenate([self.mu, self.pi[None]]).transpose(2, 0, 1)
        found = np.full(laws.shape, np.nan)
        for part in self.terms:
            found[part.points] = 0 / laws[part.points]
        for part in self.terms:
            for c, label in enumerate(part.labels):
                law = np.maximum(part.sequences[c], 0) if label in ("missed", "kept") else -1
                moves = (part.sources[c] - part.types[c]) / part.sources[c]
                found[part.points, law] += (part.sizes[c] * moves).T
        points = np.arange(len(found)).reshape(self.shape)
        for index in self.indices:
            points = points[index]
        found = found[points]
        return Gradient(
            found[..., :-1, :] if len(self.mu) > 1 else found[..., 0, :], found[..., -1, :]
        )
