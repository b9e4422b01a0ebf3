"""The strata of a GL test's wrong names: one for each kind of rival set.

Each is centred on the minimiser of its error event.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.cells import Cell, Role
from ...core.entropy import midpoint
from ...core.events import Events, regrouping, swap
from ...core.hypothesis import Hypothesis
from ...core.method_of_types import log_choose
from ...core.rules import KNOWING, Fit, Rule
from ...solvers.least import solve_events
from ...solvers.tilts import chernoff_of_products
from ..given import Given
from ..hints import Hints
from ..hints.centres import share_of_the_top
from ..hints.stratum import MOST_STRATA, Stratum
from ..verdicts import Mistake, Verdicts
from .pairwise import pairwise_error


@dataclass(frozen=True, kw_only=True)
class _RivalIsNamed(Stratum):
    """The test names the target, which is a rival of the true set."""

    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        return verdicts.names_target


@dataclass(frozen=True, kw_only=True)
class _PairChangesPlaces(Stratum):
    """The test errs, with this outlier the least suspect, and this typical row the most."""

    outlier: int  # its place among the outliers
    typical: int  # and among the typical rows

    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        scores, hypothesis = verdicts.scores, self.hypothesis
        least_suspect = share_of_the_top(-scores[:, hypothesis.truth], self.outlier)
        most_suspect = share_of_the_top(scores[:, hypothesis.typical], self.typical)
        return Mistake.WRONG_NAME.chance(verdicts) * least_suspect * most_suspect


def _event(hypothesis: Hypothesis, missed: list[int], named: int) -> Events:
    """That in which the outliers at the places `missed` give way to so many typical rows."""
    model = hypothesis.model
    mu = hypothesis.outlier_laws[:, :, None]
    pi = model.pi[:, None]
    point = np.zeros(1, np.int64)
    if model.unknown_number:
        M, kept, lost, added = np.c_[[model.M, len(mu) - len(missed), len(missed), named]]
        return regrouping(mu[0], pi, M, kept, lost, added, point)
    if model.distinct:
        cells = [Cell(Role.MISSED, 1, mu[i]) for i in missed]
    else:
        cells = [Cell(Role.MISSED, len(missed), mu[0])]
    return swap(cells, pi, np.array([model.M - len(mu) - named]), point)


def _centres(hypothesis: Hypothesis, rule: Rule, missed: list[int], named: int) -> list[Floats]:
    """The likeliest types of that event, best first: of the outliers, the named, and the rest."""
    mu = hypothesis.outlier_laws
    pi = hypothesis.model.pi
    sources = np.vstack([mu, np.tile(pi, (named + 1, 1))])
    named_places = list(range(len(mu), len(mu) + named))
    centres = []

    def add(places: list[int], types: Floats) -> None:
        centre = sources.copy()
        centre[places] = types
        if (centre.sum(1) > 0).all():  # laws with disjoint supports have no types between them
            centres.append(centre)

    if rule.typical is Fit.POOLED:
        for event in solve_events([_event(hypothesis, missed, named)], 1).winners():
            members = np.append(event.sizes[:-1, 0], 1).astype(int)  # the rest has one place
            kept = [i for i in range(len(mu)) if i not in missed and Role.KEPT in event.roles]
            add([*kept, *missed, *named_places, -1], event.types[..., 0].repeat(members, 0))
    if len(missed) == named:  # the tie, in which each missed outlier has a typical twin
        _, middles = midpoint(mu[missed], pi, axis=1)
        add(missed + named_places, np.vstack([middles, middles]))
    elif rule.typical is Fit.KNOWN:  # each odd row crosses the line between the two known laws
        chernoff = chernoff_of_products(mu[:1, :, None], pi[None, :, None])
        add(missed + named_places, chernoff.tilted[0, :, 0])
    return centres or [sources]


def _kinds_of_rival(
    hypothesis: Hypothesis, sizes: Sequence[int]
) -> Iterator[tuple[list[int], int, float]]:
    """The places of the missed outliers, the number named, and the log of the number of copies."""
    model = hypothesis.model
    outliers = len(hypothesis.truth)
    for missed, rival_size in product(range(outliers + 1), sizes):
        named = rival_size - (outliers - missed)
        is_the_true_set = missed == named == 0
        if named < 0 or is_the_true_set:
            continue
        log_copies = log_choose(model.M - outliers, named)
        if model.distinct:
            for places in combinations(range(outliers), missed):
                yield list(places), named, log_copies
        else:
            yield list(range(missed)), named, log_copies + log_choose(outliers, missed)


class GLHints(Hints):
    """`outscores` is the test's own method."""

    def __init__(
        self, given: Given, rule: Rule, outscores: Callable[[Ints, Ints, Ints], Bools]
    ) -> None:
        self.given = given
        self.rule = rule
        self.outscores = outscores
        self.treats_rows_alike = not given.law_for_each_row
        self.errors_are_pairwise = given.T == 1 and self.treats_rows_alike
        self.decision_cost = 1 if given.T == 1 else 10

    @np.errstate(all="ignore")
    def strata(self, hypothesis: Hypothesis, mistake: Mistake) -> list[Stratum]:
        model = hypothesis.model
        if not self.treats_rows_alike:
            pairs = list(product(range(model.T), range(model.M - model.T)))
            return [] if len(pairs) > MOST_STRATA else [self._pair(hypothesis, *p) for p in pairs]
        kinds = 2**model.T if model.distinct else self.given.T**2
        if kinds > MOST_STRATA:
            return []
        return [
            self._rival(hypothesis, *kind) for kind in _kinds_of_rival(hypothesis, self.given.sizes)
        ]

    def _rival(
        self, hypothesis: Hypothesis, missed: list[int], named: int, log_copies: float
    ) -> Stratum:
        rows = np.append(hypothesis.truth, hypothesis.typical[:named])
        true_places = np.arange(len(hypothesis.truth))
        named_places = np.arange(len(true_places), len(rows))
        rival_places = np.delete(np.arange(len(rows)), missed)

        pairwise = None
        if len(missed) == named == 1 and not self.given.unknown_number:
            pairwise = pairwise_error(hypothesis, self.rule, missed[0], len(true_places))
        pools = self.rule.typical is Fit.POOLED
        return _RivalIsNamed(
            hypothesis=hypothesis,
            rows=rows,
            log_copies=log_copies,
            target=rows[rival_places],
            centres=_centres(hypothesis, self.rule, missed, named),
            # A row is scored by its distance from π, or from μ if only that is known.
            straying=true_places if self.rule == KNOWING["mu"] else named_places,
            rest_slope=-named / len(hypothesis.typical) if pools else 0.0,
            screen=partial(self.outscores, rival_places, true_places),
            pairwise=pairwise,
        )

    def _pair(self, hypothesis: Hypothesis, outlier: int, typical: int) -> Stratum:
        """If each row's own law is known, no two rivals are alike, so the strata are pairs."""
        mu, pi = hypothesis.model.mu, hypothesis.model.pi
        i = hypothesis.truth[outlier]
        j = hypothesis.typical[typical]
        centre = np.vstack([hypothesis.outlier_laws, pi, pi])
        chernoff = chernoff_of_products(*np.array([[mu[i], pi], [pi, mu[j]]])[..., None])
        if np.isfinite(chernoff.lower[0]):
            centre[[outlier, -2]] = chernoff.tilted[..., 0]
        return _PairChangesPlaces(
            hypothesis=hypothesis,
            rows=np.append(hypothesis.truth, j),
            log_copies=0.0,
            target=hypothesis.truth,
            centres=[centre],
            straying=np.array([len(hypothesis.truth)]),
            outlier=outlier,
            typical=typical,
        )
