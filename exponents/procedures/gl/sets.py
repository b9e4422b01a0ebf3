"""The set of greatest score, in each of a batch of tables: the GL test for several outliers."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.compiled import compiled
from ...core.method_of_types import log_choose
from ..verdicts import members
from . import swaps
from .depth_first import Stack, begin, caps_of, proceed
from .ranking import Ranking
from .statistic import POOLED, Terms, set_scores

MOST_TABLE_WORK = 10**8
"""The work allowed on the sets of one table, which takes about a second."""

_WORK_PER_CALL = 10**7  # of one compiled call; Ctrl-C is heard between calls


def _sets_within(work: int, terms: Terms) -> int:
    """Scoring a set takes one step for each symbol, and about ten more."""
    return work // (terms.tables.shape[2] + 10)


class _Progress(NamedTuple):
    """A search of each table for its set of greatest sign × score."""

    best: Floats  # so far; sets below it do not count
    enough: Floats  # the search ends at any score above this
    named: Ints  # a set that has the best score
    exhaustive: Bools
    ties: Ints  # the number of sets that were found to have it

    @classmethod
    def start(cls, best: Floats, enough: Floats, named: Ints, exhaustive: Bools) -> "_Progress":
        return cls(best, enough, named, exhaustive, np.zeros(len(best), np.int64))


def _most_steps(first: int, terms: Terms, *_: object) -> float:
    """If no branch is left early."""
    B, M, K = terms.tables.shape
    return B * (K + 10) * np.exp(min(log_choose(M, terms.setting.most), 50))


@compiled(_most_steps)
def _search_from(
    first: int, terms: Terms, progress: _Progress, stack: Stack, sign: int, coin: float,
    barred: Ints, orders: Ints, caps: Floats, sets_per_table: int, sets_per_call: int,
) -> int:  # fmt: skip
    """Search the tables from the `first` on, for a while. Return the table to go on from."""
    best, enough, named, exhaustive, ties = progress
    b = first
    while b < len(best) and sets_per_call > 0:
        if best[b] > enough[b]:
            b += 1
            continue
        state = stack.state[0]
        if state.depth < 0:  # no search was paused
            begin(stack, b, orders, caps, terms.setting, best[b], coin)
            for i in range(barred.shape[1]):
                stack.barred[barred[b, i]] = True
        allowed = sets_per_table + terms.setting.most - state.tried
        tried = proceed(terms, b, stack, sign, enough[b], min(sets_per_call, allowed), named[b])
        sets_per_call -= tried + len(stack.order)
        paused = state.depth >= 0 and tried < allowed
        if not paused:
            best[b] = state.best
            ties[b] = state.ties
            exhaustive[b] &= state.depth < 0
            state.depth = -1
            b += 1
    return b


def _search(
    terms: Terms,
    progress: _Progress,
    most_sets: int,
    coin: float = 0.0,
    *,
    sign: int = 1,
    barred: Ints | None = None,
    caps: Floats | None = None,
) -> None:
    """Search each table depth first. Its `barred` set does not count. See `caps_of` for `caps`."""
    B, M, K = terms.tables.shape
    stack = Stack.empty(M, K, terms.setting.most)
    barred = np.empty((B, 0), np.int64) if barred is None else barred
    caps = caps_of(terms, sign) if caps is None else caps
    orders = np.argsort(-(caps + 1e-14 * sign * terms.singles))
    per_call = _sets_within(_WORK_PER_CALL, terms) + 1
    b = 0
    while b < B:
        b = _search_from(
            b, terms, progress, stack, sign, coin, barred, orders, caps, most_sets, per_call
        )


def _search_about_the_best(
    terms: Terms, progress: _Progress, most_sets: int, coin: float, caution: float
) -> None:
    """Search the unfinished tables again, with the caps of `swaps` about their best sets."""
    unfinished = np.flatnonzero(~progress.exhaustive)
    if not len(unfinished):
        return
    terms = terms.take(unfinished)
    inside = swaps.concentrated(terms, members(progress.named[unfinished], terms.tables.shape[1]))
    named = inside.nonzero()[1].reshape(len(unfinished), -1).copy()
    best = set_scores(terms, named)
    again = _Progress.start(best, progress.enough[unfinished], named, np.ones(len(best), bool))

    caps = np.zeros(inside.shape)
    live = np.flatnonzero(best <= again.enough)
    caps[live] = swaps.caps(terms.take(live), inside[live], best[live], caution)
    _search(terms, again, most_sets, coin, caps=caps)
    if caution < 1:  # those caps prove nothing
        again.exhaustive[again.best <= again.enough] = False
    for field, found in zip(progress, again, strict=True):
        field[unfinished] = found


def _find_best(terms: Terms, progress: _Progress, most_sets: int, coin: float) -> None:
    """A search that proves long starts again about its best set, where tighter caps exist."""
    _, M, K = terms.tables.shape
    test = terms.setting
    brief = 2 * M + 10 * test.most  # enough where the outliers stand out
    short = most_sets // 200
    has_tight_caps = test.typical == POOLED and test.outliers != POOLED
    caps_are_quick = test.most * M * K < swaps.MOST_CAP_WORK and short > brief
    if not (has_tight_caps and caps_are_quick):
        _search(terms, progress, most_sets, coin)
        return

    _search(terms, progress, brief, coin)
    is_a_simulation = np.isfinite(progress.enough).any()
    if is_a_simulation:  # of its many trials most are settled by a short proof
        _search_about_the_best(terms, progress, short, coin, caution=1)
    _search_about_the_best(terms, progress, short, coin, caution=0.25)
    if not is_a_simulation:
        _search_about_the_best(terms, progress, most_sets, coin, caution=1)


def _concentrate_from_both_sides(terms: Terms, found: Ranking) -> None:
    """Improve the sets of unfinished searches. If nearly half of the rows are outliers, such a
    search may have taken the wrong side."""
    for b in np.flatnonzero(~found.exhaustive):
        table = terms.take(np.array([b]))
        inside = members(found.named[[b]], terms.tables.shape[1])
        for start in inside, ~inside:
            rows = np.flatnonzero(swaps.concentrated(table, start))
            score = set_scores(table, rows)[0]
            if score > found.best[b]:
                found.best[b] = score
                found.named[b] = -1
                found.named[b, : len(rows)] = rows


def _find_worst(terms: Terms, found: Ranking, gap: float, most_sets: int) -> None:
    # With the typical side pooled no set scores below 0, so often none can be `gap` below the best.
    settled = (found.best <= gap) & (terms.setting.typical == POOLED)
    negated = np.where(settled, 0, -np.inf)
    enough = np.where(settled, -1, gap - found.best)
    progress = _Progress.start(negated, enough, found.named.copy(), found.exhaustive)
    _search(terms, progress, most_sets, sign=-1)
    found.worst[:] = -negated


def best_sets(
    terms: Terms, target: Ints, coin: float, gap: float, most_sets: int | None, credit_only: bool
) -> Ranking:
    """See `GL.rank`. The best set need not be made of the best rows."""
    B = len(terms.tables)
    test = terms.setting
    allowed = most_sets or _sets_within(MOST_TABLE_WORK, terms)
    found = Ranking.blank(terms.singles, test.most)
    found.named[:] = np.append(target, np.full(test.most - len(target), -1))

    target_scores = set_scores(terms, target) if len(target) else np.full(B, -np.inf)
    found.best[:] = target_scores
    stops_once_beaten = credit_only and len(target) > 0
    enough = target_scores + test.tolerance if stops_once_beaten else np.full(B, np.inf)
    progress = _Progress.start(found.best, enough, found.named, found.exhaustive)
    _find_best(terms, progress, allowed, coin)
    target_is_best = target_scores >= found.best - test.tolerance
    found.credit[:] = target_is_best / np.maximum(progress.ties, 1)

    if gap < np.inf:
        _find_worst(terms, found, gap, allowed)
    is_a_full_search = not len(target) and most_sets is None
    if is_a_full_search and test.typical == POOLED:
        _concentrate_from_both_sides(terms, found)
    return found


def have_a_second(terms: Terms, found: Ranking, scores: Floats) -> Bools:
    """Whether a set besides the best that was `found` reaches each table's score."""
    if terms.setting.most == 1:
        return (terms.singles >= scores[:, None] - terms.setting.tolerance).sum(1) > 1
    progress = _Progress.start(scores.copy(), scores, found.named.copy(), found.exhaustive)
    _search(terms, progress, _sets_within(MOST_TABLE_WORK, terms), barred=found.named)
    return progress.ties > 0
