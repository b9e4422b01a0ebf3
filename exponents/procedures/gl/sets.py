"""The set of greatest score, in each of a batch of tables."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.compiled import compiled
from ..procedure import Verdicts
from . import swaps
from .depth_first import Stack, begin, proceed, score_of
from .statistic import POOLED, Terms, h

_SLICE = 10**7
"""The work of one compiled call, in sets × (symbols + 10). Ctrl-C is heard between calls."""


class Ranking(NamedTuple):
    best: Floats
    credit: Floats  # the chance that the target is named, with ties broken at random
    low: Floats  # the least score, or any that is more than `spread` below the best
    exhaustive: Bools
    named: Ints  # (tables, T), padded with −1; only filled in if there is no target
    singles: Floats  # (tables, M): the score of each row alone

    @classmethod
    def blank(cls, terms: Terms) -> "Ranking":
        B = len(terms.tables)
        named = np.empty((B, terms.setting.most), np.int64)
        return cls(np.empty(B), np.empty(B), np.zeros(B), np.ones(B, bool), named, terms.singles)

    def verdicts(self) -> Verdicts:
        silent = np.zeros(len(self.best), bool)
        return Verdicts(self.singles, self.named, self.credit, silent, self.exhaustive, self.named)


@compiled
def _rank_rows(tolerance: float, target: Ints, coin: float, found: Ranking) -> None:
    best, credit, low, _, named, singles = found
    B, M = singles.shape
    for b in range(B):
        top = singles[b, 0]
        bottom = singles[b, 0]
        ties = 0
        for j in range(1, M):
            top = max(top, singles[b, j])
            bottom = min(bottom, singles[b, j])
        for j in range(M):
            ties += singles[b, j] >= top - tolerance
        best[b] = top
        low[b] = bottom
        if len(target):
            credit[b] = (singles[b, target[0]] >= top - tolerance) / ties
            continue
        credit[b] = 0
        turn = int(coin * ties)
        for j in range(M):
            if turn >= 0 and singles[b, j] >= top - tolerance:
                named[b, 0] = j
                turn = turn - 1


def best_rows(terms: Terms, target: Ints, coin: float) -> Ranking:
    """For one outlier. The uniform number `coin` chooses among tied rows."""
    found = Ranking.blank(terms)
    _rank_rows(terms.setting.tolerance, target, coin, found)
    return found


@compiled
def _score_sets(terms: Terms, rows: Ints, scores: Floats) -> None:
    tables, wholes, own, _, test = terms
    B, _, K = tables.shape
    inside = np.empty((1, K), np.int64)
    for b in range(B):
        whole = wholes[b : b + 1]
        own_inside = 0.0
        inside[:] = 0
        for j in rows[b]:
            own_inside += own[b, j]
            for y in range(K):
                inside[0, y] += tables[b, j, y]
        scores[b] = score_of(own_inside, inside, 0, whole, h(whole, 0), test)


def set_scores(terms: Terms, rows: Ints) -> Floats:
    """The score of one set in each table: the same for all, or each one's own."""
    scores = np.empty(len(terms.tables))
    _score_sets(terms, rows + np.zeros((len(scores), 1), np.int64), scores)
    return scores


@compiled
def _search_tables(
    terms: Terms, stack: Stack, sign: int, enough: Floats, coin: float, budget: int, fuel: int,
    barred: Ints, caps: Floats, b: int, best: Floats, ties: Ints, exhaustive: Bools, named: Ints,
) -> int:  # fmt: skip
    """Search the tables from b on, until `fuel` sets are tried. Return the table to go on from."""
    while b < len(best) and fuel > 0:
        if best[b] <= enough[b]:
            if stack.state[0].depth < 0:
                begin(terms, b, stack, sign, best[b], coin, caps[b])
                stack.barred[:] = False
                for j in barred[b]:
                    stack.barred[j] = True
            state = stack.state[0]
            left = budget + terms.setting.most - state.tried
            tried = proceed(terms, b, stack, sign, enough[b], min(fuel, left), named[b])
            fuel -= tried + len(stack.order)
            if state.depth >= 0 and tried < left:
                continue
            best[b] = state.best
            ties[b] = state.ties
            exhaustive[b] &= state.depth < 0
            state.depth = -1
        b += 1
    return b


def _search(
    terms: Terms, budget: int, coin: float, exhaustive: Bools, sign: int, best: Floats,
    enough: Floats, named: Ints, barred: Ints | None = None, caps: Floats | None = None,
) -> Ints:  # fmt: skip
    """Raise `best` to the greatest sign × score, or above `enough`, and count its ties."""
    B, M, K = terms.tables.shape
    b = 0
    ties = np.zeros(B, np.int64)
    stack = Stack.empty(M, K, terms.setting.most)
    fuel = _SLICE // (K + 10) + 1
    results = (best, ties, exhaustive, named)
    barred = np.empty((B, 0), np.int64) if barred is None else barred
    caps = np.empty((B, 0)) if caps is None else caps
    while b < B:
        b = _search_tables(
            terms, stack, sign, enough, coin, budget, fuel, barred, caps, b, *results
        )
    return ties


def members(named: Ints, M: int) -> Bools:
    """Whether each row is in each table's set, which is padded with −1."""
    inside = np.zeros((len(named), M + 1), bool)
    np.put_along_axis(inside, named, True, 1)
    return inside[:, :M]


def _search_nearby(
    terms: Terms, budget: int, coin: float, start: Ints, enough: Floats, reach: float
) -> tuple[Floats, Ints, Bools, Ints]:
    """Improve on the sets `start`, and search with caps that are tight about the results."""
    inside = swaps.concentrated(terms, members(start, terms.tables.shape[1]))
    named = inside.nonzero()[1].reshape(start.shape).copy()
    best = set_scores(terms, named)
    done = np.ones(len(start), bool)
    caps = np.zeros(inside.shape)
    live = np.flatnonzero(best <= enough)
    caps[live] = swaps.caps(terms.take(live), inside[live], best[live], reach)
    ties = _search(terms, budget, coin, done, 1, best, enough, named, None, caps)
    return best, named, done & ((reach == 1) | (best > enough)), ties


def _best(terms: Terms, budget: int, coin: float, found: Ranking, enough: Floats) -> Ints:
    """Fill in the best sets, and count their ties.

    A search that proves long starts again about its best set. If it is still long, the likeliest
    swaps are tried first. A simulation's trials, which have `enough`, go no further than that.
    """
    _, M, K = terms.tables.shape
    test = terms.setting
    brief = 2 * M + 10 * test.most
    stages = []
    bounded = test.typical == POOLED != test.outliers and test.most * M * K < swaps.MOST_CELLS
    if bounded and budget > 200 * brief:
        stages = [(budget // 200, 1), (budget // 200, 0.25)]
        if np.isinf(enough).all():
            stages.append((budget, 1))
    first = brief if stages else budget
    ties = _search(terms, first, coin, found.exhaustive, 1, found.best, enough, found.named)
    for sets, reach in stages:
        if len(long := np.flatnonzero(~found.exhaustive)):
            again = _search_nearby(
                terms.take(long), sets, coin, found.named[long], enough[long], reach
            )
            found.best[long], found.named[long], found.exhaustive[long], ties[long] = again
    return ties


def have_a_second(terms: Terms, found: Ranking, scores: Floats, budget: int) -> Bools:
    """Whether a set besides the best that was `found` reaches each table's score."""
    if terms.setting.most == 1:
        return (terms.singles >= scores[:, None] - terms.setting.tolerance).sum(1) > 1
    spare = found.named.copy()
    return (
        _search(terms, budget, 0.0, found.exhaustive, 1, scores + 0, scores, spare, found.named) > 0
    )


def best_sets(
    terms: Terms, target: Ints, coin: float, spread: float, budget: int, credit_only: bool
) -> Ranking:
    """For several outliers, the best of which need not be the best rows."""
    B = len(terms.tables)
    slack = terms.setting.tolerance
    found = Ranking.blank(terms)
    search = partial(_search, terms, budget, coin, found.exhaustive)
    aims = set_scores(terms, target) if len(target) else np.full(B, -np.inf)
    found.best[:] = aims
    beaten = aims + slack if credit_only and len(target) else np.full(B, np.inf)
    found.named[:] = np.append(target, np.full(terms.setting.most - len(target), -1))
    ties = _best(terms, budget, coin, found, beaten)
    found.credit[:] = (aims >= found.best - slack) / np.maximum(ties, 1)
    if spread < np.inf:
        # With the typical side pooled no set scores below 0, which often settles the spread.
        settled = (found.best <= spread) & (terms.setting.typical == POOLED)
        deepest = np.where(settled, 0, -np.inf)
        search(-1, deepest, np.where(settled, -1, spread - found.best), found.named.copy())
        found.low[:] = -deepest
    return found
