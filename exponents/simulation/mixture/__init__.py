"""Mixture sampling, which serves any test: Pólya urns about a stratum's centres.

It starts from guesses of many dispersions. Each pilot run shifts the shares towards the urns that
drew the errors, and adds proposals that are fitted to those. The variance grows with K.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from scipy.special import softmax

from ...core.arrays import Floats
from ...procedures.hints.stratum import Stratum
from ..weighting import Completion, Proposal, StratumSampler, Trials, updated_shares
from .fitting import FEWEST_ERRORS, fitted_proposals
from .normal import RoundedNormal
from .urns import Urns

# These three are tuning: see docs/sampling.md.
_MOST_FITTED = 8  # every urn's density is computed for every trial, so the oldest go
_EVEN_AMONG_URNS = 0.15
_FOR_THE_NEWEST = 0.5  # beside 1 for all the others


@dataclass(frozen=True)
class MixtureSampler(StratumSampler):
    guesses: int
    """So many of the first proposals were not fitted, and are never dropped."""

    is_adaptive = True

    def taught_by(self, earlier: StratumSampler) -> Self:
        if not isinstance(earlier, MixtureSampler) or earlier.guesses != self.guesses:
            return super().taught_by(earlier)
        fitted = cast(list[Urns | RoundedNormal], earlier.proposals[earlier.guesses :])
        moved = [proposal.moved_to(self.stratum) for proposal in fitted]
        return replace(self, proposals=[*self.proposals, *moved], shares=earlier.shares)

    def refitted(self, errors: Trials) -> Self:
        """Shift the shares to the proposals that drew these errors, and add some like them."""
        if len(errors.counts) < FEWEST_ERRORS:
            return self
        # A proposal earns half by its part of the estimate, as in the EM algorithm, and half by
        # its part of the variance, which guards the tails.
        responsibilities = softmax(errors.working, axis=1)
        of_the_mean = softmax(errors.log_weights) @ responsibilities
        of_the_variance = np.sqrt(
            self.shares * (softmax(2 * errors.log_weights) @ responsibilities)
        )
        earned = (of_the_mean + of_the_variance / of_the_variance.sum()) / 2
        shares = updated_shares(self.shares, earned, _EVEN_AMONG_URNS)

        new = fitted_proposals(self.stratum, errors.log_weights, errors.counts)
        proposals = self.proposals + new
        shares = np.append(shares, np.full(len(new), _FOR_THE_NEWEST / len(new)))
        places = list(range(len(proposals)))
        kept = places[: self.guesses] + places[self.guesses :][-_MOST_FITTED:]
        return replace(self, proposals=[proposals[c] for c in kept], shares=shares[kept])


def _first_guesses(stratum: Stratum) -> list[Proposal]:
    """The true law, and urns of many dispersions about each centre. The pilots choose among them,
    so each need only be of the right order for some kind of error."""
    hypothesis, sources, straying = stratum.hypothesis, stratum.sources, stratum.straying
    M = hypothesis.model.M
    coefficients = np.zeros((2, len(sources)))
    coefficients[0, len(hypothesis.truth) :] = stratum.rest_slope
    coefficients[0, straying] = 0

    def even(centre: Floats, dispersion: float) -> Urns:
        return Urns(stratum, centre, np.full(len(sources), dispersion, float))

    def uneven(centre: Floats, of_straying: Floats | float, of_others: float) -> Urns:
        dispersions = np.full(len(sources), of_others, float)
        dispersions[straying] = of_straying
        return Urns(stratum, centre, dispersions, coefficients if coefficients.any() else None)

    guesses: list[Proposal] = [even(sources, 1)]
    for centre in stratum.centres:
        # At a dispersion d, a usual draw costs d/2 nats for each degree of freedom.
        back_to_the_sources = min(4 + 4 * stratum.costs(centre).sum() / centre.size, hypothesis.n)
        guesses += [even(centre, dispersion) for dispersion in (1, 2, 4, back_to_the_sources)]
        if not len(straying):
            continue
        # The GL test's Lagrangian is from M/3 to M times flatter in a named type than F is.
        guesses += [uneven(centre, M / 3 + 2, 1.1), uneven(centre, M, 1.2)]

        # About their sources, the straying rows' usual draws are then the whole shell of one cost.
        shell = centre.copy()
        shell[straying] = sources[straying]
        shell[-1] = sources[-1]
        freedom = np.maximum(np.count_nonzero(sources[straying], axis=1) - 1, 1)
        dispersion = 1 + 2 * stratum.straying_costs(centre) / freedom
        guesses += [
            uneven(shell, dispersion, 1.1),
            uneven(shell, 1 + dispersion / 3, 2),
            uneven(shell, dispersion, 2 + dispersion.max() / M),  # the rest gives way by 1/M
        ]
        if len(straying) > 1 and not hypothesis.has_outliers:
            # Rows that are named as one set are alike. If each must pass a threshold by itself,
            # they go further than if they add up their evidence.
            alike = (uneven(shell, factor * dispersion, 1.3) for factor in (1, 2, 4))
            guesses += [urns._replace(shared=True) for urns in alike]
    return guesses


def mixture_sampler(
    stratum: Stratum, completion: Completion, suggested: Sequence[Proposal] = ()
) -> MixtureSampler:
    """Each `suggested` proposal starts with as many trials as all the urns together."""
    urns = _first_guesses(stratum)
    proposals = [*urns, *suggested]
    shares = np.append(np.ones(len(urns)), np.full(len(suggested), len(urns)))
    return MixtureSampler(stratum, completion, proposals, shares / shares.sum(), len(proposals))
