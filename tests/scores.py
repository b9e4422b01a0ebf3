"""Tests as plain functions of types (…, M, K), which share nothing with the package."""

import numpy as np
from scipy.special import rel_entr


def others(types):
    return np.maximum(types.sum(-2, keepdims=True) - types, 0) / (types.shape[-2] - 1)


def median(types):
    middle = np.median(types, -2, keepdims=True)
    return middle / np.maximum(middle.sum(-1, keepdims=True), 1e-300)


def pairs(types):
    return types[..., :, None, :], types[..., None, :, :]


def squared_distances(types):
    return (np.subtract(*pairs(types)) ** 2).sum(-1)


def jensen_shannon(types):
    a, b = pairs(types)
    return (rel_entr(a, (a + b) / 2) + rel_entr(b, (a + b) / 2)).sum(-1)


def from_the_medoid(types):
    distances = np.abs(np.subtract(*pairs(types))).sum(-1)
    medoid = distances.sum(-1).argmin(-1)
    return np.take_along_axis(distances, medoid[..., None, None], -1)[..., 0]


SCORES = {
    "mean": lambda g: rel_entr(g, g.mean(-2, keepdims=True)).sum(-1),
    "median": lambda g: rel_entr(g, median(g)).sum(-1),
    "leave-one-out": lambda g: rel_entr(g, others(g)).sum(-1),
    "mmd": lambda g: ((g - others(g)) ** 2).sum(-1),
    "hellinger": lambda g: ((np.sqrt(g) - np.sqrt(others(g))) ** 2).sum(-1),
    "nearest": lambda g: np.sort(squared_distances(g))[..., 1],
    "second nearest": lambda g: np.sort(squared_distances(g))[..., 2],
    "nearest JS": lambda g: np.sort(jensen_shannon(g))[..., 1],
    "medoid": from_the_medoid,
    "largest gap": lambda g: np.abs(g - np.median(g, -2, keepdims=True)).max(-1),
}
NAMES = ["mean", "median", "leave-one-out", "mmd"]


def chosen(name):
    """What `test=` takes."""
    return name if name in NAMES else lambda c: SCORES[name](c / c.sum(-1, keepdims=True))
