"""Importance sampling, from a mixture of proposals for each way to err.

Pilot runs fit more components to the weighted errors, and shift the shares. The pilots are
discarded, so the estimate is unbiased.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..core.arrays import Floats
from ..core.hypothesis import Way
from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.rules import NoSaddleError
from ..core.sums import Sums
from .experiment import Experiment
from .mixture import MOST_DEALT, Mixture, blend
from .proposal import Proposals
from .running import Runner
from .saddlepoint import Saddle

BUDGET = 10**8
"""The work allowed on one estimate, in counts drawn, unless its trials are given."""

_NOTHING = -1e300

# The variance is least with each way's share in proportion to the root of its mean square weight.
# A pilot measures that with noise, and a way that it has not seen may yet matter. So the shares
# move only in part, and none falls to nothing. These numbers change the speed, and not the mean.
_TRUST_IN_GUESSES = 0.7
_TRUST_IN_PILOTS = 0.6
_KEPT_EVEN = 0.05
_LEAST_PILOTS = 4  # with fewer, the fitted components have not yet earned their shares
_GOOD_SPREAD = 150  # beyond it the tilt has several modes, which urns may fit better
_MANY_SYMBOLS = 15
_ROUGH = 0.03
_FIT = 30  # errors, from which a component's few numbers a row can be fitted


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
    def _by_tilt(cls, family: Proposals, rng: np.random.Generator) -> "Plan | None":
        """The plan for one way alone, if it is a duel whose tilt serves."""
        if family.guarded or not (components := family.tilted()):
            return None
        mixture = Mixture(family, components, [], np.array([0.98, 0.02]), tilted=True)
        plan = cls(family.experiment, [mixture])._after_pilot(rng)
        # On many symbols, and on the thin shell of false alarms, urns are worse than any tilt.
        few = len(family.experiment.model.pi) < _MANY_SYMBOLS and len(family.experiment.truth)
        good = _GOOD_SPREAD if few else np.inf
        return plan if plan.pilot.spread < good else None

    @classmethod
    def fitted(
        cls,
        experiment: Experiment,
        ways: list[Way],
        rng: np.random.Generator,
        saddle: Saddle | None = None,
    ) -> "Plan":
        families = [Proposals(experiment, way, saddle) for way in ways]
        tilts = [cls._by_tilt(family, rng) for family in families]
        if len(ways) == 1 and tilts[0]:
            return tilts[0]
        guesses = [way.log_copies - way.least_cost(experiment) for way in ways]
        shares = blend(softmax(np.maximum(guesses, -1e18) / 2), _TRUST_IN_GUESSES)
        mixtures = [
            tilt.mixtures[0] if tilt else Mixture.first(family)
            for tilt, family in zip(tilts, families, strict=True)
        ]
        guessed = Pilot(log_slight=max(_NOTHING, max(guesses) - 20))  # e⁻²⁰ is surely slight
        plan = cls(experiment, list(map(Mixture.scaled, mixtures, shares)), guessed)
        most = _LEAST_PILOTS + 6 + min(len(experiment.model.pi) // 4, 8)
        for turn in with_progress(range(most), "pilots"):
            before = plan.pilot.spread
            plan = plan._after_pilot(rng)
            # Pilots go on until 40 errors' worth are seen, and then while they gain much.
            gaining = 10 < plan.pilot.spread < before / 1.3
            if turn + 1 >= _LEAST_PILOTS and plan.pilot.spread < plan._chunk / 40 and not gaining:
                break
        return plan

    def moved(self, experiment: Experiment, rng: np.random.Generator) -> "Plan":
        """The plan for the same experiment at a length nearby, which needs one pilot at most."""
        ways = [mixture.family.way for mixture in self.mixtures]
        ways = experiment.ways() if any(way.duel for way in ways) else ways
        mixtures = []
        for mixture, way in zip(self.mixtures, ways, strict=True):
            family = Proposals(experiment, way)
            if not (ladder := family.tilted() if mixture.tilted else mixture.ladder):
                return Plan.fitted(experiment, ways, rng)
            mixtures.append(replace(mixture, family=family, ladder=ladder))
        drift = self.exponent * abs(experiment.n - self.pilot.n)  # about the most that log P moves
        if drift < 1:
            return Plan(experiment, mixtures, self.pilot)
        cautious = Pilot(log_slight=max(self.pilot.log_slight - drift, _NOTHING))
        return Plan(experiment, mixtures, cautious)._after_pilot(rng)

    @property
    def exponent(self) -> float:
        """That of the cheapest centre."""
        costs = [mixture.family.way.least_cost(self.experiment) for mixture in self.mixtures]
        return min(costs) / self.experiment.n

    @property
    def tilted(self) -> bool:
        return all(mixture.tilted for mixture in self.mixtures)

    @property
    def _shares(self) -> Floats:
        shares = np.array([mixture.shares.sum() for mixture in self.mixtures])
        return shares / shares.sum()

    @property
    def _chunk(self) -> int:
        """As many trials as fit in the budget, and in memory by the rows that an error involves."""
        rows = max(len(mixture.family.sources) for mixture in self.mixtures)
        fits = 2**21 // (rows * len(self.experiment.model.pi))
        return max(1, min(4000, fits, 200 + BUDGET // (20 * self._work)))

    @property
    def _work(self) -> int:
        """A trial's cost, in counts. Drawing a row costs some 4 a symbol; then comes dealing."""
        ways = [mixture.family.way for mixture in self.mixtures]
        dealt = self.experiment.cells // 4
        drawn = 4 * max(len(way.rows) + 1 for way in ways) * len(self.experiment.model.pi)
        if self.tilted or self.mixtures[0].family.crowd:
            return drawn // 6
        return drawn + (min(dealt, 2 * MOST_DEALT) if all(w.screens for w in ways) else dealt)

    def _after_pilot(self, rng: np.random.Generator) -> "Plan":
        """Run a pilot. Give each way a share by the variance that it has to answer for."""
        before = self._shares
        mixtures = list(self.mixtures)
        found = Sums()
        n, model = self.experiment.n, self.experiment.model
        log_needs = np.full(len(mixtures), -np.inf)
        sizes = rng.multinomial(self._chunk, before)
        for s in np.flatnonzero(sizes):
            errors = mixtures[s].draw(sizes[s], self.pilot.log_slight, rng)
            sums = Sums.of_logs(sizes[s], errors.log_weights)
            log_needs[s] = (sums.log_squares + np.log(before[s])) / 2
            found = found.plus(sums)
            if len(errors.counts) >= _FIT and not mixtures[s].tilted:
                mixtures[s] = mixtures[s].refitted(errors)
        if found.log_sum == -np.inf:
            return Plan(self.experiment, mixtures, Pilot(n))
        after = blend(softmax(log_needs), _TRUST_IN_PILOTS, before, _KEPT_EVEN)

        # Dropping what is below c times the mean weight adds at most c to the relative variance,
        # and leaves at most 1/c of the tables to test. They are dear when M or T is large.
        log_mean = found.log_sum - np.log(found.trials)
        spread = np.exp(found.log_squares - found.log_sum - log_mean)
        rows = 3 if mixtures[0].family.crowd else model.M * model.T
        c = min(np.sqrt(spread * rows / 32), spread / 2)
        mixtures = list(map(Mixture.scaled, mixtures, after))
        return replace(
            self, mixtures=mixtures, pilot=Pilot(n, log_mean, log_mean + np.log(c), spread)
        )

    def sample(self, trials: int, rng: np.random.Generator) -> Sums:
        sizes = rng.multinomial(trials, self._shares)
        drawn = (
            self.mixtures[s].draw(sizes[s], self.pilot.log_slight, rng)
            for s in np.flatnonzero(sizes)
        )
        return Sums.of_logs(trials, np.concatenate([errors.log_weights for errors in drawn]))

    def roughly(self, rng: np.random.Generator) -> float:
        """The log-probability to 3%, from the pilot alone if that is enough."""
        if self.tilted and self.pilot.spread < _ROUGH**2 * self._chunk:
            return min(self.pilot.log_value, 0)
        runner = Runner(rng, precision=lambda _: _ROUGH)
        found = runner.run(self.sample, "importance", self._chunk, self._chunk, 25 * self._chunk)
        if found.relative_error > 3 * _ROUGH:
            raise NoSaddleError("the tilted counts have too many modes; use method='auto'")
        return found.log_value

    def estimate(self, runner: Runner) -> Probability:
        # A standard error that is to be believed takes more trials than a rough value does.
        least = 12_000 if runner.aim(self.pilot.log_value) < 0.1 else 4000
        most = max(1000, BUDGET // self._work)
        if crowd := (family := self.mixtures[0].family).crowd:
            runner = replace(runner, doubt=crowd.doubt(family.share))
        return runner.run(self.sample, "importance", self._chunk, least // (1 + self.tilted), most)
