"""A mixture of proposals for one way to err, and the weighted errors that it draws."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..core.arrays import Floats, Ints, some, take
from .fitting import fit
from .proposal import Component, Proposals

MOST_DEALT = 500
"""The counts that are dealt into tables, on average over the trials, at most."""

_MOST_FITTED = 8  # every component's density is computed for every trial, so the oldest go

# A component's share grows with the part of the errors that it explains, as in EM, and with its
# part of the variance, which guards the tails. Keeping some for each bounds the weights where no
# pilot has looked. The newest fit is likely to be the best.
_TRUST_IN_PILOTS = 0.6
_KEPT_EVEN = 0.15
_FOR_THE_NEWEST = 0.5


def blend(aim: Floats, trust: float, before: Floats | None = None, even: float = 0.0) -> Floats:
    """Shares: `trust` of them follow `aim`, `even` are spread evenly, and the rest stay."""
    before = np.ones(len(aim)) if before is None else before
    return trust * aim + even / len(aim) + (1 - trust - even) * before / before.sum()


class Errors(NamedTuple):
    """The trials that erred."""

    log_weights: Floats
    counts: Ints
    parts: Floats  # the log of each component's part in each trial's density


def _spin(
    log_weights: Floats, log_slight: float, spared: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Russian roulette for the slight trials: those that stay, and the logs of their chances.

    The heaviest few are always spared, so that a pilot has errors to learn from.
    """
    if spared:
        heavy = np.sort(log_weights)[-spared:]
        log_slight = heavy.min(initial=log_slight)
    log_chances = np.minimum(log_weights - log_slight, 0)
    stay = np.flatnonzero(rng.standard_exponential(len(log_weights)) >= -log_chances)
    return stay, log_chances[stay]


@dataclass(frozen=True)
class Mixture:
    family: Proposals
    ladder: list[Component]
    fitted: list[Component]
    shares: Floats  # of all trials, so that they sum to 1 over the ways
    tilted: bool = False  # whether it draws from the errors' own tilt, which needs no refitting

    @classmethod
    def first(cls, family: Proposals) -> "Mixture":
        ladder = family.ladder()
        tilt = family.tilted()[:1] if family.guarded else []
        shares = np.append(np.ones(len(ladder)), [len(ladder)] * len(tilt))
        return cls(family, ladder + tilt, [], shares)

    def scaled(self, share: float) -> "Mixture":
        return replace(self, shares=self.shares * share / self.shares.sum())

    def draw(self, trials: int, log_slight: float, rng: np.random.Generator) -> Errors:
        """Run trials, and take each only as far as it can matter.

        A trial that weighs less than exp(`log_slight`) is dropped at random, and weighs that much
        if it stays, so the mean is unchanged. Only what stays is dealt into a table and tested.
        """
        family = self.family
        components = self.ladder + self.fitted
        log_shares = np.log(self.shares)
        experiment, way = family.experiment, family.way
        drawn = []
        own = []
        sizes = rng.multinomial(trials, softmax(log_shares))
        for c in np.flatnonzero(sizes).tolist():
            counts, logs = components[c].draw(family, sizes[c], rng)
            room = way.possible(experiment.test, experiment, counts) if len(counts) else slice(None)
            drawn.append(counts[room])
            logs = components[c].log_density(family, drawn[-1]) if logs is None else logs[room]
            own.append(logs + log_shares[c])
        counts = np.concatenate(drawn)
        log_own = np.concatenate(own)
        origins = np.flatnonzero(sizes).repeat([len(part) for part in drawn])

        # A trial's own component alone gives an upper bound on its weight.
        log_truth = family.log_truth(counts) + way.log_copies
        spared = 10 * (trials // 400)  # one in 40, and none in a way that hardly counts
        stay, log_chances = _spin(log_truth - log_own, log_slight, spared, rng)
        counts = counts[stay]
        log_truth = log_truth[stay] - log_chances

        parts = np.tile(log_own[stay, None], len(components))
        for c, component in enumerate(components):
            if some(others := origins[stay] != c):
                parts[others, c] = component.log_density(family, counts[others]) + log_shares[c]
        log_weights = log_truth - logsumexp(parts, axis=1)
        tables = trials * MOST_DEALT / experiment.cells  # big tables raise the bar
        if way.screens and not family.crowd and len(log_weights) > tables:
            spared = int(min(spared, tables / 2))
            log_slight = max(log_slight, logsumexp(log_weights) - np.log(tables))
        stay, log_chances = _spin(log_weights, log_slight, spared, rng)
        if not len(stay):
            return Errors(log_weights[stay], counts[stay], parts[stay])
        chances = family.chances(counts[stay], rng)
        stay, log_chances, chances = take(chances.nonzero()[0], stay, log_chances, chances)
        return Errors(log_weights[stay] - log_chances + np.log(chances), counts[stay], parts[stay])

    def refitted(self, errors: Errors) -> "Mixture":
        """Shift the shares to the components that drew these errors, and add some like them."""
        parts = softmax(errors.parts, axis=1)
        of_variance = np.sqrt(self.shares * (softmax(2 * errors.log_weights) @ parts))
        earned = (softmax(errors.log_weights) @ parts + of_variance / of_variance.sum()) / 2
        shares = blend(earned, _TRUST_IN_PILOTS, self.shares, _KEPT_EVEN)
        new = fit(self.family, errors.log_weights, errors.counts)
        fitted = (self.fitted + new)[-_MOST_FITTED:]
        shares = np.append(shares, np.full(len(new), _FOR_THE_NEWEST / len(new)))
        shares = np.append(shares[: len(self.ladder)], shares[-len(fitted) :])
        return Mixture(self.family, self.ladder, fitted, shares)
