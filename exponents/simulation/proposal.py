"""The laws that importance sampling draws from.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So each of a stratum's rows, and the rest together,
are drawn from a Pólya urn, of any width. An outlier's type is held by both F and U′, so it is
narrower than a multinomial law. The *straying* rows are drawn first, and the others' means then
move with theirs, as they do in the errors.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from ..core.arrays import Floats, Ints, total
from ..core.urns import deal, log_polya, polya
from .experiment import Experiment
from .strata import Stratum, costs

_NEARLY_MULTINOMIAL = 0.02


class Component(NamedTuple):
    """Each field has an entry for each of the stratum's rows, and last for the rest."""

    centre: Floats  # the mean types
    widths: Floats  # the variances, over those of multinomial laws
    slopes: Floats  # how the means move with the mean type of the straying rows
    pulls: Floats  # and in proportion to the type of the rest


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
        self.straying = np.arange(outliers) if knows_mu else np.arange(outliers, rows)
        self.held = np.delete(np.arange(rows), self.straying)
        self._leading = np.isin(np.arange(rows + 1), self.straying) / max(len(self.straying), 1)

    def ladder(self) -> list[Component]:
        """First guesses: many widths about each centre and about the sources, and the plain law."""
        experiment, sources, straying = self.experiment, self.sources, self.straying
        freedom = np.maximum(np.count_nonzero(sources[straying], axis=1) - 1, 1)
        M, slopes = experiment.model.M, np.zeros(len(sources))
        if experiment.model.known is None and not experiment.own_test:
            slopes[-1] = -len(straying) / (
                M - len(experiment.truth)
            )  # the rest leans the other way

        def rung(centre: Floats, stray_width: Floats | float, width: float) -> Component:
            widths = np.full(len(sources), width, float)
            widths[straying] = stray_width
            return Component(centre, widths, slopes * (np.max(stray_width) > width), 0 * slopes)

        rungs = [rung(sources, 1, 1)]
        for centre in self.stratum.centres:
            prices = costs(experiment, self.stratum, centre)
            far = min(4 + 4 * prices.sum() / centre.size, experiment.n)  # in case it is misplaced
            rungs += [rung(centre, width, width) for width in (1, 2, 4, far)]
            if len(straying):
                rungs += [rung(centre, M / 3 + 2, 1.1), rung(centre, M, 1.2)]
                shell = centre.copy()
                shell[straying], shell[-1] = sources[straying], sources[-1]
                radius = prices[straying] if len(experiment.truth) else experiment.threshold
                width = 1 + 2 * np.asarray(radius) / freedom
                rungs += [rung(shell, width, 1.1), rung(shell, 1 + width / 3, 2)]
                rungs.append(rung(shell, width, 2 + width.max() / M))
        return rungs

    def causes(self, centre: Floats, types: Floats) -> tuple[Floats, Floats]:
        """The moves of the straying rows and of the rest, as `slopes` and `pulls` take them."""
        moves = types - centre
        lead = np.einsum("r,...ry->...y", self._leading, moves)[..., None, :]
        rest = moves[..., -1:, :] / (centre[..., -1:, :] + 1 / self.lengths[-1])
        return lead, rest * centre

    def _urns(self, component: Component, types: Floats) -> tuple[Floats, Floats]:
        """Each row's urn, given the types that are drawn before it, and its step.

        A ball that is drawn goes back with another like it (step 1), or stays out (step −1).
        """
        centre, widths, slopes, pulls = component
        if slopes.any() or pulls.any():
            lead, rest = self.causes(centre, types)
            centre = centre + slopes[..., None] * lead + pulls[..., None] * rest
        narrow = (widths < 1)[..., None]
        size = (self.lengths - widths) / np.maximum(np.abs(widths - 1), _NEARLY_MULTINOMIAL)
        size = np.maximum(size, 0.5)[..., None]
        # A wide urn rules out no count that can occur, even on a face of the simplex.
        urns = np.maximum(size * centre, np.minimum(0.2 * size / self.lengths[:, None], 0.1))
        urns *= self.sources > 0
        if narrow.any():  # whole balls, and enough of them
            urns = np.where(narrow, np.ceil(urns * (size / total(urns)[..., None])), urns)
        return urns, np.where(narrow, -1.0, 1.0)

    def draw(self, chosen: Component, rng: np.random.Generator) -> Ints:
        """For each of a stack of components, the counts of the stratum's rows and of the rest."""
        counts = np.zeros(chosen.centre.shape, np.int64)
        for rows in self.straying, np.array([-1]), self.held:
            types = counts / self.lengths[:, None]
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
        return np.einsum("bry->b", xlogy(counts, self.sources))

    def log_density(self, component: Component, counts: Ints) -> Floats:
        urns, steps = self._urns(component, counts / self.lengths[:, None])
        return total(log_polya(urns, steps, counts))
