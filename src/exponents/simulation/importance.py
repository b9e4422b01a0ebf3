"""Importance sampling, from a mixture of proposals in each stratum.

Pilot runs fit more components to the weighted errors, and shift the shares. The pilots are
discarded, so the estimate is unbiased.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats, Ints
from .experiment import Estimate, Experiment
from .proposal import Component, Proposals
from .running import Runner, Sums
from .strata import Stratum, costs

BUDGET = 10**8
"""The counts that one estimate may draw, unless its trials are given."""


class _Mixture(NamedTuple):
    family: Proposals
    components: list[Component]
    shares: Floats  # of all trials, so that they sum to 1 over the strata

    def scaled(self, share: float) -> "_Mixture":
        return self._replace(shares=self.shares * share / self.shares.sum())

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[Floats, Ints, Floats]:
        """The log-weights and counts of the trials that err, and each component's part in them."""
        family, components, shares = self
        chosen = rng.choice(len(shares), trials, p=shares / shares.sum())
        stack = Component(*(np.array(field)[chosen] for field in zip(*components, strict=True)))
        tables = family.draw(stack, rng)
        chances = family.stratum.chance(family.experiment, tables)
        counts = family.counts(tables[chances > 0])
        parts = np.array([family.log_density(c, counts) for c in components]).T + np.log(shares)
        density = np.logaddexp.reduce(parts, axis=1)
        log_weights = family.log_truth(counts) - density + np.log(chances[chances > 0])
        return log_weights + family.stratum.log_copies, counts, np.exp(parts - density[:, None])


def _shares(mixtures: list[_Mixture]) -> Floats:
    shares = np.array([mixture.shares.sum() for mixture in mixtures])
    return shares / shares.sum()


def _sample(mixtures: list[_Mixture], trials: int, rng: np.random.Generator) -> Sums:
    sizes = rng.multinomial(trials, _shares(mixtures))
    logs = [mixtures[s].draw(sizes[s], rng)[0] for s in np.flatnonzero(sizes)]
    return Sums.of_logs(trials, np.concatenate(logs))


def _adapt(mixtures: list[_Mixture], trials: int, rng: np.random.Generator) -> list[_Mixture]:
    """Run a pilot. Give each stratum a share by the variance that it has to answer for."""
    before, mixtures = _shares(mixtures), list(mixtures)
    log_needs, sizes = np.full(len(mixtures), -np.inf), rng.multinomial(trials, before)
    for s in np.flatnonzero(sizes):
        family, components, shares = mixtures[s]
        log_weights, counts, parts = mixtures[s].draw(sizes[s], rng)
        if len(log_weights):
            log_needs[s] = (logsumexp(2 * log_weights) + np.log(before[s])) / 2
        if len(log_weights) >= 30:
            earned = softmax(log_weights) @ parts
            shares = 0.6 * earned + 0.25 * shares / shares.sum() + 0.15 / len(shares)
            fitted = family.fit(log_weights, counts)
            mixtures[s] = _Mixture(family, [*components, fitted], np.append(shares, 0.5))
    needs = softmax(log_needs) if np.isfinite(log_needs).any() else before
    after = 0.6 * needs + 0.35 * before + 0.05 / len(before)
    return [mixture.scaled(share) for mixture, share in zip(mixtures, after, strict=True)]


def importance(experiment: Experiment, strata: list[Stratum], runner: Runner) -> Estimate:
    guesses = [s.log_copies - min(costs(experiment, s, c).sum() for c in s.centres) for s in strata]
    shares = 0.7 * softmax(np.maximum(guesses, -1e18) / 2) + 0.3 / len(strata)
    mixtures = []
    for stratum, share in zip(strata, shares, strict=True):
        family = Proposals(experiment, stratum)
        ladder = family.ladder()
        mixtures.append(_Mixture(family, ladder, np.ones(len(ladder))).scaled(share))
    K = len(experiment.model.pi)
    most = max(1000, BUDGET // (experiment.cells + 25 * K))
    chunk = max(1, min(4000, 2**21 // experiment.cells))
    for _ in range(4 + min(K // 6, 4)):  # more symbols take longer to fit
        mixtures = _adapt(mixtures, chunk, runner.rng)
    return runner.run(partial(_sample, mixtures), "importance", chunk, 12_000, most)
