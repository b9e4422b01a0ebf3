"""Plain Monte Carlo on counts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.probability import Probability
from ..core.sums import Sums
from .experiment import Experiment
from .running import Runner

BUDGET = 4 * 10**8
"""The counts that one estimate may draw, unless its trials are given."""

_BATCH = 2**17  # counts drawn at once: they stay in the processor's cache


def batches(experiment: Experiment, trials: int, rng: "np.random.Generator") -> Iterator[Ints]:
    from .drawing import draw_tables  # Numba loads on first use

    model = experiment.model
    outliers = experiment.outlier_laws if model.distinct else model.mu
    laws = np.vstack([model.pi, outliers])
    law_of = np.zeros(model.M, np.int64)
    law_of[experiment.truth] = 1 + np.arange(len(experiment.truth)) * model.distinct
    step = _BATCH // experiment.cells + 1
    for start in range(0, trials, step):
        yield draw_tables(laws, law_of, experiment.n, min(step, trials - start), rng)


def sample(experiment: Experiment, trials: int, rng: "np.random.Generator") -> Sums:
    total = squares = 0.0
    for tables in batches(experiment, trials, rng):
        mistakes = experiment.mistakes(tables)
        total += mistakes.sum()
        squares += np.einsum("i,i", mistakes, mistakes)
    return Sums(trials, np.log(total), np.log(squares)) if total else Sums(trials)


def affordable(experiment: Experiment) -> int:
    """The trials that the budget allows."""
    return max(100, BUDGET // experiment.work)


def pilot_trials(experiment: Experiment) -> int:
    """A two-hundredth of the budget, which is enough to tell whether errors are common."""
    return max(50, min(affordable(experiment) // 200, 20_000))


def plain(experiment: Experiment, runner: Runner) -> Probability:
    most = affordable(experiment)
    return runner.run(partial(sample, experiment), "plain", most // 200 + 1, 10_000, most)
