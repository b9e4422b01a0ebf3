"""What a test is: a decision on a table of counts, and the exponent of its errors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from ..core.arrays import Ints
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis
from ..core.model import Model
from ..core.rules import NoAnswerError
from .given import Given
from .hints import Hints
from .verdicts import Verdicts

NAMED_TESTS: dict[str, type["Procedure"]] = {}


@dataclass(frozen=True, eq=False)
class Procedure(ABC):
    """A test. `detect` and every simulation run its `decide`."""

    given: Given = field(default=Given(), kw_only=True, repr=False)

    name: ClassVar[str]
    """What `test=` calls it."""

    title: ClassVar[str]
    """What results and legends call it."""

    abstains: ClassVar[bool] = False
    """Whether it may answer "none"."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            NAMED_TESTS[cls.name] = cls

    def told(self, given: Given) -> Self:
        """This test in a setting. It raises `NoAnswerError` for one that it is not made for."""
        return replace(self, given=given)

    @abstractmethod
    def decide(self, tables: Ints, target: Ints = NO_ROWS, coin: float = 0.0) -> Verdicts:
        """Decide tables of shape (B, M, K), which all have the same lengths of rows.

        The uniform number `coin` chooses among tied sets.
        """

    def exponent(self, model: Model) -> Exponent:
        """Its error exponent."""
        raise NoAnswerError(f"the {self.title} has neither a theorem nor scores to search")

    def prepared_for(self, hypothesis: Hypothesis) -> Self:
        """This test, made quick for very many tables from one hypothesis."""
        return self

    @property
    def hints(self) -> Hints:
        """Optional advice to the simulations."""
        return Hints()
