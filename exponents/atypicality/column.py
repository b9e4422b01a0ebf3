"""The typical law of one column of numbers. Four steps lead from a reading to its innovation.

1. The `cycle`'s mean and spread are taken out.
2. The `margin` gives its normal score z.
3. The `memory` predicts that, and the `volatility` scales the error of the prediction.
4. The `shocks`, a second margin, give the normal score of that.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints
from .cycle import Cycle
from .margins import Margin, best_margin, normal, student
from .memory import Memory
from .volatility import Volatility

_STEP_OF_SHOCKS = 1e-6
_INDEPENDENT = Memory(np.zeros(0))


def _normal_length(z: Floats) -> Floats:
    return (z * z + np.log(2 * np.pi)) / 2


@dataclass(frozen=True)
class Column:
    cycle: Cycle | None
    margin: Margin
    memory: Memory = _INDEPENDENT
    volatility: Volatility = Volatility(1.0)
    shocks: Margin | None = None  # None for independent samples, whose scores are the innovations

    @classmethod
    def fit(
        cls, x: Floats, t: Ints, step: float, periods: list[float | None]
    ) -> tuple[float, "Column"]:
        """The length of the shortest description, and its law. NaN marks a gap."""
        is_seen = ~np.isnan(x)
        found = []
        for period in periods:
            cycle = Cycle.fit(period, t[is_seen], x[is_seen]) if period else None
            means, spreads = cycle.at(t) if cycle else (0.0, 1.0)
            residuals = ((x - means) / spreads)[is_seen]
            independent = cls(cycle, best_margin(residuals, step))
            linear = cls(cycle, normal(residuals.mean(), residuals.std(), step))
            found += [independent, independent._dependent(x, t), linear._dependent(x, t)]
        price = np.log(np.count_nonzero(is_seen)) / 2  # of a parameter
        laws = [law for law in found if law is not None]
        lengths = [law.length(x, t) + law.parameters * price for law in laws]
        return min(lengths), laws[int(np.argmin(lengths))]

    def _dependent(self, x: Floats, t: Ints) -> "Column | None":
        """With steps 3 and 4, if the scores have any use for them."""
        z = self.scores(x, t)
        memory = Memory.fit(z)
        errors = memory.errors(z)
        volatility = Volatility.fit(errors)
        if not (len(memory.weights) or volatility.weight):
            return None
        scaled = errors / volatility.spreads(errors)
        # A skew belongs to the margin or to the shocks; with both, a law could absorb anything.
        fit_shocks = best_margin if self.is_linear else student
        shocks = fit_shocks(scaled[~np.isnan(scaled)], _STEP_OF_SHOCKS)
        return replace(self, memory=memory, volatility=volatility, shocks=shocks)

    @property
    def parameters(self) -> float:
        count = self.margin.parameters + (self.cycle.parameters if self.cycle else 0)
        if self.shocks is None:
            return count
        wandering = 2 if self.volatility.weight else 0
        return count + len(self.memory.weights) + wandering + self.shocks.parameters - 2

    @property
    def is_linear(self) -> bool:
        """Whether the margin only shifts and scales."""
        return len(self.margin.x) == 2

    @property
    def reach(self) -> int:
        return max(len(self.memory.filter) - 1, self.volatility.reach)

    def _cycle_at(self, t: Ints) -> tuple[Floats | float, Floats | float]:
        return self.cycle.at(t) if self.cycle else (0.0, 1.0)

    def residuals(self, x: Floats, t: Ints) -> Floats:
        means, spreads = self._cycle_at(t)
        return (x - means) / spreads

    def scores(self, x: Floats, t: Ints) -> Floats:
        means, spreads = self._cycle_at(t)
        return self.margin.scores((x - means) / spreads, spreads)

    def innovations(self, x: Floats, t: Ints) -> Floats:
        z = self.scores(x, t)
        if self.shocks is None:
            return z
        errors = self.memory.errors(z)
        shocks = errors / self.volatility.spreads(errors)
        shocks[0] = z[0]  # it has no past
        return self.shocks.scores(shocks)

    def length(self, x: Floats, t: Ints) -> float:
        """Of these readings' description, to the resolution of the margin."""
        is_seen = ~np.isnan(x)
        means, spreads = self._cycle_at(t[is_seen])
        total = self.margin.lengths((x[is_seen] - means) / spreads, spreads).sum()
        if self.shocks is None:
            return float(total)

        # Where a score can be predicted, its density given the past replaces the normal one.
        z = self.scores(x, t)
        errors = self.memory.errors(z)
        spreads = self.volatility.spreads(errors)
        rows = ~np.isnan(errors)
        given_past = self.shocks.lengths(errors[rows] / spreads[rows])
        given_past += np.log(spreads[rows] * _STEP_OF_SHOCKS)
        return float(total + (given_past - _normal_length(z[rows])).sum())

    def readings(self, u: Floats) -> Floats:
        """Those that have these innovations, from the time 0 on."""
        from scipy.signal import lfilter

        z = u
        if self.shocks is not None:
            errors = self.volatility.errors(self.shocks.values(u))
            z = lfilter([1], self.memory.filter, errors + self.memory.intercept)
        means, spreads = self._cycle_at(np.arange(len(u)))
        return means + spreads * self.margin.values(z)

    def __str__(self) -> str:
        words = [self.margin.name]
        if self.shocks and self.shocks.name != "normal" == self.margin.name:
            words = [self.shocks.name]
        if self.cycle:
            words.append(f"a cycle of {self.cycle.period:,.5g} samples")
        order = len(self.memory.filter) - 1
        words.append(f"serial dependence to lag {order}" if order else "no serial dependence")
        if self.volatility.weight:
            words.append("a variance that wanders")
        return ", ".join(words)
