"""Tests that may answer "none": one test names the rows, and a GL test judges the evidence."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints, rounded_counts
from ..core.hypothesis import NO_ROWS, Hypothesis, Way
from ..core.method_of_types import log_choose, log_divergence_tail
from ..core.roots import bisect
from ..core.rules import Fit
from .gl import GL
from .procedure import Procedure, Verdicts

_FEW_ROWS = 12


def row_by_row_if_few(ways: list[Way], hypothesis: Hypothesis) -> list[Way]:
    """With few sequences the cheapest error moves them all, so each gets its own law."""
    few = hypothesis.model.M <= _FEW_ROWS
    return [way.row_by_row(hypothesis) for way in ways] if few else ways


@dataclass(frozen=True)
class Silence(Way):
    """The test answers "none"."""

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        return test.decide(tables, hypothesis.truth).silent.astype(float)


@np.errstate(all="ignore")
def silence(test: Procedure, hypothesis: Hypothesis) -> Way:
    """Draw every law towards their common mean, just until the test answers "none"."""
    model, truth = hypothesis.model, hypothesis.truth
    sources = np.vstack([hypothesis.outlier_laws, model.pi])
    sizes = np.append(np.ones(len(truth)), model.M - len(truth))
    law_of = np.full(model.M, -1)
    law_of[truth] = np.arange(len(truth))

    def drawn_in(s: float) -> Floats:
        mean = model.pi
        for _ in range(1 if test.given.pi is not None else 20):
            types = sources**s * np.maximum(mean, 1e-30) ** (1 - s)
            types /= types.sum(1, keepdims=True)
            mean = sizes @ types / model.M
        return types

    def silent(s: float) -> bool:
        return test.decide(rounded_counts(drawn_in(s), hypothesis.n)[None, law_of], truth).silent[0]

    s = bisect(silent, 0.0, 1.0, 16)
    return Silence(truth, 0.0, [drawn_in(s) if s else sources])


@dataclass(frozen=True)
class FalseAlarm(Way):
    """The test names the first `size` rows, whose evidence must pass about `threshold`."""

    size: int
    threshold: float
    floor: float  # what it must pass for sure

    @property
    def screens(self) -> bool:
        return self.floor > 0

    def stray_costs(self, hypothesis: Hypothesis, centre: Floats) -> Floats:
        return np.full(self.size, self.threshold / self.size)

    def possible(self, test: "Guarded", hypothesis: Hypothesis, counts: Ints) -> Bools:
        if test.judge.rule.typical is not Fit.POOLED:  # only then is no score negative
            return super().possible(test, hypothesis, counts)
        return test.judge.lead(counts, np.arange(self.size), NO_ROWS) >= self.floor

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        return test.credit(tables, np.arange(self.size))


@dataclass(frozen=True, eq=False)
class Guarded(Procedure):
    """`namer`'s answer, unless `judge` finds too little evidence of any outlier."""

    namer: Procedure = field(default=GL(), kw_only=True, repr=False)
    judge: GL = field(default=GL(), kw_only=True, repr=False)

    abstains = True

    @abstractmethod
    def weigh(self, tables: Ints, target: Ints, coin: float) -> Verdicts:
        """The judge's own verdicts, with those that lack evidence made silent."""

    @abstractmethod
    def threshold(self, hypothesis: Hypothesis) -> float:
        """About the evidence that it takes to name a set."""

    def lone_false_alarm(self, hypothesis: Hypothesis, floor: float) -> list[Way]:
        """The one way, if it is for one row to score at least `floor`, and scores are sums."""
        if not (duel := self.judge.duel(hypothesis, None, 0)):
            return []
        return [replace(self._false_alarm(hypothesis, 1), duel=duel._replace(goal=floor))]

    def floor(self, hypothesis: Hypothesis) -> float:
        """No set is named on less evidence."""
        return 0.0

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        judged = self.weigh(tables, target, coin)
        if self.namer is self.judge:
            return judged
        own = self.namer.decide(tables, target, coin)
        return judged._replace(
            scores=own.scores, named=own.named, credit=own.credit,
            exhaustive=own.exhaustive & judged.exhaustive,
        )  # fmt: skip

    def under(self, hypothesis: Hypothesis) -> Self:
        # With no outlier any name is a false alarm, so it does not matter who gives it.
        namer = self.namer.under(hypothesis) if len(hypothesis.truth) else self.judge
        return replace(self, namer=namer)

    def wrong_names(self, hypothesis: Hypothesis) -> list[Way]:
        return self.namer.wrong_names(hypothesis)

    def misses(self, hypothesis: Hypothesis) -> list[Way]:
        return [silence(self, hypothesis)]

    def _false_alarm(self, hypothesis: Hypothesis, size: int) -> FalseAlarm:
        model = hypothesis.model
        evidence = (self.threshold(hypothesis), self.floor(hypothesis))
        rows = np.arange(size)
        centres = [np.tile(model.pi, (size + 1, 1))]
        lean = -size / (model.M - size) * (self.judge.rule.typical is Fit.POOLED)
        copies = log_choose(model.M, size)
        return FalseAlarm(rows, copies, centres, size, *evidence, straying=rows, lean=lean)

    def false_alarms(self, hypothesis: Hypothesis) -> list[Way]:
        ways: list[Way] = [self._false_alarm(hypothesis, size) for size in self.given.sizes]
        return row_by_row_if_few(ways, hypothesis)

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        """Unless μ is known, no evidence exceeds Σ_j n D(γ_j‖π)."""
        if self.judge.given.mu is not None:
            return 0.0
        freedom = hypothesis.model.M * max(np.count_nonzero(hypothesis.model.pi) - 1, 1)
        return float(log_divergence_tail(self.threshold(hypothesis), freedom))

    @property
    def effort(self) -> int:
        return self.namer.effort + self.judge.effort * (self.namer is not self.judge)

    @property
    def treats_rows_alike(self) -> bool:
        return self.judge.treats_rows_alike

    @property
    def scale_free(self) -> bool:
        return self.namer.scale_free
