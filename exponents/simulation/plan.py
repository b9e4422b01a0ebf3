"""A plan for importance sampling: a sampler for each stratum, and their shares of the trials.

Pilot runs tune the plan. They are then discarded, so the estimate is unbiased. Only where a rough
value will do does the last pilot stand as the estimate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..core.arrays import Floats
from ..core.probability import Probability
from ..core.progress import with_progress
from ..core.sums import Sums
from .running import Sampler
from .weighting import TESTED_COUNTS, StratumSampler, updated_shares

MOST_IMPORTANCE_WORK = 10**8
"""For one estimate, unless its trials are given: some tens of seconds."""

_COUNTS_AT_ONCE = 2**21  # 16 MB

# These seven are tuning: scripts/tuning.py halves and doubles each.
_PILOT_TRIALS = 4000
_FEWEST_PILOTS = 4  # with fewer, the fitted urns have not yet earned their shares
_MOST_PILOTS = 20
_WORTHWHILE_GAIN = 1.3  # the factor by which a pilot must cut the second moment, to earn another
_EVEN_AMONG_STRATA = 0.05
_ENOUGH_ERRORS = 40  # effective ones, in a pilot whose plan may be left as it is
_ROWS_PER_TRIAL = 32  # that can be filled in and tested, in the time of drawing a trial


class Pilot(NamedTuple):
    """What the last pilot run found."""

    log_value: float = -np.inf
    second_moment: float = np.inf
    """The mean square weight over the squared mean. A relative error ε takes this/ε² trials."""

    trials: int = 1

    @property
    def relative_variance(self) -> float:
        """Of its estimate. That is one over its effective number of errors."""
        return self.second_moment / self.trials


@dataclass(frozen=True)
class Plan:
    samplers: list[StratumSampler]
    log_threshold: float = -np.inf  # of the Russian roulette
    pilot: Pilot = Pilot()
    pilots: int = 0  # that it has learnt from, at this length or another

    @classmethod
    def guessed(cls, samplers: list[StratumSampler]) -> "Plan":
        """From the large deviations alone. They can be off by many nats, so the shares follow the
        roots of their guesses, 30% are even, and only trials 20 nats lighter may be dropped."""
        guesses = np.array([s.stratum.log_copies - s.stratum.least_cost for s in samplers])
        shares = 0.7 * softmax(np.nan_to_num(guesses) / 2) + 0.3 / len(samplers)
        return cls(list(map(StratumSampler.with_share, samplers, shares)), guesses.max() - 20)

    def taught_by(self, earlier: "Plan | None") -> "Plan":
        """This guess, with what a plan for a nearby length has learnt, if its strata are alike."""
        if earlier is None or earlier._shapes != self._shapes:
            return self
        pairs = zip(self.samplers, earlier.samplers, strict=True)
        samplers = [own.taught_by(other) for own, other in pairs]
        pilot = Pilot(second_moment=earlier.pilot.second_moment)
        return replace(self, samplers=samplers, pilot=pilot, pilots=earlier.pilots)

    @property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [sampler.stratum.sources.shape for sampler in self.samplers]

    @property
    def _shares(self) -> Floats:
        shares = np.array([sampler.shares.sum() for sampler in self.samplers])
        return shares / shares.sum()

    @property
    def _is_tilted(self) -> bool:
        return not any(sampler.is_adaptive for sampler in self.samplers)

    @property
    def _drawn_counts(self) -> int:
        return max(sampler.stratum.sources.size for sampler in self.samplers)

    @property
    def _work(self) -> int:
        """A trial's cost. A count of the walk is the unit. One from the urns costs about 4, with
        its densities; and about a quarter of the tables are filled in and tested."""
        if self._is_tilted:
            return self._drawn_counts
        tested = max(sampler.completion.counts_per_trial for sampler in self.samplers) // 4
        if all(sampler.stratum.screen is not None for sampler in self.samplers):
            tested = min(tested, 2 * TESTED_COUNTS)
        return 4 * self._drawn_counts + tested

    @property
    def chunk(self) -> int:
        """The trials of a pilot: as many as fit in memory, and in a twentieth of the budget."""
        affordable = max(MOST_IMPORTANCE_WORK // (20 * self._work), 200)
        return max(1, min(_PILOT_TRIALS, _COUNTS_AT_ONCE // self._drawn_counts, affordable))

    def _roulette_ratio(self, second_moment: float) -> float:
        """The threshold c, over the mean weight.

        It adds at most c to the second moment m, and leaves at most 1/c of the trials to test. If a
        test costs t trials' drawing, the work (m + c)(1 + t/c) is least at c = √(mt).
        A table's search goes over its rows once for each outlier. And c stays below m/2, since m
        is only a pilot's estimate.
        """
        sampler = self.samplers[0]
        model = sampler.stratum.hypothesis.model
        rows = sampler.completion.counts_per_trial / len(model.pi) * model.outlier_counts[-1]
        return min(np.sqrt(second_moment * rows / _ROWS_PER_TRIAL), second_moment / 2)

    def _short_pilot(self) -> int:
        """The trials that should see a hundred effective errors."""
        second_moment = self.pilot.second_moment if self.pilots else 0
        return int(np.clip(100 * second_moment, self.chunk // 4 + 1, self.chunk))

    def after_a_pilot(self, rng: np.random.Generator, rough: bool = False) -> "Plan":
        """Where a `rough` value will do, the pilot may be short."""
        before = self._shares
        samplers = list(self.samplers)
        parts = [Sums()] * len(samplers)
        sizes = rng.multinomial(self._short_pilot() if rough else self.chunk, before)
        for s in np.flatnonzero(sizes):
            sampler = samplers[s]
            errors = sampler.draw(sizes[s], self.log_threshold, rng)
            parts[s] = Sums.of_logs(sizes[s], errors.log_weights)
            samplers[s] = sampler.refitted(errors)
        found = reduce(Sums.plus, parts)
        if found.log_sum == -np.inf:
            return Plan(samplers, pilots=self.pilots + 1)

        # Neyman's allocation: each stratum's share is in proportion to its root mean square.
        log_squares = np.array([part.log_squares for part in parts]) + np.log(before)
        shares = updated_shares(before, softmax(log_squares / 2), _EVEN_AMONG_STRATA)
        log_mean = found.log_sum - np.log(found.trials)
        second_moment = np.exp(found.log_squares - found.log_sum - log_mean)
        return Plan(
            samplers=list(map(StratumSampler.with_share, samplers, shares)),
            log_threshold=log_mean + np.log(self._roulette_ratio(second_moment)),
            pilot=Pilot(log_mean, second_moment, found.trials),
            pilots=self.pilots + 1,
        )

    def tuned(
        self, rng: np.random.Generator, rough: bool, will_do: Callable[["Plan"], bool]
    ) -> "Plan":
        """Run pilots until one sees enough errors, and then while they still gain much."""
        K = self.samplers[0].stratum.sources.shape[1]
        most_pilots = min(_MOST_PILOTS, _MOST_PILOTS // 2 + K // 4)  # more symbols take longer
        plan = self
        for _ in with_progress(range(most_pilots), "pilots"):
            before = plan.pilot.second_moment
            plan = plan.after_a_pilot(rng, rough)
            after = plan.pilot.second_moment
            saw_enough = plan.pilot.relative_variance < 1 / _ENOUGH_ERRORS
            # Below a second moment of 10, the rest of the run is only a few pilots long.
            still_gaining = 10 < after < before / _WORTHWHILE_GAIN
            is_tuned = saw_enough and not still_gaining
            nothing_to_learn_from = before == after == np.inf
            may_stop = plan.pilots >= _FEWEST_PILOTS
            if will_do(plan) or (may_stop and (is_tuned or nothing_to_learn_from)):
                break
        return plan

    @property
    def _added_error(self) -> float:
        return max(sampler.completion.added_error for sampler in self.samplers)

    @property
    def pilots_estimate(self) -> Probability:
        pilot = self.pilot
        error = np.sqrt(pilot.relative_variance + self._added_error**2)
        return Probability(min(pilot.log_value, 0.0), float(error), "importance", pilot.trials)

    def _sample(self, trials: int, rng: np.random.Generator) -> Sums:
        sizes = rng.multinomial(trials, self._shares)
        errors = [
            self.samplers[s].draw(sizes[s], self.log_threshold, rng) for s in np.flatnonzero(sizes)
        ]
        return Sums.of_logs(trials, np.concatenate([part.log_weights for part in errors]))

    def sampler(self, rough: bool) -> Sampler:
        """A standard error that is to be believed takes more trials than a `rough` value does; and
        the urns' weights, which have longer tails, take twice as many as a tilt's."""
        fewest = _PILOT_TRIALS if rough else 3 * _PILOT_TRIALS
        return Sampler(
            method="importance",
            sample=self._sample,
            # Each urn's share of a chunk should be large enough to hide NumPy's overhead.
            chunk=self.chunk if self._is_tilted else 3 * self.chunk,
            fewest_trials=fewest // 2 if self._is_tilted else fewest,
            most_trials=max(MOST_IMPORTANCE_WORK // self._work, 1000),
            added_error=self._added_error,
        )
