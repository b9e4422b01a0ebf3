"""The test that names the set of least statistic U_S."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.exponent import Exponent
from ...core.hypothesis import NO_ROWS, Hypothesis
from ...core.model import Model
from ...core.rules import KNOWING, Rule, rule_for
from ...theorems import gl_exponent
from ..given import Given
from ..hints import Hints
from ..hints.pairwise import PairwiseError
from ..procedure import Procedure
from ..verdicts import Verdicts
from .hints import GLHints
from .pairwise import pairwise_error
from .ranking import Ranking
from .rows import best_rows
from .sets import best_sets, have_a_second
from .statistic import Terms, scatter_of_all, set_scores, terms_of


@np.errstate(divide="ignore")
def _log(law: Floats | None) -> Floats:
    return np.log(np.array(1.0 if law is None else law, order="C", ndmin=2))


@dataclass(frozen=True, eq=False)
class GL(Procedure):
    """Tests (14), (15), (39), (40) and (55), that of Appendix C, and maximum likelihood."""

    name = "gl"
    title = "GL test"
    abstains = False
    needs_shuffling = False

    def told(self, given: Given) -> Self:
        told = super().told(given)
        _ = told.rule  # it raises if the paper has no test for this setting
        return told

    @property
    def rule(self) -> Rule:
        given = self.given
        return rule_for(given.known, given.T, given.unknown_number, given.law_for_each_row)

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        return self.rank(tables, target, coin, credit_only=True).verdicts()

    def exponent(self, model: Model) -> Exponent:
        return gl_exponent(model)

    @property
    def hints(self) -> Hints:
        return GLHints(self.given, self.rule, self.outscores)

    @property
    def against_no_outlier(self) -> Self:
        """The test whose best score is the evidence that there is an outlier at all.

        That is this one, unless it knows only μ: its score then says nothing of the other rows.
        """
        knows_only_mu = self.rule == KNOWING["mu"]
        return replace(self, given=self.given._replace(mu=None)) if knows_only_mu else self

    def _terms(self, tables: Ints) -> Terms:
        given = self.given
        return terms_of(tables, self.rule, given.sizes, _log(given.mu), _log(given.pi))

    def rank(
        self,
        tables: Ints,
        target: Ints = NO_ROWS,
        coin: float = 0.0,
        *,
        gap: float = np.inf,
        most_sets: int | None = None,
        credit_only: bool = False,
    ) -> Ranking:
        """The best set of each table, with its score.

        With a finite `gap`, also look for a set that scores that much less than the best.
        With `credit_only`, `best` may be the score of any set that beats the target.
        """
        terms = self._terms(tables)
        if self.given.T == 1:
            return best_rows(terms, target, coin)
        return best_sets(terms, target, coin, gap, most_sets, credit_only)

    def rank_within(self, tables: Ints, target: Ints, coin: float, cap: float) -> Verdicts:
        """The verdicts, which are "none" wherever two sets have a statistic of at most `cap`."""
        terms = self._terms(tables)
        scatter = scatter_of_all(terms)
        ranking = self.rank(tables, target, coin)
        return ranking.verdicts()._replace(silent=have_a_second(terms, ranking, scatter - cap))

    def score(self, tables: Ints, rows: Ints) -> Floats:
        """The log-likelihood of one set, less that of "no outlier". Other rows may be merged."""
        return set_scores(self._terms(tables), rows)

    def outscores(self, rival: Ints, truth: Ints, tables: Ints, margin: float = 0.0) -> Bools:
        """Whether `rival` may score `margin` more than `truth`. It errs towards yes."""
        terms = self._terms(tables)
        rounding = 1e-3 + 4 * terms.setting.tolerance
        return set_scores(terms, rival) - set_scores(terms, truth) >= margin - rounding

    def pairwise_error(self, hypothesis: Hypothesis, a: int | None, b: int) -> PairwiseError:
        """Row b outscores row a, for the name of the one outlier."""
        return pairwise_error(hypothesis, self.rule, a, b)
