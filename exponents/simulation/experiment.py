"""An experiment: M sequences of length n under one hypothesis, and a test to run on them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.model import Model
from ..detection.gl_test import GLTest

ScoreFunction = Callable[[Any], Any]


class Mistake(Enum):
    """What is counted."""

    ANY = "any answer but the true set"
    MISS = "the answer 'none'"


class Estimate(NamedTuple):
    """A probability. If no error was seen, its upper limit, with an infinite relative error."""

    log_value: float
    relative_error: float
    method: str
    trials: int


@dataclass(frozen=True)
class OwnTest:
    """A user's test, which names the T rows of greatest score."""

    function: ScoreFunction
    takes_batches: bool = False

    @classmethod
    def probed(cls, function: ScoreFunction, tables: Ints) -> "OwnTest":
        """Use the function on whole batches if, on these tables, that changes nothing."""
        expected = cls(function).scores(tables)
        try:
            same = np.allclose(cls(function, True).scores(tables), expected, rtol=1e-12, atol=0)
        except Exception:  # whatever it raised, it was not written for batches
            same = False
        return cls(function, same)

    def scores(self, tables: Ints) -> Floats:
        f, tables = self.function, tables.copy()
        scores = np.asarray(f(tables) if self.takes_batches else [f(t) for t in tables], float)
        if scores.shape != tables.shape[:2] or np.isnan(scores).any():
            raise ValueError(
                f"test must turn counts of shape {tables.shape[1:]} into {tables.shape[1]} scores, "
                "one for each row and none of them NaN"
            )
        return scores

    def credit(self, tables: Ints, target: Ints) -> Floats:
        from scipy.special import comb

        scores = self.scores(tables)
        least = scores[:, target].min(1, keepdims=True)
        tied = np.isclose(scores, least, rtol=1e-12, atol=1e-12)
        beaten = np.delete((scores > least) & ~tied, target, axis=1).any(1)
        return ~beaten / comb(tied.sum(1), tied[:, target].sum(1))


@dataclass(frozen=True)
class Experiment:
    """`truth` is the set of outlying rows, and is empty under "no outlier".

    With `model.false_alarm`, the answer is "none" unless the evidence is above `threshold`.
    """

    model: Model
    n: int
    truth: Ints
    test: GLTest
    own_test: OwnTest | None = None
    threshold: float | None = None
    mistake: Mistake = Mistake.ANY

    @property
    def cells(self) -> int:
        return self.model.M * len(self.model.pi)

    @property
    def work(self) -> int:
        """The cost of a table, in counts. A search over sets, or a user's test, costs more."""
        return self.cells * (10 if self.own_test or self.model.T > 1 else 1)

    @property
    def kind(self) -> tuple[bytes, Mistake]:
        """What tells the experiments of one model apart, but for their lengths."""
        return self.truth.tobytes(), self.mistake

    @property
    def typical(self) -> Ints:
        return np.delete(np.arange(self.model.M), self.truth)

    @property
    def outlier_laws(self) -> Floats:
        mu = self.model.mu
        return mu[self.truth] if self.model.distinct else np.tile(mu, (len(self.truth), 1))

    def outcome(self, tables: Ints, target: Ints) -> tuple[Floats, Bools]:
        """The chance that the test names `target`, and whether it answers "none"."""
        silent = np.zeros(len(tables), bool)
        if self.own_test:
            return self.own_test.credit(tables, target), silent
        scores = self.test(tables, target)
        if not scores.exhaustive.all():
            warnings.warn("some trials had too many sets to try them all", stacklevel=1)
        if self.threshold is None:
            return scores.credit, silent
        if self.model.false_alarm == "vanishing":
            evidence = scores.best - scores.low
        else:
            judge = self.test.against_no_outlier
            evidence = scores.best if judge is self.test else judge(tables, target).best
        silent = evidence <= self.threshold
        return scores.credit * ~silent, silent

    def mistakes(self, tables: Ints) -> Floats:
        """The chance of the mistake on each table."""
        credit, silent = self.outcome(tables, self.truth)
        if not len(self.truth):
            return (~silent).astype(float)
        return silent.astype(float) if self.mistake is Mistake.MISS else 1 - credit
