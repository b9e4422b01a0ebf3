"""Importance sampling of the GL test's error among chains.

It estimates the chance that row 1 is named, and multiplies by M − 1. Each of the three cells draws
its transitions from each state from a Dirichlet law, or *urn*. Near an error, with m = M − 2 and
its multiplier times m/(m + 1) for λ, the cells' deviations x have the log-density

    −(n/2)·[x₁² + x₂² + m·x₃² + λ(x₁ − x₃)² − λ(x₂ − x₃)²].

So the rest is drawn first, at the dispersion 1/(1 − 2λ²/(m(1 − λ²))). The outlier is then centred
at λx₃/(1 + λ), and the named row at −λx₃/(1 − λ), with the dispersion 1/(1 − λ).

The proposal is a mixture of such laws. Some are about the cheapest errors. But where n·E is not far
above K², noise makes up much of each score, so λ is less, and the named row strays in any direction
from π. So there are laws for several λ too; and pilot runs add some that are fitted to their
errors. The true chains bound the weights.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from ..core.arrays import Floats, Ints
from ..core.model import ChainModel
from ..core.polya import concentration, log_gammas, log_polya
from ..core.sums import Sums
from ..detection.transitions import transition_scores
from ..procedures.scored import credit_of
from ..simulation.mixture.fitting import FEWEST_ERRORS, tempered
from .cheapest import Error
from .trials import Trials

_PILOTS = 4
_MOST_LAWS = 6  # beside the defensive ones
_DEFENSIVE = 0, 1  # the places of the laws that always stay
_MULTIPLIERS = 0.5, 0.75, 0.9
_ENOUGH_ERRORS = 200  # effective ones, to fit K² means to
_NEGLIGIBLE = 15  # nats dearer than the cheapest error


class _Urns(NamedTuple):
    """One law of the mixture."""

    centres: Floats  # (3, K, K): each cell's mean transitions
    concentrations: Floats  # (3, K, 1)
    pulls: Floats  # (2, 1, 1): how far the first two cells follow the rest

    def of_rest(self) -> Floats:
        return self.centres[2] * self.concentrations[2]

    def given_rest(self, counts: Ints) -> Floats:
        """The Dirichlet weights of the outlier and the named row: (trials, 2, K, K)."""
        expected = (counts.sum(2, keepdims=True) + 1) * self.centres[2]
        ratios = np.where(expected > 0, (counts + self.centres[2]) / (expected + 1e-300), 1)
        centres = self.centres[:2] * np.exp(np.clip(self.pulls * np.log(ratios)[:, None], -3, 3))
        return centres / centres.sum(3, keepdims=True) * self.concentrations[:2]

    def log_chance(self, counts: Ints) -> Floats:
        """Of sequences whose cells have these counts: (trials, 3, K, K)."""
        step = np.ones(1)
        rest = log_polya(self.of_rest(), step, counts[:, 2]).sum(1)
        return rest + log_polya(self.given_rest(counts[:, 2]), step, counts[:, :2]).sum((1, 2))


class Weighted(Trials):
    def __init__(self, model: ChainModel, n: int, errors: list[Error]) -> None:
        super().__init__(model, n)
        m = model.M - 2
        lengths = n * np.array([1, 1, m])[:, None, None]
        usual = lengths * np.array([model.mu.pairs, model.pi.pairs, model.pi.pairs])
        self.mixture = [self._urns(usual, (1, 1, 1)), self._urns(usual, (2, n, 2))]
        for multiplier in _MULTIPLIERS:
            # The least D(q‖μ) + λ·D(q‖π) is at q ∝ (μ·π^λ)^(1/(1 + λ)). A trace of μ keeps a state
            # possible where the two chains share no transition.
            drawn_in = self.sources[0] * self.sources[1] ** multiplier + 1e-9 * self.sources[0]
            drawn_in **= 1 / (1 + multiplier)
            counts = usual.copy()
            counts[0] = usual[0].sum(1, keepdims=True) * drawn_in / drawn_in.sum(1, keepdims=True)
            self.mixture.append(self._near(counts, multiplier))
        for error in errors:
            if n * (error.cost - errors[0].cost) < _NEGLIGIBLE:
                # The Gaussian form fails once a deviation is as large as the error's own.
                narrowest = 1 / (2 + 2 * np.sqrt(n * error.cost))
                gap = max(1 - error.multiplier * m / (m + 1), narrowest)  # 1 − λ
                for softness in gap, np.sqrt(gap):
                    self.mixture.append(self._near(lengths * error.pairs, 1 - softness))
        self.shares = np.full(len(self.mixture), 1 / len(self.mixture))

    def _urns(
        self,
        counts: Floats | Ints,
        dispersions: tuple[float, float, float],
        pulls: tuple[float, float] = (0, 0),
    ) -> _Urns:
        """Half a transition more from each state keeps every one possible."""
        counts = counts + self.sources / 2
        visits = counts.sum(2, keepdims=True)
        concentrations = concentration(visits, np.reshape(dispersions, (3, 1, 1)))
        return _Urns(counts / visits, concentrations, np.reshape(pulls, (2, 1, 1)))

    def _near(self, counts: Floats, multiplier: float) -> _Urns:
        coupling = 2 * multiplier**2 / ((self.model.M - 2) * (1 - multiplier**2))
        dispersions = 1, 1 / (1 - multiplier), 1 / max(1 - coupling, 1 / 3)
        pulls = multiplier / (1 + multiplier), -multiplier / (1 - multiplier)
        return self._urns(counts, dispersions, pulls)

    def _draw(self, urns: _Urns, trials: int, rng: np.random.Generator) -> Ints:
        def chains(weights: Floats) -> Floats:
            return softmax(log_gammas(weights, rng), axis=-1).reshape(-1, *weights.shape[-2:])

        each = np.arange(trials)[:, None]
        of_rest = chains(np.tile(urns.of_rest(), (trials, 1, 1)))
        rest = self.walk(of_rest, each.repeat(self.model.M - 2, 1), rng, has_outlier=False)
        of_pair = chains(urns.given_rest(rest.sum(1)))
        return np.hstack([self.walk(of_pair, 2 * each + np.arange(2), rng, has_outlier=True), rest])

    def _errors(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
        """Where row 1 may be named: the cells' counts, the log of the trial's weight, and each
        law's part in its chance."""
        parts = zip(self.mixture, rng.multinomial(trials, self.shares).tolist(), strict=True)
        tables = np.concatenate([self._draw(urns, size, rng) for urns, size in parts if size])
        credit = credit_of(transition_scores(tables).T, np.array([1]))
        tables = tables[credit > 0]
        counts = np.concatenate([tables[:, :2], tables[:, 2:].sum(1, keepdims=True)], axis=1)
        chances = np.array([urns.log_chance(counts) for urns in self.mixture])
        chances += np.log(self.shares)[:, None]
        log_targets = xlogy(counts, self.sources).sum((1, 2, 3)) + np.log(credit[credit > 0])
        log_proposals = logsumexp(chances, axis=0)
        return counts, log_targets - log_proposals, np.exp(chances - log_proposals)

    def _fitted(self, counts: Ints, log_weights: Floats) -> _Urns:
        """With the mean counts of these errors, and the named row's dispersion."""
        weights = tempered(log_weights, _ENOUGH_ERRORS)
        means = np.einsum("b,bcxy->cxy", weights, counts)
        named = counts[:, 1]
        centre = means[1] + self.sources[1] / 2
        expected = named.sum(2, keepdims=True) * centre / centre.sum(1, keepdims=True)
        pearson = ((named - expected) ** 2 / np.maximum(expected, 0.5)).sum((1, 2))
        freedom = max(np.count_nonzero(centre) - len(centre), 1)
        dispersion = max(weights @ pearson / freedom, 1.1)
        return self._near(means, 1 - 1 / dispersion)

    def tune(self, trials: int, rng: np.random.Generator) -> None:
        """Population Monte Carlo (Cappé, Douc, Guillin, Marin and Robert, 2008).

        A law gets the share of the weight that it explains, and a new one as much as they all.
        """
        for pilots_left in reversed(range(_PILOTS)):
            counts, log_weights, parts = self._errors(trials, rng)
            if len(counts) < FEWEST_ERRORS:
                continue
            explained = parts @ tempered(log_weights, FEWEST_ERRORS)
            if pilots_left:
                self.mixture.append(self._fitted(counts, log_weights))
                explained = np.append(explained, 1)
            # Each law's density is computed for every error, so those that explain little go.
            kept = np.union1d(_DEFENSIVE, np.argsort(-explained)[:_MOST_LAWS])
            self.mixture = [self.mixture[law] for law in kept]
            # A defensive mixture: 15% of the trials are shared evenly, which bounds the weights.
            by_errors = 0.85 * explained[kept] / explained[kept].sum()
            self.shares = by_errors + 0.15 / len(kept)

    def weighted(self, trials: int, rng: np.random.Generator) -> Sums:
        return Sums.of_logs(trials, self._errors(trials, rng)[1] + np.log(self.model.M - 1))
