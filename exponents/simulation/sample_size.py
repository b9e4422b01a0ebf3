"""The length that a target error probability needs."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..core.arrays import Seed
from ..core.model import Model, error_level, require_one_point
from ..procedures import Given, Test
from .error_probability import ErrorProbability, gather
from .running import PRECISION, Runner, Workers, mapper_for
from .simulator import Outcome, Simulator

_RUN = 8  # the lengths in a row that must be well below the target


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize:
    """The length `n` from which the error stays at or below `target`, and `error` there.

    The plan is for the decision of `detect(counts, **options)`, which `call` spells out.
    """

    n: int
    target: float
    error: ErrorProbability
    options: dict[str, Any]

    @property
    def call(self) -> str:
        words = (f", {k}={getattr(v, '__name__', repr(v))}" for k, v in self.options.items())
        return f"detect(counts{''.join(words)})"

    @property
    def value(self) -> float:
        """The error probability at `n`."""
        return self.error.value

    def __repr__(self) -> str:
        headline = f"The error stays below {self.target:g} from n = {self.n:,}"
        return f"{headline}\n{self.error}\nPlanned for: {self.call}"


def _detect_options(model: Model, test: Test) -> dict[str, Any]:
    T, at_most, mu, pi = Given.of(model)
    options = {
        "T": T if T > 1 else None,
        "at_most": at_most or None,
        "mu": None if mu is None else mu.tolist(),
        "pi": None if pi is None else pi.tolist(),
        "test": test,
        "false_alarm": model.false_alarm,
        "dispersion": 1 if isinstance(model.false_alarm, Real) else None,
    }
    return {name: value for name, value in options.items() if value is not None}


def sample_size(
    model: Model, error: float, *, test: Test = None, rng: Seed = None, workers: Workers = 1
) -> SampleSize:
    """The n from which the test's error probability stays at or below `error`.

    The probability is not monotone in n. So after a crossing is found, the search walks on
    until eight lengths in a row are below half the target, and starts again from any that is
    above it. Where the probabilities are sampled, to 2%, n is uncertain by about 0.02/exponent.

    Parameters
    ----------
    model
        One pair of laws, and one M.
    error
        The probability of error that is allowed, misses included.
    test
        As in `error_exponent`. By default, the GL test.
    rng, workers
        As in `error_probability`.

    Returns
    -------
    SampleSize
        It also shows the call of `detect` that it planned for.

    Examples
    --------
    >>> sample_size(Model(mu=[0.3, 0.7], pi=[0.7, 0.3], M=3), error=0.01).n
    58
    """
    require_one_point(model, "a sample size")
    simulator, target = Simulator(model, test), np.log(error_level(error))
    exponent = simulator.exponent.value
    if exponent == 0:
        raise ValueError("the test's exponent is 0, so no length makes the error small")
    seen: dict[int, Outcome] = {}

    def precision(log_value: float) -> float:
        """Far from the target a rough estimate tells the side. The one just below is reported."""
        sigmas = 8 if -exponent < log_value - target < 0 else 4
        return float(np.clip(abs(log_value - target) / sigmas, PRECISION, 0.2))

    with mapper_for(workers) as mapper:
        runner = Runner(np.random.default_rng(rng), mapper, precision=precision)

        def excess(n: int) -> float:
            if n and n not in seen:
                seen[n] = simulator.worst(n, "auto", runner)
            return seen[n].error.log_value - target if n else -target

        def crossing(low: int, high: int) -> int:
            while high - low > 1:
                share = np.clip(excess(low) / (excess(low) - excess(high)), 0.1, 0.9)
                middle = int(np.clip(round(low + share * (high - low)), low + 1, high - 1))
                low, high = (middle, high) if excess(middle) > 0 else (low, middle)
            return high

        low, high = 0, int(-target / exponent) + 1
        while excess(high) > 0:
            low, high = high, high + int(max(excess(high) / exponent, high / 4)) + 1
        n = last = crossing(low, high)
        stride, run = max(1, round(0.1 / exponent)), 0
        while run < _RUN:
            previous, last = last, last + stride
            if excess(previous) > 0 >= excess(last):
                n = crossing(previous, last)
            run = (run + 1) * (excess(last) < np.log(0.5))
    return SampleSize(n, float(error), gather(np.array(n), [seen[n]]), _detect_options(model, test))
