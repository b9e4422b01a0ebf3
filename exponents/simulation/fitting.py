"""New components for importance sampling, fitted to the weighted errors of a pilot run."""

import numpy as np
from scipy.special import softmax

from ..core.arrays import Floats, Ints
from .proposal import Component, Proposals

_NARROWEST = 0.6  # a smaller urn would often lack the balls that an error needs


def _smoothed(family: Proposals, centre: Floats, noise: Floats) -> Floats:
    """Shrink each row's mean type towards a blend of a few known laws, as James and Stein do.

    Otherwise the pilot's noise in each of K entries would multiply the variance.
    """
    pi = np.broadcast_to(family.experiment.model.pi, centre.shape)
    laws = np.stack(
        [*family.stratum.centres, family.sources, pi, np.sqrt(pi), family.sources > 0], -1
    )
    scale = 1 / np.sqrt(centre + 1 / family.lengths[:, None])
    design = laws * scale[..., None]
    blend = (laws @ (np.linalg.pinv(design) @ (centre * scale)[..., None]))[..., 0]
    misfit = np.sum(((centre - blend) * scale) ** 2, 1)
    freedom = np.maximum(np.count_nonzero(centre, axis=1) - laws.shape[-1], 0)
    shrink = np.minimum(1.5 * freedom * noise / np.maximum(misfit, 1e-300), 1)[:, None]
    return np.maximum(centre + shrink * (blend - centre), centre / 4)


def fit(family: Proposals, log_weights: Floats, counts: Ints) -> list[Component]:
    """Components like the weighted errors, and a little wider. The first rules nothing out."""
    for power in 0.7 ** np.arange(30):  # flatten the weights until enough errors count
        weights = softmax(power * log_weights)
        if weights @ weights < 1 / min(30, 0.8 * len(counts)):
            break
    types = counts / family.lengths[:, None]
    centre = np.einsum("b,bry->ry", weights, types)

    # Regress each row's moves on their causes, in the metric of its multinomial law.
    moves = np.array(np.broadcast_arrays(*family.causes(centre, types), types - centre))
    moves[0][:, family.straying] = moves[1][:, family.straying] = moves[1][:, -1] = 0
    metric = weights[:, None, None] / np.where(centre > 0, centre, np.inf)
    moments = np.einsum("ibry,jbry->rij", moves * metric, moves)
    gains = (np.linalg.pinv(moments[:, :2, :2]) @ moments[:, :2, 2:])[..., 0]
    freedom = np.maximum(np.count_nonzero(centre, axis=1) - 1, 1)
    left = moments[:, 2, 2] - (gains * moments[:, 2, :2]).sum(1)
    widths = family.lengths * left / freedom * (1 + 0.4 / np.sqrt(freedom))

    centre = _smoothed(family, centre, moments[:, 2, 2] / freedom * (weights @ weights))
    found = [Component(centre, np.maximum(widths, 1), *gains.T)]
    if (narrow := widths < 0.9).any():
        widths = np.maximum(widths, np.where(narrow, _NARROWEST, 1))
        found.append(Component(centre, widths, *gains.T))
    return found
