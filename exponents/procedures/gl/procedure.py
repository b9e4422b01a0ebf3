"""The test that names the set of least statistic U_S."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.hypothesis import NO_ROWS, Duel, Hypothesis, Way
from ...core.rules import KNOWING, Fit, Rule, rule_for
from ..procedure import Given, Procedure, Verdicts
from . import errors

if TYPE_CHECKING:
    from .sets import Ranking
    from .statistic import Terms

BUDGET = 10**8
"""The work allowed on the sets of one table, in sets × (symbols + 10)."""


@np.errstate(divide="ignore")
def _log(law: Floats | None) -> Floats:
    return np.log(np.array(1.0 if law is None else law, order="C", ndmin=2))


@dataclass(frozen=True, eq=False)
class GL(Procedure):
    """Tests (14), (15), (39), (40) and (55), that of Appendix C, and maximum likelihood."""

    name = "gl"
    title = "GL test"

    def told(self, given: Given) -> Self:
        told = super().told(given)
        _ = told.rule
        return told

    @property
    def rule(self) -> Rule:
        T, at_most, mu, pi = self.given
        known = (None, "pi", "mu", "both")[2 * (mu is not None) + (pi is not None)]
        return rule_for(known, T, at_most, not self.treats_rows_alike)

    @property
    def treats_rows_alike(self) -> bool:
        return self.given.mu is None or self.given.mu.ndim == 1

    @property
    def sums_over_symbols(self) -> bool:
        return self.treats_rows_alike

    @property
    def effort(self) -> int:
        return 10 if self.given.T > 1 else 1

    @property
    def against_no_outlier(self) -> Self:
        """The test whose best score is the evidence that there is an outlier at all.

        That is this one, unless it knows only μ: its score then says nothing of the other rows.
        """
        knows_mu = self.rule == KNOWING["mu"]
        return replace(self, given=self.given._replace(mu=None)) if knows_mu else self

    def _terms(self, tables: Ints) -> "Terms":
        from .statistic import terms_of  # Numba loads on first use

        given = self.given
        return terms_of(tables, self.rule, given.sizes, _log(given.mu), _log(given.pi))

    def rank(
        self,
        tables: Ints,
        target: Ints = NO_ROWS,
        coin: float = 0.0,
        *,
        spread: float = np.inf,
        most_sets: int | None = None,
        credit_only: bool = False,
    ) -> "Ranking":
        """The best set of each table, with its score.

        With a finite `spread`, also look for a set that scores that much less than the best.
        With `credit_only`, `best` may be the score of any set that beats the target.
        """
        from . import sets
        from .swaps import concentrated

        terms = self._terms(tables)
        if self.given.T == 1:
            return sets.best_rows(terms, target, coin)
        budget = most_sets or BUDGET // (tables.shape[2] + 10)
        ranking = sets.best_sets(terms, target, coin, spread, budget, credit_only)
        if not len(target) and not most_sets and self.rule.typical is Fit.POOLED:
            for b in np.flatnonzero(~ranking.exhaustive):
                # Where nearly half are outliers, the search may have taken the wrong side.
                inside = sets.members(ranking.named[b : b + 1], tables.shape[1])
                for start in inside, ~inside:
                    rows = np.flatnonzero(concentrated(terms.take(np.array([b])), start))
                    if (score := self.score(tables[b : b + 1], rows)[0]) > ranking.best[b]:
                        ranking.best[b] = score
                        ranking.named[b] = -1
                        ranking.named[b, : len(rows)] = rows
        return ranking

    def rank_within(self, tables: Ints, target: Ints, coin: float, cap: float) -> Verdicts:
        """The verdicts, which are "none" wherever two sets have a statistic of at most `cap`."""
        from .sets import have_a_second
        from .statistic import scatter_of_all

        terms = self._terms(tables)
        whole = np.empty(len(tables))
        scatter_of_all(terms, whole)
        ranking = self.rank(tables, target, coin)
        budget = BUDGET // (tables.shape[2] + 10)
        return ranking.verdicts()._replace(
            silent=have_a_second(terms, ranking, whole - cap, budget)
        )

    def score(self, tables: Ints, rows: Ints) -> Floats:
        """The log-likelihood of one set, less that of "no outlier". Other rows may be merged."""
        from .sets import set_scores

        return set_scores(self._terms(tables), rows)

    def lead(self, tables: Ints, rival: Ints, truth: Ints) -> Floats:
        """How much more `rival` scores than `truth`, rounded up."""
        from .sets import set_scores

        terms = self._terms(tables)
        rounding = 1e-3 + 4 * terms.setting.tolerance
        return set_scores(terms, rival) - set_scores(terms, truth) + rounding

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        return self.rank(tables, target, coin, credit_only=True).verdicts()

    def duel(self, hypothesis: Hypothesis, a: int | None, b: int) -> Duel | None:
        """The contest of two rows for the name of the one outlier."""
        if self.given.T > 1 or not self.treats_rows_alike:
            return None
        return errors.duel_of(hypothesis, self.rule, a, b)

    def wrong_names(self, hypothesis: Hypothesis) -> list[Way]:
        if not self.treats_rows_alike:
            return errors.pairs(hypothesis)
        return errors.rivals(hypothesis, self.rule, self.given.sizes, self.lead)
