"""Exact sums over types.

Sequences with one law are exchangeable, so only multisets of their types are visited. The tables
are built a row at a time, from the likeliest types on, and a branch is left once all its tables
together are negligible.
"""

from collections.abc import Iterator
from itertools import permutations
from math import factorial, lgamma
from typing import NamedTuple

import numpy as np

from ..classical import bhattacharyya
from ..core.arrays import Floats, Ints
from ..core.method_of_types import every_type, log_choose, log_types
from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.sums import Sums
from .experiment import Experiment

MOST_TABLES = 2e9
"""They take some minutes."""

_NEGLIGIBLE = 1e-12  # of the answer
_QUICK_WORK = 2e7  # tables × work: about the tenth of a second that sampling takes
_MOST_ROWS = 200  # of one law; each is a level of recursion
_COUNTS_AT_ONCE = 2**18  # 2 MB, which stays in the processor's cache


def _exchangeable_rows(experiment: Experiment) -> list[tuple[Floats, Ints]]:
    """The laws, each with the rows that follow it and that the test treats alike."""
    model, truth, typical = experiment.model, experiment.truth, experiment.typical
    if not model.distinct:
        return [(model.mu, truth), (model.pi, typical)]
    groups = list(zip(experiment.outlier_laws, truth[:, None], strict=True))
    if experiment.hints.treats_rows_alike:
        return [*groups, (model.pi, typical)]
    return groups + [(model.pi, row) for row in typical[:, None]]


def _log_tables(experiment: Experiment) -> float:
    """The log of the number of tables to visit, or infinity if the types are too many to list."""
    log_count = lgamma(experiment.model.M + 1) if experiment.hints.depends_on_order else 0.0
    for law, rows in _exchangeable_rows(experiment):
        if log_types(law, experiment.n) == np.inf or len(rows) > _MOST_ROWS:
            return np.inf
        types = round(np.exp(log_types(law, experiment.n)))
        log_count += log_choose(types + len(rows) - 1, len(rows))
    return log_count


def is_quick(experiment: Experiment) -> bool:
    if experiment.hints.approximate:  # then the test itself is too slow for so many tables
        return False
    return _log_tables(experiment) < np.log(_QUICK_WORK / experiment.work)


class _Row(NamedTuple):
    """A row to be filled in."""

    number: int
    place: int  # among the rows that are exchangeable with it
    types: Ints  # their counts, the likeliest first
    logs: Floats


class _Partial(NamedTuple):
    """Tables whose first rows are filled in."""

    tables: Ints
    logs: Floats  # the log-probability of those rows
    log_orders: Floats  # the log of the number of their rearrangements
    last_type: Ints  # of the last row filled in
    repeats: Ints  # how many exchangeable rows have that type


def _with_row(partial: _Partial, row: _Row, least_log: float) -> Iterator[_Partial]:
    """Give the row each type that keeps the log-probability above `least_log`."""
    # Exchangeable rows take their types in order, so that each multiset comes up once.
    first = partial.last_type if row.place else np.zeros_like(partial.last_type)
    end = np.searchsorted(-row.logs, partial.logs - least_log, side="right")
    children = np.maximum(end - first, 0)
    starts = np.cumsum(children) - children

    batch = _COUNTS_AT_ONCE // partial.tables[0].size + 1
    cuts = np.flatnonzero(np.diff(starts // batch)) + 1
    for parents in np.split(np.arange(len(children)), cuts):
        parent = np.repeat(parents, children[parents])
        if not len(parent):
            continue
        offset = np.arange(len(parent)) + starts[parents[0]] - starts[parent]
        chosen = first[parent] + offset
        repeats = np.ones_like(chosen)
        if row.place:
            repeats += np.where(offset == 0, partial.repeats[parent], 0)
        tables = partial.tables.take(parent, 0)
        tables[:, row.number] = row.types.take(chosen, 0)
        logs = partial.logs[parent] + row.logs[chosen]
        log_orders = partial.log_orders[parent] + np.log((row.place + 1) / repeats)
        yield _Partial(tables, logs, log_orders, chosen, repeats)


def _tables(experiment: Experiment, log_neglected: float) -> Iterator[_Partial]:
    """Batches of whole tables. Those left out have at most the chance exp(`log_neglected`)."""
    rows = []
    for law, indices in _exchangeable_rows(experiment):
        types, logs = every_type(law, experiment.n)
        rows += [_Row(index, place, types, logs) for place, index in enumerate(indices)]
    least_log = log_neglected - sum(np.log(len(row.logs)) for row in rows)

    def complete(partial: _Partial, rows: list[_Row]) -> Iterator[_Partial]:
        if not rows:
            yield partial
            return
        best_to_come = sum(row.logs[0] for row in rows[1:])
        for longer in _with_row(partial, rows[0], least_log - best_to_come):
            yield from complete(longer, rows[1:])

    empty = np.zeros((1, experiment.model.M, len(experiment.model.pi)), np.int64)
    none = np.zeros(1, np.int64)
    return complete(_Partial(empty, np.zeros(1), np.zeros(1), none, none), rows)


def _mistakes(experiment: Experiment, tables: Ints) -> Floats:
    """With nothing approximated, and nothing left to a random shuffle."""
    hints, M = experiment.hints, experiment.model.M
    test = experiment.test if hints.approximate else experiment.prepared_test
    if not hints.depends_on_order:
        return experiment.mistakes_of(test, tables, experiment.truth)
    total = np.zeros(len(tables))
    for order in map(np.array, permutations(range(M))):
        truth = np.flatnonzero(np.isin(order, experiment.truth))
        total += experiment.mistakes_of(experiment.test, tables[:, order], truth)
    return total / factorial(M)


def _log_sum(experiment: Experiment, log_guess: float) -> float:
    sums = Sums()
    for batch in with_progress(_tables(experiment, log_guess + np.log(_NEGLIGIBLE)), "exact"):
        mistakes = _mistakes(experiment, batch.tables)
        wrong = np.flatnonzero(mistakes)
        logs = batch.logs[wrong] + batch.log_orders[wrong] + np.log(mistakes[wrong])
        sums = sums.plus(Sums.of_logs(len(mistakes), logs))
    return sums.log_sum


def exact(experiment: Experiment) -> Probability:
    if _log_tables(experiment) > np.log(MOST_TABLES):
        raise ValueError(
            f"an exact sum at n = {experiment.n} has more than {MOST_TABLES:.0e} tables of "
            "counts; use method='auto' or 'importance'"
        )
    # What is negligible depends on the answer. The first guess is from the GL exponent of close
    # laws, less 10 nats for the factor before it. A smaller sum is done again, with less left out.
    model = experiment.model
    exponent = 2 * np.min(bhattacharyya(model.mu, model.pi)) * (model.M - 2) / model.M
    log_guess = -experiment.n * exponent - 10
    log_sum = _log_sum(experiment, log_guess)
    if log_sum < log_guess:
        log_sum = _log_sum(experiment, log_sum)
    return Probability(min(log_sum, 0))
