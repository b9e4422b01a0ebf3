"""Sampling of false alarms, whose rows may stray in any direction: they lie on a thin *shell*.

In its `signed_roots`, a table with no outlier is a standard normal vector, and its cost is half its
squared length. `splits` cuts that vector into parts, and a test that knows no direction of its own
feels little but their lengths. So the directions are drawn evenly, and only the parts' `costs` come
from a proposal. docs/sampling.md has the weights.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln, logsumexp

from ...core.arrays import Floats
from ...procedures.hints.stratum import Stratum
from ..mixture.fitting import FEWEST_ERRORS, tempered
from ..weighting import Completion, StratumSampler, Trials
from .costs import Costs
from .splits import SET, WITHIN_REST, WITHIN_SET, Splits

_FOR_THE_GUESSES = 0.1  # of the trials, once there are fitted laws
_MOST_FITTED = 4


@dataclass(frozen=True)
class ShellSampler(StratumSampler):
    """Its one share is for a mixture of laws of the costs, and it has no other `proposals`."""

    splits: Splits
    guesses: list[Costs]
    fitted: list[Costs]

    is_adaptive = True

    def _costs(self, trials: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Costs (splits, trials), and their log-densities. A trial with negative ones is left out,
        as one that saw no error."""
        laws = [*self.guesses, *self.fitted]
        for_guesses = np.full(len(self.guesses), _FOR_THE_GUESSES / len(self.guesses))
        shares = np.append(for_guesses, 0.5 ** np.arange(len(self.fitted), 0, -1))  # most if new
        shares /= shares.sum()
        sizes = rng.multinomial(trials, shares)
        costs = np.hstack([law.draw(size, rng) for law, size in zip(laws, sizes, strict=True)])
        costs = costs[:, (costs > 0).all(0)]
        log_parts = [law.log_density(costs) for law in laws] + np.log(shares)[:, None]
        return costs, logsumexp(log_parts, axis=0)

    def draw(self, trials: int, log_threshold: float, rng: np.random.Generator) -> Trials:
        """Drawing is the dear step here, so the threshold of the roulette is not used."""
        costs, log_densities = self._costs(trials, rng)
        freedom = len(self.splits.symbols) - 1
        z = rng.standard_normal((len(costs), freedom, costs.shape[1]))
        z *= np.sqrt(2 * costs / (z * z).sum(1))[:, None]
        counts, log_masses = self.splits.counts(z)

        # The normal law gives the counts that mass, and this one more by its odds at these costs.
        log_usual = (freedom / 2 - 1) * np.log(costs) - costs - gammaln(freedom / 2)  # of ½χ²
        log_proposed = np.log(self.shares) + log_masses + log_densities - log_usual.sum(0)
        log_orders = gammaln(self.stratum.lengths + 1).sum() - gammaln(counts + 1).sum((1, 2))
        weighed = Trials(self.log_true(counts) + log_orders - log_proposed, counts, costs.T)
        if self.stratum.screen is not None and len(counts):
            weighed = weighed.take(self.stratum.screen(counts), 0)
        return self.tested(weighed, trials, -np.inf, rng)

    def refitted(self, errors: Trials) -> Self:
        if len(errors.counts) < FEWEST_ERRORS:
            return self
        weights = tempered(errors.log_weights, FEWEST_ERRORS)
        new = Costs.fitted(self.splits.kinds, errors.working.T, weights, self.splits.usual_cost)
        return replace(
            self, fitted=[*self.fitted, _loosened(new, self.splits), new][-_MOST_FITTED:]
        )


def _loosened(fitted: Costs, splits: Splits) -> Costs:
    """The set's rows may share their cost otherwise than a pilot saw, but the edge is as it was."""
    of_the_set = np.isin(fitted.kinds, [SET, WITHIN_SET])[:, None]
    return fitted._replace(
        shapes=np.where(of_the_set, splits.usual_cost, fitted.shapes),
        means=np.where(of_the_set, fitted.means[of_the_set].mean(), fitted.means),
    )


def _guess(splits: Splits, whole: float, spread: float, straying: list[int]) -> Costs:
    """About this `whole` cost is shared evenly by the splits of the `straying` kinds."""
    kinds = splits.kinds
    usual = splits.usual_cost
    strays = np.isin(kinds, straying)
    means = usual + strays * whole / strays.sum()
    regression = np.full(len(np.unique(kinds)), means.sum())
    return Costs(kinds, np.full((len(kinds), 1), usual), means[:, None], regression, 1 + spread)


def shell_sampler(stratum: Stratum, evidence: float, completion: Completion) -> ShellSampler:
    """For a stratum whose straying rows come first, and are named at about this `evidence`."""
    splits = Splits(stratum)
    guesses = [
        _guess(splits, (1 + excess) * evidence, excess * evidence / 3, straying)
        for straying in ([SET], [SET, WITHIN_SET], [SET, WITHIN_SET, WITHIN_REST])
        for excess in (0.03, 0.2, 1)
    ]
    return ShellSampler(stratum, completion, [], np.ones(1), splits, guesses, [])
