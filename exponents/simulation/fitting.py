"""New components for importance sampling, fitted to the weighted errors of a pilot run."""

import numpy as np
from scipy.special import softmax

from ..core.arrays import Floats, Ints
from .gaussian import MOST_COUNTS, Gaussian
from .proposal import Component, Proposals, Urns

_NARROWEST = 0.6  # a smaller urn would often lack the balls that an error needs


def _smoothed(family: Proposals, centre: Floats, noise: Floats) -> Floats:
    """Shrink each row's mean type towards a blend of a few known laws, as James and Stein do.

    Otherwise the pilot's noise in each of K entries would multiply the variance.
    """
    pi = np.broadcast_to(family.experiment.model.pi, centre.shape)
    laws = np.stack([*family.way.centres, family.sources, pi, np.sqrt(pi), family.sources > 0], -1)
    scale = 1 / np.sqrt(centre + 1 / family.lengths[:, None])
    design = laws * scale[..., None]
    blend = (laws @ (np.linalg.pinv(design) @ (centre * scale)[..., None]))[..., 0]
    misfit = np.sum(((centre - blend) * scale) ** 2, 1)
    freedom = np.maximum(np.count_nonzero(centre, axis=1) - laws.shape[-1], 0)
    shrink = np.minimum(1.5 * freedom * noise / np.maximum(misfit, 1e-300), 1)[:, None]
    return np.maximum(centre + shrink * (blend - centre), centre / 4)


def _flattened(log_weights: Floats, enough: int) -> Floats:
    """The weights, raised to a power at which `enough` errors count."""
    for power in 0.7 ** np.arange(30):
        weights = softmax(power * log_weights)
        if weights @ weights < 1 / min(enough, 0.8 * len(weights)):
            break
    return weights


def fit(family: Proposals, log_weights: Floats, counts: Ints) -> list[Component]:
    """Components like the weighted errors, and a little wider."""
    # Rows that are alike take each other's places in turn, which multiplies the errors to fit to.
    alike = family.way.alike
    turns = np.tile(np.arange(counts.shape[1]), (min(max(len(alike), 1), 8), 1))
    for turn, places in enumerate(turns):
        places[alike] = np.roll(alike, turn)
    counts = counts[:, turns].reshape(-1, *counts.shape[1:])

    def weights(enough: int) -> Floats:
        return _flattened(log_weights, enough).repeat(len(turns)) / len(turns)

    found = _urns(family, weights(30), counts)
    free = int(np.count_nonzero(family.sources)) - len(family.sources)
    if 0 < free <= min(MOST_COUNTS, len(counts) / 5):
        found += Gaussian.fitted(family, weights(30 + 4 * free // len(turns)), counts)
    return found


def _urns(family: Proposals, weights: Floats, counts: Ints) -> list[Component]:
    """The first rules nothing out."""
    types = counts / family.lengths[:, None]
    centre = np.einsum("b,bry->ry", weights, types)

    # Regress each row's moves on their causes, in the metric of its multinomial law.
    lead, rest = family.causes(centre, types)
    moves = np.array(np.broadcast_arrays(lead, rest * centre, types - centre))
    moves[0][:, family.straying] = moves[1][:, family.straying] = moves[1][:, -1] = 0
    metric = weights[:, None, None] / np.where(centre > 0, centre, np.inf)
    moments = np.einsum("ibry,jbry->rij", moves * metric, moves)
    gains = (np.linalg.pinv(moments[:, :2, :2]) @ moments[:, :2, 2:])[..., 0]
    freedom = np.maximum(np.count_nonzero(centre, axis=1) - 1, 1)
    left = moments[:, 2, 2] - (gains * moments[:, 2, :2]).sum(1)
    widths = family.lengths * left / freedom * (1 + 0.4 / np.sqrt(freedom))

    centre = _smoothed(family, centre, moments[:, 2, 2] / freedom * (weights @ weights))
    found: list[Component] = [Urns(centre, np.maximum(widths, 1), *gains.T)]
    if (narrow := widths < 0.9).any():
        widths = np.maximum(widths, np.where(narrow, _NARROWEST, 1))
        found.append(Urns(centre, widths, *gains.T))
    return found
