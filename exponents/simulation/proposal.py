"""The laws that importance sampling draws from.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So each of a way's rows, and the rest together,
are drawn from a Pólya urn, of any width. An outlier's type is held by both F and U′, so it is
narrower than a multinomial law. The *straying* rows are drawn first, and the others' means then
move with theirs, as they do in the errors.
"""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import xlogy

from ..core.arrays import Floats, Ints, blocks, total
from ..core.hypothesis import Way
from ..core.rules import NoSaddleError
from ..core.urns import deal, log_polya, polya, urn_size
from .crowd import TIE, Crowd
from .experiment import FEWEST, Experiment
from .saddlepoint import Saddle
from .tilting import Tilt

_FLOOR = 0.2
_MOST_FLOOR = 0.1
"""A symbol that a centre lacks is still expected 0.2 times, which wastes few trials; or has 0.1 of
a ball, if the urn is so small that this would outweigh the centre."""


Drawn = tuple[Ints, Floats | None]
"""Counts; and their log-densities, if those come at no cost."""


class Component(Protocol):
    """A law of the counts of a way's rows, and last of the rest."""

    def draw(self, family: "Proposals", trials: int, rng: np.random.Generator) -> Drawn: ...

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        """That of one order of the samples, so without the multinomial coefficients."""


class Urns(NamedTuple):
    """Each field has an entry for each of the way's rows, and last for the rest."""

    centre: Floats  # the mean types
    widths: Floats  # the variances, over those of multinomial laws
    slopes: Floats  # how the means move with the mean type of the straying rows
    pulls: Floats  # and in proportion to the type of the rest

    def _urns(self, family: "Proposals", counts: Ints, rows: Ints | slice) -> tuple[Floats, Floats]:
        """The urns of some rows, given the counts that are drawn before them, and their steps.

        A ball that is drawn goes back with another like it (step 1), or stays out (step −1).
        """
        centre, widths, slopes, pulls = (field[rows] for field in self)
        lengths = family.lengths[rows, None]
        if slopes.any() or pulls.any():
            lead, rest = family.causes(self.centre, counts / family.lengths[:, None])
            centre = centre + slopes[:, None] * lead + pulls[:, None] * rest * centre
        narrow = widths[:, None] < 1
        size = urn_size(lengths, widths[:, None])
        # A wide urn rules out no count that can occur, even on a face of the simplex.
        urns = np.maximum(size * centre, np.minimum(_FLOOR * size / lengths, _MOST_FLOOR))
        urns *= family.sources[rows] > 0
        if narrow.any():  # whole balls, and enough of them
            urns = np.where(narrow, np.ceil(urns * (size / total(urns)[..., None])), urns)
        return urns, np.where(narrow, -1.0, 1.0)

    def draw(self, family: "Proposals", trials: int, rng: np.random.Generator) -> Drawn:
        counts = np.zeros((trials, *self.centre.shape), np.int64)
        stages = family.straying, np.array([-1]), family.held
        for rows in stages if self.slopes.any() or self.pulls.any() else [np.concatenate(stages)]:
            urns, steps, _ = np.broadcast_arrays(*self._urns(family, counts, rows), counts[:, rows])
            counts[:, rows] = polya(urns, steps[..., 0], family.lengths[rows].astype(np.int64), rng)
        return counts, None

    def log_density(self, family: "Proposals", counts: Ints) -> Floats:
        return total(log_polya(*self._urns(family, counts, slice(None)), counts))


class Proposals:
    """The family of components of one way to err."""

    def __init__(self, experiment: Experiment, way: Way, saddle: Saddle | None = None) -> None:
        """With a `saddle`, its crowd stands for the rest at any M."""
        self._given = saddle
        self.experiment = experiment
        self.way = way
        self.sources = way.sources(experiment)
        self.lengths = experiment.n * way.sizes(experiment)
        self.straying = way.straying
        rows = len(way.rows)
        self.held = np.delete(np.arange(rows), self.straying)
        self._leading = np.isin(np.arange(rows + 1), self.straying) / max(len(self.straying), 1)

    @property
    def guarded(self) -> bool:
        """Whether a wrong name takes more than winning a duel, whose tilt is then only a guess."""
        return self.experiment.test.abstains and len(self.experiment.truth) > 0

    @cached_property
    def saddle(self) -> Saddle | None:
        if self.way.duel and len(self.experiment.truth):
            with suppress(NoSaddleError):
                return self._given or Saddle.of(self.experiment, self.way, self.way.duel)
        return None

    @cached_property
    def share(self) -> float:
        """About the chance of an error over its duels' summed chances, or 0 if that is unknown."""
        with suppress(NoSaddleError), np.errstate(all="ignore"):
            return float(self.saddle.crowded[0]) if self.saddle else 0.0
        return 0.0

    @cached_property
    def crowd(self) -> Crowd | None:
        """What stands for the rest, if its rows are too many to deal."""
        if self._given:
            return self._given.crowd
        experiment = self.experiment
        duel = self.way.duel
        model = self.experiment.model
        if duel and model.M >= FEWEST and model.T == 1 and not experiment.test.abstains:
            with suppress(NoSaddleError), np.errstate(all="ignore"):
                return Crowd(experiment, duel, 10**5, sampled=not self.share > 0.98)
        return None

    @np.errstate(all="ignore")
    def chances(self, counts: Ints, rng: np.random.Generator) -> Floats:
        """The chance that the test errs in this way, given the counts."""
        experiment, way = self.experiment, self.way
        if self.crowd and way.duel:
            a, b, r = counts.swapaxes(0, 1).astype(float)
            lead = total(way.duel.lead(a, b, r))
            wins = np.where(np.abs(lead) < TIE, 0.5, lead > 0)
            return wins * self.crowd.share_given(a, b + r)
        piles = (counts[block] for block in blocks(len(counts), experiment.cells // 64 + 1))
        dealt = (self._tables(pile, rng) for pile in piles)
        return np.concatenate([way.chance(experiment.test, experiment, t) for t in dealt])

    def tilted(self) -> list[Component]:
        """For a duel, its own tilt; and one wide urn, which rules nothing out."""
        if not (duel := self.way.duel):
            return []
        from .bridge import Bridge  # Numba loads on first use
        from .steps import Steps

        with suppress(NoSaddleError, np.linalg.LinAlgError), np.errstate(all="ignore"):
            if self.saddle:
                tilt = self.saddle.among_the_crowd()
            elif len(self.experiment.truth):
                return []
            else:
                tilt = Tilt.reaching(duel, duel.sides(self.lengths[:, None] * self.sources))[0]
            widths = np.full(len(self.sources), 1.0)
            widths[[place for place in (*duel.places, -1) if place is not None]] = 1.5
            widths[duel.places[1]] = 4 + duel.goal / len(self.sources[0])
            return [
                Bridge(duel, Steps.of(tilt)),
                Urns(self.way.centres[0], widths, 0 * widths, 0 * widths),
            ]
        return []

    def ladder(self) -> list[Component]:
        """First guesses: many widths about each centre and about the sources, and the plain law."""
        experiment, sources, straying = self.experiment, self.sources, self.straying
        freedom = np.maximum(np.count_nonzero(sources[straying], axis=1) - 1, 1)
        M = experiment.model.M
        slopes = np.full(len(sources), self.way.lean)
        slopes[straying] = slopes[: len(experiment.truth)] = 0

        def rung(centre: Floats, stray_width: Floats | float, width: float) -> Urns:
            widths = np.full(len(sources), width, float)
            widths[straying] = stray_width
            return Urns(centre, widths, slopes * (np.max(stray_width) > width), 0 * slopes)

        rungs: list[Component] = [rung(sources, 1, 1)]
        for centre in self.way.centres:
            # Widths that double, and one whose two standard deviations reach back to the sources.
            cost = self.way.costs(experiment, centre).sum()
            far = min(4 + 4 * cost / centre.size, experiment.n)
            rungs += [rung(centre, width, width) for width in (1, 2, 4, far)]
            if len(straying):
                # The GL test's Lagrangian is from M/3 to M times flatter in a named type than F.
                rungs += [rung(centre, M / 3 + 2, 1.1), rung(centre, M, 1.2)]
                # About its source, an urn of this width has the whole shell as its usual draws.
                shell = centre.copy()
                shell[straying] = sources[straying]
                shell[-1] = sources[-1]
                width = 1 + 2 * self.way.stray_costs(experiment, centre) / freedom
                rungs += [rung(shell, width, 1.1), rung(shell, 1 + width / 3, 2)]
                rungs.append(rung(shell, width, 2 + width.max() / M))
        return rungs

    def causes(self, centre: Floats, types: Floats) -> tuple[Floats, Floats]:
        """The mean move of the straying rows, and the relative move of the rest."""
        moves = types - centre
        lead = np.einsum("r,...ry->...y", self._leading, moves)[..., None, :]
        rest = moves[..., -1:, :] / (centre[..., -1:, :] + 1 / self.lengths[-1])
        return lead, rest

    def _tables(self, counts: Ints, rng: np.random.Generator) -> Ints:
        """Whole tables, with the total of the rest dealt out to its rows."""
        M = self.experiment.model.M
        n = self.experiment.n
        rows = self.way.rows
        tables = np.empty((len(counts), M, counts.shape[2]), np.int64)
        tables[:, rows] = counts[:, :-1]
        tables[:, np.delete(np.arange(M), rows)] = deal(counts[:, -1], M - len(rows), n, rng)
        return tables

    def log_truth(self, counts: Ints) -> Floats:
        """The true log-probability, less the multinomial coefficients that every law shares."""
        return np.einsum("bry->b", xlogy(counts, self.sources))
