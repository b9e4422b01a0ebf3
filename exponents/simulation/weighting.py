"""Importance sampling of one stratum: draw from a mixture of proposals, weigh, and test.

A trial draws the counts x of the stratum's places from proposal c with the chance α_c. Its weight
is copies·P(x)/Σ_c α_c Q_c(x), times the chance of the mistake given x. The mean weight is the
stratum's probability, whatever the proposals are, so long as one of them rules nothing out.

Every density here is that of one sequence with the given counts. The multinomial coefficients
cancel in the weights.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import logsumexp, xlogy

from ..core.arrays import Bools, Floats, Ints, blocks, some
from ..core.hypergeometric import rows_given_totals
from ..procedures.hints.stratum import Stratum
from .experiment import Experiment

TESTED_COUNTS = 500
"""The counts that are filled in and tested, on average over the trials, where a screen has already
ruled out most of those that do not err. That is about what drawing and weighing a trial costs."""

_SPARED = 1 / 40
"""This share of the trials, the heaviest, is spared the roulette: a pilot's 100 to learn from."""

_TRUST_IN_A_PILOT = 0.6  # tuning


class Proposal(Protocol):
    """A law of the counts at a stratum's places."""

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Floats | None]:
        """Counts, and their log-densities if those come at no cost. It may leave out draws that
        cannot be errors."""

    def log_density(self, counts: Ints) -> Floats: ...


class Completion(Protocol):
    """How a trial goes on from the counts at a stratum's places."""

    @property
    def counts_per_trial(self) -> int:
        """Its cost."""

    @property
    def added_error(self) -> float:
        """The relative error that it adds, if it approximates."""

    def chances(self, counts: Ints, rng: np.random.Generator) -> Floats:
        """The chance of a mistake in the stratum, or an unbiased estimate of it."""


class WholeTables(NamedTuple):
    """Draw the rest's rows given their total, and run the test."""

    experiment: Experiment
    stratum: Stratum
    added_error: float = 0.0

    @property
    def counts_per_trial(self) -> int:
        return self.experiment.table_size

    def _tables(self, counts: Ints, rng: np.random.Generator) -> Ints:
        M = self.experiment.model.M
        rest = np.delete(np.arange(M), self.stratum.rows)
        tables = np.empty((len(counts), M, counts.shape[2]), np.int64)
        tables[:, self.stratum.rows] = counts[:, :-1]
        tables[:, rest] = rows_given_totals(counts[:, -1], len(rest), self.experiment.n, rng)
        return tables

    @np.errstate(all="ignore")
    def chances(self, counts: Ints, rng: np.random.Generator) -> Floats:
        chances = np.empty(len(counts))
        for block in blocks(len(counts), self.counts_per_trial // 64 + 1):  # 16 MB of tables
            tables = self._tables(counts[block], rng)
            verdicts = self.experiment.prepared_test.decide(tables, self.stratum.target)
            chances[block] = self.stratum.chance(verdicts, tables)
        return chances


class Trials(NamedTuple):
    """Those that are still in the running; and in the end, those that erred."""

    log_weights: Floats
    counts: Ints
    working: Floats
    """(trials, any): what a sampler learns from. For a mixture, it is each log α_c Q_c(x)."""

    def take(self, index: Ints | Bools, log_factors: Floats | float) -> "Trials":
        return Trials(
            self.log_weights[index] + log_factors, self.counts[index], self.working[index]
        )


def russian_roulette(
    log_weights: Floats, log_threshold: float, spared: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The trials that survive, and the logs of their chances of doing so.

    A trial below the threshold survives with the chance weight/threshold. Dividing its weight by
    that chance leaves the mean as it was. The threshold is lowered to spare the heaviest few.
    """
    if log_threshold == -np.inf:
        return np.arange(len(log_weights)), np.zeros(len(log_weights))
    if spared:
        log_threshold = np.sort(log_weights)[-spared:].min(initial=log_threshold)
    log_chances = np.minimum(log_weights - log_threshold, 0)
    survivors = np.flatnonzero(rng.standard_exponential(len(log_weights)) >= -log_chances)
    return survivors, log_chances[survivors]


@dataclass(frozen=True)
class StratumSampler:
    stratum: Stratum
    completion: Completion
    proposals: list[Proposal]
    shares: Floats  # α, of all the trials: so they sum to 1 over all the strata

    is_adaptive: ClassVar[bool] = False
    """Whether it learns from pilot runs."""

    def refitted(self, errors: Trials) -> Self:
        return self

    def with_share(self, share: float) -> Self:
        return replace(self, shares=self.shares * share / self.shares.sum())

    def taught_by(self, earlier: "StratumSampler") -> Self:
        """With what was learnt for the same stratum at a nearby length."""
        return self.with_share(earlier.shares.sum())

    def _propose(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """Counts that pass the screen; the proposal c that drew each; and log α_c Q_c(x)."""
        counts, origins, log_parts = [], [], []
        sizes = rng.multinomial(trials, self.shares / self.shares.sum())
        for c in np.flatnonzero(sizes).tolist():
            drawn, logs = self.proposals[c].draw(sizes[c], rng)
            if self.stratum.screen is not None and len(drawn):
                possible = self.stratum.screen(drawn)
                drawn = drawn[possible]
                logs = None if logs is None else logs[possible]
            if logs is None:
                logs = self.proposals[c].log_density(drawn)
            counts.append(drawn)
            origins.append(np.full(len(drawn), c))
            log_parts.append(logs + np.log(self.shares[c]))
        return np.concatenate(counts), np.concatenate(origins), np.concatenate(log_parts)

    def _all_parts(self, counts: Ints, origins: Ints, log_own_parts: Floats) -> Floats:
        log_parts = np.tile(log_own_parts[:, None], len(self.proposals))
        for c, proposal in enumerate(self.proposals):
            if some(others := origins != c):
                log_parts[others, c] = np.log(self.shares[c]) + proposal.log_density(counts[others])
        return log_parts

    def log_true(self, counts: Ints) -> Floats:
        """log(copies·P(x))."""
        return np.einsum("bry->b", xlogy(counts, self.stratum.sources)) + self.stratum.log_copies

    def draw(self, trials: int, log_threshold: float, rng: np.random.Generator) -> Trials:
        """Run trials. Before each of the two dear steps, the light ones play Russian roulette."""
        counts, origins, log_own_parts = self._propose(trials, rng)
        log_true = self.log_true(counts)

        # A trial's own proposal alone gives an upper bound on its weight.
        spared = int(_SPARED * trials)
        kept, log_chances = russian_roulette(log_true - log_own_parts, log_threshold, spared, rng)
        log_parts = self._all_parts(counts[kept], origins[kept], log_own_parts[kept])
        log_weights = log_true[kept] - log_chances - logsumexp(log_parts, axis=1)
        return self.tested(Trials(log_weights, counts[kept], log_parts), trials, log_threshold, rng)

    def tested(
        self, weighed: Trials, trials: int, log_threshold: float, rng: np.random.Generator
    ) -> Trials:
        """The errors among the `weighed`, which are what is left of so many trials."""
        log_weights = weighed.log_weights
        spared = int(_SPARED * trials)
        # At a threshold of Σ weights/k, at most k trials survive on average.
        affordable = trials * TESTED_COUNTS / self.completion.counts_per_trial
        if self.stratum.screen is not None and len(log_weights) > affordable:
            log_threshold = max(log_threshold, logsumexp(log_weights) - np.log(affordable))
            spared = min(spared, int(affordable / 2))
        kept, log_chances = russian_roulette(log_weights, log_threshold, spared, rng)
        survivors = weighed.take(kept, -log_chances)

        chances = self.completion.chances(survivors.counts, rng) if len(kept) else np.zeros(0)
        return survivors.take(chances > 0, np.log(chances[chances > 0]))


def updated_shares(before: Floats, aim: Floats, kept_even: float) -> Floats:
    """Move the shares most of the way to a pilot's `aim`, which is noisy.

    The part `kept_even` is spread evenly, so that no weight can be more than shares/`kept_even`
    times what one proposal alone would give (T. Hesterberg, Technometrics 37(2), 1995).
    """
    carried_over = 1 - _TRUST_IN_A_PILOT - kept_even
    return _TRUST_IN_A_PILOT * aim + kept_even / len(aim) + carried_over * before / before.sum()
