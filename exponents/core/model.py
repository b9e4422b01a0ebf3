"""The setting of a problem, and the one place where it is checked."""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Shaped, every
from .chain import Chain, as_chains
from .laws import as_pair, batch_shape, columns
from .rules import NoAnswerError

Known = Literal["pi", "mu", "both"] | None
FalseAlarm = float | Literal["vanishing"] | None

MOST_SEQUENCES = 10**12
MOST_PROBABILITIES = 2 * 10**8
"""In one model's batch: 1.6 GB of floats."""

INFINITE_M = 2 * MOST_SEQUENCES
"""The integer that stands for an infinite M. An exponent nears its limit like 1/M."""


def as_integers(name: str, value: ArrayLike, least: int, most: int) -> Ints:
    """A read-only integer copy of `value`. A float such as 1e6 counts as whole."""
    array = np.asarray(value)
    if array.dtype.kind in "iuf":
        number = array[()]  # a scalar, where there is one, is much the quicker
        good = (number >= least) & (number <= most) & (number == np.rint(number))
        if every(good):
            array = array.astype(np.int64)
            array.flags.writeable = False
            return array
        value = array[~good][0].item()
    raise ValueError(f"{name} is {value!r:.80}; give a whole number from {least} to {most:,}")


def _sequence_counts(M: ArrayLike) -> Shaped:
    """Whole numbers; or floats, if any is infinite."""
    array = np.asarray(M)
    if array.dtype.kind != "f" or not (infinite := array == np.inf).any():
        return as_integers("M", M, 3, MOST_SEQUENCES)
    as_integers("M", array[~infinite], 3, MOST_SEQUENCES)
    return array.astype(np.float64)


def outlier_counts(T: object, at_most: bool, M: int) -> Sequence[int]:
    """The numbers of outliers that are allowed, rising. M is the least number of sequences."""
    counts: Sequence[int]
    if isinstance(T, Set):
        if at_most:
            raise ValueError("T is a set of numbers, so drop at_most")
        if not T or 0 in T:
            raise ValueError(
                f"T is {T!r:.80}; give numbers from 1 up, and false_alarm to allow no outlier"
            )
        counts = sorted(as_integers("a number in T", list(T), 1, MOST_SEQUENCES).tolist())
    else:
        count = as_integers("T", np.asarray(T), 1, MOST_SEQUENCES)
        if count.ndim:
            raise ValueError(
                f"T is {T!r:.80}; give one whole number, and make a call for each T; or a set "
                "such as {2, 4}, if the number is unknown"
            )
        counts = range(1 if at_most else int(count), int(count) + 1)
    most = counts[-1]
    if 2 * most >= M:
        raise ValueError(
            f"T is {most} and M is {M}; the outliers must be fewer than half of the sequences, "
            f"so give M ≥ {2 * most + 1} or T ≤ {(M - 1) // 2}"
        )
    return counts


def error_level(error: object) -> float:
    if not (isinstance(error, Real) and 0 < float(error) < 1):
        raise ValueError(f"error is {error!r}; give a probability between 0 and 1, such as 1e-6")
    return float(error)


def check_false_alarm(level: object) -> None:
    if isinstance(level, Real) and 0 < float(level) < 1:
        return
    if level is not None and not (isinstance(level, str) and level == "vanishing"):
        raise ValueError(
            f"false_alarm is {level!r:.80}; give None, a level between 0 and 1, or 'vanishing'"
        )


@dataclass(frozen=True, eq=False, init=False)
class Model:
    """M sequences, of which T are outliers with law `mu`, and the others have law `pi`.

    Parameters
    ----------
    mu, pi
        Probabilities along the last axis. Their other axes and `M` broadcast, so that a curve
        or a map is one model. A vector that sums to 1 within 1e-6 is normalised. Or else a
        `Chain` each, for sequences with memory.
    M
        The number of sequences, from 3. With `np.inf`, each exponent is its limit.
    T, at_most
        There are exactly T < M/2 outliers or, with `at_most`, from 1 to T identical ones. A
        set, such as {2, 4}, says that the number of identical outliers is one of these.
    distinct
        The last axis but one of `mu` gives each of the M sequences its own outlier law. Fewer
        laws are dealt out in turn, so M may be any number, or infinite.
    known
        What the test knows: None, "pi", "mu" or "both".
    false_alarm
        None if there is always an outlier. Otherwise the test may answer "none": give its level,
        or "vanishing" for the paper's test (28). The exponents do not depend on it.

    Examples
    --------
    >>> Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=[3, 10, 100]).shape
    (3,)
    """

    mu: Floats
    pi: Floats
    M: Shaped
    T: Any  # an int, unless it is a set of several
    distinct: bool
    at_most: bool
    known: Known
    false_alarm: FalseAlarm
    shape: tuple[int, ...] = field(init=False, repr=False)
    outlier_counts: Sequence[int] = field(init=False, repr=False)

    def __new__(cls, mu: Any = None, pi: Any = None, *_: Any, **__: Any) -> Model:
        has_memory = isinstance(mu, Chain) or isinstance(pi, Chain)
        return object.__new__(ChainModel if has_memory else cls)

    def __init__(
        self,
        mu: ArrayLike | Chain,
        pi: ArrayLike | Chain,
        M: ArrayLike,
        T: int | Set[int] = 1,
        *,
        distinct: bool = False,
        at_most: bool = False,
        known: Known = None,
        false_alarm: FalseAlarm = None,
    ) -> None:
        mu, pi = as_pair(("mu", "pi"), mu, pi)  # type: ignore[arg-type]
        count = _sequence_counts(M)
        least_M = int(count.min(initial=MOST_SEQUENCES))
        for name, flag in ("distinct", distinct), ("at_most", at_most):
            if not isinstance(flag, bool | np.bool_):
                raise ValueError(f"{name} is {flag!r:.80}; give True or False")
        if not isinstance(known, str | None) or known not in (None, "pi", "mu", "both"):
            raise ValueError(f"known is {known!r:.80}; give None, 'pi', 'mu' or 'both'")
        check_false_alarm(false_alarm)
        counts = outlier_counts(T, at_most, least_M)
        T = frozenset(counts) if isinstance(T, Set) and len(counts) > 1 else counts[-1]
        if distinct and (mu.ndim < 2 or not 0 < mu.shape[-2] <= least_M):
            raise ValueError(
                f"mu has shape {mu.shape} and M is {count}; with distinct=True, "
                "give one row of mu for each of the M sequences, or fewer to deal out in turn"
            )
        shape = batch_shape(mu=mu.shape[: -2 if distinct else -1], pi=pi.shape[:-1], M=count.shape)
        laws_shape = mu.shape[-2:] if distinct else mu.shape[-1:]
        probabilities = math.prod(shape) * math.prod(laws_shape)
        if probabilities > MOST_PROBABILITIES:
            raise ValueError(
                f"the batch holds {probabilities:,} probabilities, and the limit is "
                f"{MOST_PROBABILITIES:,}; take it in parts"
            )
        vars(self).update(
            mu=mu, pi=pi, M=count if count.ndim else count.item(), T=T, distinct=bool(distinct),
            at_most=bool(at_most), known=known, false_alarm=false_alarm, shape=shape,
            outlier_counts=counts,
        )  # fmt: skip

    @property
    def unknown_number(self) -> bool:
        """Whether the hypotheses differ in their number of outliers."""
        return len(self.outlier_counts) > 1


class ChainModel(Model):
    """What `Model` makes of two chains. The package `chains` answers for it."""

    mu: Any
    pi: Any

    def __init__(self, mu: Any, pi: Any, M: ArrayLike, T: int | Set[int] = 1, **flags: Any) -> None:
        mu, pi = as_chains(("mu", "pi"), mu, pi)
        distinct = flags.pop("distinct", False)
        super().__init__([1.0], [1.0], M, T, **flags)  # which checks all but the laws
        if self.T != 1 or self.known or self.false_alarm or distinct:
            raise NoAnswerError(
                "chains are covered with exactly one outlier and neither chain known; "
                "drop T, distinct, known and false_alarm"
            )
        vars(self).update(mu=mu, pi=pi)


def require_iid(model: Model) -> None:
    if isinstance(model, ChainModel):
        raise NoAnswerError(
            "this is not covered for chains. They have the optimal exponent, and the GL test's "
            "exponent, error probability, cross-check and sample size"
        )


def flatten(model: Model, shape: tuple[int, ...] | None = None) -> tuple[Floats, Floats, Ints]:
    """The model's P points: mu as (laws, K, P), pi as (K, P); and M as (P,).

    The model is first broadcast to `shape`. Distinct laws are dealt out in turn, for as many rounds
    as an error can involve rows of one law; a point of small M ignores those that it lacks.
    """
    require_iid(model)
    shape = model.shape if shape is None else shape
    pi = columns(model.pi, shape)
    M = np.full(shape, model.M).ravel()
    if M.dtype.kind == "f":
        M = np.minimum(M, INFINITE_M).astype(np.int64)
    if not model.distinct:
        return columns(model.mu, shape)[None], pi, M
    laws = model.mu.shape[-2]
    mu = columns(model.mu, (*shape, laws)).reshape(len(pi), len(M), laws)
    copies = max(model.outlier_counts[-1], 2)
    sequences = np.arange(min(laws * copies, M.max(initial=laws)))
    return mu.transpose(2, 0, 1)[sequences % laws], pi, M


def point_of(model: Model, index: tuple[int, ...]) -> Model:
    """The model at one index of its batch."""
    if isinstance(model, ChainModel):
        return replace(model, M=np.broadcast_to(model.M, model.shape)[index])
    laws = model.mu.shape[-2 if model.distinct else -1 :]
    return replace(
        model,
        mu=np.broadcast_to(model.mu, model.shape + laws)[index],
        pi=np.broadcast_to(model.pi, model.shape + laws[-1:])[index],
        M=np.broadcast_to(model.M, model.shape)[index],
    )


def dealt_out(model: Model) -> Model:
    """A model of one point, with a row of `mu` for every sequence if its outliers are distinct."""
    if not model.distinct or model.M == len(model.mu):
        return model
    return replace(model, mu=model.mu[np.arange(model.M) % len(model.mu)])


def require_one_point(model: Model, purpose: str) -> None:
    if model.shape:
        raise ValueError(
            f"{purpose} takes one pair and one M, but the model has batch shape {model.shape}; "
            "make a model for each point"
        )
    require_iid(model)
