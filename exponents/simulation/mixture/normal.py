"""A proposal with every correlation: a normal law on the counts, rounded one count at a time.

Errors crowd against the edge of their region, and with a median into its corners. Urns draw the
rows all but independently, and so mostly miss. A full covariance hugs that edge, provided that the
counts are few enough for a pilot to fit one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr

from ...core.arrays import TINY, Bools, Floats, Ints
from ...procedures.hints.stratum import Stratum

_ROUNDING = 0.1  # a variance of about 1/12, which also keeps the covariance invertible


class RoundedNormal(NamedTuple):
    """Each free count is normal about a linear function of those before it, and then rounded."""

    lengths: Floats
    free: Bools  # (places, K)
    last: Ints  # the symbol that takes what is left at each place
    mean: Floats  # of the free counts
    whitening: Floats  # lower triangular, with a diagonal of 1: from the moves to the residuals
    deviations: Floats  # of the residuals

    @classmethod
    def fitted(cls, stratum: Stratum, weights: Floats, counts: Ints) -> "list[RoundedNormal]":
        """One a little wider than the weighted errors, and one for their tails."""
        last = np.einsum("b,bry->ry", weights, counts).argmax(1)
        free = (stratum.sources > 0) & (np.arange(counts.shape[2]) != last[:, None])
        mean = weights @ counts[:, free]
        moves = counts[:, free] - mean
        dimension = len(mean)
        root = np.linalg.cholesky((moves.T * weights) @ moves + _ROUNDING * np.eye(dimension))
        whitening = np.linalg.inv(root / root.diagonal())

        # A regression on so many counts understates new residuals' variance by 2·dimension/errors.
        variances = root.diagonal() ** 2 * (1.1 + 2 * dimension * (weights @ weights))
        # A squared distance has the deviation √(2·dimension), so this covers about three more.
        for_the_tails = 1 + 4 / np.sqrt(dimension)
        return [
            cls(stratum.lengths, free, last, mean, whitening, np.sqrt(widening * variances))
            for widening in (1, for_the_tails)
        ]

    def moved_to(self, stratum: Stratum) -> "RoundedNormal":
        """At another length. The counts' means and variances grow in proportion to it."""
        growth = stratum.lengths[0] / self.lengths[0]
        deviations = np.sqrt(growth) * self.deviations
        return self._replace(
            lengths=stratum.lengths, mean=growth * self.mean, deviations=deviations
        )

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Ints, None]:
        """The draws that have no negative count. The others are trials that saw no error."""
        moves = self.deviations[:, None] * rng.standard_normal((len(self.mean), trials))
        for i, mean in enumerate(self.mean):
            predicted = mean - self.whitening[i, :i] @ moves[:i]
            moves[i] = np.rint(predicted + moves[i]) - mean
        counts = np.zeros((trials, *self.free.shape), np.int64)
        counts[:, self.free] = np.rint(moves.T + self.mean)
        counts[:, np.arange(len(self.last)), self.last] = self.lengths - counts.sum(2)
        return counts[(counts >= 0).all((1, 2))], None

    def log_density(self, counts: Ints) -> Floats:
        residuals = np.abs((counts[:, self.free] - self.mean) @ self.whitening.T)
        beyond_near_edge = ndtr((0.5 - residuals) / self.deviations)
        beyond_far_edge = ndtr((-0.5 - residuals) / self.deviations)
        log_chances = np.log(beyond_near_edge - beyond_far_edge + TINY)
        log_orders = gammaln(self.lengths + 1).sum() - gammaln(counts + 1).sum((1, 2))
        return log_chances.sum(1) - log_orders
