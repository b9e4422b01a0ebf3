"""Rays that leave the origin of a face, and where they cross the edge of the errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Batch, Floats, Ints
from .candidates import Candidates, Margin, margins_at, normalised

_MOST_ROUNDS = 60  # a round cuts the bracket to a third, or else halves the margin


def _first_erring(
    margins_on: Callable[[Floats, Ints], Floats], low: Floats, high: Floats, tolerance: Floats
) -> Floats:
    """On each line, an erring t that is within `tolerance` of one that does not err.

    It is `low` if that errs, and infinite if neither end does. Each round tries a pair of values:
    astride the root of the last pair's secant, or else at the thirds of the bracket.
    """
    lines = np.arange(len(low))
    pair = np.array([low, high])
    margins = margins_on(pair, lines)
    found = np.where(margins[0] >= 0, low, np.where(margins[1] >= 0, high, np.inf))
    unsettled = (found == high) & (high - low > tolerance)
    converging = np.ones(len(lines), bool)
    for _ in range(_MOST_ROUNDS):
        if not unsettled.all():
            state: tuple[NDArray[Any], ...] = lines, low, high, tolerance, pair, margins, converging
            kept = (part[..., unsettled] for part in state)
            lines, low, high, tolerance, pair, margins, converging = kept
        if not len(lines):
            break
        root = pair[0] - margins[0] * (pair[1] - pair[0]) / (margins[1] - margins[0])
        by_secant = converging & (low < root) & (root < high)
        middle = np.where(by_secant, root, (low + high) / 2)
        half_gap = np.where(by_secant, 0.45 * tolerance, (high - low) / 6)
        pair = np.array([np.maximum(middle - half_gap, low), np.minimum(middle + half_gap, high)])

        least_before = np.abs(margins).min(0)
        margins = margins_on(pair, lines)
        converging = ~by_secant | (np.abs(margins).min(0) < least_before / 2)
        first_errs, second_errs = margins >= 0
        high = np.where(first_errs, pair[0], np.where(second_errs, pair[1], high))
        low = np.where(first_errs, low, np.where(second_errs, pair[0], pair[1]))
        found[lines] = high
        unsettled = high - low > tolerance
    return found


@dataclass
class Rays(Batch):
    """At the multiple t of its z, a ray has the roots origin + t·scale·z."""

    tables: Candidates
    origins: Floats
    scale: Floats
    z: Floats

    @classmethod
    def through(cls, tables: Candidates, roots: Floats) -> "Rays":
        """Those that reach these roots at t = 1, within their faces."""
        origins = tables.origins(roots > 0)
        scale = tables.scale(origins)
        return cls(tables, origins, scale, np.where(scale > 0, (roots - origins) / scale, 0))

    def roots(self, t: Floats | float = 1.0) -> Floats:
        return normalised(self.origins + t * (self.scale * self.z))

    def crossings(
        self, margin: Margin, low: Floats | float, high: Floats | float, tolerance: Floats | float
    ) -> Floats:
        """The t, from low to high, at which each ray enters the errors; or infinity."""
        moves = self.scale * self.z
        sizes, shuffles = self.tables.sizes, self.tables.shuffles

        def margins_on(pair: Floats, lines: Ints) -> Floats:
            lines = np.concatenate([lines, lines])
            roots = normalised(self.origins.take(lines, -1) + pair.ravel() * moves.take(lines, -1))
            return margins_at(margin, roots, sizes.take(lines, -1), shuffles[lines]).reshape(2, -1)

        bracket = (np.broadcast_to(part, len(shuffles)) for part in (low, high, tolerance))
        return _first_erring(margins_on, *bracket)

    def _margins(self, margin: Margin, t: Floats | float) -> Floats:
        return margins_at(margin, self.roots(t), self.tables.sizes, self.tables.shuffles)

    def steady_rises(self, margin: Margin, widths: Floats) -> Floats:
        """The margin's slope in t, where it is all but linear within a width of 1; or else NaN."""
        before, at, after = (self._margins(margin, 1 + side * widths) for side in (-1, 0, 1))
        is_linear = np.abs(before + after - 2 * at) < 0.01 * (after - before)
        return np.where(is_linear, (after - before) / (2 * widths), np.nan)

    def crossings_near_one(self, margin: Margin, widths: Floats, rises: Floats) -> Floats:
        """`crossings`, kept within a width of 1. With a steady rise, one Newton step finds each."""
        t = np.full(len(rises), np.nan)
        if len(steady := np.flatnonzero(np.isfinite(rises))):
            t[steady] = 1 - self.take(steady)._margins(margin, 1.0) / rises[steady]
        if len(others := np.flatnonzero(np.isnan(t))):
            width = widths[others]
            t[others] = self.take(others).crossings(margin, 1 - width, 1 + width, width / 2000)
        return np.clip(t, 1 - widths, 1 + widths)

    def errors_at(self, t: Floats) -> Candidates:
        """The tables at these crossings."""
        crosses = t < np.inf
        return self.tables.erring_at(self.roots(np.where(crosses, t, 1)), crosses)
