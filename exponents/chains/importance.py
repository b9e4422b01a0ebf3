"""Importance sampling of the GL test's error among chains.

It estimates the chance that row 1 is named, and multiplies by M − 1. Each of the three cells draws
its transitions from each state from a Dirichlet law. The proposal is a mixture of such *urns*:

- about each cheapest error, at several dispersions. The named row's type varies 1/(1 − λ) times as
  much as a chain's does there, for the multiplier λ, which nears 1 as M grows;
- about the true chains, which bounds the weights;
- about the errors of greatest weight in some pilot runs, which the search may have missed.
"""

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from ..core.arrays import Floats, Ints
from ..core.model import ChainModel
from ..core.polya import concentration, log_gammas, log_polya
from ..core.sums import Sums
from ..detection.transitions import transition_scores
from ..procedures.scored import credit_of
from .cheapest import Error
from .trials import Trials

_PILOTS = 3
_NEW_URNS = 6  # from each pilot
_NEGLIGIBLE = 15  # nats dearer than the cheapest error


class Weighted(Trials):
    def __init__(self, model: ChainModel, n: int, errors: list[Error]) -> None:
        super().__init__(model, n)
        lengths = n * np.array([1, 1, model.M - 2])[:, None, None]
        usual = lengths * np.array([model.mu.pairs, model.pi.pairs, model.pi.pairs])
        urns = [self._urn(usual, (1, 1, 1)), self._urn(usual, (2, n, 2))]
        for error in errors:
            if n * (error.cost - errors[0].cost) < _NEGLIGIBLE:
                # The rows' finite length bounds the dispersion too.
                widest = 2 / max(1 - error.multiplier, 1 / np.sqrt(n * error.cost + 1) / 4)
                dispersions = np.geomspace(1, max(widest, 2), 5)
                counts = lengths * error.pairs
                urns += [self._urn(counts, (1, named, 1)) for named in dispersions]
                urns.append(self._urn(counts, (1, dispersions[2], 2)))
        self.urns = np.array(urns)  # (urns, 3, K, K)
        self.shares = np.full(len(urns), 1 / len(urns))

    def _urn(self, counts: Floats | Ints, dispersions: tuple[float, float, float]) -> Floats:
        """Dirichlet weights. Half a transition more from each state keeps every one possible."""
        counts = counts + self.sources / 2
        visits = counts.sum(2, keepdims=True)
        return counts / visits * concentration(visits, np.reshape(dispersions, (3, 1, 1)))

    def _errors(self, trials: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """The cells' counts where row 1 may be named, and the log of that chance times theirs."""
        urns = self.urns[rng.choice(len(self.urns), trials, p=self.shares)]
        transitions = softmax(log_gammas(urns, rng), axis=-1).reshape(-1, *urns.shape[2:])
        tables = self._tables(transitions, 3 * np.arange(trials)[:, None] + self.cells, rng)
        credit = credit_of(transition_scores(tables).T, np.array([1]))
        tables = tables[credit > 0]
        counts = np.concatenate([tables[:, :2], tables[:, 2:].sum(1, keepdims=True)], axis=1)
        return counts, xlogy(counts, self.sources).sum((1, 2, 3)) + np.log(credit[credit > 0])

    def _log_chances(self, counts: Ints) -> Floats:
        """Of sequences with these counts, under each urn: (urns, trials)."""
        return np.array([log_polya(urn, np.ones(1), counts).sum((1, 2)) for urn in self.urns])

    def tune(self, trials: int, rng: np.random.Generator) -> None:
        """Population Monte Carlo (Cappé, Douc, Guillin, Marin and Robert, 2008)."""
        for _ in range(_PILOTS):
            counts, log_targets = self._errors(trials, rng)
            if not len(counts):
                continue
            chances = self._log_chances(counts) + np.log(self.shares)[:, None]
            weights = softmax(log_targets - logsumexp(chances, axis=0))
            # An urn gets the share of the weight that it explains. A new one gets its own trial's.
            heaviest = np.argsort(-weights)[:_NEW_URNS]
            explained = np.append(softmax(chances, axis=0) @ weights, weights[heaviest])
            new = [self._urn(counts[trial], (1.5, 2, 1.5)) for trial in heaviest]
            self.urns = np.concatenate([self.urns, new])
            self.shares = 0.8 * explained / explained.sum() + 0.2 / len(explained)

    def weighted(self, trials: int, rng: np.random.Generator) -> Sums:
        counts, log_targets = self._errors(trials, rng)
        log_proposals = logsumexp(self._log_chances(counts) + np.log(self.shares)[:, None], axis=0)
        return Sums.of_logs(trials, log_targets - log_proposals + np.log(self.model.M - 1))
