"""An experiment: a test, run under a hypothesis, and the mistake that is counted."""

import warnings
from dataclasses import dataclass
from enum import Enum

from ..core.arrays import Floats, Ints
from ..core.hypothesis import Hypothesis, Way
from ..procedures import Procedure

FEWEST = 1000
"""From this M on, a sampler of duels does not deal out the rest."""


class Mistake(Enum):
    WRONG_NAME = "naming any set but the true one, which with no outlier is a false alarm"
    MISS = "the answer 'none'"


@dataclass(frozen=True)
class Experiment(Hypothesis):
    test: Procedure
    mistake: Mistake = Mistake.WRONG_NAME

    @property
    def work(self) -> int:
        """The cost of a table, in counts."""
        return self.cells * self.test.effort

    @property
    def kind(self) -> tuple[bytes, Mistake]:
        """What tells the experiments of one model apart, but for their lengths."""
        return self.truth.tobytes(), self.mistake

    def ways(self) -> list[Way]:
        if self.mistake is Mistake.MISS:
            return self.test.misses(self)
        return self.test.wrong_names(self) if len(self.truth) else self.test.false_alarms(self)

    def mistakes(self, tables: Ints) -> Floats:
        """The chance of the mistake on each table."""
        verdicts = self.test.decide(tables, self.truth)
        if not verdicts.exhaustive.all():
            warnings.warn("some trials had too many sets to try them all", stacklevel=1)
        if self.mistake is Mistake.MISS:
            return verdicts.silent.astype(float)
        wrong = 1 - verdicts.credit * bool(len(self.truth))
        return wrong * ~verdicts.silent if self.test.abstains else wrong
