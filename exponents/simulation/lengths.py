"""The search for the length from which the error probability stays below a target.

log P falls about linearly in n, at the slope of the exponent. So the secant method finds a crossing
in a few estimates, of which only the last need be sharp.
"""

from dataclasses import replace

import numpy as np

from ..core.arrays import TINY
from ..procedures.verdicts import Mistake
from .running import PRECISION, ROUGH, Runner
from .simulator import Outcome, Simulator

_STRIDE = 0.1  # the fall of log P between the lengths that are looked at after a crossing
_CLEAR_RUN = 4  # so many of them in a row must be below the target, and the last below half of it
_SLIGHT = 0.1  # of the target
_BUDGET = 0.25  # of the usual one, for each of the several lengths
_ROUGHEST = 0.2  # the relative error that will do far from the target


class _Curve:
    """The error probability against n. Each length's estimate is kept."""

    def __init__(self, simulator: Simulator, log_target: float, runner: Runner) -> None:
        self.simulator = simulator
        self.exponent: float = simulator.exponent.value
        self.log_target = log_target
        self.runner = replace(runner, log_target=log_target, share_of_budget=_BUDGET)
        self.outcomes: dict[int, Outcome] = {}

    def _precision(self, log_value: float) -> float:
        """The standard error that will do: a third of the distance from the target tells the side.
        The value just below the target is reported, so there it is an eighth."""
        excess = log_value - self.log_target
        just_below = -self.exponent < excess < 0
        return max(abs(excess) / (8 if just_below else 3), PRECISION)

    def _estimate(self, n: int) -> Outcome:
        """Roughly at first, and then more sharply for as long as it is too near the target."""
        precision = _ROUGHEST
        while True:
            runner = replace(self.runner, precision=precision)
            found = self.simulator.worst(n, "auto", runner)
            error = found.error
            needed = self._precision(error.log_value)
            # Leave room for the value to come nearer.
            sharper = float(np.clip(0.8 * needed, PRECISION, 0.8 * ROUGH))
            fell_short = not runner.is_rough and error.relative_error > runner.aim(error.log_value)
            if error.relative_error <= needed or fell_short or sharper >= precision:
                return found
            precision = sharper

    def outcome(self, n: int) -> Outcome:
        if n not in self.outcomes:
            self.outcomes[n] = self._estimate(n)
        return self.outcomes[n]

    def excess(self, n: int) -> float:
        """The log of the error probability over the target."""
        return self.outcome(n).error.log_value - self.log_target

    def crossing(self, n: int, too_short: int = 0, enough: float = np.inf) -> int:
        """From the guess n, a length that meets the target where the one before it does not.

        If one sample changes log P by less than its standard error, any length that is up to two
        such errors below the target will do.
        """
        slope = self.exponent
        anchor = n
        while True:
            excess = self.excess(n)
            error = self.outcome(n).error.relative_error
            if excess > 0:
                too_short = n
            else:
                enough = n
                if slope < error < np.inf and -excess <= 2 * error:
                    return n
            if enough - too_short == 1:
                return int(enough)

            # A secant is worth more than the last slope if it spans a nat, well above the noise.
            if abs(n - anchor) * slope > 1:
                slope = (self.excess(anchor) - excess) / (n - anchor)
                slope = slope if slope > 0 else self.exponent / 100  # a plateau, near P = 1
                anchor = n
            with np.errstate(invalid="ignore"):
                margin = PRECISION if slope < PRECISION else 0.0  # to the middle of those lengths
                guess = np.ceil(n + (excess + margin) / slope)
            if not too_short < guess <= enough:  # which includes NaN, if the slope is infinite
                guess = (too_short + enough) // 2 if enough < np.inf else 2 * n
            n = int(min(guess, enough - 1, 2 * n))

    def _rough_excess(self, n: int, crossing: int) -> float:
        """`excess` beyond a crossing. A kind of mistake that was slight there is not looked at
        again, so long as the other kind is plainly below the target."""
        at = self.outcome(crossing)
        if n in self.outcomes or at.miss is None or at.wrong_name is None:
            return self.excess(n)
        for main, other in (Mistake.MISS, at.wrong_name), (Mistake.WRONG_NAME, at.miss):
            slight = 0.0 if other.is_upper_limit else np.exp(other.log_value - self.log_target)
            if slight < _SLIGHT:
                runner = replace(self.runner, precision=_ROUGHEST)
                found = self.simulator.worst(n, "auto", runner, only=main).error
                ratio = np.exp(found.log_value - self.log_target)
                if ratio * (1 + 3 * found.relative_error) + slight < 1:
                    return float(np.log(ratio + slight + TINY))
        return self.excess(n)

    def last_crossing(self, n: int) -> int:
        """Walk on from a crossing until the curve is well clear of the target."""
        stride = max(1, round(_STRIDE / self.exponent))
        ahead = n
        excess = self.excess(n)
        clear_run = 0
        while clear_run < _CLEAR_RUN or excess > np.log(0.5):
            was_above = excess > 0
            ahead += stride
            excess = self._rough_excess(ahead, n)
            if was_above and excess <= 0:
                n = self.crossing(ahead, too_short=ahead - stride)
            clear_run = clear_run + 1 if excess <= 0 else 0
        return n


def least_length(simulator: Simulator, log_target: float, runner: Runner) -> tuple[int, Outcome]:
    curve = _Curve(simulator, log_target, runner)
    if curve.exponent == 0:
        raise ValueError("the test's exponent is 0, so no length makes the error small")
    n = curve.crossing(int(-log_target / curve.exponent) + 1)
    if not simulator.is_smooth_at(n):  # log P may rise above the target again
        n = curve.last_crossing(n)
    return n, curve.outcome(n)
