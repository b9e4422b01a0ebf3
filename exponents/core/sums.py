"""The sums from which a Monte Carlo mean and its standard error come."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .probability import Probability


class Sums(NamedTuple):
    """The number of trials, and the logs of the sum of their values and of their squares."""

    trials: int = 0
    log_sum: float = -np.inf
    log_squares: float = -np.inf

    @classmethod
    def of_logs(cls, trials: int, logs: Floats) -> "Sums":
        if not len(logs):
            return cls(trials)
        top = logs.max()
        values = np.exp(logs - top)
        return cls(trials, top + np.log(values.sum()), 2 * top + np.log(values @ values))

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.trials + other.trials, *np.logaddexp(self[1:], other[1:]))

    def estimate(self, method: str) -> Probability:
        if self.log_sum == -np.inf:  # the 95% limit for a count of 0
            return Probability(
                np.log(-np.expm1(np.log(0.05) / self.trials)), np.inf, method, self.trials
            )
        variance = np.exp(self.log_squares - 2 * self.log_sum) - 1 / self.trials
        # Trials that all agree do not show that the others would.
        error = max(np.sqrt(max(variance, 0)), 1 / self.trials)
        return Probability(min(self.log_sum - np.log(self.trials), 0), error, method, self.trials)
