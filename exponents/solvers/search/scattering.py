"""Random errors: rays in random directions, and the best error of each kind that they meet.

No direction is aimed. But a test's cheapest error seldom moves every count, and often takes one
symbol away from several rows. So a direction moves a random block of cells and symbols, of any
size, and some rays keep to a random face.
"""

from dataclasses import replace

import numpy as np

from ...core.arrays import Bools, Floats, Ints, blocks, ranks
from .candidates import Candidates, Margin, dot, margins_at
from .rays import Rays

_ON_ANOTHER_FACE = 0.3  # the share of the rays
_IN_UNISON = 0.25  # the share whose cells all move alike
_ROUGHLY = 0.05  # of a ray's length: its cost is then known to 10%, which is enough to rank it


def _random_subsets(count: int, N: int, rng: np.random.Generator) -> Bools:
    """N subsets of so many things, none of them empty. Their sizes are about log-uniform."""
    luck = rng.random((count, N))
    shares = 2.0 * count ** -rng.uniform(0, 1.5, N)
    return (luck < shares) | (luck == luck.min(0))


def random_blocks(shape: tuple[int, ...], rng: np.random.Generator) -> Bools:
    """For each candidate, the entries of some cells at some symbols."""
    C, K, N = shape
    return _random_subsets(C, N, rng)[:, None] & _random_subsets(K, N, rng)


def _random_faces(tables: Candidates, share: float, rng: np.random.Generator) -> Bools:
    """Their own faces; but in a share of them, one symbol leaves some cells, or comes back."""
    C, K, N = tables.roots.shape
    # Rare symbols are the likeliest to be absent, so the rank is about log-uniform.
    by_rarity = np.argsort(np.einsum("cn,ckn->kn", tables.sizes, tables.sources), axis=0)
    symbols = by_rarity[((K + 1) ** rng.random(N) - 1).astype(int), np.arange(N)]
    cells = rng.random((C, 1, N)) < 1.2 * rng.random(N)  # all of them, one time in six at least
    flipped = cells & (np.arange(K)[:, None] == symbols) & (rng.random(N) < share)
    faces = ((tables.roots > 0) ^ flipped) & (tables.sources > 0)
    return np.where(faces.any(1, keepdims=True), faces, tables.roots > 0)


def _in_random_orders(tables: Candidates, rng: np.random.Generator) -> Candidates:
    """But an error keeps the order of its rows."""
    is_new = tables.cost == np.inf
    shuffles = np.where(is_new, rng.integers(2**31, size=len(tables)), tables.shuffles)
    return replace(tables, shuffles=shuffles)


def _at_origins(tables: Candidates, margin: Margin, rng: np.random.Generator) -> Candidates:
    """The cheapest table of a face may err by itself, and that takes only one call to see."""
    origins = tables.origins(_random_faces(tables, 1.0, rng))
    errs = np.flatnonzero(margins_at(margin, origins, tables.sizes, tables.shuffles) >= 0)
    return tables.take(errs).erring_at(origins.take(errs, -1), np.ones(len(errs), bool))


def _on_rays(
    tables: Candidates, reach: Floats, margin: Margin, rng: np.random.Generator
) -> Candidates:
    shape = tables.roots.shape
    N = len(tables)
    origins = tables.origins(_random_faces(tables, _ON_ANOTHER_FACE, rng))
    scale = tables.scale(origins)
    own = np.where((scale > 0) & (tables.roots > 0), (tables.roots - origins) / scale, 0)

    kicks = rng.standard_normal(shape)
    kicks = np.where(rng.random(N) < _IN_UNISON, kicks[:1], kicks)
    kicks *= random_blocks(shape, rng) * (scale > 0)
    kicks -= origins * (origins * kicks).sum(1, keepdims=True)  # that part would change no type
    kicks /= np.sqrt(dot(kicks, kicks))
    z = own / np.sqrt(dot(own, own) + 1e-300) + rng.uniform(0.2, 1.2, N) * np.nan_to_num(kicks)
    z = np.nan_to_num(z * reach / np.sqrt(dot(z, z)))

    rays = Rays(tables, origins, scale, z)
    errors = rays.errors_at(rays.crossings(margin, 0, 1, _ROUGHLY))
    return errors.where(errors.cost < np.inf)


def scattered(
    tables: Candidates, count: int, reach: Floats, margin: Margin, rng: np.random.Generator
) -> Candidates:
    """The errors on so many rays about each table, out to a ‖z‖ of `reach` at its point; and at
    the origins of as many faces. A ray about an error leans towards it."""
    copies = np.arange(len(tables)).repeat(count)
    found = [tables.take(copies[:0])]
    for block in blocks(len(copies), tables.roots[..., 0].size):
        part = _in_random_orders(tables.take(copies[block]), rng)
        found += [_at_origins(part, margin, rng), _on_rays(part, reach[part.points], margin, rng)]
    return Candidates.join(found)


def along_axes(tables: Candidates, reach: Floats, margin: Margin) -> Candidates:
    """The errors in which one typical row has more or less of one symbol.

    Each symbol may have a minimum of its own, and among many symbols random rays would miss some.
    """
    C, K, points = tables.roots.shape
    found = [tables.take(np.arange(0))]
    for block in blocks(2 * K * points, C * K):
        places, symbols, signs = np.unravel_index(block, (points, K, 2))
        part = tables.take(places)
        first_typical = (part.sources == part.sources[-1]).all(1).argmax(0)
        z = np.zeros(part.roots.shape)
        z[first_typical, symbols, np.arange(len(block))] = (2 * signs - 1) * reach[part.points]
        rays = Rays(part, part.roots, part.scale(part.roots), z)
        errors = rays.errors_at(rays.crossings(margin, 0, 1, _ROUGHLY / 5))
        found.append(errors.where(errors.cost < np.inf))
    return Candidates.join(found)


def into_islands(errors: Candidates, islands: Ints, most: int, members: int) -> Candidates:
    """The cheapest members of the best islands at each point, with each island's side by side.

    An island that has too few members repeats them.
    """
    _, islands, sizes = np.unique(
        errors.points * (islands.max(initial=0) + 1) + islands,
        return_inverse=True,
        return_counts=True,
    )
    order = np.lexsort((errors.cost, islands))
    starts = sizes.cumsum() - sizes
    heads = order[starts]
    chosen = ranks(errors.points[heads], errors.cost[heads]) < most
    places = starts[chosen, None] + np.arange(members) % sizes[chosen, None]
    return errors.take(order[places.ravel()])


def kinds(errors: Candidates, before: Floats) -> Ints:
    """A number for the greatest move from the roots `before`: its cell's kind, symbol and sign.

    Keeping the best of each kind is the MAP-Elites of Mouret and Clune (arXiv:1504.04909). It saves
    a narrow basin from being crowded out by a wide one.
    """
    _, K, N = errors.roots.shape
    moves = (errors.roots - before) * np.sqrt(errors.sizes)[:, None]
    cells, symbols = np.divmod(np.abs(moves).reshape(-1, N).argmax(0), K)
    each = np.arange(N)
    is_typical = (errors.sources[cells, :, each] == errors.sources[-1].T).all(1)
    is_one_row = errors.sizes[cells, each] == 1
    rises = moves[cells, symbols, each] > 0
    return np.ravel_multi_index((is_typical, is_one_row, rises, symbols), (2, 2, 2, K))
