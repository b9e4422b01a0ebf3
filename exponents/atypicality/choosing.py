"""Choosing the typical law of a series, by the length of its whole description.

A law that is fitted to all of a series absorbs its atypical stretches. So several sets of stretches
are proposed. For each, the law is fitted to the other samples, and the stretches get codes of their
own. The set and the law of the shortest description win.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..core.arrays import Floats, Ints
from ..core.progress import ticking
from ..reading.series import series_of_frame
from .cycle import periods
from .law import Law
from .margins import normal, resolution
from .markov import Markov
from .memory import Memory
from .running import segments
from .samples import as_numbers, holds_symbols, names_of
from .serial import Column, Serial
from .threshold import default_tau

_FEWEST = 10  # samples
_MOST_FITTED, _BLOCK = 24_000, 3000  # a longer series is fitted on blocks from all over it
_MOST_ATYPICAL = 0.55  # of the samples
_LONG = 8  # few shorter stretches are left out, or any tail would be trimmed

Stretches = tuple[tuple[int, int], ...]


def _own_cost(r: Floats, column: Column, middle: float, spread: float) -> float:
    """That of a stretch's residuals: in the typical margin, shifted; or in a normal law with its
    own mean and variance, and with the typical memory or none. The shift has a Cauchy-like code."""
    step, n, shift = column.margin.step, len(r), np.sort(r)[len(r) // 2] - middle
    found = [column.margin.costs(r - shift).sum()]
    for a in np.ones(1), column.memory.polynomial:
        e = np.convolve(np.append(np.full(len(a) - 1, r[0]), r) - r.mean(), a, "valid")
        prior = spread**2 * (column.memory.variance if len(a) > 1 else 1) + step**2 / 12
        squares = prior + e @ e + n * step**2 / 6
        student = gammaln(0.5) - gammaln((n + 1) / 2) + np.log(squares / prior) / 2
        found.append(student + n / 2 * np.log(np.pi * squares / step**2))
    return min(found) + 2 * np.log(1 + abs(shift) / spread)


def _long(stretches: Stretches) -> Stretches:
    return tuple((start, stop) for start, stop in stretches if stop - start >= _LONG)


def _few_are_short(stretches: Stretches) -> bool:
    long = len(_long(stretches))
    return len(stretches) - long <= 2 + 2 * long


@dataclass(frozen=True)
class _Search:
    x: Floats
    t: Ints
    names: list[str] | None
    steps: list[float]
    periods: list[list[float | None]]  # the candidates of each column

    def _column(self, c: int, typical: Floats, stretches: Stretches) -> tuple[float, Column]:
        kept = typical[~np.isnan(typical)]  # a shift may have left their lattice
        step = max(self.steps[c], resolution(kept) if np.ptp(kept) else 0)
        fits = (Column.fit(typical, self.t, step, period) for period in self.periods[c])
        column = min(fits, key=lambda column: column.cost)
        cost, r = column.cost, column.residuals(self.x[:, c], self.t)
        usual = r[~np.isnan(typical)]
        middle, spread = np.quantile(usual, 0.5, method="lower"), usual.std() + step / 4
        for start, stop in stretches:
            if len(rows := start + np.flatnonzero(~np.isnan(r[start:stop]))):
                cost += _own_cost(r[rows], column, middle, spread) + np.log(len(rows)) / 2
                cost += np.log(column.cycle.at(self.t[rows])[1]).sum() if column.cycle else 0
        return cost, column

    def described(self, stretches: Stretches) -> tuple[float, Serial | None]:
        """The length of the description with these stretches, and its typical law."""
        typical, (n, d) = self.x.copy(), self.x.shape
        for start, stop in stretches:
            typical[start:stop] = np.nan
        if np.count_nonzero(~np.isnan(typical), axis=0).min() < _FEWEST * 0.8:
            return np.inf, None
        fits = [self._column(c, typical[:, c], stretches) for c in range(d)]
        law = Serial.of([column for _, column in fits], typical, self.t, self.names)
        cost = sum(cost for cost, _ in fits) + len(stretches) * np.log(n)
        return cost - n * np.linalg.slogdet(law.mixing)[1], law

    def _plain(self) -> Serial:
        """Independent normal samples, as in the tightest half of each column."""
        columns, none = [], Memory(np.zeros(0), 1, 1, False, 0)
        for values, step in zip(self.x.T, self.steps, strict=True):
            x = np.sort(values[~np.isnan(values)])
            widths = x[len(x) // 2 :] - x[: len(x) - len(x) // 2]
            half = x[widths.argmin() :][: len(x) // 2 + 1]
            columns.append(Column(None, normal(half.mean(), widths.min() / 1.35, step), none, 0))
        return Serial(columns, np.eye(len(columns)), [none] * len(columns), np.inf, self.names)

    def found(self, law: Serial, tau: float) -> Stretches:
        """The stretches that save most, in that order, up to about half of the series."""
        series, n = law.encode(self.x, self.t), len(self.x)
        ranked = sorted(segments(series, law, tau, 1, min(1000, n // 2)), key=lambda s: -s.bits)
        room = np.cumsum([s.stop - s.start for s in ranked]).searchsorted(_MOST_ATYPICAL * n)
        return tuple(segment[:2] for segment in ranked[:room])

    def _even_odds(self, law: Serial) -> float:
        """About the τ at which a typical series shows one stretch."""
        return np.log2(len(self.x) / (1 + law.reach))

    def proposals(self, law: Serial, bits: float) -> list[Stretches]:
        """The best few of the stretches that sums find at `bits` more, and that jumps do."""
        found = []
        for by_jumps in {False, any(len(m.weights) for m in law.memories)}:
            kinds = [replace(m, by_jumps=by_jumps and bool(len(m.weights))) for m in law.memories]
            ranked = self.found(replace(law, memories=kinds), self._even_odds(law) + bits)
            found += [ranked[:1], ranked[:2], *(_long(ranked)[:k] for k in (1, 2, 4, 8, 32))]
        return found

    def _stand_out(self, stretches: Stretches, law: Serial) -> bool:
        """Whether their levels are atypical: their own codes can gain by their variances alone."""
        evidence = law.encode(self.x, self.t)
        V = law.variances(1000)
        ratios = (
            np.sum(evidence.values[a:b].sum(0) ** 2 / V[:, min(b - a, 1000)]) for a, b in stretches
        )
        return min(ratios, default=np.inf) > 2**2

    def _peeled(self, stretches: Stretches, law: Serial) -> Serial:
        """A slow excursion is cheap to describe by the memory, yet it widens the margin. So those
        that even that margin finds unlikely are left out too."""
        for _ in range(3 * (law.reach > 0)):
            found = _long(self.found(law, default_tau(law, len(self.x), 0.2)))
            new = [(i, j) for i, j in found if not any(a <= i and j <= b for a, b in stretches)]
            if not new:
                break
            law = self.described(stretches := (*stretches, *new))[1] or law
        return law

    def best(self) -> tuple[Stretches, Serial]:
        cost, law = self.described(())
        assert law is not None
        pairs = zip(law.columns, self.periods, strict=True)
        search = replace(self, periods=[[c.cycle.period] if c.cycle else P[:2] for c, P in pairs])
        tried: dict[Stretches, tuple[float, Serial]] = {(): (cost, law)}
        queue = search.proposals(law, -6) + search.proposals(self._plain(), 4)
        for c in range(len(self.steps)) if 1 < len(self.steps) <= 4 else ():
            alone = _Search(self.x[:, [c]], self.t, None, [self.steps[c]], [search.periods[c]])
            queue.append(alone.best()[0])
        for _ in range(3):
            waiting = sorted({tuple(sorted(stretches)) for stretches in queue} - tried.keys())
            for stretches in filter(_few_are_short, waiting):
                cost, law = search.described(stretches)
                if law and search._stand_out(stretches, law):
                    tried[stretches] = cost, law
            # The best of the new laws propose what they find themselves.
            queue = []
            for stretches in sorted(tried.keys() & waiting, key=lambda s: (tried[s][0], s))[:3]:
                found = search.found(tried[stretches][1], self._even_odds(tried[stretches][1]) + 1)
                apart = [(i, j) for i, j in found if all(j <= a or b <= i for a, b in stretches)]
                queue += [_long(found), (*stretches, *apart)]
        winner = min(tried, key=lambda stretches: tried[stretches][0])
        return winner, search._peeled(winner, tried[winner][1])


@ticking("Fitting")
def fit(x: Any, *, label: Any = None, columns: Sequence[Any] | None = None) -> Law:
    """The typical law that, with its atypical stretches, describes a series most briefly.

    For numbers, each column may have a cycle, serial dependence, and a margin that is normal,
    heavy-tailed, skewed, or one of counts. For symbols it is a Markov law of order 0, 1 or 2.

    Parameters
    ----------
    x
        Numbers, or a row of them a sample; or symbols: text, or whole numbers that are all 0 or
        1. NaN and None are gaps. About half of the samples must be typical.
    label, columns
        As in `scan`.

    Returns
    -------
    Law
        For `scan`. It prints as a line on what was chosen. A cycle counts from the first sample.

    References
    ----------
    E. Sabeti and A. Høst-Madsen, "Atypicality for Vector Gaussian Models", 2015.

    Examples
    --------
    >>> fit(np.random.default_rng(0).poisson(2, 1000))
    Poisson counts, no serial dependence
    """
    if (read := series_of_frame(x, label, columns)) is not None:
        x = read.values
    if holds_symbols(x):
        return Markov.fit(x)
    names, x = names_of(x), as_numbers("the series", x, gaps=True)
    if (sizes := np.count_nonzero(~np.isnan(x), axis=0)).min() < _FEWEST:
        raise ValueError(
            f"column {(names or range(len(sizes)))[sizes.argmin()]} has {sizes.min()} samples, "
            f"and choosing a law takes at least {_FEWEST}"
        )
    candidates, t = [[None, *periods(column)] for column in x.T], np.arange(len(x))
    if len(x) > _MOST_FITTED:
        filled = np.flatnonzero(~np.isnan(x).all(1))
        starts = np.linspace(0, max(len(filled) - _BLOCK, 0), _MOST_FITTED // _BLOCK, dtype=int)
        t = np.unique(filled.take(starts[:, None] + t[:_BLOCK], mode="clip"))
        x = np.where(np.diff(t, prepend=t[0] - 1)[:, None] > 1, np.nan, x[t])
    steps = [resolution(column[~np.isnan(column)]) for column in x.T]
    return _Search(x, t, names, steps, candidates).best()[1]
