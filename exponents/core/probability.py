"""A probability that was summed, sampled or approximated."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from .arrays import Shaped, shaped
from .display import html_table
from .quantity import Quantity


def describe(log_value: float, relative_error: float, method: str) -> str:
    """A probability in words, to three digits even where it underflows."""
    value = f"{np.exp(log_value):.3g}"
    if -np.inf < log_value < -700:
        power, digits = divmod(log_value / np.log(10), 1)
        value = f"{10**digits:.3g}e{power:.0f}"
    if relative_error == np.inf:
        return f"below {value} ({'a bound' if method == 'bound' else 'no error seen; 95% limit'})"
    if np.isnan(relative_error):
        return f"about {value} (a {method} approximation)"
    sureness = f" ± {100 * relative_error:.2g}%" if relative_error else ""
    return f"{value}{sureness} ({method})"


@dataclass(frozen=True, eq=False, repr=False)
class Probability(Quantity):
    """A probability, and how sure it is. It serves as a number, or as an array for a batch.

    Attributes
    ----------
    value, log_value
        The probability, and its natural logarithm, which stays finite where it underflows.
        If `is_upper_limit`, the event was seen too seldom, and this is a limit on it.
    relative_error
        One standard error over the value: 0 if it is exact, infinite for an upper limit, and NaN
        for an approximation.
    method, trials
        "exact", "plain", "importance", "saddlepoint", "normal" or "bound"; and how many trials.
    bound
        An upper bound from theory, or else 1.
    """

    log_value: Shaped
    relative_error: Shaped = 0.0
    method: Shaped = "exact"
    trials: Shaped = 0
    bound: Shaped = 1.0

    @classmethod
    def exactly(cls, value: float) -> Self:
        return cls(np.log(value) if value else -np.inf)

    @classmethod
    def approximately(cls, log_value: Shaped, method: str) -> Self:
        shape = np.shape(log_value)
        fields = (shaped(np.full(shape, part), shape) for part in (np.nan, method, 0, 1.0))
        return cls(log_value, *fields)

    @classmethod
    def gathered(cls, points: Sequence["Probability"], shape: tuple[int, ...], **more: Any) -> Self:
        """The batch of these points."""
        names = (field.name for field in fields(Probability))
        return cls(
            **{f: shaped(np.array([getattr(p, f) for p in points]), shape) for f in names}, **more
        )

    @property
    def value(self) -> Shaped:
        return np.exp(self.log_value) if np.ndim(self.log_value) else float(np.exp(self.log_value))

    @property
    def is_upper_limit(self) -> Shaped:
        return self.relative_error == np.inf

    def __bool__(self) -> bool:
        return bool(self.log_value > -np.inf)  # `value` may have underflowed

    def __getitem__(self, index: Any) -> Self:
        parts = {name: part[index] for name, part in vars(self).items() if part is not None}
        return replace(
            self, **{k: p.item() if isinstance(p, np.generic) else p for k, p in parts.items()}
        )

    def texts(self) -> list[str]:
        return list(
            map(describe, *map(np.ravel, (self.log_value, self.relative_error, self.method)))
        )

    def _repr_html_(self) -> str:
        return html_table("Probability", {"value": self.texts(), "log": np.ravel(self.log_value)})

    def __repr__(self) -> str:
        return abridged(self.texts())


def abridged(lines: list[str]) -> str:
    return "\n".join(lines if len(lines) <= 20 else [*lines[:10], "…", *lines[-9:]])


def either(first: Probability, second: Probability) -> Probability:
    """The chance of one of two disjoint events, which were estimated apart."""
    # A test may be unable to make one kind of mistake. An upper limit then says only how few trials
    # there were, so it gives way to an estimate.
    small, large = sorted((first, second), key=lambda p: p.log_value)
    if small.log_value == -np.inf or small.is_upper_limit:
        return large
    if large.is_upper_limit:
        return small
    ratio = np.exp(small.log_value - large.log_value)
    return Probability(
        log_value=min(large.log_value + np.log1p(ratio), 0),
        relative_error=np.hypot(large.relative_error, ratio * small.relative_error) / (1 + ratio),
        method=small.method if large.method == "exact" else large.method,
        trials=first.trials + second.trials,
    )
