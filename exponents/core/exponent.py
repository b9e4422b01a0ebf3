"""The result of every exponent function."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Shaped, every, shaped
from .display import html_table
from .gradient import Envelope, Gradient
from .minimiser import Minimiser
from .quantity import Quantity

CERTIFIED = 1e-6
"""The relative width of a certified bracket."""

ROUNDING = "it is at the limit of double precision"


class UncertifiedWarning(UserWarning):
    """An exponent's bracket is wider than one part in a million."""


@dataclass(frozen=True, eq=False, repr=False)
class Exponent(Quantity):
    """An error exponent in nats per sample, and how sure it is.

    For a batch the numbers are arrays of its shape, and indexing gives the result at some points.
    In arithmetic it stands for `value`.

    Attributes
    ----------
    name
        What was computed, and by which theorem.
    value
        The exponent. If it is not certified, the cost of the cheapest error that was found.
    lower, upper
        They enclose the true exponent, up to rounding.
    convex
        Whether the worst event is in the convex regime, where its Lagrange dual is exact.
    minimiser
        The most likely way to err.
    solver
        "auto" for the package's certified solvers, "cvxpy", or "search" for a test of which only
        the scores are known. A search proves no lower bound, so `lower` is then 0.
    """

    name: str
    value: Shaped = field()
    lower: Shaped
    upper: Shaped
    convex: Shaped
    minimiser: Minimiser
    solver: str = field(default="auto", kw_only=True)
    envelope: Envelope | None = field(default=None, kw_only=True)

    @staticmethod
    def of(
        name: str, lower: Floats, upper: Floats, convex: Bools | bool, minimiser: Minimiser,
        **more: Any,
    ) -> "Exponent":  # fmt: skip
        """From a bracket for each point, in the order of the minimiser's batch."""
        numbers = upper, np.minimum(lower, upper), upper.copy(), np.full(len(upper), convex)
        value, lower, upper, convex = (shaped(a, minimiser.sizes.shape[:-1]) for a in numbers)
        return Exponent(name, value, lower, upper, convex, minimiser, **more)

    @property
    def certified(self) -> Shaped:
        """Whether `lower` and `upper` agree to 1e-6, relative."""
        return self.lower >= self.upper * (1 - CERTIFIED)

    @property
    def bits(self) -> Shaped:
        """The value in bits."""
        return self.value / math.log(2)

    @property
    def gradient(self) -> Gradient:
        """Of an optimal or a GL exponent: `mu` and `pi`, its derivatives by those laws."""
        if self.envelope is None:
            raise ValueError("only the optimal and the GL exponent have a gradient")
        return self.envelope.gradient()

    def __getitem__(self, index: Any) -> "Exponent":
        parts = (np.asarray(a)[index] for a in (self.value, self.lower, self.upper, self.convex))
        value, lower, upper, convex = (part if part.ndim else part.item() for part in parts)
        return Exponent(
            self.name, value, lower, upper, convex, self.minimiser[index], solver=self.solver,
            envelope=None if self.envelope is None else self.envelope[index],
        )  # fmt: skip

    def _repr_html_(self) -> str:
        names = "lower", "upper", "certified"
        columns = {"nats": self.value, "bits": self.bits} | {n: getattr(self, n) for n in names}
        return html_table(self.name, columns, "" if self.shape else repr(self.minimiser))

    def __repr__(self) -> str:
        if self.shape:
            values: Floats = self.value
            doubtful = values.size - np.count_nonzero(self.certified)
            status = f"{doubtful} of {values.size} NOT CERTIFIED" if doubtful else "all certified"
            status = "upper bounds found by search" if self.solver == "search" else status
            return f"{self.name}, in nats, {status}:\n{np.array2string(values, threshold=20)}"
        status = "certified"
        if self.solver == "search" and not self.certified:
            status = "an upper bound found by search"
        elif not self.certified:
            status = f"NOT CERTIFIED: it lies in [{self.lower:.7g}, {self.upper:.7g}]"
        minimiser = "".join(f"\n  {line}" for line in repr(self.minimiser).splitlines())
        return f"{self.name}: {self.value:.6g} nats, {status}{minimiser}"


_QUIET = ContextVar("quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Give no `UncertifiedWarning`. Unlike a warnings filter, this holds for one thread alone."""
    token = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(token)


def warn_if_uncertified(result: Exponent, cause: str) -> None:
    """Warn the caller of the public function that called this one."""
    if every(np.asarray(result.certified)) or _QUIET.get():
        return
    uncertified = np.logical_not(result.certified)
    lower = np.extract(uncertified, result.lower)
    upper = np.extract(uncertified, result.upper)
    where = f" at {len(lower)} of {uncertified.size} points" if result.shape else ""
    which = "at the first such point " if result.shape else ""
    warnings.warn(
        f"{result.name} is not certified{where}: {cause}. Rely on `lower` and `upper`, "
        f"{which}[{lower[0]:.7g}, {upper[0]:.7g}].",
        UncertifiedWarning,
        stacklevel=3,
    )
