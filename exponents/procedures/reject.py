"""The test that answers "none" unless all sets but one have a statistic above a rate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.cells import Role
from ..core.entropy import divergence
from ..core.exponent import Exponent
from ..core.hypothesis import Hypothesis
from ..core.laws import as_rates
from ..core.model import Model
from ..theorems import gl_exponent, reject_exponent
from ..theorems.false_none import check_setting, false_none
from ..theorems.trade_offs import least_of
from .abstaining import Abstaining, AbstainingHints
from .by_search import VERY_LONG
from .given import Given
from .gl import GL
from .hints import Hints
from .hints.centres import Centre
from .hints.stratum import Stratum
from .regions import Region
from .verdicts import Mistake, Verdicts

_MOST_COUNTS_ROW_BY_ROW = 3000  # a pilot run has about as many trials, so cannot fit more


@dataclass(frozen=True, eq=False)
class Reject(Abstaining):
    """The GL test, made to answer "none" unless every other set's statistic is above `rate`.

    Its wrong names and its false alarms then have an exponent of at least `rate`, whatever the laws
    are. The price is a false "none", whose exponent is `reject_exponent`.

    Parameters
    ----------
    rate
        In nats a sample. With unequal lengths, for each sample of their mean.

    References
    ----------
    After Zhou, Wei and Hero, arXiv:2009.03505.

    Examples
    --------
    >>> from exponents import detect
    >>> counts = [[70, 30], [68, 32], [31, 69], [73, 27]]
    >>> detect(counts, test=Reject(0.1)).outliers, detect(counts, test=Reject(0.3)).outliers
    ([2], [])
    """

    rate: float

    title = "test with a reject option"

    def __post_init__(self) -> None:
        if as_rates(self.rate).ndim or self.rate == np.inf:
            raise ValueError(f"rate is {self.rate!r:.60}; give one finite number")

    def __repr__(self) -> str:
        return f"Reject({float(self.rate)})"

    def told(self, given: Given) -> Self:
        check_setting(given.known is not None, given.unknown_number)
        judge = GL().told(given)
        return replace(self, given=given, namer=judge, judge=judge)

    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        mean_length = tables[0].sum(1).mean()
        return self.judge.rank_within(tables, target, coin, self.rate * mean_length)

    def threshold(self, hypothesis: Hypothesis) -> float:
        return hypothesis.n * self.rate

    def exponent(self, model: Model) -> Exponent:
        """It errs if it says "none", and wherever the GL test errs."""
        name = "Exponent of the test that may reject"
        return least_of(name, reject_exponent(model, self.rate), gl_exponent(model))

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        """Its errors have the same types at every length, and a long one is free of rounding."""
        return super().region(replace(hypothesis, n=VERY_LONG), mistake)

    @property
    def hints(self) -> Hints:
        return _RejectHints(self)


class _RejectHints(AbstainingHints[Reject]):
    def miss_exponent(self, model: Model) -> Exponent:
        return false_none(model, self.test.rate)

    def false_alarms(self, hypothesis: Hypothesis, evidence: float) -> list[Stratum]:
        """Every row's scatter adds to the evidence, so each gets its own law."""
        if hypothesis.table_size > _MOST_COUNTS_ROW_BY_ROW:
            return []
        return [self.false_alarm(hypothesis, self.test.given.T, evidence).row_by_row()]

    def centre_of_misses(self, hypothesis: Hypothesis) -> Centre:
        """The minimiser of `reject_exponent`, where the theory has one."""
        model = hypothesis.model
        if model.distinct and model.T > 1:
            return super().centre_of_misses(hypothesis)
        mu = hypothesis.outlier_laws[0]
        exponent = self.miss_exponent(replace(model, mu=mu, distinct=False))
        if exponent.value == np.inf:
            return super().centre_of_misses(hypothesis)

        def cells(role: Role, source: Floats, rows: int) -> tuple[Floats, Ints]:
            """The minimiser's, and last those rows that both sets hold, at their source."""
            minimiser = exponent.minimiser
            own = np.array(minimiser.labels) == role
            types = np.vstack([minimiser.types[own], source])
            return types, np.append(minimiser.sizes[own], rows - minimiser.sizes[own].sum())

        outliers = np.repeat(*cells(Role.OUTLYING, mu, model.T), axis=0)
        return Centre(outliers, *cells(Role.TYPICAL, model.pi, model.M - model.T))

    def wrong_names(self, hypothesis: Hypothesis) -> list[Stratum] | None:
        """Those of the GL test, unless this one is silent there. Then they are searched for."""
        strata = super().wrong_names(hypothesis)
        if not strata:
            return strata
        likeliest = min(strata, key=lambda stratum: stratum.least_cost)
        typical = slice(len(hypothesis.truth), None)
        types = likeliest.centres[0][typical]
        sizes = likeliest.sizes[typical]
        with np.errstate(all="ignore"):
            true_statistic = sizes @ divergence(types, sizes @ types / sizes.sum(), axis=1)
        return strata if true_statistic >= self.test.rate else None
