"""Exact sums over types.

Sequences with one law are exchangeable, so only multisets of their types are visited. Tables
whose total probability is below 1e-12 of the answer are skipped.
"""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.method_of_types import every_type, log_choose, log_types
from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.sums import Sums
from .experiment import Experiment

MOST_TABLES = 2e9
_BATCH = 2**15


def _classes(experiment: Experiment) -> list[tuple[Floats, Ints]]:
    """The laws, each with the rows that follow it and that the test treats alike."""
    model, truth, typical = experiment.model, experiment.truth, experiment.typical
    if not model.distinct:
        return [(model.mu, truth), (model.pi, typical)]
    outliers = list(zip(experiment.outlier_laws, truth[:, None], strict=True))
    return outliers + [
        (model.pi, rows)
        for rows in ([typical] if experiment.test.treats_rows_alike else typical[:, None])
    ]


def log_tables(experiment: Experiment) -> float:
    """The log of the number of tables to visit, or infinity if the types are too many to list."""
    total = 0.0
    for law, rows in _classes(experiment):
        if log_types(law, experiment.n) == np.inf or len(rows) > 200:
            return np.inf
        types = round(np.exp(log_types(law, experiment.n)))
        total += log_choose(types + len(rows) - 1, len(rows))
    return total


def _tables(experiment: Experiment, log_neglected: float) -> Iterator[tuple[Ints, Floats]]:
    """Batches of tables, with the log-probability of each and of its rearrangements."""
    levels = []  # a row, its place in its class, and the types of the class
    for law, rows in _classes(experiment):
        types = every_type(law, experiment.n)
        levels += [(row, place, *types) for place, row in enumerate(rows)]
    floor = log_neglected - sum(np.log(len(logs)) for *_, logs in levels)
    likeliest = np.cumsum([0] + [logs[0] for *_, logs in levels[:0:-1]])[::-1]

    def extend(
        level: int, tables: Ints, logs: Floats, log_ways: Floats, last: Ints, repeats: Ints
    ) -> Iterator[tuple[Ints, Floats]]:
        if level == len(levels):
            yield tables, logs + log_ways
            return
        row, place, counts, type_logs = levels[level]
        first = last * (place > 0)  # within a class, the types come in order
        ends = np.searchsorted(-type_logs, logs + likeliest[level] - floor, side="right")
        sizes = np.maximum(ends - first, 0)
        starts = np.cumsum(sizes) - sizes
        cuts = np.flatnonzero(np.diff(starts // (8 * _BATCH // experiment.cells + 1))) + 1
        for parents in np.split(np.arange(len(sizes)), cuts):
            parent = np.repeat(parents, sizes[parents])
            if not len(parent):
                continue
            step = np.arange(len(parent)) + (starts[parents[0]] - starts[parent])
            chosen = first[parent] + step
            run = (step == 0) * (place > 0) * repeats[parent] + 1
            children = tables.take(parent, 0)
            children[:, row] = counts.take(chosen, 0)
            ways = log_ways[parent] + np.log((place + 1) / run)
            yield from extend(
                level + 1, children, logs[parent] + type_logs[chosen], ways, chosen, run
            )

    empty = np.zeros((1, experiment.model.M, len(experiment.model.pi)), np.int64)
    return extend(0, empty, np.zeros(1), np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64))


def exact(experiment: Experiment, log_guess: float) -> Probability:
    """The probability. If it is below the guess, the sum is done again with less left out."""
    if log_tables(experiment) > np.log(MOST_TABLES):
        raise ValueError(
            f"an exact sum at n = {experiment.n} has more than {MOST_TABLES:.0e} tables of "
            "counts; use method='auto' or 'importance'"
        )
    sums = Sums()
    for tables, logs in with_progress(_tables(experiment, log_guess + np.log(1e-12)), "exact"):
        mistakes = experiment.mistakes(tables)
        wrong = np.flatnonzero(mistakes)
        sums = sums.plus(Sums.of_logs(len(tables), logs[wrong] + np.log(mistakes[wrong])))
    if sums.log_sum < log_guess:
        return exact(experiment, sums.log_sum)
    return Probability(min(sums.log_sum, 0))
