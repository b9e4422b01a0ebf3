"""Tests that may answer "none": one test names the rows, and a GL test judges the evidence."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import numpy as np

from ..core.arrays import Floats, Ints, rounded_counts
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.method_of_types import log_choose, log_divergence_tail
from ..core.roots import bisect
from ..core.rules import Fit
from .gl import GL
from .hints import Hints
from .hints.centres import Centre, strata_near
from .hints.stratum import Stratum
from .procedure import Procedure
from .regions import Region
from .verdicts import Mistake, Verdicts

FEW_ROWS = 12
"""Up to this M a sampler fits a law to every row. Its pilot runs are too short for many more."""


@dataclass(frozen=True, eq=False)
class Abstaining(Procedure):
    """`namer`'s answer, unless `judge` finds too little evidence of any outlier."""

    namer: Procedure = field(default=GL(), kw_only=True, repr=False)
    judge: GL = field(default=GL(), kw_only=True, repr=False)

    needs_shuffling = False

    @abstractmethod
    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        """The judge's own verdicts, with those that lack evidence made silent."""

    @abstractmethod
    def threshold(self, hypothesis: Hypothesis) -> float:
        """About the evidence, in nats, that it takes to name a set."""

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        judged = self.weigh(tables, target, coin)
        if self.namer is self.judge:
            return judged
        named = self.namer.decide(tables, target, coin)
        return named._replace(
            silent=judged.silent,
            exhaustive=named.exhaustive & judged.exhaustive,
            likeliest=judged.likeliest,
        )

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        if mistake is Mistake.WRONG_NAME and self.namer is not self.judge:
            return self.namer.region(hypothesis, mistake)  # which holds this test's
        return super().region(hypothesis, mistake)

    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        if not hypothesis.has_outliers:  # any name is a false alarm, whoever gives it
            return replace(self, namer=self.judge)
        return replace(self, namer=self.namer.prepared_for(hypothesis))


@dataclass(frozen=True, kw_only=True)
class TypicalRowsNamed(Stratum):
    """The test names the target. Its rows may stray in any direction, until they have the
    `evidence`."""

    evidence: float

    def straying_costs(self, centre: Floats) -> Floats:
        return np.full(len(self.target), self.evidence / len(self.target))

    def chance(self, verdicts: Verdicts, tables: Ints) -> Floats:
        return verdicts.names_target


AnyAbstaining = TypeVar("AnyAbstaining", bound=Abstaining)


class AbstainingHints(Hints, Generic[AnyAbstaining]):
    """Each kind of mistake has a method, which a particular test may improve on."""

    def __init__(self, test: AnyAbstaining) -> None:
        self.test = test
        self.treats_rows_alike = test.judge.hints.treats_rows_alike
        self.depends_on_order = test.namer.hints.depends_on_order
        self.names_the_highest = test.namer.hints.names_the_highest
        self.leader_screen = test.namer.hints.leader_screen
        self.decision_cost = test.judge.hints.decision_cost
        if test.namer is not test.judge:
            self.decision_cost += test.namer.hints.decision_cost

    def strata(self, hypothesis: Hypothesis, mistake: Mistake) -> list[Stratum] | None:
        if mistake is Mistake.FALSE_ALARM:
            return self.false_alarms(hypothesis, self.test.threshold(hypothesis))
        if mistake is Mistake.MISS:
            return strata_near(hypothesis, mistake, [self.centre_of_misses(hypothesis)])
        return self.wrong_names(hypothesis)

    def wrong_names(self, hypothesis: Hypothesis) -> list[Stratum] | None:
        return self.test.namer.hints.strata(hypothesis, Mistake.WRONG_NAME)

    @np.errstate(all="ignore")
    def centre_of_misses(self, hypothesis: Hypothesis) -> Centre:
        """Draw every law towards their common mean w, just until the test answers "none".

        The least cost at a given evidence has the types ∝ source^s·w^(1−s), for some s.
        """
        model, truth = hypothesis.model, hypothesis.truth
        sources = np.vstack([hypothesis.outlier_laws, model.pi])
        sizes = np.append(np.ones_like(truth), model.M - len(truth))
        place_of_row = np.full(model.M, -1)
        place_of_row[truth] = np.arange(len(truth))
        pi_is_known = self.test.given.pi is not None

        def drawn_in(s: float) -> Floats:
            w = model.pi
            powers = sources**s
            for _ in range(1 if pi_is_known else 20):  # w is a fixed point
                types = powers * np.maximum(w, 1e-30) ** (1 - s)
                types /= types.sum(1, keepdims=True)
                w = sizes @ types / model.M
            return types

        def silent(s: float) -> bool:
            table = rounded_counts(drawn_in(s), hypothesis.n)[place_of_row]
            return self.test.decide(table[None], truth).silent[0]

        s = bisect(silent, 0.0, 1.0, 6 + hypothesis.n.bit_length() // 2)  # to 1/(64√n)
        types = drawn_in(s) if s else sources
        return Centre(types[:-1], types[-1:], sizes[-1:])

    def false_alarm(self, hypothesis: Hypothesis, size: int, evidence: float) -> TypicalRowsNamed:
        """The first `size` rows are named."""
        model = hypothesis.model
        rows = np.arange(size)
        pools = self.test.judge.rule.typical is Fit.POOLED
        return TypicalRowsNamed(
            hypothesis=hypothesis,
            rows=rows,
            log_copies=log_choose(model.M, size),
            target=rows,
            centres=[np.tile(model.pi, (size + 1, 1))],
            straying=rows,
            rest_slope=-size / (model.M - size) if pools else 0.0,  # their mean stays at π
            evidence=evidence,
            shell_cost=evidence if self.test.judge.given.mu is None else None,
        )

    def one_row_scores(self, hypothesis: Hypothesis, evidence: float, margin: float) -> Stratum:
        """The false alarms of a judge with pairwise errors: one row scores at least `margin`."""
        pairwise = self.test.judge.pairwise_error(hypothesis, None, 0)
        stratum = self.false_alarm(hypothesis, 1, evidence)
        return replace(stratum, pairwise=replace(pairwise, margin=margin))

    def false_alarms(self, hypothesis: Hypothesis, evidence: float) -> list[Stratum]:
        strata = [self.false_alarm(hypothesis, size, evidence) for size in self.test.given.sizes]
        return [s.row_by_row() if hypothesis.model.M <= FEW_ROWS else s for s in strata]

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        """Unless μ is known, no evidence exceeds Σ_j n D(γ_j‖π)."""
        if self.test.judge.given.mu is not None:
            return 0.0
        model = hypothesis.model
        freedom = model.M * max(np.count_nonzero(model.pi) - 1, 1)
        return float(log_divergence_tail(self.test.threshold(hypothesis), freedom))
