"""The search for the length from which the error probability stays below a target."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from ..core.rules import NoSaddleError
from .running import PRECISION, Runner
from .simulator import Outcome, Simulator

Excess = Callable[[int], float]
"""From a length, to the log of its error probability over the target."""

_RUN = 8  # the lengths in a row that must be well below the target

# Whole counts put ripples on the error probability. They fade with many symbols, or many samples.
_SMOOTH_SYMBOLS = 5
_SMOOTH_EXPONENT = 0.003


def _crossing(excess: Excess, low: int, high: int) -> int:
    while high - low > 1:
        share = np.clip(excess(low) / (excess(low) - excess(high)), 0.05, 0.95)
        middle = int(np.clip(np.ceil(low + share * (high - low)), low + 1, high - 1))
        low, high = (middle, high) if excess(middle) > 0 else (low, middle)
    return high


def _first_crossing(excess: Excess, guess: int, exponent: float) -> int:
    low = 0
    high = guess
    while excess(high) > 0:
        low = high
        high = high + int(max(excess(high) / exponent, high / 4)) + 1
    return _crossing(excess, low, high)


def _confirmed(simulator: Simulator, target: float, runner: Runner) -> tuple[int, Outcome]:
    """Take the saddlepoint's length, and move it by what sampling finds there."""
    exponent = simulator.exponent.value
    approximate = cache(simulator.approximation)
    n = int((np.log(simulator.model.M) - target) / exponent) + 1
    shift = 0.0
    low = 0

    def excess(n: int) -> float:
        return approximate(n) + shift - target if n > low else 0.01 if n else -target

    def aim(_: float) -> float:
        return precision

    for precision in 0.06, *[PRECISION] * 20:
        n = max(_first_crossing(excess, n, exponent), low + 1)
        found = simulator.worst(n, "auto", replace(runner, precision=aim))
        shift = found.error.log_value - approximate(n)
        over = found.error.log_value - target
        if precision == PRECISION:
            if over <= 0 and (n == low + 1 or excess(n - 1) > -2 * PRECISION):
                return n, found
            low, shift = (n, shift + PRECISION / 2) if over > 0 else (low, shift)
    raise NoSaddleError("sampling does not confirm the saddlepoint")


def _walked(simulator: Simulator, target: float, runner: Runner) -> tuple[int, Outcome]:
    """After a crossing, walk on until eight lengths in a row are below half the target, and start
    again from any that is above it."""
    exponent = simulator.exponent.value

    def precision(log_value: float) -> float:
        """Far from the target a rough estimate tells the side. The one just below is reported."""
        sigmas = 8 if -exponent < log_value - target < 0 else 4
        return float(np.clip(abs(log_value - target) / sigmas, PRECISION, 0.2))

    @cache
    def outcome(n: int) -> Outcome:
        return simulator.worst(n, "auto", replace(runner, precision=precision))

    def excess(n: int) -> float:
        return outcome(n).error.log_value - target if n else -target

    n = last = _first_crossing(excess, int(-target / exponent) + 1, exponent)
    stride = max(1, round(0.1 / exponent))
    run = 0
    while run < _RUN:
        previous = last
        last = last + stride
        if excess(previous) > 0 >= excess(last):
            n = _crossing(excess, previous, last)
        run = (run + 1) * (excess(last) < np.log(0.5))
    return n, outcome(n)


def least_length(simulator: Simulator, target: float, runner: Runner) -> tuple[int, Outcome]:
    """`target` is a log-probability."""
    exponent = simulator.exponent.value
    K = np.count_nonzero(simulator.model.pi)
    if exponent == 0:
        raise ValueError("the test's exponent is 0, so no length makes the error small")
    if K >= _SMOOTH_SYMBOLS or exponent < _SMOOTH_EXPONENT:
        with suppress(NoSaddleError):
            return _confirmed(simulator, target, runner)
    return _walked(simulator, target, runner)
