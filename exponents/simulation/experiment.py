"""An experiment: a test, run under a hypothesis, and the mistake that is counted."""

import math
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from ..core.arrays import Floats, Ints
from ..core.hypothesis import Hypothesis
from ..procedures import Procedure
from ..procedures.abstaining import Abstaining
from ..procedures.hints import Hints
from ..procedures.hints.stratum import Stratum
from ..procedures.regions import Region
from ..procedures.verdicts import Mistake

MOST_DRAWN_COUNTS = 10**7
"""In one table: 80 MB, of which a trial holds a few copies."""

VERY_MANY_ROWS = 250
"""From this M on the rivals' dependence, which is below 3/M, leaves room in an error bar of 2%."""

_SCARCE = 0.01, 10
"""A symbol that the whole table shows about so often ties the rivals together at any M: if one row
has it, the others hardly can."""


@dataclass(frozen=True)
class Experiment(Hypothesis):
    test: Procedure
    mistake: Mistake
    memo: dict[Hashable, Any] = field(default_factory=dict, compare=False)
    """What has been found for this model and test, which their other experiments may use."""

    @property
    def kind(self) -> tuple[bytes, Mistake]:
        """What tells those experiments apart, but for their lengths."""
        return self.truth.tobytes(), self.mistake

    def remember(self, name: str, value: object) -> None:
        """Keep something that the experiments of this kind at nearby lengths can use."""
        self.memo.setdefault((self.kind, name), {})[self.n] = value

    def recall(self, name: str, within: float) -> Any:
        """What was remembered at the nearest length, if that is `within` so much in log n."""
        by_length = self.memo.get((self.kind, name), {})
        distances = {n: abs(math.log(n / self.n)) for n in by_length}
        nearest = min(distances, key=distances.__getitem__, default=None)
        return None if nearest is None or distances[nearest] > within else by_length[nearest]

    def at_length(self, n: int) -> Self:
        return replace(self, n=n)

    @property
    def is_named_by_another(self) -> bool:
        """Whether it is about wrong names, and the test's `namer` is not its `judge`: as when the
        median test names the rows, at a level that the GL test keeps."""
        test = self.test
        is_twofold = isinstance(test, Abstaining) and test.namer is not test.judge
        return is_twofold and self.mistake is Mistake.WRONG_NAME

    @property
    def never_silent(self) -> Self:
        """The same experiment, if the test never answered "none"."""
        if not isinstance(self.test, Abstaining):
            return self
        return replace(self, test=self.test.namer, memo=self.memo.setdefault("never silent", {}))

    @cached_property
    def prepared_test(self) -> Procedure:
        return self.test.prepared_for(self.hypothesis)

    @cached_property
    def hints(self) -> Hints:
        return self.prepared_test.hints

    @property
    def hypothesis(self) -> Hypothesis:
        return Hypothesis(self.model, self.n, self.truth)

    @property
    def work(self) -> int:
        """The cost of a trial, in units of one count drawn."""
        return self.table_size * self.hints.decision_cost

    @cached_property
    def hinted_strata(self) -> list[Stratum] | None:
        return self.hints.strata(self.hypothesis, self.mistake)

    @property
    def region(self) -> Region:
        return self.prepared_test.region(self.hypothesis, self.mistake)

    @property
    def has_very_many_rivals(self) -> bool:
        """Whether the independent-rivals approximation may stand in for the rows of the rest."""
        if not self.hints.errors_are_pairwise or self.model.M < VERY_MANY_ROWS:
            return False
        expected = self.model.M * self.n * self.model.pi
        has_a_scarce_symbol = ((_SCARCE[0] < expected) & (expected < _SCARCE[1])).any()
        return not has_a_scarce_symbol or self.table_size > MOST_DRAWN_COUNTS

    def require_whole_tables(self) -> None:
        if self.table_size > MOST_DRAWN_COUNTS:
            raise ValueError(
                f"a trial of this test draws M·K counts, and takes at most {MOST_DRAWN_COUNTS:,}; "
                "beyond that, use the exponent"
            )

    def mistakes(self, tables: Ints) -> Floats:
        """The chance of the mistake on each table."""
        return self.mistakes_of(self.prepared_test, tables, self.truth)

    def mistakes_of(self, test: Procedure, tables: Ints, truth: Ints) -> Floats:
        verdicts = test.decide(tables, truth)
        if not verdicts.exhaustive.all():
            warnings.warn("some trials had too many sets to try them all", stacklevel=1)
        return self.mistake.chance(verdicts)
