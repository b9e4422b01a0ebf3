"""A proposal that draws each of a stratum's places from a Pólya urn.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So the urns may have any dispersion. An outlier's type
is held by both F and U′, so its dispersion is below 1.

The straying rows are drawn first, then the rest, and then the other rows. Each mean may depend
linearly on what was drawn before it, as it does in the errors.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...core.arrays import Floats, Ints, total
from ...core.polya import concentration, log_gammas, log_polya, polya
from ...procedures.hints.stratum import Stratum

_LEAST_COUNT = 0.2
"""A symbol that a centre lacks is still expected this often, so e^(−0.2) = 82% of draws lack it."""

_LEAST_WEIGHT = 0.1
"""But it gets no more weight than this: an urn's weights may sum to as little as ½."""


def regressors(stratum: Stratum, centre: Floats, types: Floats) -> tuple[Floats, Floats]:
    """What a mean may depend on: the straying rows' mean move, and the rest's relative move."""
    moves = types - centre
    straying = moves[:, stratum.straying].sum(1, keepdims=True) / max(len(stratum.straying), 1)
    rest = moves[:, -1:] / (centre[-1] + 1 / stratum.lengths[-1])
    return straying, rest * centre


class Urns(NamedTuple):
    """Each array has an entry for each of the stratum's places."""

    stratum: Stratum
    centre: Floats  # the mean types
    dispersions: Floats  # the variances, over those of multinomial laws
    coefficients: Floats | None = None  # (2, places): of each mean, on the two `regressors`
    shared: bool = False
    """Whether the straying rows are drawn from one urn, and so stray in one direction."""

    def moved_to(self, stratum: Stratum) -> "Urns":
        """The same means and dispersions, at another length."""
        return self._replace(stratum=stratum)

    def _weights(self, counts: Ints, places: Ints | slice) -> tuple[Floats, Floats]:
        """The urns' weights at some places, given the counts drawn before them; and their steps."""
        stratum = self.stratum
        means = self.centre
        if self.coefficients is not None:
            straying, rest = regressors(stratum, means, counts / stratum.lengths[:, None])
            means = (
                means
                + self.coefficients[0, :, None] * straying
                + self.coefficients[1, :, None] * rest
            )
        lengths = stratum.lengths[places, None]
        dispersions = self.dispersions[places, None]
        sums = concentration(lengths, dispersions)

        # No count that can occur is ruled out, even on a face of the simplex.
        least = np.minimum(_LEAST_COUNT * sums / lengths, _LEAST_WEIGHT)
        weights = np.maximum(sums * means[..., places, :], least) * (stratum.sources[places] > 0)
        without_replacement = dispersions < 1
        if without_replacement.any():  # which takes integers, with a sum of at least the length
            integers = np.ceil(weights * (sums / total(weights)[..., None]))
            weights = np.where(without_replacement, integers, weights)
        return weights, np.where(without_replacement, -1.0, 1.0)

    @property
    def _shared_weights(self) -> Floats:
        """Those of the first straying row, whose centre and dispersion then serve for them all."""
        nothing_drawn = np.zeros((1, *self.centre.shape), np.int64)
        weights, _ = self._replace(coefficients=None)._weights(nothing_drawn, self.stratum.straying)
        return weights[0]

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Ints, None]:
        stratum = self.stratum
        others = np.delete(np.arange(len(stratum.rows)), stratum.straying)
        stages = [stratum.straying, np.array([-1]), others]
        counts = np.zeros((trials, *self.centre.shape), np.int64)
        if self.shared:
            places = stages.pop(0)
            weights = np.broadcast_to(self._shared_weights, counts[:, 0].shape)
            laws = softmax(log_gammas(weights, rng), axis=1)[:, None]
            counts[:, places] = rng.multinomial(stratum.hypothesis.n, laws, (trials, len(places)))
        if self.coefficients is None:
            stages = [np.concatenate(stages)]
        for places in stages:
            weights, steps = self._weights(counts, places)
            weights = np.broadcast_to(weights, counts[:, places].shape)
            steps = np.broadcast_to(steps[:, 0], weights.shape[:2])
            counts[:, places] = polya(weights, steps, stratum.lengths[places].astype(np.int64), rng)
        return counts, None

    def log_density(self, counts: Ints) -> Floats:
        lengths = self.stratum.lengths.astype(np.int64)[:, None]
        logs = log_polya(*self._weights(counts, slice(None)), counts, lengths)
        if not self.shared:
            return total(logs)
        # The rows of one urn are one long sequence from it.
        straying = self.stratum.straying
        together = log_polya(self._shared_weights, np.ones(1), counts[:, straying].sum(1))
        return total(np.delete(logs, straying, axis=1)) + together
