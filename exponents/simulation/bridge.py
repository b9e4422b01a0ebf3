"""The proposal for a duel: a walk through the symbols of its tilt, and a last step along a line."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import xlogy

from ..core.arrays import Floats, Ints
from ..core.hypothesis import Duel
from .line import Line
from .steps import Steps, walk

if TYPE_CHECKING:
    from .proposal import Drawn, Proposals


class Bridge(NamedTuple):
    """A way's other rows, which are outliers that both sets hold, follow their own laws."""

    duel: Duel
    steps: Steps

    def _others(self, family: "Proposals") -> list[int]:
        return [row for row in range(len(family.way.rows)) if row not in self.duel.places]

    def _totals(self, family: "Proposals") -> Floats:
        return self.duel.sides(family.lengths[:, None])[:, 0]

    def _line(self, sides: Ints, pi: Floats) -> Line:
        return Line.through(self.duel, sides.astype(float), self.steps.order[-2:], pi)

    def _log_others(self, family: "Proposals", counts: Ints) -> Floats:
        others = self._others(family)
        return np.einsum("bry->b", xlogy(counts[:, others], family.sources[others]))

    def draw_sides(
        self, totals: Floats, pi: Floats, trials: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """The counts of a, b and the rest, and their log-densities. Draws that have a negative
        count are left out: they are trials that saw no error."""
        first, last = self.steps.order[-2:]
        sides = np.zeros((trials, 3, len(pi)), np.int64)
        logs = np.empty(trials)
        walk(self.steps, totals, rng, True, sides, logs)
        sides = sides[sound := (sides[:, :, last] >= 0).all(1)]
        logs = logs[sound]
        x = (line := self._line(sides, pi)).draw(rng)
        sides[:, 1, first] = x
        sides[:, 1, last] = line.samples - x
        sound = (x >= 0) & (x <= line.samples)
        return sides[sound], (logs + line.log_density(x))[sound]

    def draw(self, family: "Proposals", trials: int, rng: np.random.Generator) -> "Drawn":
        sides, logs = self.draw_sides(self._totals(family), family.sources[-1], trials, rng)
        counts = np.empty((len(sides), *family.sources.shape), np.int64)
        for side, place in enumerate((*self.duel.places, -1)):
            if place is not None:
                counts[:, place] = sides[:, side]
        for row in self._others(family):
            counts[:, row] = rng.multinomial(family.experiment.n, family.sources[row], len(sides))
        return counts, logs + self._log_others(family, counts)

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        sides = np.ascontiguousarray(self.duel.sides(counts), np.int64)
        logs = np.empty(len(counts))
        walk(self.steps, self._totals(family), np.random.default_rng(0), False, sides, logs)
        split = sides[:, 1, self.steps.order[-2]].astype(float)
        logs += self._line(sides, family.sources[-1]).log_density(split)
        return logs + self._log_others(family, counts)
