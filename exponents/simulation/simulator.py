"""The experiments of one model, and the choice of a method for each."""

import warnings
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..classical.divergences import bhattacharyya
from ..core.arrays import TINY, Ints
from ..core.exponent import Exponent, UncertifiedWarning
from ..core.model import Model
from ..core.rules import rule_for
from ..detection.gl_test import NO_ROWS, GLTest, vanishing_threshold
from ..detection.p_value import log_tail_bound
from ..theorems import gl_exponent
from . import plain
from .exact import exact, log_tables
from .experiment import Estimate, Experiment, OwnTest, ScoreFunction
from .running import Runner
from .strata import MOST_STRATA, strata

if TYPE_CHECKING:
    from .importance import Plan

MOST_CELLS = 10**7
MOST_SAMPLES = 10**11
_QUICK_SUM = 2e7  # tables × work


class Simulator:
    """A model of one point, and the test to run on it."""

    def __init__(self, model: Model, own_test: ScoreFunction | None = None) -> None:
        if model.M * len(model.pi) > MOST_CELLS:
            raise ValueError(
                f"a simulation draws M·K counts a trial, and takes at most {MOST_CELLS:,}; "
                "beyond that, use the exponent"
            )
        rule = rule_for(model.known, model.T, model.unknown_number, model.distinct)
        mu = model.mu if model.known in ("mu", "both") else None
        pi = model.pi if model.known in ("pi", "both") else None
        test = GLTest(rule, model.T, model.unknown_number, mu, pi)
        self.model, self.test = model, replace(test, credit_only=model.false_alarm is None)
        self.own_test = own_test
        self._plans: dict[Hashable, Plan] = {}
        if own_test is not None and (model.unknown_number or model.false_alarm is not None):
            raise ValueError(
                "your own test names exactly the T highest scores; drop at_most and false_alarm"
            )

    @cached_property
    def exponent(self) -> Exponent:
        with warnings.catch_warnings(action="ignore", category=UncertifiedWarning):
            return gl_exponent(self.model)

    @cached_property
    def hypotheses(self) -> list[Ints]:
        """One of each size; or, for distinct outliers, the worst event's and those nearest to π."""
        model = self.model
        if not model.distinct:
            return [np.arange(size) for size in self.test.sizes]
        priority = bhattacharyya(model.mu, model.pi)
        worst = self.exponent.minimiser
        for label, sequence in zip(worst.labels, worst.sequences, strict=True):
            if sequence >= 0:
                priority[sequence] = -1 if label == "missed" else np.nan  # NaN sorts last
        return [np.sort(np.argsort(priority)[: model.T])]

    def _calibrate(self, null: Experiment, level: float) -> float:
        """The evidence that "no outlier" exceeds with probability at most `level`.

        The seed is fixed, so that every run measures one and the same test.
        """
        judge, model = self.test.against_no_outlier, self.model
        trials = min(int(500 / level), plain.affordable(null) // 4)
        if trials * level < 20:
            from scipy.optimize import brentq

            def excess(score: float) -> float:
                return log_tail_bound(score, judge, model.M, len(model.pi), null.n) - np.log(level)

            return brentq(excess, 0, 1e12)
        batches = plain.batches(null, trials, np.random.default_rng(0))
        evidence = np.concatenate([judge(tables).best for tables in batches])
        # Two standard errors on the safe side, and clear of rounding at an atom.
        share = level - 2 * np.sqrt(level * (1 - level) / trials)
        threshold = np.quantile(evidence, 1 - share, method="higher")
        return threshold + 1e-9 * (1 + abs(threshold))

    def experiments(self, n: int) -> list[Experiment]:
        model = self.model
        if n * model.M > MOST_SAMPLES:
            raise ValueError(
                f"n is {n:,}; beyond n·M = {MOST_SAMPLES:.0e} double precision cannot tell the "
                "statistics apart, so use the exponent"
            )
        null = Experiment(model, n, NO_ROWS, self.test)
        if self.own_test is not None:
            first = replace(null, truth=self.hypotheses[0])
            probe = next(plain.batches(first, 17, np.random.default_rng(0)))
            null = replace(null, own_test=OwnTest.probed(self.own_test, probe))
        if model.false_alarm == "vanishing":
            threshold = vanishing_threshold(model.M, len(model.pi), n)
            null = replace(null, test=replace(self.test, spread=threshold), threshold=threshold)
        elif model.false_alarm is not None:
            null = replace(null, threshold=self._calibrate(null, model.false_alarm))
        return [replace(null, truth=truth) for truth in self.hypotheses]

    def _plan_near(self, experiment: Experiment) -> "Plan | None":
        """The last plan of this kind, if its length is near enough to serve again."""
        if (plan := self._plans.get(experiment.kind)) is None:
            return None
        reach = min(experiment.n / 4, 8 / max(self.exponent.value, TINY))
        return plan if abs(experiment.n - plan.experiment.n) < reach else None

    def _plan(self, experiment: Experiment, runner: Runner) -> "Plan | None":
        """A plan for importance sampling, unless there are too many kinds of error."""
        from .importance import Plan  # SciPy loads on first use

        if plan := self._plan_near(experiment):
            plan = plan.moved(experiment, self.exponent.value, runner.rng)
        elif found := strata(experiment):
            plan = Plan.fitted(experiment, found, runner.rng)
        else:
            return None
        self._plans[experiment.kind] = plan
        return plan

    def estimate(self, experiment: Experiment, method: str, runner: Runner) -> Estimate:
        quick = method == "auto" and log_tables(experiment) < np.log(_QUICK_SUM / experiment.work)
        if method == "exact" or quick:
            return exact(experiment, -experiment.n * self.exponent.value - 10)
        trials = max(50, min(plain.affordable(experiment) // 200, 20_000))
        near = self._plan_near(experiment)
        if method == "auto" and not (near and near.pilot.log_value < -np.log(trials)):
            pilot = plain.sample(experiment, trials, runner.rng)
            method = "plain" if pilot.log_sum >= np.log(20) else method
        if method != "plain":
            if plan := self._plan(experiment, runner):
                estimate = plan.estimate(runner)
                if estimate.relative_error < np.inf:
                    return estimate
            elif method == "importance":
                raise ValueError(
                    f"importance sampling takes at most {MOST_STRATA:,} kinds of error, and this "
                    "T has more; use method='plain'"
                )
        return plain.plain(experiment, runner)

    def worst(self, n: int, method: str, runner: Runner) -> tuple[Estimate, Experiment]:
        """The largest error probability over the hypotheses, and its experiment."""
        found = [(self.estimate(e, method, runner), e) for e in self.experiments(n)]
        return max(found, key=lambda pair: (pair[0].relative_error < np.inf, pair[0].log_value))

    def false_alarms(self, experiment: Experiment, method: str, runner: Runner) -> Estimate:
        """The chance that the experiment's test names anyone when there is no outlier."""
        if self.model.false_alarm == "vanishing":  # they are minute, and slow to pin down
            runner = replace(runner, trials=runner.trials or 200_000)
        return self.estimate(replace(experiment, truth=NO_ROWS), method, runner)
