"""The proposal for a pairwise error: a walk through its tilt, and then the last count."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from ...core.arrays import Floats, Ints
from ...procedures.hints.pairwise import PairwiseError
from ...procedures.hints.stratum import Stratum
from .last_count import LastCount
from .steering import Steering, steering_for
from .tilt import REST, A, B, Tilt
from .walk import walk


class TiltedCounts(NamedTuple):
    """A law of the counts of a, b and the rest, of shape (trials, 3, K)."""

    pairwise: PairwiseError
    steering: Steering
    totals: Floats
    pi: Floats

    @classmethod
    def of(cls, pairwise: PairwiseError, tilt: Tilt, pi: Floats) -> "TiltedCounts":
        return cls(pairwise, steering_for(tilt), tilt.totals.round(), pi)

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draws that have a negative count are left out: they are trials that saw no error."""
        first, last = pair = self.steering.order[-2:]
        counts = np.zeros((trials, 3, len(self.pi)), np.int64)
        logs = walk(self.steering, self.totals, counts, rng.random(counts.shape))
        possible = (counts[:, :, last] >= 0).all(1)
        counts = counts[possible]

        last_count = LastCount.given(self.pairwise, counts, pair, self.pi)
        x = last_count.draw(rng)
        counts[:, B, first] = x
        counts[:, B, last] = last_count.m - x
        logs = logs[possible] + last_count.log_density(x)
        possible = (x >= 0) & (x <= last_count.m)
        return counts[possible], logs[possible]

    def log_density(self, counts: Ints) -> Floats:
        pair = self.steering.order[-2:]
        counts = np.ascontiguousarray(counts)
        logs = walk(self.steering, self.totals, counts, uniforms=np.empty((0, 0, 0)))
        last_count = LastCount.given(self.pairwise, counts, pair, self.pi)
        return logs + last_count.log_density(counts[:, B, pair[0]].astype(float))


class TiltedProposal(NamedTuple):
    """A stratum's other rows, which are outliers that both sets hold, follow their own laws."""

    stratum: Stratum
    tilted: TiltedCounts

    @property
    def _others(self) -> list[int]:
        pairwise = self.tilted.pairwise
        pair = pairwise.place_of_a, pairwise.place_of_b
        return [place for place in range(len(self.stratum.rows)) if place not in pair]

    def _log_others(self, counts: Ints) -> Floats:
        logs = xlogy(counts[:, self._others], self.stratum.sources[self._others])
        return np.einsum("bry->b", logs)

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        stratum, pairwise = self.stratum, self.tilted.pairwise
        drawn, logs = self.tilted.draw(trials, rng)
        counts = np.empty((len(drawn), *stratum.sources.shape), np.int64)
        if pairwise.place_of_a is not None:
            counts[:, pairwise.place_of_a] = drawn[:, A]
        counts[:, pairwise.place_of_b] = drawn[:, B]
        counts[:, -1] = drawn[:, REST]
        n = stratum.hypothesis.n
        for place in self._others:
            counts[:, place] = rng.multinomial(n, stratum.sources[place], len(drawn))
        return counts, logs + self._log_others(counts)

    def log_density(self, counts: Ints) -> Floats:
        picked = self.tilted.pairwise.a_b_and_rest(counts)
        return self.tilted.log_density(picked) + self._log_others(counts)
