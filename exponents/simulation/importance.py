"""Importance sampling, from a mixture of proposals in each stratum.

Pilot runs fit more components to the weighted errors, and shift the shares. The pilots are
discarded, so the estimate is unbiased.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..core.arrays import Floats
from .experiment import Estimate, Experiment
from .mixture import MOST_DEALT, Mixture
from .proposal import Proposals
from .running import Runner, Sums
from .strata import Stratum, costs

BUDGET = 10**8
"""The work allowed on one estimate, in counts drawn, unless its trials are given."""

_NOTHING = -1e300


class Pilot(NamedTuple):
    """What the last pilot found."""

    n: int = 0
    log_value: float = _NOTHING
    log_slight: float = _NOTHING  # lighter trials may be dropped at random
    spread: float = np.inf  # the mean square of a trial's weight, over its squared mean


@dataclass(frozen=True)
class Plan:
    """How to sample an experiment."""

    experiment: Experiment
    mixtures: list[Mixture]
    pilot: Pilot = Pilot()

    @classmethod
    def fitted(
        cls, experiment: Experiment, strata: list[Stratum], rng: np.random.Generator
    ) -> "Plan":
        guesses = [
            s.log_copies - min(costs(experiment, s, c).sum() for c in s.centres) for s in strata
        ]
        shares = 0.7 * softmax(np.maximum(guesses, -1e18) / 2) + 0.3 / len(strata)
        mixtures = [Mixture.first(Proposals(experiment, stratum)) for stratum in strata]
        guessed = Pilot(log_slight=max(_NOTHING, max(guesses) - 20))
        plan = cls(experiment, list(map(Mixture.scaled, mixtures, shares)), guessed)
        for turn in range(4 + min(len(experiment.model.pi) // 4, 12)):  # more symbols take longer
            if turn >= 4 and plan.pilot.spread < plan._chunk / 40:  # 40 errors' worth
                break
            plan = plan._after_pilot(rng)
        return plan

    def moved(self, experiment: Experiment, exponent: float, rng: np.random.Generator) -> "Plan":
        """The plan for the same experiment at a length nearby, which needs one pilot at most."""
        mixtures = [
            replace(m, family=Proposals(experiment, m.family.stratum)) for m in self.mixtures
        ]
        drift = exponent * abs(experiment.n - self.pilot.n)  # about the most that log P can move
        if drift < 1:
            return Plan(experiment, mixtures, self.pilot)
        cautious = Pilot(log_slight=max(self.pilot.log_slight - drift, _NOTHING))
        return Plan(experiment, mixtures, cautious)._after_pilot(rng)

    @property
    def _shares(self) -> Floats:
        shares = np.array([mixture.shares.sum() for mixture in self.mixtures])
        return shares / shares.sum()

    @property
    def _chunk(self) -> int:
        """As many trials as fit in memory, by the rows that an error involves."""
        model = self.experiment.model
        return max(1, min(4000, 2**21 // ((2 * model.T + 1) * len(model.pi))))

    def _after_pilot(self, rng: np.random.Generator) -> "Plan":
        """Run a pilot. Give each stratum a share by the variance that it has to answer for."""
        before, mixtures, found = self._shares, list(self.mixtures), Sums()
        n, model = self.experiment.n, self.experiment.model
        log_needs, sizes = np.full(len(mixtures), -np.inf), rng.multinomial(self._chunk, before)
        for s in np.flatnonzero(sizes):
            errors = mixtures[s].draw(sizes[s], self.pilot.log_slight, rng)
            sums = Sums.of_logs(sizes[s], errors.log_weights)
            log_needs[s], found = (sums.log_squares + np.log(before[s])) / 2, found.plus(sums)
            if len(errors.counts) >= 30:
                mixtures[s] = mixtures[s].refitted(errors)
        if found.log_sum == -np.inf:
            return Plan(self.experiment, mixtures, Pilot(n))
        after = 0.6 * softmax(log_needs) + 0.35 * before + 0.05 / len(before)

        # Dropping what is below c times the mean weight adds at most c to the relative variance,
        # and leaves at most 1/c of the tables to test. They are dear when M or T is large.
        log_mean = found.log_sum - np.log(found.trials)
        spread = np.exp(found.log_squares - found.log_sum - log_mean)
        c = min(np.sqrt(spread * model.M * model.T / 32), spread / 2)
        mixtures = list(map(Mixture.scaled, mixtures, after))
        return Plan(self.experiment, mixtures, Pilot(n, log_mean, log_mean + np.log(c), spread))

    def sample(self, trials: int, rng: np.random.Generator) -> Sums:
        sizes = rng.multinomial(trials, self._shares)
        drawn = (
            self.mixtures[s].draw(sizes[s], self.pilot.log_slight, rng)
            for s in np.flatnonzero(sizes)
        )
        return Sums.of_logs(trials, np.concatenate([errors.log_weights for errors in drawn]))

    def estimate(self, runner: Runner) -> Estimate:
        work = min(self.experiment.cells // 4, 2 * MOST_DEALT) + 12 * len(self.experiment.model.pi)
        # A standard error that is to be believed takes more trials than a rough value does.
        least = 12_000 if runner.precision(self.pilot.log_value) < 0.1 else 4000
        return runner.run(self.sample, "importance", self._chunk, least, max(1000, BUDGET // work))
