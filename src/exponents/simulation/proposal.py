"""The laws that importance sampling draws from.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So each of a stratum's rows, and the rest together,
get a Dirichlet-multinomial law, of any width. The *loose* rows are drawn first, and the others'
means then move with theirs, as they do in the errors.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from ..arrays import Floats, Ints
from .experiment import Experiment
from .strata import Stratum, costs

_LEAST_WIDTH = 1.02


class Component(NamedTuple):
    """Each field has an entry for each of the stratum's rows, and last for the rest."""

    centre: Floats  # the mean types
    widths: Floats  # the variances, over those of multinomial laws
    slopes: Floats  # how the means move with the mean type of the loose rows


class Proposals:
    """The family of components of one stratum."""

    def __init__(self, experiment: Experiment, stratum: Stratum) -> None:
        self.experiment, self.stratum, self.sources = (
            experiment,
            stratum,
            stratum.sources(experiment),
        )
        rows, outliers = len(stratum.rows), len(experiment.truth)
        self.lengths = experiment.n * np.append(np.ones(rows), experiment.model.M - rows)
        # The rows that can stray any way: those named or, if only μ is known, the outlier.
        knows_mu = experiment.model.known == "mu" and outliers
        self.loose = np.arange(outliers) if knows_mu else np.arange(outliers, rows)

    def ladder(self) -> list[Component]:
        """First guesses: many widths about each centre and about the sources, and the plain law."""
        experiment, sources, loose = self.experiment, self.sources, self.loose
        freedom = np.maximum(np.count_nonzero(sources[loose], axis=1) - 1, 1)
        M, slopes = experiment.model.M, np.zeros(len(sources))
        if experiment.model.known is None and not experiment.own_test:
            slopes[-1] = -len(loose) / (M - len(experiment.truth))  # the rest leans the other way

        def rung(centre: Floats, loose_width: Floats | float, width: float) -> Component:
            widths = np.full(len(sources), width, float)
            widths[loose] = loose_width
            return Component(centre, widths, slopes * (np.max(loose_width) > width))

        rungs = [rung(sources, 1, 1)]
        for centre in self.stratum.centres:
            prices = costs(experiment, self.stratum, centre)
            far = min(4 + 4 * prices.sum() / centre.size, experiment.n)  # in case it is misplaced
            rungs += [rung(centre, width, width) for width in (1, 2, 4, far)]
            if len(loose):
                rungs += [rung(centre, M / 3 + 2, 1.1), rung(centre, M, 1.2)]
                shell = centre.copy()
                shell[loose], shell[-1] = sources[loose], sources[-1]
                radius = prices[loose] if len(experiment.truth) else experiment.threshold
                width = 1 + 2 * np.asarray(radius) / freedom
                rungs += [rung(shell, width, 1.1), rung(shell, 1 + width / 3, 2)]
                rungs.append(rung(shell, width, 2 + width.max() / M))
        return rungs

    def _lead(self, types: Floats) -> Floats:
        return types[..., self.loose, :].sum(-2, keepdims=True) / max(len(self.loose), 1)

    def _alphas(self, component: Component, types: Floats | None) -> Floats:
        """The Dirichlet parameters, given the types of the loose rows if they are drawn."""
        centre, widths, slopes = component
        if types is not None and slopes.any():
            centre = centre + slopes[..., None] * (self._lead(types) - self._lead(centre))
        strength = (self.lengths - widths) / (np.maximum(widths, _LEAST_WIDTH) - 1)
        strength = np.maximum(strength, 0.5)[..., None]
        # No count that can occur is ruled out, even on a face of the simplex.
        floor = np.minimum(0.2 * strength / self.lengths[:, None], 0.1)
        return np.maximum(strength * centre, floor) * (self.sources > 0)

    def draw(self, chosen: Component, rng: np.random.Generator) -> Ints:
        """A table of counts for each of a stack of components."""
        n, rows, loose = self.experiment.n, self.stratum.rows, self.loose

        @np.errstate(divide="ignore")
        def dirichlet(alphas: Floats) -> Floats:
            """In logs, a gamma variate of small shape cannot underflow."""
            logs = np.log(rng.standard_gamma(alphas + 1))
            return softmax(logs - rng.standard_exponential(logs.shape) / alphas, axis=-1)

        leaders = rng.multinomial(n, dirichlet(self._alphas(chosen, None)[:, loose]))
        types = np.zeros_like(chosen.centre)
        types[:, loose] = leaders / n
        law_of = np.full(self.experiment.model.M, -1)
        law_of[rows] = np.arange(len(rows))
        tables = rng.multinomial(n, dirichlet(self._alphas(chosen, types))[:, law_of])
        tables[:, rows[loose]] = leaders
        return tables

    def counts(self, tables: Ints) -> Ints:
        """All that the laws depend on: the stratum's rows, and the total of the rest."""
        own = tables[:, self.stratum.rows]
        return np.concatenate([own, (np.einsum("bjy->by", tables) - own.sum(1))[:, None]], 1)

    def log_truth(self, counts: Ints) -> Floats:
        """The true log-probability, less the multinomial coefficients that every law shares."""
        return xlogy(counts, self.sources).sum((1, 2))

    def log_density(self, component: Component, counts: Ints) -> Floats:
        alphas = self._alphas(component, counts / self.lengths[:, None])
        strengths, safe = alphas.sum(-1), np.where(self.sources > 0, alphas, 1)
        constants = gammaln(strengths) - gammaln(strengths + self.lengths) - gammaln(safe).sum(-1)
        return gammaln(counts + safe).sum((1, 2)) + constants.sum(-1)

    def fit(self, log_weights: Floats, counts: Ints) -> Component:
        """A component like the weighted errors, and a little wider."""
        for power in 0.7 ** np.arange(30):  # flatten the weights until enough errors count
            weights = softmax(power * log_weights)
            if weights @ weights < 1 / min(25 + 2 * counts.shape[2], 0.8 * len(counts)):
                break
        types = counts / self.lengths[:, None]
        centre = np.einsum("b,bry->ry", weights, types)
        moves, metric = types - centre, 1 / np.where(centre > 0, centre, np.inf)

        def covariance(first: Floats, second: Floats) -> Floats:
            return np.einsum("b,bry,ry->r", weights, first * second, metric)

        lead = np.broadcast_to(self._lead(moves), moves.shape)
        slopes = covariance(moves, lead) / np.maximum(covariance(lead, lead), 1e-300)
        slopes[self.loose] = 0
        residuals = moves - slopes[:, None] * lead
        freedom = np.maximum(np.count_nonzero(centre, axis=1) - 1, 1)
        widths = self.lengths * covariance(residuals, residuals) / freedom
        return Component(centre, widths * (1 + 0.5 / np.sqrt(freedom)), slopes)
