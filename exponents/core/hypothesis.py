"""A hypothesis at a finite length, and the ways in which a test can err under it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints
from .entropy import divergence
from .model import Model

NO_ROWS = np.empty(0, np.int64)

MOST_WAYS = 5000


class Gain(Protocol):
    """A row's score, symbol by symbol, from its counts x and the rest's.

    The last axis has the `symbols`.
    """

    def __call__(self, x: Floats, r: Floats, symbols: Ints | slice = ...) -> Floats: ...


class Duel(NamedTuple):
    """An error that needs a row b to outscore a row a by `goal`, in a sum over symbols."""

    gain: Gain
    alone: Gain  # what that tends to as the rest grows
    places: tuple[int | None, int]  # of a and b in a way's rows; without a, b scores alone
    goal: float = 0.0
    favourite: Floats | None = None  # a law that the scores look for; without one they are convex

    def sides(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Of a way's rows and its rest, on the last axis but one: a, b and the rest."""
        a, b = self.places
        return rows[..., [a or 0, b, -1], :] * np.array([[a is not None], [1], [1]])

    def lead(self, a: Floats, b: Floats, r: Floats) -> Floats:
        return self.gain(b, r) - (0 if self.places[0] is None else self.gain(a, r))


@dataclass(frozen=True)
class Hypothesis:
    """The M sequences of a model of one point, each of length n. Those in `truth` are outliers."""

    model: Model
    n: int
    truth: Ints

    @property
    def cells(self) -> int:
        return self.model.M * len(self.model.pi)

    @property
    def typical(self) -> Ints:
        return np.delete(np.arange(self.model.M), self.truth)

    @property
    def outlier_laws(self) -> Floats:
        mu = self.model.mu
        return mu[self.truth] if self.model.distinct else np.tile(mu, (len(self.truth), 1))

    @property
    def pooled_law(self) -> Floats:
        M = self.model.M
        return (self.outlier_laws.sum(0) + (M - len(self.truth)) * self.model.pi) / M


@dataclass(frozen=True)
class Way(ABC):
    """One of the disjoint ways to err, standing for all that symmetry makes equally likely.

    Its `rows` are the outliers, and then the typical rows that it singles out. The others are
    the *rest*. An importance sampler starts from its `centres`.
    """

    rows: Ints
    log_copies: float
    centres: list[Floats]  # each a type for every one of `rows`, and last for the rest
    straying: Ints = field(default_factory=NO_ROWS.copy, kw_only=True)
    """The places, in `rows`, of those that could stray in any direction at much the same cost."""
    alike: Ints = field(default_factory=NO_ROWS.copy, kw_only=True)
    """The places of rows that could change places with each other."""
    lean: float = field(default=0.0, kw_only=True)
    """How the mean of the other typical rows moves with that of the straying rows, if known."""
    duel: Duel | None = field(default=None, kw_only=True)

    def sources(self, hypothesis: Hypothesis) -> Floats:
        typical = np.tile(hypothesis.model.pi, (len(self.rows) - len(hypothesis.truth) + 1, 1))
        return np.vstack([hypothesis.outlier_laws, typical])

    def sizes(self, hypothesis: Hypothesis) -> Floats:
        return np.append(np.ones(len(self.rows)), hypothesis.model.M - len(self.rows))

    @np.errstate(all="ignore")
    def costs(self, hypothesis: Hypothesis, centre: Floats) -> Floats:
        """−log of the chance that each row, and last the rest, has the centre's type."""
        divergences = divergence(centre, self.sources(hypothesis), axis=1)
        return hypothesis.n * self.sizes(hypothesis) * divergences

    def least_cost(self, hypothesis: Hypothesis) -> float:
        return min(self.costs(hypothesis, centre).sum() for centre in self.centres)

    def stray_costs(self, hypothesis: Hypothesis, centre: Floats) -> Floats:
        """How far the straying rows go, in whichever direction."""
        return self.costs(hypothesis, centre)[self.straying]

    def row_by_row(self, hypothesis: Hypothesis) -> Self:
        """This way with the rest's rows singled out, for errors in which their scatter counts."""
        more = np.delete(np.arange(hypothesis.model.M), self.rows)[:-1]
        places = np.minimum(np.arange(len(self.rows) + len(more) + 1), len(self.rows))
        return replace(
            self, rows=np.append(self.rows, more), centres=[c[places] for c in self.centres],
            alike=len(self.rows) + np.arange(len(more)),
        )  # fmt: skip

    @property
    def screens(self) -> bool:
        """Whether most of what is `possible` is an error, so that weight is all that matters."""
        return False

    def possible(self, test: Any, hypothesis: Hypothesis, counts: Ints) -> Bools:
        """Whether the counts of `rows`, and the total of the rest, leave room for this error."""
        return np.ones(len(counts), bool)

    @abstractmethod
    def chance(self, test: Any, hypothesis: Hypothesis, tables: Ints) -> Floats:
        """The chance that the test errs in this way, on each table."""
