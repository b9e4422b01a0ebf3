"""Plain Monte Carlo: draw tables of counts from the hypothesis, and count the mistakes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...core.arrays import Ints
from ...core.probability import Probability
from ...core.sums import Sums
from ..experiment import Experiment
from ..running import PRECISION, Runner, Sampler
from .alias import aliases_pay, draw_tables

MOST_PLAIN_WORK = 4 * 10**8
"""For one estimate, unless its trials are given: a few seconds."""

_CHUNKS = 200  # into which that budget is cut. A pilot run is one of them.
_COUNTS_AT_ONCE = 2**17  # 1 MB, which stays in the processor's cache
_ERRORS_NEEDED = round(1 / PRECISION**2)  # k errors give a relative error of 1/√k


def tables(experiment: Experiment, trials: int, rng: np.random.Generator) -> Iterator[Ints]:
    """So many tables, in batches."""
    experiment.require_whole_tables()
    model, truth = experiment.model, experiment.truth
    laws = np.vstack([model.pi, experiment.outlier_laws if model.distinct else model.mu])
    law_of_row = np.zeros(model.M, np.int64)
    law_of_row[truth] = 1 + np.arange(len(truth)) if model.distinct else 1
    batch = _COUNTS_AT_ONCE // experiment.table_size + 1
    by_aliases = aliases_pay(laws, experiment.n, trials * model.M)
    for start in range(0, trials, batch):
        size = min(batch, trials - start)
        if by_aliases:
            yield draw_tables(laws, law_of_row, experiment.n, size, rng)
        else:
            yield rng.multinomial(experiment.n, laws[law_of_row], (size, model.M))


def sample(experiment: Experiment, trials: int, rng: np.random.Generator) -> Sums:
    total = squares = 0.0
    for batch in tables(experiment, trials, rng):
        mistakes = experiment.mistakes(batch)
        total += mistakes.sum()
        squares += np.einsum("i,i", mistakes, mistakes)
    return Sums(trials, np.log(total), np.log(squares)) if total else Sums(trials)


def most_trials(experiment: Experiment) -> int:
    return max(MOST_PLAIN_WORK // experiment.work, _CHUNKS)


def pilot_trials(experiment: Experiment) -> int:
    return int(np.clip(most_trials(experiment) // _CHUNKS, 50, 8 * _ERRORS_NEEDED))


def errors_are_common(experiment: Experiment, least_share: float, rng: np.random.Generator) -> bool:
    """Whether a pilot run errs in this share of its trials, and often enough for the budget to
    reach the usual precision. With 20 errors it knows their rate to 22%."""
    trials = pilot_trials(experiment)
    if least_share:  # 40 errors would be ample to tell that share
        trials = min(trials, round(40 / least_share))
    errors = np.exp(sample(experiment, trials, rng).log_sum)
    return bool(errors >= max(20, least_share * trials))


def plain(experiment: Experiment, runner: Runner) -> Probability:
    most = most_trials(experiment)
    fewest = 4 * _ERRORS_NEEDED  # which is enough wherever a fifth of the trials err
    return runner.run(Sampler("plain", partial(sample, experiment), most // _CHUNKS, fewest, most))
