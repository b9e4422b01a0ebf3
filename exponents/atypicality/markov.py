"""A typical law for real series of symbols, in which each depends on the last few."""

from bisect import bisect
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from ..core.arrays import Floats, Ints
from ..core.probability import Probability
from .categorical import MOST_SYMBOLS, Categorical, log_shtarkov
from .law import Code, Encoded, Law, TailBound
from .running import segments
from .samples import factorise


def _contexts(codes: Ints, K: int, order: int) -> Ints:
    """The last symbols as one number; or K^order, where any of them is missing."""
    padded = np.append(np.full(order, -1), codes)
    found = np.zeros(len(codes), np.int64)
    past = [padded[lag : lag + len(codes)] for lag in range(order)]
    for symbols in past:
        found = K * found + symbols
    return np.where(np.min(past, 0) < 0, K**order, found) if order else found


@dataclass(frozen=True, repr=False)
class Markov(Law):
    """What `fit` chooses for symbols. A stretch's own code fits its frequencies."""

    symbols: list[Any]
    order: int
    counts: Floats  # a row for each context; and last one for any context
    samples: float = np.inf  # half a count for each symbol already allows for the errors of fit

    @classmethod
    def _of(cls, symbols: list[Any], codes: Ints, order: int) -> "Markov":
        K = len(symbols)
        seen = codes >= 0
        cells = (K * _contexts(codes, K, order) + codes)[seen]
        counts = np.bincount(cells, minlength=K ** (order + 1) + K).reshape(-1, K).astype(float)
        counts[-1] = counts.sum(0)
        return cls(symbols, order, counts)

    @classmethod
    def fit(cls, series: Any) -> "Markov":
        """Each order is fitted again without the stretches that it finds, and the best is kept."""
        symbols, codes = factorise(series, gaps=True)
        K = len(symbols)
        n = len(codes)
        found = []
        if not 2 <= K <= MOST_SYMBOLS:
            raise ValueError(f"the series has {K:,} symbols, and needs 2 to {MOST_SYMBOLS:,}")
        for order in range(1 + sum(K ** (k + 1) <= n for k in (1, 2))):
            law = cls._of(symbols, codes, order)
            typical = codes.copy()
            cost = 0.0
            stretches = segments(law._encoded(codes), law, np.log2(n) + 3, 1, min(n, 1000))
            for start, stop, _ in sorted(stretches, key=lambda s: -s.bits):
                if np.count_nonzero(typical >= 0) - (stop - start) > n / 2:
                    own = np.bincount(codes[start:stop] + 1)[1:]
                    typical[start:stop] = -1
                    cost += np.log(n) + (K - 1) / 2 * np.log(stop - start)
                    cost -= xlogy(own, own / own.sum()).sum()
            law = cls._of(symbols, typical, order)
            counts = law.counts[:-1]  # their length in the code of Krichevsky and Trofimov
            cost += (gammaln(counts.sum(1) + K / 2) - gammaln(K / 2)).sum()
            cost -= (gammaln(counts + 0.5) - gammaln(0.5)).sum()
            found.append((cost + (law.counts[-1].sum() - counts.sum()) * np.log(K), law))
        return min(found, key=lambda pair: pair[0])[1]

    def __repr__(self) -> str:
        kind = f"a Markov chain of order {self.order}" if self.order else "no serial dependence"
        return f"{self._margin}, {kind}"

    @property
    def _chances(self) -> Floats:
        return (self.counts + 0.5) / (self.counts + 0.5).sum(1, keepdims=True)

    @property
    def _margin(self) -> Categorical:
        return Categorical(self._chances[-1], self.symbols)

    @property
    def parameters(self) -> int:
        return len(self.symbols) - 1

    @property
    def shape(self) -> Hashable:
        return np.log(self._chances).round(1).tobytes()

    def covering(self, series: Any) -> "Markov":
        K = len(self.symbols)
        order = self.order
        known = set(self.symbols)
        new = [s for s in factorise(series, gaps=True)[0] if s not in known]
        chain = np.pad(self.counts[:-1].reshape((K,) * (order + 1)), (0, len(new)))
        counts = np.vstack(
            [chain.reshape(-1, K + len(new)), np.pad(self.counts[-1], (0, len(new)))]
        )
        return Markov(self.symbols + new, order, counts)

    def _encoded(self, codes: Ints) -> Encoded:
        K = len(self.symbols)
        costs = -np.log(self._chances)[_contexts(codes, K, self.order), codes] * (codes >= 0)
        return Encoded(Code.SYMBOLS, codes.astype(float)[:, None], costs, K)

    def _codes(self, series: Any) -> Ints:
        seen, codes = factorise(series, gaps=True)
        return np.append(self._margin.places(seen), -1)[codes]

    def encode(self, series: Any) -> Encoded:
        return self._encoded(self._codes(series))

    def describe(self, stretch: Any, start: int = 0) -> str:
        codes = self._codes(stretch)
        return self._margin.describe([self.symbols[code] for code in codes[codes >= 0]])

    def _walk(self, count: int, rng: np.random.Generator) -> Ints:
        K = len(self.symbols)
        edges = self._chances.cumsum(1).tolist()
        context = 0
        codes = []
        for u in (rng.random(count + 100) * (1 - 1e-12)).tolist():
            codes.append(bisect(edges[context], u))
            context = (K * context + codes[-1]) % K**self.order
        return np.array(codes[100:])

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        return np.array(self.symbols)[self._walk(count, rng)]

    def simulated(self, count: int, rng: np.random.Generator) -> Encoded:
        return self._encoded(self._walk(count, rng))

    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        return Probability(-np.inf, np.inf)  # only the bound is known

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """Shtarkov's bound, which holds for any typical law."""
        if not self.order:
            return self._margin.tail_bound(lengths, np.inf)
        sums = log_shtarkov(lengths, len(self.symbols))
        reach = -lengths * np.log(self._chances.min())
        return lambda levels: np.where(reach > levels, np.minimum(sums - levels, 0), -np.inf)[None]

    def tails(self, lengths: Ints, samples: float) -> TailBound:
        return (
            self.tail_bound(lengths, samples) if self.order else self._margin.tails(lengths, np.inf)
        )
