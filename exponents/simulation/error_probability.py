"""The probability that a test errs at a finite length."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Ints, Seed, Shaped, shaped
from ..core.display import html_table
from ..core.laws import batch_shape
from ..core.model import Model, as_integers
from ..core.probability import Probability, abridged
from ..core.progress import ticking, with_progress
from ..procedures import Test
from .methods import Method
from .running import PRECISION, Runner, Workers, mapper_for
from .simulator import MOST_SIMULATED_SAMPLES, Outcome, Simulator, simulators_for


@dataclass(frozen=True, eq=False, repr=False)
class ErrorProbability(Probability):
    """The `Probability` of any answer but the true set. For a batch, the fields have its shape.

    Attributes
    ----------
    n
        The length of each sequence.
    hypothesis
        The outlying sequences that were simulated, as a tuple of indices.
    miss, wrong_name, false_alarm
        If the test may answer "none": the chances of that answer and of a wrong set, whose sum
        is `value`; and the chance of any other answer when there is no outlier.
    """

    n: Shaped = field(kw_only=True)
    hypothesis: Shaped = field(kw_only=True)
    miss: ErrorProbability | None = None
    wrong_name: ErrorProbability | None = None
    false_alarm: ErrorProbability | None = None

    @property
    def _parts(self) -> dict[str, ErrorProbability]:
        names = "misses", "wrong names", "false alarms"
        parts = zip(names, (self.miss, self.wrong_name, self.false_alarm), strict=True)
        return {name: part for name, part in parts if part is not None}

    def _repr_html_(self) -> str:
        texts = {name: part.texts() for name, part in ({"error": self} | self._parts).items()}
        return html_table("Error probability", {"n": np.ravel(self.n)} | texts)

    def __repr__(self) -> str:
        lines = [
            f"Error probability at n = {n}: {text}"
            for n, text in zip(np.ravel(self.n), self.texts(), strict=True)
        ]
        for name, part in self._parts.items():
            lines = [f"{a}\n  {name}: {b}" for a, b in zip(lines, part.texts(), strict=True)]
        return abridged(lines)


def gather(n: Ints, found: Sequence[Outcome]) -> ErrorProbability:
    """Put the outcomes at each n into one result."""
    truths = np.fromiter((outcome.truth for outcome in found), object, len(found))

    def part(name: str) -> ErrorProbability:
        points = [getattr(outcome, name) for outcome in found]
        where = {"n": shaped(n, n.shape), "hypothesis": shaped(truths, n.shape)}
        return ErrorProbability.gathered(points, n.shape, **where)

    if found and found[0].miss is not None:
        return replace(part("error"), miss=part("miss"), wrong_name=part("wrong_name"))
    return part("error")


def _points(model: Model, n: ArrayLike, test: Test) -> tuple[Ints, list[tuple[Simulator, int]]]:
    """n, broadcast with the model, and the simulator and the length of each point."""
    n = as_integers("n", n, 1, MOST_SIMULATED_SAMPLES)
    shape = batch_shape(model=model.shape, n=n.shape)
    n = np.broadcast_to(n, shape).copy()
    return n, list(zip(simulators_for(model, test, shape), n.ravel().tolist(), strict=True))


def _false_alarms(
    n: Ints, points: list[tuple[Simulator, int]], method: Method, runner: Runner
) -> ErrorProbability:
    return gather(n, [Outcome(s.false_alarm(k, method, runner), ()) for s, k in points])


def false_alarms(model: Model, n: ArrayLike, rng: Seed) -> ErrorProbability:
    """The `false_alarm` of `error_probability`, without the work of its other parts."""
    return _false_alarms(*_points(model, n, None), "auto", Runner(np.random.default_rng(rng)))


def error_probability(
    model: Model,
    n: ArrayLike,
    *,
    method: Method = "auto",
    trials: int | None = None,
    test: Test = None,
    rng: Seed = None,
    workers: Workers = 1,
) -> ErrorProbability:
    """The chance that a test errs on sequences of length n, however small it is.

    Each trial is decided as `detect` would decide it, with `dispersion=1`. With `at_most` the
    result is the largest over the number of outliers. With distinct outliers it is that of the
    hypothesis whose exponent is least, which the result names.

    Parameters
    ----------
    model
        The laws, the number of sequences, and what the test is told.
    n
        The length of each sequence. It broadcasts with the model.
    method
        "auto" sums exactly if that is quick, samples plainly if errors are common, and
        otherwise uses importance sampling, centred on the test's own cheapest errors.
        "saddlepoint" is an approximation that takes milliseconds, for the GL tests with one
        outlier. It refuses where it could be far off.
    trials
        By default, trials run until the relative error is 2% or a budget is spent.
    test
        As in `error_exponent`. By default, the GL test.
    rng, workers
        A seed or generator; and a number of threads (−1 for all cores), or a function like `map`.
        The result does not depend on `workers`.

    Returns
    -------
    ErrorProbability
        If no error was seen, it is an upper limit, and says so.

    References
    ----------
    J. S. Sadowsky and J. A. Bucklew, "On large deviations theory and asymptotically efficient
    Monte Carlo estimation", IEEE Transactions on Information Theory 36(3), 1990.

    Examples
    --------
    >>> model = Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3)
    >>> error_probability(model, n=100)
    Error probability at n = 100: 0.000708 (exact)
    >>> error_probability(model, n=20, test="median").method
    'exact'
    """
    if method not in get_args(Method):
        raise ValueError(f"method is {method!r}; give one of {get_args(Method)}")
    if trials is not None:
        trials = int(as_integers("trials", trials, 1, 10**13))
    n, points = _points(model, n, test)
    with ticking("Simulating"), mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper, trials)
        outcomes = [
            s.worst(length, method, runner) for s, length in with_progress(points, "lengths")
        ]
        result = gather(n, outcomes)
        if result.miss is not None:
            result = replace(result, false_alarm=_false_alarms(n, points, method, runner))
    if trials is None and method != "plain":
        if np.any(result.is_upper_limit):
            warnings.warn(
                "none of the test's errors was found, so this is only an upper limit", stacklevel=2
            )
        elif np.any(result.relative_error > 5 * PRECISION):
            warnings.warn(
                "the budget ran out at a relative error above 10%, so the value may be further "
                "off than that suggests; give more `trials`",
                stacklevel=2,
            )
    return result
