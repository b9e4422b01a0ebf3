"""The local minima of the cost of an error, from many starts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Batch, Bools, Floats, Ints, blocks, ranks
from ...core.entropy import midpoint
from .descent import descend
from .rays import Lead, Rays, advance
from .starts import MISSED, MOVED, NAMED, aimed, neighbours, starts

LIMIT = 2**40
"""A length that stands for infinity."""

_MOST_HOPS = 10  # from face to face; it takes 2 or 3

_EFFORT = 2e6
"""The counts that one round of one point may score, give or take: some 30 ms."""


class Search(NamedTuple):
    """What is searched, and how finely."""

    lead: Lead
    split: bool  # whether it can pay to move only a part of the rest
    rows: int  # that one score is computed from
    n: float  # errors within `SLACK` of the cheapest are kept too
    ties_err: bool = True


SLACK = 12
"""In nats. An error that costs this much more has less than 1e-5 of the probability."""


@dataclass
class Errors(Batch):
    """Errors, the cheapest first."""

    owners: Ints  # (B,)
    sizes: Floats  # (C, B)
    types: Floats  # (C, K, B)
    cost: Floats  # (B,)


def _ties(sizes: Floats, sources: Floats) -> Errors:
    """Any test that treats the rows alike errs when two have one type, and that costs 2B."""
    types = sources.copy()
    cost, types[[MISSED, NAMED]] = midpoint(sources[MISSED], sources[NAMED], axis=0)
    return Errors(np.arange(len(cost)), sizes, types, cost)


def _least(rays: Rays, ceiling: Floats) -> Floats:
    """For each ray, the least cost at its point."""
    least = ceiling.copy()
    np.minimum.at(least, rays.owners, rays.cost)
    return least[rays.owners]


def _scan(rays: Rays, search: Search, ceiling: Floats) -> Rays:
    """The rays that meet an error at a cost not far above `ceiling`, each moved to the first."""
    budget = 3 * np.minimum(ceiling, 30) + SLACK / search.n
    floors = rays.F(rays.along(np.zeros((1, len(rays)))))[0]
    rays = rays.take(np.flatnonzero(floors <= budget[rays.owners] / 2 + SLACK / search.n))
    # A user's test may jump at some count and back, so at a finite length the steps are short.
    steps = np.linspace(0, 1, 12 if search.n > 1e7 else 48)[:, None]
    found = [rays.take(np.arange(0))]
    for block in blocks(len(rays), rays.z[..., 0].size * len(steps) // 16 + 1):
        part = rays.take(block)
        length = np.sqrt(np.einsum("ckb,ckb->b", part.z, part.z))
        advance(part, search.lead, steps * np.fmin(np.sqrt(3 * budget[part.owners]) / length, 3), 2)
        found.append(part.take(np.flatnonzero(part.cost < np.inf)))
    return Rays.join(found)


def _repeats(rays: Rays, distance: Floats) -> Bools:
    """Whether each ray is within `distance` of the next cheaper one of its point."""
    order = np.lexsort((rays.cost, rays.sizes[MOVED], rays.owners))
    roots = (np.abs(rays.origin + rays.scale * rays.z))[..., order]
    roots *= 2 * np.sqrt(rays.sizes[:, None, order] / (roots**2).sum(1, keepdims=True))
    repeats = np.zeros(len(rays), bool)
    repeats[order[1:]] = (np.diff(roots) ** 2).sum((0, 1)) < distance[order[1:]] ** 2
    repeats[order[1:]] &= np.diff(rays.owners[order]) == 0
    return repeats


def _descents(rays: Rays, search: Search, ceiling: Floats) -> Rays:
    """The minima to which the most promising rays lead. At each point an error costs `ceiling`."""
    (C, K, _), slack = rays.z.shape, SLACK / search.n

    def hopeful(rays: Rays, turn: int) -> Bools:
        """The allowance above the best cost shrinks, as does what a ray may yet gain."""
        allowance = 1 + 2 * 0.7**turn + 0.3 / (turn + 1)
        close = rays.cost <= _least(rays, ceiling) * allowance + slack
        return close & ~_repeats(rays, 0.02 * np.sqrt(rays.cost))

    rays = _scan(rays, search, ceiling)
    width = np.clip(_EFFORT / (search.rows * K * 2 * C * K), 12, 100)
    rays = rays.take(np.flatnonzero((ranks(rays.owners, rays.cost) < width) & hopeful(rays, 0)))
    if len(rays):
        # Differences over half a standard deviation also feel a jump, and a centre for sampling
        # needs far fewer digits than an exponent.
        deviation = 1 / np.sqrt(search.n)
        descend(rays, search.lead, deviation / 2, max(1e-7, deviation / 100), hopeful)
        advance(rays, search.lead, np.array([[0], [1 - 1e-4], [1]]).repeat(len(rays), 1), 2)
    return rays


def local_minima(sizes: Floats, sources: Floats, search: Search) -> Errors:
    """Errors of P points, from the sizes (C, P) and sources (C, K, P) that `cells` gives."""
    most = max(int(_EFFORT / (30 * search.rows * sources.shape[1])), 10)
    found = [_ties(sizes, sources)]
    if not search.ties_err:
        found[0].cost.fill(np.inf)
    ceiling, rays = found[0].cost.copy(), starts(sizes, sources, search.split, most)
    for turn in range(_MOST_HOPS):
        if not len(rays):
            break
        rays = _descents(rays, search, ceiling)
        found.append(Errors(rays.owners, rays.sizes, rays.point, rays.cost))
        gained = rays.cost < ceiling[rays.owners] * (1 - 1e-6 if turn else 1.1)
        np.minimum.at(ceiling, rays.owners, rays.cost)
        best = rays.take(np.flatnonzero(gained & (ranks(rays.owners, rays.cost) == 0)))
        rays = neighbours(best, most) if len(best) else best
    errors = Errors.join(found)
    order = np.argsort(errors.cost, kind="stable")
    return errors.take(order[errors.cost[order] < np.inf])


def in_one_basin(errors: Errors, sources: Floats, search: Search) -> Bools:
    """Whether each error of one point leads down to the first, over no ridge of a nat or more.

    The way from an error that splits the rest to one that splits it otherwise is not tried.
    """
    B, shares = len(errors.cost), np.array([0.1, 0.4, 0.7])[:, None, None, None]
    roots, sources = np.sqrt(errors.types), sources.repeat(B, -1)
    aims = (roots + shares * (roots[..., :1] - roots)) ** 2
    faces = np.broadcast_to(sources, aims.shape)
    rays = aimed(np.arange(B), np.array([errors.sizes] * len(aims)), sources, aims, faces)
    advance(rays, search.lead, np.linspace(0, 1.5, 7)[:, None].repeat(len(rays), 1), 2)
    ridges = errors.cost.copy()
    np.maximum.at(ridges, rays.owners, rays.cost)
    return (ridges < errors.cost + 1 / search.n) & (errors.sizes == errors.sizes[:, :1]).all(0)
