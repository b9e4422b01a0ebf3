"""The ways to err, as disjoint strata, each with first guesses at where its errors lie.

A stratum is "the test names this rival set", and stands for all the sets that symmetry makes
equally likely; or it is "the test answers none". The guesses affect only the speed of importance
sampling: any guess gives an unbiased estimate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from ..core.arrays import TINY, Bools, Floats, Ints
from ..core.entropy import divergence, midpoint
from ..core.events import Cell, Events, Role, regrouping, swap
from ..core.method_of_types import log_choose
from ..core.rules import Fit
from ..solvers.cheapest import CheapestErrors
from ..solvers.least import solve_by_newton, solve_globally
from ..solvers.tilts import chernoff_of_products
from .experiment import Experiment, Mistake

MOST_STRATA = 5000


@dataclass(frozen=True)
class Stratum:
    """`rows` are the outliers, then the typical rows that are named. The others are the rest."""

    rows: Ints
    rival: Ints | None  # None for the answer "none"
    log_copies: float
    centres: list[Floats]  # each a law for every one of `rows`, and last for the rest
    pair: tuple[int, int] | None = None

    def sources(self, experiment: Experiment) -> Floats:
        typical = np.tile(experiment.model.pi, (len(self.rows) - len(experiment.truth) + 1, 1))
        return np.vstack([experiment.outlier_laws, typical])

    def possible(self, experiment: Experiment, counts: Ints) -> Bools:
        """Whether the counts of `rows`, and the total of the rest, leave room for this error."""
        test, truth = experiment.test, experiment.truth
        # A false alarm needs a score above the threshold if, as when pooled, none is negative.
        judged = len(truth) or test.rule.typical is Fit.POOLED
        if self.rival is None or self.pair or experiment.own_test or not judged:
            return np.ones(len(counts), bool)
        places = (np.flatnonzero(np.isin(self.rows, rows)) for rows in (self.rival, truth))
        return test.lead(counts, *places) >= (0 if len(truth) else experiment.threshold or 0)

    def chance(self, experiment: Experiment, tables: Ints) -> Floats:
        """The chance that each table gives an error of this stratum."""
        if self.rival is None:
            return experiment.outcome(tables, experiment.truth)[1].astype(float)
        if self.pair is None:
            return experiment.outcome(tables, self.rival)[0]
        # The pair is the least suspect outlier and the most suspect typical row.
        model, truth, typical = experiment.model, experiment.truth, experiment.typical
        ratios = np.log(np.maximum(model.mu, TINY)) - np.log(np.maximum(model.pi, TINY))
        gains = np.einsum("bjy,jy->bj", tables, ratios)
        i, j = truth[gains[:, truth].argmin(1)], typical[gains[:, typical].argmax(1)]
        credit, silent = experiment.outcome(tables, truth)
        return (1 - credit) * ~silent * (i == self.pair[0]) * (j == self.pair[1])


def _minimiser(events: Events) -> tuple[list[Role], Floats] | None:
    """The cheapest types of one event, with a role for each sequence that is not of the rest."""
    cheapest = CheapestErrors(1)
    solve_globally(solve_by_newton(events, cheapest), cheapest)
    for worst, types in cheapest.winners():
        cells = np.repeat(np.arange(len(types) - 1), worst.sizes[:-1, 0].astype(int))
        return [worst.roles[c] for c in cells], types[np.append(cells, -1), :, 0]
    return None


def _centres(experiment: Experiment, missed: list[int], named: int) -> list[Floats]:
    """Types at which the outliers at the places `missed` give way to `named` typical rows."""
    model, mu, one = experiment.model, experiment.outlier_laws, np.zeros(1, np.int64)
    size, pi, t = len(mu), model.pi, len(missed)
    sources = np.vstack([mu, np.tile(pi, (named + 1, 1))])
    centres = []
    if t == named:
        tie = sources.copy()
        tie[missed] = tie[size:-1] = midpoint(mu[missed], pi, axis=1)[1]
        centres += [tie] if tie.any(1).all() else []
    if experiment.test.rule.typical is Fit.POOLED:
        if model.unknown_number:
            events = regrouping(
                mu[:1].T, pi[:, None], one + model.M, one + size - t, one + t, one + named, one
            )
        else:
            cells = [Cell(Role.MISSED, 1, mu[i, :, None]) for i in missed]
            cells = cells if model.distinct else [cells[0]._replace(size=t)]
            events = swap(cells, pi[:, None], one + model.M - size - t, one)
        if found := _minimiser(events):
            roles, types = found
            centre = sources.copy()
            kept = [i for i in range(size) if i not in missed][: roles.count(Role.KEPT)]
            centre[[*kept, *missed, *range(size, size + named + 1)]] = types
            centres.insert(0, centre)
    elif t != named:  # both laws are known, and each odd row crosses the line between them
        tilted = chernoff_of_products(mu[:1, :, None], pi[None, :, None]).tilted[0, :, 0]
        centre = sources.copy()
        centre[[*missed, *range(size, size + named)]] = tilted
        centres += [centre] if np.isfinite(tilted).all() else []
    return centres or [sources]


def _rivals(experiment: Experiment) -> Iterator[tuple[list[int], int, float]]:
    """The places of the missed outliers, the number named, and the log of the number of copies."""
    model, size = experiment.model, len(experiment.truth)
    for t, rival_size in product(range(size + 1), experiment.test.sizes):
        named = rival_size - size + t
        if named >= 0 and t + named:
            ways = log_choose(model.M - size, named)
            if model.distinct:
                yield from ((list(A), named, ways) for A in combinations(range(size), t))
            else:
                yield list(range(t)), named, ways + log_choose(size, t)


def _pairs(experiment: Experiment) -> Iterator[Stratum]:
    """With distinct laws that are all known, the rivals are not exchangeable, so go by pairs."""
    model, truth = experiment.model, experiment.truth
    for (place, i), j in product(enumerate(truth), experiment.typical):
        p, q = np.array([[model.mu[i], model.pi], [model.pi, model.mu[j]]])[..., None]
        centre = np.vstack([experiment.outlier_laws, model.pi, model.pi])
        if np.isfinite((found := chernoff_of_products(p, q)).lower[0]):
            centre[[place, -2]] = found.tilted[..., 0]
        yield Stratum(np.append(truth, j), truth, 0.0, [centre], (i, j))


def _false_alarm(experiment: Experiment, size: int) -> Stratum:
    """With few sequences the cheapest false alarm moves them all, so each gets its own law."""
    M = experiment.model.M
    rows = np.arange(M - 1 if M <= 5 else size)
    centre = np.tile(experiment.model.pi, (len(rows) + 1, 1))
    return Stratum(rows, np.arange(size), log_choose(M, size), [centre])


def silence(experiment: Experiment) -> Stratum:
    """Draw every law towards their common mean, just until the test answers "none"."""
    model, truth = experiment.model, experiment.truth
    sources = np.vstack([experiment.outlier_laws, model.pi])
    sizes = np.append(np.ones(len(truth)), model.M - len(truth))
    law_of = np.full(model.M, -1)
    law_of[truth] = np.arange(len(truth))
    silent, loud, centre = 0.0, 1.0, sources
    for _ in range(24):
        s = (silent + loud) / 2
        mean = model.pi
        for _ in range(1 if experiment.test.pi is not None else 20):
            types = sources**s * np.maximum(mean, 1e-30) ** (1 - s)
            types /= types.sum(1, keepdims=True)
            mean = sizes @ types / model.M
        counts = np.diff(np.rint(experiment.n * types.cumsum(1)), prepend=0).astype(np.int64)
        if experiment.outcome(counts[None, law_of], truth)[1][0]:
            silent, centre = s, types
        else:
            loud = s
    return Stratum(truth, None, 0.0, [centre])


@np.errstate(all="ignore")
def strata(experiment: Experiment) -> list[Stratum] | None:
    """The strata of the experiment's mistake, or None if there are too many."""
    model, truth, typical = experiment.model, experiment.truth, experiment.typical
    if not len(truth):
        return [_false_alarm(experiment, size) for size in experiment.test.sizes]
    found = [] if experiment.threshold is None else [silence(experiment)]
    if experiment.mistake is Mistake.MISS:
        return found
    if model.distinct and model.known == "both":
        return None if len(truth) * len(typical) > MOST_STRATA else [*found, *_pairs(experiment)]
    if (2**model.T if model.distinct else model.T**2) > MOST_STRATA:
        return None
    for missed, named, log_copies in _rivals(experiment):
        rival = np.append(np.delete(truth, missed), typical[:named])
        rows = np.append(truth, typical[:named])
        found.append(Stratum(rows, rival, log_copies, _centres(experiment, missed, named)))
    return found


@np.errstate(all="ignore")
def costs(experiment: Experiment, stratum: Stratum, centre: Floats) -> Floats:
    """−log of the chance that each row, and last the rest, has the centre's type."""
    sizes = np.append(np.ones(len(stratum.rows)), experiment.model.M - len(stratum.rows))
    return experiment.n * sizes * divergence(centre, stratum.sources(experiment), axis=1)
