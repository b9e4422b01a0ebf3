"""Where the search starts: a ray for each way in which tests are known to err.

The cells are one missed outlier, one named sequence, the rest, a part of the rest that is moved
by itself, and then the other outliers. A test that sees the rest only by its mean needs no moved
part. A median is cheapest to shift by moving about half of the rest, and an extreme by one.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ...core.arrays import TINY, Floats, Ints
from ...core.entropy import log_ratio
from .rays import Rays

MISSED, NAMED, REST, MOVED = range(4)

_SCARCE = 0.02  # a type with less than this of a symbol's probability nearly lacks it


def cells(outliers: Floats, pi: Floats, M: Ints, T: int) -> tuple[Floats, Floats]:
    """The sizes and sources of P points. `outliers` is (T, K, P), the missed one first, or
    (1, K, P) if they are identical."""
    kept = outliers[1:] if len(outliers) == T else outliers
    sizes = np.full((MOVED + 1 + len(kept), len(M)), (T - 1) / max(len(kept), 1))
    sizes[[MISSED, NAMED]], sizes[REST], sizes[MOVED] = 1, M - T - 1, 0
    return sizes, np.array([outliers[0], pi, pi, pi, *kept])


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(1, keepdims=True)


def _splits(sizes: Floats) -> Iterator[Floats]:
    """The sizes with each number of moved sequences that could matter."""
    rest, outliers = sizes[REST], int(sizes[MOVED + 1 :, 0].sum()) + 1
    # Each outlier, and the named sequence, may count for either side of a median.
    offsets = np.unique(np.rint(np.linspace(-outliers / 2 - 0.6, outliers / 2 + 1, 5)))
    seen = [0 * rest, rest]
    for moved in [np.minimum(1, rest), *((rest // 2 + k).clip(0, rest) for k in offsets)]:
        if not any((moved == other).all() for other in seen):
            seen.append(moved)
            split = sizes.copy()
            split[REST], split[MOVED] = rest - moved, moved
            yield split


def _tilts(sizes: Floats, sources: Floats) -> Floats:
    """Types on the exponential path between μ and π: (starts, C, K, P)."""
    mu, pi, M = sources[MISSED], sources[NAMED], sizes.sum(0)
    towards_mu = log_ratio(mu, pi, mu - pi).clip(-10, 10)
    half, lean = 0.5 + 0 * M, 1 / M
    tilts = np.zeros((7, *sizes.shape))
    tilts[:, MISSED] = -half, lean - half, -half, -2 * half, 0 * M, 0 * M, half
    tilts[:, NAMED] = half, lean - half, -half, 0 * M, 2 * half, -2 * half, 0 * M
    tilts[1, REST] = lean * (sizes[MOVED] == 0)
    tilts[:2, MOVED] = np.array([-0.2 * lean, 2 * lean])
    weights = sources * np.exp(tilts[:, :, None] * towards_mu)
    return weights / weights.sum(2, keepdims=True)


def _symbols(sources: Floats, most: int) -> Floats:
    """Indicators (symbols, K, P) of all symbols, or of the most rare, common and telling ones."""
    mu, pi = sources[MISSED], sources[NAMED]
    keys = np.array([np.where(pi > 0, pi, 1), -pi, mu - pi, pi - mu, mu / (pi + TINY)])
    order = np.argsort(keys.argsort(1).argsort(1).min(0), axis=0, kind="stable")[:most]
    return 1.0 * (order[:, None] == np.arange(len(pi))[:, None])


def _aims(sizes: Floats, sources: Floats, most: int) -> Iterator[tuple[Floats, Floats]]:
    """Stacks of starts: the types at which they aim, and the faces that they keep to."""
    tilts, symbols = _tilts(sizes, sources), _symbols(sources, most)
    split = bool(sizes[MOVED].any())
    yield tilts[: 2 if split else None], np.ones(1)

    # One cell moves towards a symbol, or away from it, while the outlier stays or comes halfway.
    movers = [MOVED] if split else [MISSED, NAMED, REST]
    for cell, ends in product(movers, (symbols, 1 - symbols)):
        aims = sources[None].repeat(len(symbols), 0)
        aims[:, cell] = _normalised(sources[cell] * ends)
        yield aims, np.ones(1)
        if cell in (NAMED, MOVED):
            aims = aims.copy()
            gap = np.sqrt(sources[MISSED]) - np.sqrt(tilts[0, MISSED])
            chord = np.sqrt(aims[:, cell]) - np.sqrt(sources[cell])
            share = np.sqrt((gap**2).sum(0) / (chord**2).sum(1, keepdims=True))
            share *= 1 if cell == NAMED else 2 / sizes.sum(0)
            aims[:, [MISSED, NAMED]] = tilts[1, [MISSED, NAMED]]
            aims[:, cell] = (np.sqrt(sources[cell]) + np.fmin(share, 1) * chord) ** 2
            yield aims, np.ones(1)

    # A score may jump, even to infinity, where some cells lack a symbol.
    shared = np.ones(sources.shape)
    shared[[MISSED, NAMED]] = (sources[[MISSED, NAMED]] > 0).all(0)
    if (shared < (sources > 0)).any():
        yield tilts[:3], shared
    for lacking in list(product((0, 1), repeat=3))[1 - split :]:
        which = np.array([*lacking, split] + [lacking[MISSED]] * (len(sizes) - MOVED - 1))
        if not (split and which[REST]):
            yield tilts[1:2], 1 - which[:, None, None] * symbols[:, None]


def aimed(owners: Ints, sizes: Floats, sources: Floats, aims: Floats, faces: Floats) -> Rays:
    """The sound rays from `faces` to `aims`. Those and the sizes have a row a start."""
    C, K, P = sources.shape
    aims, faces = (_normalised(np.moveaxis(a, 0, 2).reshape(C, K, -1)) for a in (aims, faces))
    sizes, points = np.moveaxis(sizes, 0, 1).reshape(C, -1), np.arange(aims.shape[2]) % P
    origin = np.sqrt(faces)
    z = 2 * np.sqrt(sizes)[:, None] * (np.sqrt(aims) - origin)
    rays = Rays(
        owners[points], sizes, sources[..., points], origin, z, np.full(len(points), np.inf)
    )
    return rays.take(np.flatnonzero(np.isfinite(z).all((0, 1))))


def starts(sizes: Floats, sources: Floats, split: bool, most: int) -> Rays:
    """The rays of P points, from sizes (C, P) and sources (C, K, P). Each z ends at its aim.

    With `split`, some move a part of the rest. At `most` so many symbols get rays of their own.
    """
    found = []
    for parts in [sizes, *(_splits(sizes) if split else ())]:
        for aims, faces in _aims(parts, sources, most):
            aims, faces = np.broadcast_arrays(aims * faces, sources * faces)
            found.append((aims, faces, parts[None].repeat(len(aims), 0)))
    aims, faces, parts = (np.concatenate(part) for part in zip(*found, strict=True))
    return aimed(np.arange(sizes.shape[1]), parts, sources, aims, faces)


def neighbours(best: Rays, most: int) -> Rays:
    """Rays to the faces next to those that the errors `best` lie on, or nearly.

    Descent is slow to reach a face or to leave it, and cannot trade one face for another.
    """
    q, p = best.point, best.sources
    scarce, named = q < _SCARCE * p, (np.arange(len(q)) == NAMED)[:, None, None]
    flips = np.concatenate([0 * q[:1], _symbols(p, most)])[:, None] * named > 0
    lacking = np.concatenate([[scarce], (scarce & named) ^ flips])
    # A symbol that comes back to the named sequence is as much favoured there as any other.
    favour = np.where(named, np.nanmax(q / p, axis=1, keepdims=True), 0.3)
    aims = np.where(lacking, 0, np.where(scarce, favour * p, q))
    rays = aimed(best.owners, best.sizes[None].repeat(len(aims), 0), p, aims, p * ~lacking)
    on_a_face = (scarce.any(1) & (best.sizes > 0)).any(0)
    return rays.take(np.flatnonzero(np.isin(rays.owners, best.owners[on_a_face])))
