"""Proposals that are fitted to the weighted errors of a pilot run: the cross-entropy method.

The best proposal is the law of the counts given an error. The weighted errors are a sample of it,
so each new proposal takes their moments.
"""

import numpy as np
from scipy.special import softmax

from ...core.arrays import TINY, Floats, Ints
from ...procedures.hints.stratum import Stratum
from ..weighting import Proposal
from .normal import RoundedNormal
from .urns import Urns, regressors

FEWEST_ERRORS = 30
"""To fit to. They give a mean to a fifth of a standard deviation."""

_MOST_CORRELATED = 45
"""The free counts that a covariance is fitted to. Its 1,000 entries are what a pilot can bear."""

# These three are tuning: see docs/sampling.md.
_LEAST_DISPERSION = 0.6  # a smaller urn would often lack the counts that an error needs
_WIDENING = 0.4  # of a dispersion, over the root of its degrees of freedom
_SHRINKAGE = 1.5  # times James and Stein's, since the pilot's own noise is understated


def tempered(log_weights: Floats, enough: float) -> Floats:
    """The weights, raised to a power at which a few do not swamp the others.

    The effective number of errors is 1/Σ w². See Koblents and Míguez, Statistics and Computing
    25(2), 2015.
    """
    enough = min(enough, 0.8 * len(log_weights))
    for power in 0.7 ** np.arange(30):
        weights = softmax(power * log_weights)
        if 1 / (weights @ weights) > enough:
            break
    return weights


def _shrunk(stratum: Stratum, means: Floats, variances: Floats) -> Floats:
    """Shrink each mean type towards its best blend of a few known laws, as James and Stein do.

    Otherwise the pilot's noise in each of K entries would multiply the weights' variance.
    `variances` is that of an entry, in the multinomial metric.
    """
    pi = np.broadcast_to(stratum.hypothesis.model.pi, means.shape)
    laws = np.stack([*stratum.centres, stratum.sources, pi, np.sqrt(pi), stratum.sources > 0], -1)
    metric = 1 / np.sqrt(means + 1 / stratum.lengths[:, None])
    coefficients = np.linalg.pinv(laws * metric[..., None]) @ (means * metric)[..., None]
    blends = (laws @ coefficients)[..., 0]

    misfits = np.sum(((means - blends) * metric) ** 2, 1)
    freedom = np.maximum(np.count_nonzero(means, axis=1) - laws.shape[-1], 0)
    with np.errstate(over="ignore"):
        shrinkage = np.minimum(_SHRINKAGE * freedom * variances / np.maximum(misfits, TINY), 1)
    shrunk = means + shrinkage[:, None] * (blends - means)
    return np.maximum(shrunk, means / 4)  # a blend may be negative


def _fitted_urns(stratum: Stratum, weights: Floats, counts: Ints) -> list[Proposal]:
    """One that rules nothing out; and, if the errors are narrower than that, a narrow one too."""
    types = counts / stratum.lengths[:, None]
    means = np.einsum("b,bry->ry", weights, types)

    # Regress each place's move on what is drawn before it, in the metric of its multinomial law.
    straying, rest = regressors(stratum, means, types)
    variables = np.array(np.broadcast_arrays(straying, rest, types - means))
    variables[:2, :, stratum.straying] = 0
    variables[1, :, -1] = 0
    metric = weights[:, None, None] / np.where(means > 0, means, np.inf)
    moments = np.einsum("ibry,jbry->rij", variables * metric, variables)
    regression = (np.linalg.pinv(moments[:, :2, :2]) @ moments[:, :2, 2:])[..., 0]
    whole_squares = moments[:, 2, 2]
    residual_squares = whole_squares - (regression * moments[:, 2, :2]).sum(1)

    # Too narrow a proposal does far more harm than too wide a one.
    freedom = np.maximum(np.count_nonzero(means, axis=1) - 1, 1)
    dispersions = stratum.lengths * residual_squares / freedom * (1 + _WIDENING / np.sqrt(freedom))
    means = _shrunk(stratum, means, whole_squares / freedom * (weights @ weights))

    urns: list[Proposal] = [Urns(stratum, means, np.maximum(dispersions, 1), regression.T)]
    narrow = dispersions < 0.9  # any nearer to 1, and the second urn would gain nothing
    if narrow.any():
        dispersions = np.maximum(dispersions, np.where(narrow, _LEAST_DISPERSION, 1))
        urns.append(Urns(stratum, means, dispersions, regression.T))
    return urns


def fitted_proposals(stratum: Stratum, log_weights: Floats, counts: Ints) -> list[Proposal]:
    proposals = _fitted_urns(stratum, tempered(log_weights, FEWEST_ERRORS), counts)
    free_counts = int(np.count_nonzero(stratum.sources)) - len(stratum.sources)
    # A covariance takes four or five errors for each free count.
    if 0 < free_counts <= min(_MOST_CORRELATED, len(counts) / 5):
        weights = tempered(log_weights, FEWEST_ERRORS + 4 * free_counts)
        proposals += RoundedNormal.fitted(stratum, weights, counts)
    return proposals
