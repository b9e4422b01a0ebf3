"""A law of the costs of a table's splits, which is fitted to those of some errors.

Their shares of the whole cost are gamma variables over their sum, with one gamma law for each kind
of split. The whole cost then lies near the edge of the errors: it is logistic, about a linear
function of the kinds' shares.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...core.arrays import Floats, Ints

_WIDENING = 1.3  # of the errors' variances, since too narrow a law does the more harm

_LEAST_SPREAD = 2.0
"""In nats. Near a face one count costs about four, so the edge is that rough in places which a
pilot may not have seen."""


def _by_kind(kinds: Ints, shares: Floats) -> Floats:
    """Each kind's share: (trials, kinds)."""
    return np.column_stack([shares[kinds == kind].sum(0) for kind in np.unique(kinds)])


class Costs(NamedTuple):
    kinds: Ints  # of each split
    shapes: Floats  # (splits, 1), of the gamma laws
    means: Floats  # only their ratios matter
    regression: Floats  # of the whole cost, on each kind's share
    spread: float  # the logistic law's scale

    @classmethod
    def fitted(cls, kinds: Ints, costs: Floats, weights: Floats, usual: float) -> "Costs":
        """`usual` is the mean cost of a split that has no part in the error, and its shape."""
        whole = costs.sum(0)
        shares = costs / whole
        shapes, means = np.empty((2, len(kinds), 1))
        for kind in np.unique(kinds):
            own = shares[kinds == kind]
            mean = max(own.mean(0) @ weights, usual / (whole @ weights + usual) / 2)
            variance = _WIDENING * ((own - mean) ** 2).mean(0) @ weights
            # In a Dirichlet law a share has the variance mean²·(1 − mean)/(shape + mean).
            shapes[kinds == kind] = max(mean**2 * (1 - mean) / variance - mean, usual / _WIDENING)
            means[kinds == kind] = mean

        regressors = _by_kind(kinds, shares)
        roots = np.sqrt(weights)
        regression = np.linalg.lstsq(regressors * roots[:, None], whole * roots)[0]
        variance = _WIDENING * weights @ (whole - regressors @ regression) ** 2
        spread = max(np.sqrt(3 * variance) / np.pi, _LEAST_SPREAD)
        return cls(kinds, shapes, means, regression, spread)

    def draw(self, trials: int, rng: np.random.Generator) -> Floats:
        """(splits, trials). A trial's costs may be negative."""
        gammas = rng.gamma(self.shapes, self.means / self.shapes, (len(self.kinds), trials))
        shares = gammas / gammas.sum(0)
        return shares * rng.logistic(_by_kind(self.kinds, shares) @ self.regression, self.spread)

    def log_density(self, costs: Floats) -> Floats:
        """The shares have a Dirichlet law once each is divided by its gamma law's scale."""
        whole = costs.sum(0)
        scaled = costs * self.shapes / self.means
        dirichlet = (self.shapes * np.log(scaled / scaled.sum(0)) - gammaln(self.shapes)).sum(0)
        dirichlet += gammaln(self.shapes.sum())
        middles = _by_kind(self.kinds, costs / whole) @ self.regression
        distances = np.abs(whole - middles) / self.spread
        logistic = -distances - 2 * np.log1p(np.exp(-distances)) - np.log(self.spread)
        jacobian = np.log(whole) - np.log(costs).sum(0)
        return dirichlet + logistic + jacobian
