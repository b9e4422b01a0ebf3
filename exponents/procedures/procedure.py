"""What a test is: its scores, its decision, and the ways in which it errs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.exponent import Exponent
from ..core.hypothesis import NO_ROWS, Hypothesis, Way
from ..core.model import Model

NAMED_TESTS: dict[str, type["Procedure"]] = {}


class Given(NamedTuple):
    """What a test is told: exactly T outliers, or from 1 to T, and the laws that it knows."""

    T: int = 1
    at_most: bool = False
    mu: Floats | None = None
    pi: Floats | None = None

    @classmethod
    def of(cls, model: Model) -> "Given":
        mu = model.mu if model.known in ("mu", "both") else None
        pi = model.pi if model.known in ("pi", "both") else None
        return cls(model.T, model.unknown_number, mu, pi)

    @property
    def sizes(self) -> range:
        """The sizes that the set of outliers may have."""
        return range(1 if self.at_most else self.T, self.T + 1)


class Verdicts(NamedTuple):
    """A test's decision on each of B tables."""

    scores: Floats  # (B, M): how suspect each row is by itself
    named: Ints  # (B, T), padded with −1; only filled in if there is no target
    credit: Floats  # the chance that the target is the set named, with ties broken at random
    silent: Bools  # whether the answer is "none", in spite of `named` and `credit`
    exhaustive: Bools  # whether every set was tried or ruled out
    likeliest: Ints | None = None  # the GL test's `named`, if that was found on the way


@dataclass(frozen=True, eq=False)
class Procedure(ABC):
    """A test. `detect` and every simulation run its `decide`, and nothing else."""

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

    @abstractmethod
    def wrong_names(self, hypothesis: Hypothesis) -> list[Way]:
        """The ways to name a wrong set. The list is empty if they are unknown, or too many."""

    def misses(self, hypothesis: Hypothesis) -> list[Way]:
        """The ways to answer "none" although there are outliers."""
        return []

    def false_alarms(self, hypothesis: Hypothesis) -> list[Way]:
        """The ways to name a set although there is no outlier."""
        return []

    def log_false_alarm_bound(self, hypothesis: Hypothesis) -> float:
        """From theory."""
        return 0.0

    def miss_exponent(self, model: Model) -> Exponent | None:
        """That of a false "none", if the test is judged by it. A cross-check then fits that."""
        return None

    def under(self, hypothesis: Hypothesis) -> Self:
        """This test, made ready for very many tables from one hypothesis."""
        return self

    def doubt(self, log_probability: float) -> float:
        """The relative error that `under` adds to the chance of a miss or of a false alarm."""
        return 0.0

    @property
    def effort(self) -> int:
        """Roughly what deciding a table costs, relative to drawing it."""
        return 1

    @property
    def treats_rows_alike(self) -> bool:
        return True

    @property
    def sums_over_symbols(self) -> bool:
        """Whether, with one outlier, its one way to name a wrong row is a `Duel`."""
        return False

    @property
    def scale_free(self) -> bool:
        """Whether its errors lie at the same types at every length."""
        return True

    def credit(self, tables: Ints, target: Ints) -> Floats:
        """The chance that the answer is `target`."""
        verdicts = self.decide(tables, target)
        return verdicts.credit * np.logical_not(verdicts.silent)
