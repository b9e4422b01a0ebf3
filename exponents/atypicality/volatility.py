"""A variance that wanders: Bollerslev's GARCH(1, 1) (Journal of Econometrics 31, 1986).

variance_t = (1 − weight)·usual + weight·(1 − decay)·Σ_k decay^k·e²_{t−1−k}
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats

_DECAYS = 0.6, 0.85, 0.95  # memories of 2.5, 7 and 20 samples
_WEIGHTS = 0.3, 0.6, 0.85, 0.97


def _recent_squares(e: Floats, decay: float, usual: float) -> Floats:
    """Their exponential mean, before each sample. A gap counts as a usual one."""
    excesses = np.where(np.isnan(e), 0, e * e - usual)
    sums = np.append(0, excesses[:-1])
    terms = 1  # of Σ_k decay^k·excess_{t−1−k}; each pass doubles them
    while terms < len(e) and decay**terms > 1e-20:
        sums[terms:] += decay**terms * sums[:-terms]
        terms *= 2
    return usual + (1 - decay) * sums


def _length(squares: Floats, variances: Floats) -> float:
    """Up to a constant, in Student's law at 5, so that a heavy tail does not pass for wandering."""
    ratios = squares / variances
    scale = 2 * np.median(ratios) + 1e-300
    for _ in range(2):  # steps of EM
        scale = np.mean(6 * ratios / (5 + ratios / scale)) + 1e-300
    return float(np.sum(np.log(scale * variances) / 2 + 3 * np.log1p(ratios / (5 * scale))))


@dataclass(frozen=True)
class Volatility:
    usual: float
    decay: float = 0.0
    weight: float = 0.0

    @classmethod
    def fit(cls, e: Floats) -> "Volatility":
        """The best on a grid, if it pays for its two parameters; or else a constant."""
        is_seen = ~np.isnan(e)
        squares = e[is_seen] ** 2
        usual = float(squares.mean()) + 1e-300
        best = cls(usual)
        constant = _length(squares, np.full(len(squares), usual))
        least = constant - np.log(len(squares))
        for decay in _DECAYS:
            recent = _recent_squares(e, decay, usual)[is_seen]
            before = constant
            for weight in _WEIGHTS:  # for as long as more of it gains
                length = _length(squares, (1 - weight) * usual + weight * recent)
                if length >= before:
                    break
                before = length
                if length < least:
                    least = length
                    best = cls(usual, decay, weight)
        return best

    @property
    def reach(self) -> int:
        return round(3 / (1 - self.decay)) if self.weight else 0

    def spreads(self, e: Floats) -> Floats:
        """The standard deviation of each sample, given those before it."""
        if not self.weight:
            return np.full(len(e), np.sqrt(self.usual))
        recent = np.maximum(_recent_squares(e, self.decay, self.usual), 0)
        return np.sqrt((1 - self.weight) * self.usual + self.weight * recent)

    def errors(self, shocks: Floats) -> Floats:
        """The series e whose e/spreads are these shocks."""
        e = np.empty(len(shocks))
        recent = self.usual
        for t, shock in enumerate(shocks.tolist()):
            e[t] = shock * ((1 - self.weight) * self.usual + self.weight * recent) ** 0.5
            recent += (1 - self.decay) * (e[t] ** 2 - recent)
        return e
