"""The experiments of one model and one test, and the choice of a method for each."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..classical import bhattacharyya
from ..core.arrays import TINY, Ints
from ..core.exponent import Exponent, quietly
from ..core.hypothesis import MOST_WAYS, NO_ROWS, Hypothesis
from ..core.method_of_types import log_choose
from ..core.model import Model
from ..core.probability import Probability, either
from ..core.rules import NoSaddleError
from ..detection.flags import procedure_for
from ..procedures import Given, Test
from ..theorems import error_exponent, gl_exponent
from . import plain
from .exact import exact, log_tables
from .experiment import FEWEST, Experiment, Mistake
from .running import PRECISION, Runner

if TYPE_CHECKING:
    from .importance import Plan

MOST_CELLS = 10**7
MOST_SAMPLES = 10**11
_QUICK_SUM = 2e7  # tables × work
_COMMON = 20  # errors in a plain pilot, at which the whole budget will see 4,000
_COMMON_IN_DUELS = 0.01  # of the trials; below it their tilt is far quicker
_UNSURE = 0.2


class Outcome(NamedTuple):
    """The error probability under one hypothesis, and its parts if the test may answer "none"."""

    error: Probability
    truth: tuple[int, ...]
    miss: Probability | None = None
    wrong_name: Probability | None = None


def _size(outcome: Outcome) -> tuple[bool, float]:
    return not outcome.error.is_upper_limit, outcome.error.log_value


class Simulator:
    """A model of one point, and the test to run on it. The model's samples are i.i.d."""

    def __init__(self, model: Model, test: Test = None) -> None:
        if model.M == np.inf:
            raise ValueError("M is infinite, and a simulation needs a number of sequences")
        self.model = model
        self.chosen = test
        self.test = procedure_for(test, Given.of(model), model.false_alarm, dispersion=1)
        self._plans: dict[Hashable, Plan] = {}

    @cached_property
    def exponent(self) -> Exponent:
        with quietly():
            return error_exponent(self.model, self.chosen)

    @cached_property
    def truths(self) -> list[Ints]:
        """One of each size; or, for distinct outliers, the worst event's and those nearest to π."""
        model = self.model
        if not model.distinct:
            return [np.arange(size) for size in self.test.given.sizes]
        priority = bhattacharyya(model.mu, model.pi)
        worst = self.exponent.minimiser
        for label, sequence in zip(worst.labels, worst.sequences, strict=True):
            if sequence >= 0:
                priority[sequence] = np.nan if label == "named" else -1  # NaN sorts last
        return [np.sort(np.argsort(priority)[: model.T])]

    def experiment(self, n: int, truth: Ints = NO_ROWS) -> Experiment:
        if self.model.M > MOST_CELLS:
            raise ValueError(
                f"a simulation takes at most {MOST_CELLS:,} sequences; use the exponent"
            )
        if n * self.model.M > MOST_SAMPLES:
            raise ValueError(
                f"n is {n:,}; beyond n·M = {MOST_SAMPLES:.0e} double precision cannot tell the "
                "statistics apart, so use the exponent"
            )
        return Experiment(self.model, n, truth, self.test.under(Hypothesis(self.model, n, truth)))

    def _plan_near(self, experiment: Experiment) -> "Plan | None":
        """The last plan of this kind, if its length is near enough to serve again."""
        if (plan := self._plans.get(experiment.kind)) is None or not self.test.scale_free:
            return None
        if not len(experiment.truth):  # the evidence that a false alarm needs moves with n
            return None
        reach = min(experiment.n / 4, 8 / max(plan.exponent, TINY))
        return plan if abs(experiment.n - plan.experiment.n) < reach else None

    def _plan(self, experiment: Experiment, runner: Runner) -> "Plan | None":
        """A plan for importance sampling, unless the ways to err are unknown or too many."""
        from .importance import Plan  # SciPy loads on first use

        if plan := self._plan_near(experiment):
            plan = plan.moved(experiment, runner.rng)
        elif ways := experiment.ways():
            plan = Plan.fitted(experiment, ways, runner.rng)
        else:
            return None
        self._plans[experiment.kind] = plan
        return plan

    def _has_duels(self, experiment: Experiment) -> bool:
        test = experiment.test
        return self.model.T == 1 and not test.abstains and test.sums_over_symbols

    def saddlepoint(self, experiment: Experiment, smooth: bool = False) -> Probability:
        """It raises `NoSaddleError` wherever it could be far off."""
        from .approximation import approximate  # SciPy loads on first use

        ways = experiment.ways() if self._has_duels(experiment) else []
        if not (ways and (duel := ways[0].duel)):
            raise NoSaddleError(
                "the saddlepoint is for GL tests that always name one outlier; use method='auto'"
            )
        if not self.exponent.convex:
            raise NoSaddleError(
                "in the non-convex regime the errors have several modes, and the saddlepoint "
                "would be far off; use method='auto'"
            )
        log_value = approximate(experiment, ways[0], duel, smooth)
        return Probability.approximately(float(log_value), "saddlepoint")

    def approximation(self, n: int) -> float:
        """The bare saddlepoint's log-probability: a guide, which is smooth in n."""
        return self.saddlepoint(self.experiment(n, self.truths[0]), smooth=True).log_value

    def _sample(self, experiment: Experiment, method: str, runner: Runner) -> Probability:
        trials = plain.pilot_trials(experiment)
        near = self._plan_near(experiment)
        # Among very many rivals a duel is cheap to sample, and a whole table is dear.
        crowded = method != "plain" and self.model.M >= FEWEST and self._has_duels(experiment)
        if experiment.cells > MOST_CELLS and not crowded:
            raise ValueError(
                f"a trial of this test draws M·K counts, and takes at most {MOST_CELLS:,}; "
                "beyond that, use the exponent"
            )
        rare = (crowded and experiment.cells > 10**5) or (
            near and near.pilot.log_value < -np.log(trials)
        )
        if method == "auto" and not rare:
            pilot = plain.sample(experiment, trials, runner.rng)
            common = max(_COMMON, _COMMON_IN_DUELS * trials * self._has_duels(experiment))
            method = "plain" if pilot.log_sum >= np.log(common) else method
        if method != "plain":
            if plan := self._plan(experiment, runner):
                estimate = plan.estimate(runner)
                if not estimate.is_upper_limit:
                    return estimate
            elif method == "importance":
                raise ValueError(
                    "importance sampling found none of this test's errors, or more than "
                    f"{MOST_WAYS:,} kinds of them; use method='plain'"
                )
        return plain.plain(experiment, runner)

    def estimate(self, experiment: Experiment, method: str, runner: Runner) -> Probability:
        if method == "saddlepoint":
            return self.saddlepoint(experiment)
        model = self.model
        blind = (model.mu == model.pi).all() and not (self.test.abstains or model.unknown_number)
        if method == "auto" and blind:  # every set is as likely to be named
            return Probability(np.log1p(-np.exp(-log_choose(model.M, model.T))))
        literal = not experiment.test.doubt(-1)
        quick = literal and log_tables(experiment) < np.log(_QUICK_SUM / experiment.work)
        if method == "exact" or (method == "auto" and quick):
            experiment = experiment if literal else replace(experiment, test=self.test)
            return exact(experiment, -experiment.n * self._depth - 10)
        found = self._sample(experiment, method, runner)
        if experiment.mistake is Mistake.MISS or not len(experiment.truth):
            error = np.hypot(found.relative_error, experiment.test.doubt(found.log_value))
            return replace(found, relative_error=error)
        return found

    @cached_property
    def _depth(self) -> float:
        """The GL exponent: a quick first guess, for any test, at how deep an exact sum must go."""
        with quietly():
            return gl_exponent(self.model).value

    def _outcome(self, experiment: Experiment, method: str, runner: Runner) -> Outcome:
        truth = tuple(experiment.truth.tolist())
        if not self.test.abstains:
            return Outcome(self.estimate(experiment, method, runner), truth)
        miss = self.estimate(replace(experiment, mistake=Mistake.MISS), method, runner)
        beside = -np.inf if miss.is_upper_limit else miss.log_value
        wrong = self.estimate(experiment, method, replace(runner, log_beside=beside))
        return Outcome(either(miss, wrong), truth, miss, wrong)

    def worst(self, n: int, method: str, runner: Runner) -> Outcome:
        """The largest error probability over the hypotheses."""
        found = [self._outcome(self.experiment(n, truth), method, runner) for truth in self.truths]
        return max(found, key=_size)

    def worst_part(self, n: int, mistake: Mistake, runner: Runner) -> Outcome:
        """The largest chance of one kind of mistake, by importance sampling."""
        found = []
        for truth in self.truths:
            experiment = replace(self.experiment(n, truth), mistake=mistake)
            found.append(
                Outcome(self.estimate(experiment, "importance", runner), (*truth.tolist(),))
            )
        return max(found, key=_size)

    def false_alarm(self, n: int, method: str, runner: Runner) -> Probability:
        """The chance that the test names anyone when there is no outlier."""
        aim = 2 * PRECISION if self.model.false_alarm == "vanishing" else PRECISION  # it is minute
        runner = replace(runner, patience=0.2, precision=lambda _: aim)
        found = self.estimate(experiment := self.experiment(n), method, runner)
        limit = self.test.log_false_alarm_bound(experiment)
        # Weights that spread this much have most likely not met the errors that count.
        unsure = found.method == "importance" and found.relative_error > _UNSURE
        if (unsure and limit < 0) or (found.is_upper_limit and limit < found.log_value):
            return Probability(limit, np.inf, "bound", found.trials)
        return found
