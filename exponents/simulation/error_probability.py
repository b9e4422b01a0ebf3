"""The probability that a test errs at a finite length."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..core.arrays import Ints, Seed, Shaped
from ..core.laws import batch_shape
from ..core.model import Model, point_of, whole_numbers
from .experiment import Estimate, Mistake, ScoreFunction
from .running import PRECISION, Runner, Workers, mapper_for
from .simulator import Simulator

Method = Literal["auto", "exact", "plain", "importance"]


def describe(log_value: float, relative_error: float, method: str) -> str:
    """A probability in words, to three digits even where it underflows."""
    value = f"{np.exp(log_value):.3g}"
    if -np.inf < log_value < -700:
        power, digits = divmod(log_value / np.log(10), 1)
        value = f"{10**digits:.3g}e{power:.0f}"
    if relative_error == np.inf:
        return f"below {value} (no error seen; 95% limit)"
    sureness = f" ± {100 * relative_error:.2g}%" if relative_error else ""
    return f"{value}{sureness} ({method})"


@dataclass(frozen=True, eq=False, repr=False)
class ErrorProbability:
    """The probability of any answer but the true set. For a batch, the fields have its shape.

    Attributes
    ----------
    value, log_value
        The probability, and its natural logarithm, which stays finite where it underflows.
        If `is_upper_limit`, no error was seen, and this is a 95% upper limit.
    relative_error
        One standard error over the value: 0 if it is exact, and infinite for an upper limit.
    method, trials
        "exact", "plain" or "importance", and the number of trials behind the estimate.
    hypothesis
        The outlying sequences that were simulated, as a tuple of indices.
    miss, false_alarm
        If the test may answer "none": the chance of that answer when there are outliers, which
        is part of `value`, and the chance of any other answer when there are none.
    """

    n: Shaped
    log_value: Shaped
    relative_error: Shaped
    method: Shaped
    trials: Shaped
    hypothesis: Shaped
    miss: "ErrorProbability | None" = None
    false_alarm: "ErrorProbability | None" = None

    @property
    def value(self) -> Shaped:
        return np.exp(self.log_value) if np.ndim(self.n) else float(np.exp(self.log_value))

    @property
    def is_upper_limit(self) -> Shaped:
        return self.relative_error == np.inf

    def __float__(self) -> float:
        return float(self.value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.value, dtype=dtype)

    def _texts(self) -> list[str]:
        return list(
            map(describe, *map(np.ravel, (self.log_value, self.relative_error, self.method)))
        )

    def __repr__(self) -> str:
        lines = [
            f"Error probability at n = {n}: {text}"
            for n, text in zip(np.ravel(self.n), self._texts(), strict=True)
        ]
        if self.miss and self.false_alarm:
            parts = zip(lines, self.miss._texts(), self.false_alarm._texts(), strict=True)
            lines = [
                f"{line}\n  misses: {miss}\n  false alarms: {alarm}" for line, miss, alarm in parts
            ]
        return "\n".join(lines if len(lines) <= 20 else [*lines[:10], "…", *lines[-9:]])


def gather(n: NDArray[Any], found: Sequence[tuple[Estimate, tuple[int, ...]]]) -> ErrorProbability:
    """Put the estimates at each n, with their hypotheses, into one result."""
    hypotheses = np.empty(len(found), object)
    for point, (_, truth) in enumerate(found):
        hypotheses[point] = truth
    fields = [
        np.array([estimate[f] for estimate, _ in found]) for f in range(len(Estimate._fields))
    ]
    arrays = (array.reshape(n.shape) for array in (n, *fields, hypotheses))
    values: list[Shaped] = [array if n.ndim else array.item() for array in arrays]
    return ErrorProbability(*values)


def _points(
    model: Model, n: ArrayLike, test: ScoreFunction | None = None
) -> tuple[Ints, list[tuple[Simulator, int]]]:
    """n, broadcast with the model, and the simulator and the length of each point."""
    n = whole_numbers("n", n, 1, 10**11)
    shape = batch_shape(model=model.shape, n=n.shape)
    simulators = [Simulator(point_of(model, index), test) for index in np.ndindex(model.shape)]
    which = np.broadcast_to(np.arange(len(simulators)).reshape(model.shape), shape)
    n = np.broadcast_to(n, shape).copy()
    return n, [(simulators[i], int(length)) for i, length in zip(which.flat, n.flat, strict=True)]


def false_alarms(model: Model, n: ArrayLike, rng: Seed) -> ErrorProbability:
    """The `false_alarm` of `error_probability`, without the work of its other parts."""
    n, points = _points(model, n)
    runner = Runner(np.random.default_rng(rng))
    found = [
        simulator.false_alarms(simulator.experiments(k)[0], "auto", runner)
        for simulator, k in points
    ]
    return gather(n, [(estimate, ()) for estimate in found])


def error_probability(
    model: Model,
    n: ArrayLike,
    *,
    method: Method = "auto",
    trials: int | None = None,
    test: ScoreFunction | None = None,
    rng: Seed = None,
    workers: Workers = 1,
) -> ErrorProbability:
    """The chance that the model's test errs on sequences of length n, however small it is.

    With `at_most` it is the largest over the number of outliers. With distinct outliers it is
    that of the hypothesis whose exponent is least, which the result names.

    Parameters
    ----------
    n
        The length of each sequence. It broadcasts with the model.
    method
        "auto" sums exactly if that is quick, samples plainly if errors are common, and
        otherwise uses importance sampling.
    trials
        By default, trials run until the relative error is 2% or a budget is spent.
    test
        Your own test, in place of the GL test: a function from counts of shape (M, K) to M
        scores, of which the T highest are named. It must treat the rows alike. It runs much
        faster if it also takes a batch of shape (trials, M, K).
    rng, workers
        A seed or generator; and a number of threads (−1 for all cores), or a function like `map`.
        The result does not depend on `workers`.

    Examples
    --------
    >>> error_probability(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3), n=100)
    Error probability at n = 100: 0.000708 (exact)
    """
    if method not in ("auto", "exact", "plain", "importance"):
        raise ValueError(f"method is {method!r}; give 'auto', 'exact', 'plain' or 'importance'")
    if trials is not None:
        trials = int(whole_numbers("trials", trials, 1, 10**13))
    n, points = _points(model, n, test)

    errors, misses, alarms = [], [], []
    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper, trials)
        for simulator, length in points:
            estimate, worst = simulator.worst(length, method, runner)
            truth = tuple(worst.truth.tolist())
            errors.append((estimate, truth))
            if model.false_alarm is not None:
                miss = replace(worst, mistake=Mistake.MISS)
                misses.append((simulator.estimate(miss, method, runner), truth))
                alarms.append((simulator.false_alarms(worst, method, runner), ()))
    result = gather(n, errors)
    if trials is None and method != "plain" and np.any(result.relative_error > 5 * PRECISION):
        warnings.warn(
            "the budget ran out at a relative error above 10%; give more `trials`", stacklevel=2
        )
    return (
        replace(result, miss=gather(n, misses), false_alarm=gather(n, alarms)) if misses else result
    )
