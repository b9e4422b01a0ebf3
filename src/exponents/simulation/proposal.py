"""The laws that importance sampling draws from.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So each of a stratum's rows, and the rest together,
are drawn from a Pólya urn, of any width. An outlier's type is held by both F and U′, so it is
narrower than a multinomial law. The *loose* rows are drawn first, and the others' means then move
with theirs, as they do in the errors.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax, xlogy

from ..arrays import Floats, Ints
from .experiment import Experiment
from .strata import Stratum, costs
from .urns import deal, log_polya, polya

_NEARLY_MULTINOMIAL = 0.02
_NARROWEST = 0.6  # a smaller urn would often lack the balls that an error needs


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

    def _urns(self, component: Component, types: Floats | None) -> tuple[Floats, Floats]:
        """Each row's urn, given the types of the loose rows if they are drawn, and its step.

        A ball that is drawn goes back with another like it (step 1), or stays out (step −1).
        """
        centre, widths, slopes = component
        if types is not None and slopes.any():
            centre = centre + slopes[..., None] * (self._lead(types) - self._lead(centre))
        narrow = (widths < 1)[..., None]
        size = (self.lengths - widths) / np.maximum(np.abs(widths - 1), _NEARLY_MULTINOMIAL)
        size = np.maximum(size, 0.5)[..., None]
        # A wide urn rules out no count that can occur, even on a face of the simplex.
        urns = np.maximum(size * centre, np.minimum(0.2 * size / self.lengths[:, None], 0.1))
        if narrow.any():
            urns = np.where(narrow, np.ceil(urns), urns)
        return urns * (self.sources > 0), np.where(narrow, -1.0, 1.0)

    def draw(self, chosen: Component, rng: np.random.Generator) -> Ints:
        """For each of a stack of components, the counts of the stratum's rows and of the rest."""
        counts = np.zeros(chosen.centre.shape, np.int64)
        for rows in self.loose, np.delete(np.arange(len(self.lengths)), self.loose):
            types = None if rows is self.loose else counts / self.lengths[:, None]
            urns, steps = (part[:, rows] for part in self._urns(chosen, types))
            counts[:, rows] = polya(urns, steps[..., 0], self.lengths[rows].astype(np.int64), rng)
        return counts

    def tables(self, counts: Ints, rng: np.random.Generator) -> Ints:
        """Whole tables, with the total of the rest dealt out to its rows."""
        M, n, rows = self.experiment.model.M, self.experiment.n, self.stratum.rows
        tables = np.empty((len(counts), M, counts.shape[2]), np.int64)
        tables[:, rows] = counts[:, :-1]
        tables[:, np.delete(np.arange(M), rows)] = deal(counts[:, -1], M - len(rows), n, rng)
        return tables

    def log_truth(self, counts: Ints) -> Floats:
        """The true log-probability, less the multinomial coefficients that every law shares."""
        return xlogy(counts, self.sources).sum((1, 2))

    def log_density(self, component: Component, counts: Ints) -> Floats:
        urns, steps = self._urns(component, counts / self.lengths[:, None])
        return log_polya(urns, steps, counts).sum(-1)

    def fit(self, log_weights: Floats, counts: Ints) -> list[Component]:
        """Components like the weighted errors, and a little wider. The first rules nothing out."""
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
        widths *= 1 + 0.5 / np.sqrt(freedom)
        found = [Component(centre, np.maximum(widths, 1), slopes)]
        if (narrow := widths < 0.9).any():
            found.append(
                Component(centre, np.maximum(widths, np.where(narrow, _NARROWEST, 1)), slopes)
            )
        return found
