"""A typical law on a finite alphabet. The binary case is K = 2."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Bools, Floats, Ints
from ..core.entropy import divergence
from ..core.labels import in_order, labels_of
from ..core.laws import as_law
from ..core.method_of_types import every_type, log_types
from ..core.probability import Probability
from ..core.sums import Sums
from .code import FITS, TIE, TILTS, Code, TailBound, chernoff_bound
from .encoded import Encoded, Fit
from .law import Law
from .robust import robust_fit
from .samples import factorise

MOST_SYMBOLS = 5000
_MOST_TYPES = 1001  # of one length; so those of two symbols are summed up to the usual longest
_TRIALS = 200_000


def log_shtarkov(lengths: Ints, K: int) -> Floats:
    """A bound on log Σ over stretches of their fitted likelihood, by Kontkanen and Myllymäki's
    recurrence in K. For two symbols the sum is below √(πl/2) + 1."""
    before = np.zeros(len(lengths))
    now = np.log(np.minimum(np.sqrt(np.pi * lengths / 2) + 1, lengths + 1))
    for k in range(1, K - 1):
        before, now = now, np.logaddexp(now, np.log(lengths / k) + before)
    return now


class Categorical(Law, Code):
    """I.i.d. symbols with probabilities `p`. A stretch's code fits its own frequencies.

    The `symbols` are 0, 1, … unless they are given, or `p` is a dictionary or a labelled Series.
    """

    def __init__(
        self, p: ArrayLike, symbols: Sequence[Any] | None = None, *, samples: float = np.inf
    ) -> None:
        labels = labels_of(p) if symbols is None else list(symbols)
        self.p = as_law("p", in_order("p", p, labels))
        self.samples = samples
        self.symbols = labels or list(range(self.p.size))
        if self.p.ndim != 1 or not len(self.p) == len(self.symbols) == len(set(self.symbols)):
            raise ValueError(f"p has shape {self.p.shape}; give one probability for each symbol")
        if not 2 <= len(self.p) <= MOST_SYMBOLS:
            raise ValueError(
                f"the alphabet has {len(self.p):,} symbols, and needs 2 to {MOST_SYMBOLS:,}; "
                "merge the rare ones, or use a Gaussian law for measurements"
            )

    @classmethod
    def _smoothed(cls, counts: Floats, symbols: list[Any]) -> Categorical:
        """Half a count for each symbol keeps one that was not seen possible."""
        return cls((counts + 0.5) / (counts + 0.5).sum(), symbols, samples=round(counts.sum()))

    @classmethod
    def fit(
        cls, data: Any, symbols: Sequence[Any] | None = None, *, robust: bool = False
    ) -> Categorical:
        """Estimate the law from typical data or, with `robust`, from the series to be scanned."""
        seen, codes = factorise(data)
        alphabet = (
            list(symbols)
            if symbols is not None
            else sorted(seen, key=lambda s: (isinstance(s, str), s))
        )
        uniform = cls(np.full(len(alphabet), 1 / len(alphabet)), alphabet)
        codes = uniform.places(seen)[codes]

        def fit_to(rows: Bools | slice) -> Categorical:
            counts = np.bincount(codes[rows], minlength=len(alphabet))
            return cls._smoothed(counts.astype(float), list(range(len(alphabet))))

        law = robust_fit(fit_to, codes) if robust else fit_to(slice(None))
        return cls(law.p, alphabet, samples=law.samples)

    def __repr__(self) -> str:
        fitted = f", fitted to {self.samples:,} samples" if self.samples < np.inf else ""
        top = ", ".join(f"{self.symbols[y]!r} {self.p[y]:.3g}" for y in np.argsort(-self.p)[:4])
        return f"{len(self.p)} symbols with probabilities {top}{', …' * (len(self.p) > 4)}{fitted}"

    @property
    def parameters(self) -> int:
        return len(self.p) - 1

    @property
    def codes(self) -> Sequence[Code]:
        return (self,)

    def covering(self, series: Any) -> Categorical:
        if self.samples == np.inf:
            return self
        known = set(self.symbols)
        new = [symbol for symbol in factorise(series)[0] if symbol not in known]
        counts = self.p * (self.samples + len(self.p) / 2) - 0.5
        return (
            self._smoothed(np.append(counts, np.zeros(len(new))), self.symbols + new)
            if new
            else self
        )

    def places(self, seen: list[Any]) -> Ints:
        place = {symbol: y for y, symbol in enumerate(self.symbols)}
        if self.symbols == list(range(len(place))):  # so that "0110" reads as digits
            place |= {str(y): y for y in self.symbols}
        for symbol in seen:
            if symbol not in place:
                raise ValueError(
                    f"the symbol {symbol!r} is not among the law's {self.symbols!r:.80}; "
                    "give the law its `symbols`"
                )
        return np.array([place[symbol] for symbol in seen], np.int64)

    def prepared(self, series: Any) -> Ints:
        seen, codes = factorise(series)
        return self.places(seen)[codes]

    @np.errstate(divide="ignore")
    def encode(self, x: NDArray[Any], t: Ints) -> Sequence[Encoded]:
        return [Encoded(Fit.SYMBOLS, x.astype(float)[:, None], -np.log(self.p)[x], len(self.p))]

    def in_words(self, x: NDArray[Any], start: int, code: int | None) -> str:
        shares = np.bincount(x, minlength=len(self.p)) / len(x)
        y = np.argmax(np.abs(np.sqrt(shares) - np.sqrt(self.p)))
        return f"share of {self.symbols[y]!r} from {self.p[y]:.3g} to {shares[y]:.3g}"

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        return np.array(self.symbols)[rng.choice(len(self.p), count, p=self.p)]

    @np.errstate(all="ignore")
    def tail(self, length: int, level: float, rng: np.random.Generator) -> Probability:
        """A sum over the types if they are few. Otherwise sampled from over-dispersed laws."""
        p = self.p[self.p > 0]
        level = level + TIE
        if length * -np.log(p.min()) <= level:
            return Probability.exactly(0)
        if log_types(p, length) < np.inf:
            counts, logs = every_type(p, length)
            return Probability(
                np.logaddexp.reduce(logs[length * divergence(counts / length, p, 1) > level])
            )
        from scipy.special import logsumexp

        from ..core.polya import concentration, log_polya, polya

        dispersions = np.clip(
            max(2 * level / len(p), 1) * np.array([0.5, 1, 2, 8]), 1.05, length / 2
        )
        alphas = concentration(length, dispersions)[:, None] * p
        trials = min(_TRIALS, 4_000_000 // len(p)) // 4
        counts = polya(alphas.repeat(trials, 0), np.ones(4 * trials), np.array(length), rng)
        counts = counts[length * divergence(counts / length, p, 1) > level]
        proposals = [log_polya(alpha, np.ones(1), counts) for alpha in alphas]
        log_weights = np.dot(counts, np.log(p)) - logsumexp(proposals, 0, b=1 / 4)
        return Sums.of_logs(4 * trials, log_weights).estimate("importance")

    @np.errstate(divide="ignore")
    def tail_bound(self, lengths: Ints, samples: float) -> TailBound:
        q = self.p[self.p > 0]
        log_sums = log_shtarkov(lengths, len(q))
        if samples == np.inf:
            # For two symbols, Chernoff's bound on each side gives the factor 2.
            log_sums = np.minimum(log_sums, np.log(2)) if len(q) == 2 else log_sums
            reach = -lengths * np.log(q.min())
            return lambda levels: np.where(
                reach > levels, np.minimum(log_sums - levels, 0), -np.inf
            )[None]
        # The ratio is l·D(type‖p) + Σ counts·log(p/q), if p is the truth. Hölder's inequality
        # parts them. The truths are drawn from the posterior law.
        p = np.random.default_rng(0).dirichlet(q * (samples + len(q) / 2), FITS)
        logs = np.log(np.maximum(p, 1e-300))
        renyi = [
            np.logaddexp.reduce(logs + t / (1 - t) * (logs - np.log(q)), 1) * (1 - t) for t in TILTS
        ]
        return chernoff_bound(
            TILTS, TILTS * log_sums[:, None] + lengths[:, None] * np.transpose(renyi)[:, None]
        )

    @np.errstate(all="ignore")
    def tails(self, lengths: Ints, samples: float) -> TailBound:
        """Sums over the types, where those are few. For few symbols, a fit errs as a normal one."""
        from . import wishart  # SciPy loads on first use

        if 30 * len(self.p) < samples < np.inf and len(self.p) <= 12:
            exact = self.tails(lengths, np.inf)
            d = self.parameters
            fitted = wishart.tail_bound(Fit.MEAN, d, d, lengths, samples)
            long = np.where(lengths > samples / 10, 0, -np.inf)
            return lambda levels: np.logaddexp(exact(levels / 1.05), fitted(levels) + long)
        bound = self.tail_bound(lengths, samples)
        p = self.p[self.p > 0]
        is_summed = np.array(
            [comb(int(n) + len(p) - 1, len(p) - 1) <= _MOST_TYPES for n in lengths]
        )
        if samples < np.inf or not is_summed.any():
            return bound
        found = [every_type(p, length) for length in lengths[is_summed].tolist()]
        counts, logs = map(np.concatenate, zip(*found, strict=True))
        owners = np.flatnonzero(is_summed).repeat([len(logs) for _, logs in found])
        ratios = lengths[owners] * divergence(counts / lengths[owners, None], p, 1) - TIE
        chances = np.exp(logs)

        def tails(levels: Floats) -> Floats:
            summed = np.bincount(owners, chances * (ratios > levels[owners]), len(lengths))
            return np.where(is_summed, np.log(summed + 1e-320), bound(levels))

        return tails
