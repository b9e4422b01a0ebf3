"""The search for the length from which the error probability stays below a target.

log P falls about linearly in n, at the slope of the exponent. So the secant method finds a crossing
in a few estimates, of which only the last need be sharp.
"""

from dataclasses import replace

import numpy as np

from .running import PRECISION, Runner
from .simulator import Outcome, Simulator

_STRIDE = 0.1  # the fall of log P between the lengths that are looked at after a crossing
_CLEAR_RUN = 8  # so many of them in a row must be below half the target
_BUDGET = 0.25  # of the usual one, for each of the several lengths
_ROUGHEST = 0.2  # the relative error that will do far from the target


class _Curve:
    """The error probability against n. Each length is estimated once."""

    def __init__(self, simulator: Simulator, log_target: float, runner: Runner) -> None:
        self.simulator = simulator
        self.exponent: float = simulator.exponent.value
        self.log_target = log_target
        self.runner = replace(
            runner, precision=self._precision, sum_only=True, share_of_budget=_BUDGET
        )
        self.outcomes: dict[int, Outcome] = {}

    def _precision(self, log_value: float) -> float:
        """Four standard errors tell the side of the target. The value just below it is reported,
        so that gets eight."""
        excess = log_value - self.log_target
        just_below = -self.exponent < excess < 0
        return float(np.clip(abs(excess) / (8 if just_below else 4), PRECISION, _ROUGHEST))

    def outcome(self, n: int) -> Outcome:
        if n not in self.outcomes:
            self.outcomes[n] = self.simulator.worst(n, "auto", self.runner)
        return self.outcomes[n]

    def excess(self, n: int) -> float:
        """The log of the error probability over the target."""
        return self.outcome(n).error.log_value - self.log_target

    def crossing(self, n: int, too_short: int = 0, enough: float = np.inf) -> int:
        """From the guess n, a length that meets the target where the one before it does not.

        If one sample changes log P by less than its standard error, any length within that error
        of the target will do.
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
                if slope < error < np.inf and -excess <= error:
                    return n
            if enough - too_short == 1:
                return int(enough)

            # A secant is worth more than the last slope if it spans a nat, well above the noise.
            if abs(n - anchor) * slope > 1:
                slope = (self.excess(anchor) - excess) / (n - anchor)
                slope = slope if slope > 0 else self.exponent / 100  # a plateau, near P = 1
                anchor = n
            with np.errstate(invalid="ignore"):
                guess = np.ceil(n + excess / slope)
            if not too_short < guess <= enough:  # which includes NaN, if the slope is infinite
                guess = (too_short + enough) // 2 if enough < np.inf else 2 * n
            n = int(min(guess, enough - 1, 2 * n))

    def last_crossing(self, n: int) -> int:
        """Walk on from a crossing until the curve is well clear of the target."""
        stride = max(1, round(_STRIDE / self.exponent))
        ahead = n
        clear_run = 0
        while clear_run < _CLEAR_RUN:
            behind = ahead
            ahead += stride
            if self.excess(behind) > 0 >= self.excess(ahead):
                n = self.crossing(ahead, too_short=behind)
            clear_run = clear_run + 1 if self.excess(ahead) < np.log(0.5) else 0
        return n


def least_length(simulator: Simulator, log_target: float, runner: Runner) -> tuple[int, Outcome]:
    curve = _Curve(simulator, log_target, runner)
    if curve.exponent == 0:
        raise ValueError("the test's exponent is 0, so no length makes the error small")
    n = curve.crossing(int(-log_target / curve.exponent) + 1)
    if not simulator.is_smooth:  # log P may rise above the target again
        n = curve.last_crossing(n)
    return n, curve.outcome(n)
