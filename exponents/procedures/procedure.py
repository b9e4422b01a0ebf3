"""What a test is: a decision on a table of counts, and the exponent of its errors."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from ..core.arrays import Bools, Ints
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.model import Model
from .by_search import by_search
from .given import Given
from .hints import Hints
from .regions import Region, by_answers
from .verdicts import Mistake, Verdicts, members

NAMED_TESTS: dict[str, type["Procedure"]] = {}


@dataclass(frozen=True, eq=False)
class Procedure(ABC):
    """A test. `detect` and every simulation run its `decide`."""

    given: Given = field(default=Given(), kw_only=True, repr=False)

    name: ClassVar[str]
    """What `test=` calls it."""

    title: ClassVar[str] = "test"
    """What results and legends call it. By default, it is made from the class's name."""

    sees_every_row: ClassVar[bool] = True
    """Whether its `region` must spell out all M rows."""

    abstains: ClassVar[bool] = True
    """Whether it may answer "none". If not, no simulation looks for that mistake."""

    needs_shuffling: ClassVar[bool] = True
    """Whether its errors may depend on the order of the rows. If so, it is simulated as a
    `Decision`, which shuffles them, and without its `hints`."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            NAMED_TESTS[cls.name] = cls
        if "title" not in vars(cls):
            cls.title = f"{cls.__name__} test"

    def told(self, given: Given) -> Self:
        """This test in a setting. It raises `NoAnswerError` for one that it is not made for."""
        told = copy(self)  # which, unlike `replace`, lets a subclass have its own `__init__`
        object.__setattr__(told, "given", given)
        return told

    @abstractmethod
    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        """Decide tables of shape (B, M, K), which all have the same lengths of rows.

        A simulation gives the true rows as the `target`; see `Verdicts`. The uniform number `coin`
        chooses among tied sets.
        """

    def exponent(self, model: Model) -> Exponent:
        """Its error exponent. Without a theorem, that is the cost of the cheapest error found."""

        def region_under(hypothesis: Hypothesis) -> Region:
            return self.told(Given.of(hypothesis.model)).region(hypothesis, None)

        return by_search(self.title, region_under, self.sees_every_row, model)

    @property
    def is_searched(self) -> bool:
        """Whether its exponent is only the upper bound that the search finds."""
        return type(self).exponent is Procedure.exponent

    def region(self, hypothesis: Hypothesis, mistake: Mistake | None) -> Region:
        """The tables on which it makes this mistake, or any mistake, for the search."""
        return by_answers(hypothesis, mistake, lambda tables, _: self.answers(tables))

    def answers(self, tables: NDArray[Any]) -> Bools:
        """Whether it names each row of each table: (B, M)."""
        verdicts = self.decide(tables, coin=0.5)
        return members(verdicts.named, tables.shape[1]) & ~verdicts.silent[:, None]

    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        """This test, made quick for very many tables from one hypothesis."""
        return self

    def at_effort(self, effort: float) -> Self:
        """This test, which is to spend only that share of the usual work on being prepared."""
        return self

    @property
    def hints(self) -> Hints:
        """Optional advice to the simulations."""
        return Hints()
