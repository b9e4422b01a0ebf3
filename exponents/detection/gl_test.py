"""One of the paper's tests, ready to run on users' tables and on simulated ones."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.rules import EXACTLY_T, KNOWING, Fit, Rule

if TYPE_CHECKING:
    from .search import Scores
    from .statistic import Setting

NO_ROWS = np.empty(0, np.int64)


def vanishing_threshold(M: int, K: int, n: float) -> float:
    """n·λ_n of test (28): its best and worst sets must differ by more than this."""
    return 2 * (M - 1) * K * np.log1p(n)


@np.errstate(divide="ignore")
def _log(law: Floats | None) -> Floats:
    return np.log(np.array(1.0 if law is None else law, order="C", ndmin=2))


@dataclass(frozen=True)
class GLTest:
    rule: Rule
    T: int
    at_most: bool
    mu: Floats | None = None
    pi: Floats | None = None
    spread: float = np.inf
    budget: int = 10**7
    credit_only: bool = False  # if so, `best` may be the score of any set that beats the target

    @property
    def sizes(self) -> range:
        return range(1 if self.at_most else self.T, self.T + 1)

    @property
    def against_no_outlier(self) -> "GLTest":
        """The test whose best score is the evidence that there is an outlier at all.

        That is this one, unless it knows only μ: its score then says nothing of the other rows.
        """
        return replace(self, rule=EXACTLY_T) if self.rule == KNOWING["mu"] else self

    def _terms(self, tables: Ints) -> tuple[Ints, Floats, Floats, "Setting"]:
        """Each table's total, each row's own term and its score alone, and the compiled setting."""
        from . import statistic  # Numba loads on first use

        total = float(tables[0].sum())
        rounding = 4e-16 * total * np.log1p(total) * (2 + np.sqrt(tables.shape[2] * self.T))
        setting = statistic.Setting(
            int(self.rule.outliers), int(self.rule.typical), self.sizes[0], self.T,
            rounding, float(self.spread), self.budget,
        )  # fmt: skip
        if self.rule.typical is Fit.POOLED:
            wholes, own, singles = statistic.pooled_terms(tables)
        else:
            own = singles = statistic.gains(tables, setting, _log(self.mu), _log(self.pi))
            wholes = np.zeros((len(tables), tables.shape[2]), np.int64)
            setting = setting._replace(tolerance=rounding + 1e-15 * self.T * np.abs(own).max())
        return wholes, own, singles, setting

    def __call__(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> "Scores":
        """Score tables of shape (tables, M, K), which all have one grand total."""
        from . import search

        tables = np.ascontiguousarray(tables, np.int64)
        wholes, own, singles, setting = self._terms(tables)
        if self.T == 1:
            return search.best_rows(singles, setting, target, coin)
        lead = setting.tolerance if self.credit_only else np.inf
        return search.best_sets(tables, wholes, own, singles, setting, target, coin, lead)

    def lead(self, tables: Ints, rival: Ints, truth: Ints) -> Floats:
        """How much more `rival` scores than `truth`, rounded up. Other rows may be merged."""
        from .search import set_scores

        wholes, own, _, setting = self._terms(tables)
        first, second = (set_scores(tables, wholes, own, setting, rows) for rows in (rival, truth))
        return first - second + 1e-3 + 4 * setting.tolerance
