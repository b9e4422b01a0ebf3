"""What `fit` chooses for symbols: a law in which each depends on the last few."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ..core.arrays import Bools, Floats, Ints
from .categorical import MOST_SYMBOLS, Categorical, log_shtarkov
from .code import Code, TailBound
from .encoded import Encoded, Fit
from .law import Chosen
from .samples import factorise

_MOST_WITH_MEMORY = 8  # symbols; the parameters of more would cost hundreds of bits


def alphabet_and_codes(series: Any) -> tuple[list[Any], Ints]:
    symbols, codes = factorise(series, gaps=True)
    if not 2 <= len(symbols) <= MOST_SYMBOLS:
        raise ValueError(
            f"the series has {len(symbols):,} symbols, and needs 2 to {MOST_SYMBOLS:,}"
        )
    return symbols, codes


def _contexts(codes: Ints, K: int, order: int) -> Ints:
    """The last symbols as one number; or K^order, where any of them is missing."""
    padded = np.append(np.full(order, -1), codes)
    found = np.zeros(len(codes), np.int64)
    past = [padded[lag : lag + len(codes)] for lag in range(order)]
    for symbols in past:
        found = K * found + symbols
    return np.where(np.min(past, 0) < 0, K**order, found) if order else found


def _counts(codes: Ints, K: int, order: int) -> Floats:
    """Of each symbol: a row for each context, and last one for those that have none."""
    cells = (K * _contexts(codes, K, order) + codes)[codes >= 0]
    return np.bincount(cells, minlength=K ** (order + 1) + K).reshape(-1, K).astype(float)


def _length(counts: Floats) -> float:
    """In the code of Krichevsky and Trofimov, with one for each context."""
    K = counts.shape[1]
    by_context = gammaln(counts.sum(1) + K / 2) - gammaln(K / 2)
    return float(by_context.sum() - (gammaln(counts + 0.5) - gammaln(0.5)).sum())


@dataclass(frozen=True)
class _OwnChain(Code):
    """A stretch's own Markov law, of order 0 or 1."""

    K: int
    order: int
    greatest_length: float  # of one symbol in the typical code

    @property
    def parameters(self) -> int:
        return self.K**self.order * (self.K - 1)

    @property
    def shortest(self) -> int:
        return 2 * self.K if self.order else 1

    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        """Shtarkov's bound, which holds for any typical law."""
        contexts = self.K**self.order
        sums = contexts * log_shtarkov(-(-lengths // contexts), self.K)
        reach = lengths * self.greatest_length
        return lambda levels: np.where(reach > levels, np.minimum(sums - levels, 0), -np.inf)[None]


@dataclass(frozen=True, repr=False, eq=False)
class Markov(Chosen):
    symbols: list[Any]
    order: int
    counts: Floats  # a row for each context; and last one for any context
    fitted: int
    length: float

    @classmethod
    def fit(cls, symbols: list[Any], codes: Ints, is_typical: Bools) -> "Markov":
        """Of the order that describes them most briefly."""
        K = len(symbols)
        typical = np.where(is_typical, codes, -1)
        found = []
        for order in 0, 1, 2:
            if order == 0 or K ** (order + 1) <= len(codes):
                counts = _counts(typical, K, order)
                length = _length(counts)
                counts[-1] = counts.sum(0)
                found.append(cls(symbols, order, counts, int(counts[-1].sum()), length))
        return min(found, key=lambda law: law.length)

    def __repr__(self) -> str:
        kind = f"a Markov chain of order {self.order}" if self.order else "no serial dependence"
        return f"{self._margin}, {kind}"

    @property
    def _chances(self) -> Floats:
        """Half a count for each symbol allows for the errors of fit."""
        return (self.counts + 0.5) / (self.counts + 0.5).sum(1, keepdims=True)

    @property
    def _margin(self) -> Categorical:
        return Categorical(self._chances[-1], self.symbols)

    @property
    def reach(self) -> int:  # type: ignore[override]
        return self.order

    @property
    def codes(self) -> Sequence[Code]:
        K = len(self.symbols)
        greatest_length = -np.log(self._chances.min())
        frequencies = _OwnChain(K, 0, greatest_length) if self.order else self._margin
        if K > _MOST_WITH_MEMORY:
            return (frequencies,)
        return frequencies, _OwnChain(K, 1, greatest_length)

    def covering(self, series: Any) -> "Markov":
        K = len(self.symbols)
        known = set(self.symbols)
        new = [symbol for symbol in factorise(series, gaps=True)[0] if symbol not in known]
        chain = np.pad(self.counts[:-1].reshape((K,) * (self.order + 1)), (0, len(new)))
        any_context = np.pad(self.counts[-1], (0, len(new)))
        counts = np.vstack([chain.reshape(-1, K + len(new)), any_context])
        return replace(self, symbols=self.symbols + new, counts=counts)

    def prepared(self, series: Any) -> Ints:
        seen, codes = factorise(series, gaps=True)
        return np.append(self._margin.places(seen), -1)[codes]

    def encode(self, x: NDArray[Any], t: Ints) -> Sequence[Encoded]:
        K = len(self.symbols)
        typical = -np.log(self._chances)[_contexts(x, K, self.order), x] * (x >= 0)
        before = np.append(-1, x[:-1])
        is_transition = (x >= 0) & (before >= 0)
        transitions = np.where(is_transition, K * before + x, -1.0)
        return [
            Encoded(Fit.SYMBOLS, x.astype(float)[:, None], typical, K),
            Encoded(Fit.TRANSITIONS, transitions[:, None], typical * is_transition, K),
        ][: len(self.codes)]

    def typical_length(self, x: Ints, t: Ints) -> float:
        return float(self.encode(x, t)[0].typical.sum())

    def own_length(self, x: Ints, t: Ints) -> float:
        return min(
            _length(_counts(x, len(self.symbols), order)) for order in range(len(self.codes))
        )

    def in_words(self, x: NDArray[Any], start: int, code: int | None) -> str:
        if not code:
            return self._margin.in_words(x[x >= 0], start, code)
        K = len(self.symbols)
        own = _counts(x, K, 1)[:-1]
        typical = self.counts[:-1].reshape(-1, K if self.order else 1, K).sum(0) + 0.5
        before = np.broadcast_to(typical / typical.sum(1, keepdims=True), (K, K))
        after = own / np.maximum(own.sum(1, keepdims=True), 1)
        a, b = divmod(int((own * (after - before)).argmax()), K)
        pair = f"{self.symbols[b]!r} after {self.symbols[a]!r}"
        return f"memory: chance of {pair} from {before[a, b]:.3g} to {after[a, b]:.3g}"

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        K = len(self.symbols)
        edges = self._chances.cumsum(1).tolist()
        context = 0
        codes = []
        for u in (rng.random(count + 100) * (1 - 1e-12)).tolist():
            codes.append(bisect(edges[context], u))
            context = (K * context + codes[-1]) % K**self.order
        return np.array(self.symbols)[codes[100:]]  # by then it has forgotten its start
