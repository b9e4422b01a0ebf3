"""A typical law for real series of numbers: a cycle, a margin and a memory for each column."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtri

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from .cycle import Cycle
from .law import Code, Encoded, Law, Segment, TailBound
from .margins import Margin, best_margin
from .memory import Memory
from .samples import as_numbers, names_of
from .tidying import joined, without_echoes


@dataclass(frozen=True)
class Column:
    cycle: Cycle | None
    margin: Margin
    memory: Memory
    cost: float  # of the samples that it was fitted to, and of its own parameters

    @classmethod
    def fit(cls, x: Floats, t: Ints, step: float, period: float | None) -> "Column":
        """The margin and the memory of shortest description. NaN marks a gap."""
        seen = ~np.isnan(x)
        cycle = None
        cost = 0.0
        n = np.count_nonzero(~np.isnan(x))
        if period:
            cycle = Cycle.fit(period, t[seen], x[seen])
            means, spreads = cycle.at(t)
            x = (x - means) / spreads
            cost = np.log(spreads[seen]).sum() + cycle.parameters * np.log(n) / 2
        raw = Memory.fit((x - np.nanmean(x)) / (np.nanstd(x) or 1))
        margin, own = best_margin(x[seen], step, raw.length, raw.jumpy)
        memory = Memory.fit(margin.scores(x))
        return cls(
            cycle, margin, memory, cost + own + margin.parameters * np.log(n) / 2 - memory.gain
        )

    def residuals(self, x: Floats, t: Ints) -> Floats:
        means, spreads = self.cycle.at(t) if self.cycle else (0.0, 1.0)
        return (x - means) / spreads

    def __str__(self) -> str:
        cycle = [f"a cycle of {self.cycle.period:,.5g} samples"] if self.cycle else []
        order = len(self.memory.polynomial) - 1
        memory = f"serial dependence to lag {order}" if order else "no serial dependence"
        return ", ".join([self.margin.name, *cycle, memory])


def _overlap(evidence: Floats) -> float:
    """The greatest eigenvalue of the correlations of short sums and of longer ones, less what
    chance gives. Columns whose memories differ cannot be uncorrelated at every length."""
    found = [1.0]
    n, d = evidence.shape
    for length in (length for length in (1, 4, 16) if n > 4 * d * length):
        sums = np.add.reduceat(evidence, np.arange(0, n, length))
        sums /= np.sqrt((sums**2).sum(0)) + 1e-300
        found.append(np.linalg.eigvalsh(sums.T @ sums)[-1] / (1 + np.sqrt(d / len(sums))) ** 2)
    return max(found)


@dataclass(frozen=True, repr=False)
class Serial(Law):
    """What `fit` chooses for numbers. A stretch's own code shifts its normal scores."""

    columns: list[Column]
    mixing: Floats  # it makes the columns' scores uncorrelated
    memories: list[Memory]  # of the mixed scores
    fitted: float  # the number of typical samples
    names: list[str] | None
    overlap: float = 1.0  # the most that correlation between columns adds to a variance

    samples = np.inf

    @classmethod
    def of(cls, columns: list[Column], x: Floats, t: Ints, names: list[str] | None) -> "Serial":
        """`x` has the typical samples, at the times t, and NaN for the others."""
        seen = ~np.isnan(x).any(1)
        law = cls(
            columns, np.eye(len(columns)), [c.memory for c in columns], int(seen.sum()), names
        )
        if len(columns) == 1 or law.fitted < 4 * len(columns):
            return replace(law, fitted=len(x) - np.isnan(x).sum(0).max())
        z = law._scores(x, t)
        moments = z[seen].T @ z[seen] / max(law.fitted - len(columns) - 2, 1)
        variances, axes = np.linalg.eigh(
            moments + np.diag(np.maximum(1 - moments.diagonal(), 1e-6))
        )
        mixing = axes / np.sqrt(variances) @ axes.T
        law = replace(law, mixing=mixing, memories=list(map(Memory.fit, (z @ mixing).T)))
        return replace(law, overlap=_overlap(law.encode(x, t).values[seen]))

    def __repr__(self) -> str:
        if len(self.columns) == 1:
            return str(self.columns[0])
        kinds: dict[str, list[str]] = {}
        for name, column in zip(self._labels, self.columns, strict=True):
            kinds.setdefault(str(column), []).append(name)
        return "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items())

    @property
    def _labels(self) -> list[str]:
        return self.names or [str(c) for c in range(len(self.columns))]

    @property
    def parameters(self) -> int:
        return len(self.columns)

    @property
    def reach(self) -> float:
        return min((m.length for m in self.memories if not m.by_jumps), default=1) // 1 - 1

    def _unsureness(self, lengths: Ints | Floats) -> Floats:
        """By what factor the overlap, and the error of the fitted mean, widen a sum."""
        return self.overlap * (1 + (lengths + self.reach) / self.fitted)

    @property
    def exact(self) -> "Serial":
        return replace(self, fitted=np.inf, overlap=1.0)

    def price(self, lengths: Ints | Floats, tau: float | Floats) -> Floats:
        """A length is worth stating only to within the reach of the memory."""
        return super().price(1 + (lengths - 1) / (1 + self.reach), tau) * self._unsureness(lengths)

    @property
    def shape(self) -> Hashable:
        return tuple(
            (m.by_jumps, *np.log(m.variances(99)[[1, 9, 99]]).round(1)) for m in self.memories
        )

    def _numbers(self, series: Any) -> Floats:
        x = as_numbers("the series", series, gaps=True)
        names = names_of(series)
        if x.shape[1] != len(self.columns) or (names and self.names and {*names} != {*self.names}):
            raise ValueError(
                f"the series has the columns {names or x.shape[1]}, and the law {self._labels}"
            )
        return x[:, [names.index(name) for name in self.names]] if names and self.names else x

    def _scores(self, x: Floats, t: Ints) -> Floats:
        pairs = zip(self.columns, x.T, strict=True)
        return np.column_stack([c.margin.scores(c.residuals(values, t)) for c, values in pairs])

    def variances(self, longest: int) -> Floats:
        return np.array([memory.variances(longest) for memory in self.memories])

    def _encoded(self, evidence: list[Floats]) -> Encoded:
        values = np.column_stack(evidence)
        return Encoded(Code.LEVEL, values, np.zeros(len(values)), len(evidence), self.variances)

    def encode(self, series: Any, t: Ints | None = None) -> Encoded:
        x = self._numbers(series)
        z = self._scores(x, np.arange(len(x)) if t is None else t)
        if len(self.columns) > 1:  # a column's gap leaves the others to be judged
            z = np.where(np.isnan(z), np.nan, np.nan_to_num(z) @ self.mixing)
        return self._encoded(list(map(Memory.evidence, self.memories, z.T)))

    def tidied(
        self, found: list[Segment], series: Encoded, tau: float, longest: int
    ) -> list[Segment]:
        if len(found) > 1 and any(m.by_jumps for m in self.memories):
            variances = self.variances(2 * max(s.stop - s.start for s in found) + 3)
            found = without_echoes(
                found, series, variances, lambda length: self.price(np.array(length), tau)
            )
        return joined(found, self.reach, longest)

    def simulated(self, count: int, rng: np.random.Generator) -> Encoded:
        return self._encoded([memory.simulated(count, rng, True) for memory in self.memories])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        z = np.linalg.solve(self.mixing, [m.simulated(count, rng, False) for m in self.memories])
        cycles = [c.cycle.at(np.arange(count)) if c.cycle else (0, 1) for c in self.columns]
        parts = zip(self.columns, cycles, z, strict=True)
        return np.column_stack(
            [mean + spread * c.margin.values(row) for c, (mean, spread), row in parts]
        )

    def describe(self, stretch: Any, start: int = 0) -> str:
        x = self._numbers(stretch)
        t = start + np.arange(len(x))
        c = int(np.abs(np.nan_to_num(self._scores(x, t)).sum(0)).argmax())
        column = self.columns[c]
        seen = ~np.isnan(x[:, c])
        usual = column.margin.values(ndtri((np.arange(999) + 0.5) / 999)).mean()
        usual += column.cycle.at(t[seen])[0].mean() if column.cycle else 0
        name = f" {self._labels[c]}" if self.names or len(self.columns) > 1 else ""
        return f"mean{name} from {usual:.4g} to {x[seen, c].mean():.4g}"

    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        return Probability.exactly(float(chdtrc(self.parameters, 2 * max(level, 0))))

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """A χ² tail. The margins and the prices already allow for the errors of fit."""
        d = self.parameters
        scale = 2 / self._unsureness(lengths[None])
        return lambda levels: np.log(chdtrc(d, scale * np.maximum(levels, 0)) + 1e-320)
