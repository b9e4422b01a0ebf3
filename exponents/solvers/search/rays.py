"""Rays that leave the sources, and the first error on each.

A cell's type is q ∝ (origin + z/(2√n_c))², where the origin is √p on a face of the simplex. In
these coordinates F is close to ‖z‖²/2 for every cell and symbol alike, and a face is no barrier.

Points have the shape (cells, symbols, E, rays): E of them are tried on each ray in one call.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Batch, Floats, Ints
from ...core.entropy import divergence

Lead = Callable[[Floats, Floats], Floats]
"""From types (C, K, E, B) and sizes (C, B), to the named cell's score less the missed one's."""

# Where a bracket is probed about its secant's root, in widths. A smooth lead is caught between
# the inner pair, and the rest keep up the pace at a kink or a jump.
_PROBES = np.array([-0.3, -0.02, -1e-3, 1e-3, 0.02, 0.3])[:, None]


@dataclass
class Rays(Batch):
    """B rays, each with the point `z` that it has reached."""

    owners: Ints  # (B,): the point of the model for which each competes
    sizes: Floats  # (C, B)
    sources: Floats  # (C, K, B)
    origin: Floats
    z: Floats
    cost: Floats  # (B,): F at z if that is an error, and otherwise infinite

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def scale(self) -> Floats:
        return (self.origin > 0) / (2 * np.sqrt(np.maximum(self.sizes, 1)))[:, None]

    def roots(self, points: Floats) -> Floats:
        return self.origin[:, :, None] + self.scale[:, :, None] * points

    def types(self, points: Floats) -> Floats:
        squares = np.square(self.roots(points))
        return squares / squares.sum(1, keepdims=True)

    @property
    def point(self) -> Floats:
        """The types at z: (C, K, B)."""
        return self.types(self.z[:, :, None])[:, :, 0]

    def along(self, t: Floats) -> Floats:
        """The types at the multiples t, of shape (E, B), of each z."""
        return self.types(self.z[:, :, None] * t)

    def F(self, types: Floats) -> Floats:
        return np.einsum("cb,ceb->eb", self.sizes, divergence(types, self.sources[:, :, None], 1))


def first_error(rays: Rays, lead: Lead, t: Floats, rounds: int) -> Floats:
    """The least multiple of each z that errs, searched for among the rising `t` and between them.

    The result is always an error itself, or else NaN. Each of the `rounds` narrows its bracket.
    """
    each, leads = np.arange(len(rays)), lead(rays.along(t), rays.sizes)
    found = (leads >= 0).any(0)
    for turn in range(rounds + 1):
        first = (leads >= 0).argmax(0)
        before = np.maximum(first - 1, 0)
        low, high = t[before, each], t[first, each]
        if turn < rounds:
            below, above = leads[before, each], leads[first, each]
            root = np.fmin(np.fmax(below / (below - above), 0), 1)
            shares = np.vstack([(root + _PROBES / 30**turn).clip(0, 1), np.full(len(each), 0.5)])
            shares.sort(0)
            inside = low + shares * (high - low)
            t = np.vstack([low, inside, high])
            leads = np.vstack([below, lead(rays.along(inside), rays.sizes), above])
    return np.where(found, high, np.nan)


def advance(rays: Rays, lead: Lead, t: Floats, rounds: int) -> None:
    """Move each ray to its first error. One that meets none stays, at an infinite cost."""
    t = first_error(rays, lead, t, rounds)
    rays.z = rays.z * np.where(t >= 0, t, 1)
    rays.cost = np.where(t >= 0, rays.F(rays.types(rays.z[:, :, None]))[0], np.inf)
