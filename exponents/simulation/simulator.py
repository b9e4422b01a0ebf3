"""The experiments of one model and one test: the worst hypothesis, and each kind of mistake."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, singledispatch
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..classical import bhattacharyya
from ..core.arrays import Ints
from ..core.cells import ANY_SEQUENCE, Role
from ..core.exponent import Exponent, quietly
from ..core.hypothesis import NO_ROWS
from ..core.model import Model, dealt_out, point_of
from ..core.probability import Probability, either
from ..detection.flags import procedure_for
from ..procedures import Given, Test, error_exponent
from ..procedures.contrast import Contrast
from ..procedures.functions import shuffled
from ..procedures.gl import GL
from ..procedures.verdicts import Mistake
from .experiment import MOST_DRAWN_COUNTS, Experiment
from .methods import Method, estimate
from .parts import misses_and_wrong_names, part
from .plain import most_trials
from .running import PRECISION, UNTRUSTWORTHY, Runner
from .searched import witness

MOST_SIMULATED_SAMPLES = 10**11
"""In a table. Its statistics are sums of size N log N, whose rounding is then 10⁻³ nats."""

_BUDGET_OF_FALSE_ALARMS = 0.2  # of the usual one, since they stand beside the result


class Outcome(NamedTuple):
    """The error probability under one hypothesis, and its parts if the test may answer "none"."""

    error: Probability
    truth: tuple[int, ...]
    miss: Probability | None = None
    wrong_name: Probability | None = None


def _largest(outcomes: list[Outcome]) -> Outcome:
    """An estimate counts for more than any upper limit."""
    return max(outcomes, key=lambda o: (not o.error.is_upper_limit, o.error.log_value))


class Simulator:
    """A model of one point, and the test to run on it. The model's samples are i.i.d."""

    def __init__(self, model: Model, test: Test = None) -> None:
        if model.M == np.inf:
            raise ValueError("M is infinite, and a simulation needs a number of sequences")
        if model.M > MOST_DRAWN_COUNTS:
            raise ValueError(
                f"a simulation takes at most {MOST_DRAWN_COUNTS:,} sequences; use the exponent"
            )
        self.model = model = dealt_out(model)
        self._memo: dict[Hashable, Any] = {}
        self._namer = test
        self.test = procedure_for(shuffled(test), Given.of(model), model.false_alarm, dispersion=1)

    @cached_property
    def exponent(self) -> Exponent:
        with quietly():
            return error_exponent(self.model, self._namer)

    @cached_property
    def truths(self) -> list[Ints]:
        """One of each size; or, for distinct outliers, the worst event's and those nearest to π."""
        model = self.model
        if not model.distinct:
            return [np.arange(size) for size in self.test.given.sizes]
        priority = bhattacharyya(model.mu, model.pi)
        worst = self.exponent.minimiser
        for label, sequence in zip(worst.labels, worst.sequences, strict=True):
            if sequence != ANY_SEQUENCE:
                priority[sequence] = np.nan if label == Role.NAMED else -1  # NaN sorts last
        return [np.sort(np.argsort(priority)[: model.T])]

    def experiment(self, n: int, truth: Ints, mistake: Mistake) -> Experiment:
        if n * self.model.M > MOST_SIMULATED_SAMPLES:
            raise ValueError(
                f"n is {n:,}; beyond n·M = {MOST_SIMULATED_SAMPLES:.0e} double precision cannot "
                "tell the statistics apart, so use the exponent"
            )
        return Experiment(self.model, n, truth, self.test, mistake, self._memo)

    def _part(
        self, n: int, truth: Ints, mistake: Mistake, method: Method, runner: Runner
    ) -> Outcome:
        found = part(self.experiment(n, truth, mistake), method, runner)
        return Outcome(found, tuple(truth.tolist()))

    def _any_error(self, n: int, truth: Ints, method: Method, runner: Runner) -> Outcome:
        if not self.test.abstains:
            return self._part(n, truth, Mistake.WRONG_NAME, method, runner)
        naming = self.experiment(n, truth, Mistake.WRONG_NAME)
        miss, wrong = misses_and_wrong_names(naming, method, runner)
        return Outcome(either(miss, wrong), tuple(truth.tolist()), miss, wrong)

    def worst(self, n: int, method: Method, runner: Runner, only: Mistake | None = None) -> Outcome:
        """The largest error probability over the hypotheses; or that of `only` one kind of
        mistake."""
        if only is None:
            return _largest([self._any_error(n, truth, method, runner) for truth in self.truths])
        return _largest([self._part(n, truth, only, method, runner) for truth in self.truths])

    def longest_plain(self, mistake: Mistake, n: int) -> tuple[int, int]:
        """The longest length, up to n, at which plain trials still err; and how many are cheap."""
        experiments = [self.experiment(n, truth, mistake) for truth in self.truths]
        longest = max((found.n for found in map(witness, experiments) if found), default=1)
        return longest, max(most_trials(experiments[0]) // 20, 200)

    def is_smooth_at(self, n: int) -> bool:
        """Whether log P is free of the ripples of integer counts. docs/simulators.md has measures.

        They fade with many symbols. With few, every count must be large; and then either one count
        matters little, or the test compares rows only with each other, whose noise blurs them.
        """
        model = self.model
        if np.count_nonzero(model.pi) >= 5:
            return True
        shares = np.append(model.mu[self.truths[0]] if model.distinct else model.mu, model.pi)
        counts_are_large = n * shares[shares > 0].min() >= 10
        only_compares_rows = isinstance(self.test, GL | Contrast) and model.known is None
        return bool(counts_are_large and (only_compares_rows or self.exponent.value < 0.003))

    def false_alarm(self, n: int, method: Method, runner: Runner) -> Probability:
        """The chance that the test names anyone when there is no outlier."""
        runner = replace(runner, share_of_budget=_BUDGET_OF_FALSE_ALARMS)
        if not isinstance(self.model.false_alarm, Real):  # they are minute, so digits matter less
            runner = replace(runner, precision=2 * PRECISION)
        experiment = self.experiment(n, NO_ROWS, Mistake.FALSE_ALARM)
        found = estimate(experiment, method, runner)

        log_bound = experiment.hints.log_false_alarm_bound(experiment)
        untrustworthy = found.method == "importance" and found.relative_error > UNTRUSTWORTHY
        bound_is_sharper = found.is_upper_limit and log_bound < found.log_value
        if bound_is_sharper or (untrustworthy and log_bound < 0):
            return Probability(log_bound, np.inf, "bound", found.trials)
        return found


@singledispatch
def simulator_for(model: Model, test: Test) -> Simulator:
    """Another kind of model registers its own."""
    return Simulator(model, test)


def simulators_for(model: Model, test: Test, shape: tuple[int, ...]) -> list[Simulator]:
    """One for each entry of a batch to which the model broadcasts. A point's are one object."""
    simulators = [simulator_for(point_of(model, index), test) for index in np.ndindex(model.shape)]
    points = np.arange(len(simulators)).reshape(model.shape)
    return [simulators[point] for point in np.broadcast_to(points, shape).flat]
