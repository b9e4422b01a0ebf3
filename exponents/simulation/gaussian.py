"""A proposal with every correlation: a Gaussian law on the counts, rounded one count at a time.

Errors crowd against the edge of their region, and with a median into its corners. Urns draw the
rows all but independently, and so mostly miss. A full covariance hugs that edge, provided that the
counts are few enough for a pilot to fit one.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr

from ..core.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from .proposal import Proposals

MOST_COUNTS = 45
"""The free counts that a pilot of 4,000 trials can fit a covariance to."""


class Gaussian(NamedTuple):
    """Each free count is normal about a linear function of those before it, and then rounded."""

    free: Bools  # (rows, K)
    last: Ints  # the symbol that takes what is left of each row
    mean: Floats  # of the free types
    slopes: Floats  # lower triangular, with 1 on the diagonal: residuals = slopes·(counts − mean)
    variances: Floats  # of the residuals, per sample of the row

    @classmethod
    def fitted(cls, family: "Proposals", weights: Floats, counts: Ints) -> "list[Gaussian]":
        """One a little wider than the weighted errors, and one for their tails."""
        last = np.einsum("b,bry->ry", weights, counts).argmax(1)
        free = (family.sources > 0) & (np.arange(counts.shape[2]) != last[:, None])
        x = counts[:, free]
        lengths = family.lengths[free.nonzero()[0]]
        moves = x - weights @ x
        root = np.linalg.cholesky((moves.T * weights) @ moves + 0.1 * np.eye(len(lengths)))
        slopes = np.linalg.inv(root / root.diagonal())
        # The fewer the errors that count, the more their covariance understates the true one.
        variances = root.diagonal() ** 2 / lengths * (1.1 + 2 * len(lengths) * (weights @ weights))
        wider = 1 + 4 / np.sqrt(len(lengths))
        return [cls(free, last, weights @ x / lengths, slopes, k * variances) for k in (1, wider)]

    def _moments(self, family: "Proposals") -> tuple[Floats, Floats]:
        lengths = family.lengths[self.free.nonzero()[0]]
        return lengths * self.mean, np.sqrt(lengths * self.variances)

    def draw(self, family: "Proposals", trials: int, rng: np.random.Generator) -> tuple[Ints, None]:
        """The draws that have no negative count. The others are trials that saw no error."""
        mean, deviations = self._moments(family)
        moves = deviations[:, None] * rng.standard_normal((len(mean), trials))
        for i in range(len(mean)):
            moves[i] = np.rint(mean[i] + moves[i] - self.slopes[i, :i] @ moves[:i]) - mean[i]
        counts = np.zeros((trials, *self.free.shape), np.int64)
        counts[:, self.free] = np.rint(moves.T + mean)
        counts[:, np.arange(len(self.last)), self.last] = family.lengths - counts.sum(2)
        return counts[(counts >= 0).all((1, 2))], None

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        mean, deviations = self._moments(family)
        residuals = np.abs((counts[:, self.free] - mean) @ self.slopes.T)
        near, far = (log_ndtr((half - residuals) / deviations) for half in (0.5, -0.5))
        orders = gammaln(family.lengths + 1).sum() - gammaln(counts + 1).sum((1, 2))
        return (near + np.log(-np.expm1(far - near))).sum(1) - orders
