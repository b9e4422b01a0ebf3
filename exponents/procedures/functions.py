"""Tests that are a user's function: of each row's score, or of whether each row is named.

`detect` calls the function on the table as it is. A simulation or a search shuffles the rows, so a
function that depends on their order gets its mean error over the places of the outliers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.model import Model
from .given import Given
from .hints import Hints
from .procedure import Procedure
from .regions import ByScores, Region, by_answers
from .row_function import RowFunction
from .scored import Scored
from .verdicts import Mistake, Verdicts, as_booleans


@dataclass(frozen=True, eq=False)
class _FunctionTest(Procedure):
    function: Callable[[Any], Any]
    probed: RowFunction | None = field(default=None, kw_only=True, repr=False)

    returns: ClassVar[str]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ValueError(
                f"{self.function!r:.60} is not a function from counts to {self.returns}"
            )

    def _probed_for(self, hypothesis: Hypothesis) -> RowFunction:
        return self.probed or RowFunction(self.function, self.returns).probed(hypothesis)

    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        return replace(self, probed=self._probed_for(hypothesis))

    def values(self, tables: Ints) -> Floats:
        if self.probed is None:
            return RowFunction(self.function, self.returns)(tables)
        return self.probed.at_random(tables)

    @property
    def hints(self) -> Hints:
        hints = Hints()
        hints.names_the_highest = isinstance(self, Scored)
        if self.probed is not None:
            # A call from Python takes as long as drawing some hundreds of counts.
            hints.decision_cost = 10 if self.probed.takes_stacks else 100
            hints.depends_on_order = self.probed.depends_on_order
        return hints


@dataclass(frozen=True, eq=False)
class ScoreFunction(_FunctionTest, Scored):
    title = "given test"
    returns = "scores"

    def scores(self, tables: Ints) -> Floats:
        return np.ascontiguousarray(self.values(tables).T)

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        function = self._probed_for(hypothesis)
        return ByScores.under(
            hypothesis, function, function.takes_floats, function.depends_on_order
        )


@dataclass(frozen=True, eq=False, repr=False)
class Decision(_FunctionTest):
    """A test that names any set of rows, or none.

    It may decide how many outliers there are, cluster the rows, or have its own rule for "none".
    Any answer but the true set is an error.

    Parameters
    ----------
    function
        From counts of shape (M, K) to M booleans: whether each row is named. It runs much faster
        if it also takes a stack of tables, of shape (…, M, K).

    Examples
    --------
    Name every row that has more ones than zeros:

    >>> from exponents import Model, detect, error_exponent
    >>> test = Decision(lambda counts: counts[..., 1] > counts[..., 0])
    >>> detect([[70, 30], [31, 69], [68, 32], [29, 71], [73, 27]], test=test).outliers
    [1, 3]
    >>> round(error_exponent(Model([0.3, 0.7], [0.7, 0.3], M=5, T=2, at_most=True), test), 5)
    0.08718
    """

    title = "given decision"
    returns = "booleans"
    needs_shuffling = False  # `values` does that

    def __repr__(self) -> str:
        return f"Decision({getattr(self.function, '__name__', self.function)})"

    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        return Verdicts.naming(self.values(tables), target)

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        function = self._probed_for(hypothesis)

        def answers(tables: Floats, shuffles: Ints) -> Bools:
            return as_booleans(function(tables, shuffles))

        return by_answers(
            hypothesis, mistake, answers, function.takes_floats, function.depends_on_order
        )


@dataclass(frozen=True)
class _Answers:
    """A test's answers, as a function of a table or of a stack."""

    test: Procedure

    def __call__(self, counts: Ints) -> Bools:
        tables = counts.reshape(-1, *counts.shape[-2:])
        return self.test.answers(tables).reshape(counts.shape[:-1])


@dataclass(frozen=True, eq=False, repr=False)
class _Shuffled(Decision):
    """A `Procedure` that `needs_shuffling`."""

    function: _Answers

    def __post_init__(self) -> None:
        for attribute in "title", "abstains":
            object.__setattr__(self, attribute, getattr(self.function.test, attribute))

    def told(self, given: Given) -> Self:
        return replace(self, function=_Answers(self.function.test.told(given)), given=given)

    def exponent(self, model: Model) -> Exponent:
        test = self.function.test
        return super().exponent(model) if test.is_searched else test.exponent(model)


def shuffled(test: Any) -> Any:
    """The test that a simulation or a search runs in the place of this one."""
    if isinstance(test, Procedure) and test.needs_shuffling:
        return _Shuffled(_Answers(test))
    return test
