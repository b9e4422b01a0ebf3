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

    def _walked(
        self, family: "Proposals", sides: Ints, rng: np.random.Generator, drawing: bool
    ) -> Floats:
        logs, totals = np.empty(len(sides)), self.duel.sides(family.lengths[:, None])[:, 0]
        walk(self.steps, totals, rng, drawing, sides, logs)
        return logs

    def _line(self, family: "Proposals", sides: Ints) -> Line:
        pair = self.steps.order[-2:]
        return Line.through(self.duel, sides.astype(float), pair, family.sources[-1])

    def _log_others(self, family: "Proposals", counts: Ints) -> Floats:
        others = self._others(family)
        return np.einsum("bry->b", xlogy(counts[:, others], family.sources[others]))

    def draw(self, family: "Proposals", trials: int, rng: np.random.Generator) -> "Drawn":
        """The draws that have no negative count. The others are trials that saw no error."""
        first, last = self.steps.order[-2:]
        sides = np.zeros((trials, 3, len(self.steps.order)), np.int64)
        logs = self._walked(family, sides, rng, True)
        sides, logs = sides[sound := (sides[:, :, last] >= 0).all(1)], logs[sound]
        x = (line := self._line(family, sides)).draw(rng)
        sides[:, 1, first], sides[:, 1, last] = x, line.samples - x
        sound = (x >= 0) & (x <= line.samples)
        sides, logs = sides[sound], (logs + line.log_density(x))[sound]

        counts = np.empty((len(sides), *family.sources.shape), np.int64)
        for side, place in enumerate((*self.duel.places, -1)):
            if place is not None:
                counts[:, place] = sides[:, side]
        for row in self._others(family):
            counts[:, row] = rng.multinomial(family.experiment.n, family.sources[row], len(sides))
        return counts, logs + self._log_others(family, counts)

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        sides = np.ascontiguousarray(self.duel.sides(counts), np.int64)
        logs = self._walked(family, sides, np.random.default_rng(0), False)
        logs += self._line(family, sides).log_density(
            sides[:, 1, self.steps.order[-2]].astype(float)
        )
        return logs + self._log_others(family, counts)
