"""A mixture of proposals for one stratum, and the weighted errors that it draws."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..core.arrays import Floats, Ints, take
from .fitting import fit
from .proposal import Component, Proposals

MOST_DEALT = 500
"""The counts that are dealt into tables, on average over the trials, at most."""

_MOST_FITTED = 8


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
    shares: Floats  # of all trials, so that they sum to 1 over the strata

    @classmethod
    def first(cls, family: Proposals) -> "Mixture":
        ladder = family.ladder()
        return cls(family, ladder, [], np.ones(len(ladder)))

    def scaled(self, share: float) -> "Mixture":
        return replace(self, shares=self.shares * share / self.shares.sum())

    def draw(self, trials: int, log_slight: float, rng: np.random.Generator) -> Errors:
        """Run trials, and take each only as far as it can matter.

        A trial that weighs less than exp(`log_slight`) is dropped at random, and weighs that much
        if it stays, so the mean is unchanged. Only what stays is dealt into a table and tested.
        """
        family, components, log_shares = self.family, self.ladder + self.fitted, np.log(self.shares)
        experiment, stratum = family.experiment, family.stratum
        fields = [np.array(field) for field in zip(*components, strict=True)]
        chosen = rng.choice(len(components), trials, p=softmax(log_shares))
        counts = family.draw(Component(*(field[chosen] for field in fields)), rng)
        possible = stratum.possible(experiment, counts)
        counts, chosen = counts[possible], chosen[possible]

        # A trial's own component alone gives an upper bound on its weight.
        log_truth = family.log_truth(counts) + stratum.log_copies
        own = family.log_density(Component(*(field[chosen] for field in fields)), counts)
        spared = 10 * (trials // 400)  # none in a stratum that hardly counts
        stay, log_chances = _spin(log_truth - own - log_shares[chosen], log_slight, spared, rng)
        counts, log_truth = counts[stay], log_truth[stay] - log_chances

        parts = np.array([family.log_density(c, counts) for c in components]).T + log_shares
        log_weights = log_truth - logsumexp(parts, axis=1)
        tables = trials * MOST_DEALT / experiment.cells  # big tables raise the bar
        if len(log_weights) > tables:
            spared = int(min(spared, tables / 2))
            log_slight = max(log_slight, logsumexp(log_weights) - np.log(tables))
        stay, log_chances = _spin(log_weights, log_slight, spared, rng)
        if not len(stay):
            return Errors(log_weights[stay], counts[stay], parts[stay])
        chances = stratum.chance(experiment, family.tables(counts[stay], rng))
        stay, log_chances, chances = take(chances.nonzero()[0], stay, log_chances, chances)
        return Errors(log_weights[stay] - log_chances + np.log(chances), counts[stay], parts[stay])

    def refitted(self, errors: Errors) -> "Mixture":
        """Shift the shares to the components that drew these errors, and add some like them."""
        earned = softmax(errors.log_weights) @ softmax(errors.parts, axis=1)
        shares = 0.6 * earned + 0.25 * self.shares / self.shares.sum() + 0.15 / len(earned)
        new = fit(self.family, errors.log_weights, errors.counts)
        fitted = (self.fitted + new)[-_MOST_FITTED:]
        shares = np.append(shares, np.full(len(new), 0.5 / len(new)))
        shares = np.append(shares[: len(self.ladder)], shares[-len(fitted) :])
        return Mixture(self.family, self.ladder, fitted, shares)
