"""How often typical data are called atypical.

The law is taken to be exact. If it has several codes, this is about the first.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Seed
from ..core.laws import batch_shape
from ..core.model import as_integers
from ..core.probability import Probability
from ..core.progress import ticking
from .law import Law
from .scanning import check_tau
from .search import Lengths, run_program, tau_with_choice
from .threshold import length_bins, sum_over_lengths

_PARTS = 20  # the independent series whose spread gives the standard error


def _bounded(found: Probability, bound: float) -> Probability:
    """A sampled 0 is no estimate, so the bound stands in for it."""
    if found.is_upper_limit:
        found = replace(found, log_value=Probability.exactly(bound).log_value, method="bound")
    return replace(found, bound=bound)


def _taus(tau: ArrayLike) -> np.ndarray:
    for value in np.ravel(tau).tolist():
        check_tau(value)
    return np.asarray(tau, float)


@ticking("Simulating")
def false_alarm_probability(
    law: Law, length: ArrayLike, tau: ArrayLike, *, rng: Seed = None
) -> Probability:
    """P_A(l): the chance that one typical stretch of this length is atypical.

    It is exact for a change of mean, and for symbols whose types are few enough to sum over;
    otherwise it is importance-sampled. `length` and `tau` broadcast. The result is a number or
    an array, which also has `relative_error` and `bound`. For two symbols, that bound is
    2^(1−τ)·l^(−3/2).

    >>> from exponents.atypicality import Categorical
    >>> p = false_alarm_probability(Categorical([0.5, 0.5]), length=100, tau=1)
    >>> print(f"{p:.3g} ≤ {p.bound:.3g}")
    7.85e-05 ≤ 0.001
    """
    Lengths.checked(law, None, 10**12)
    code = law.codes[0]
    lengths = as_integers("length", length, code.shortest, 10**9)
    taus = _taus(tau)
    shape = batch_shape(length=lengths.shape, tau=taus.shape)
    rng = np.random.default_rng(rng)
    rows = []
    for size, bits in np.broadcast(lengths, taus):
        level = code.price(np.array([size]), tau_with_choice(law, bits))
        bound = np.exp(code.tail_bound(np.array([size]), np.inf)(level)).item()
        rows.append(_bounded(code.tail(int(size), level.item(), rng), bound))
    return Probability.gathered(rows, shape)


@ticking("Simulating")
def sample_probability(
    law: Law,
    tau: ArrayLike,
    *,
    min_length: int | None = None,
    max_length: int = 1000,
    samples: int = 2_000_000,
    rng: Seed = None,
) -> Probability:
    """The chance that a given sample of a typical series lies in some atypical stretch.

    It is simulated on that many `samples`. The result is like that of `false_alarm_probability`;
    its `bound` is the union bound Σ l·P_A(l).
    """
    (shortest, *_), longest = Lengths.checked(law, min_length, max_length)
    code = law.codes[0]
    n = int(as_integers("samples", samples, _PARTS, 10**11)) // _PARTS
    taus = _taus(tau)
    rng = np.random.default_rng(rng)
    shares = np.empty((taus.size, _PARTS))
    for part in range(_PARTS):
        x = law.prepared(law.draw(n + 2 * longest, rng))
        series = law.encode(x, np.arange(len(x)))[0]
        for t, bits in enumerate(taus.flat):
            sizes, _ = run_program(
                series, code, tau_with_choice(law, bits), shortest, longest, every=True
            )
            # Sample i is covered if some stretch that ends after it starts at or before it.
            earliest = np.minimum.accumulate((np.arange(len(sizes)) - sizes)[::-1])[::-1]
            shares[t, part] = np.mean((earliest[1:] < np.arange(1, len(sizes)))[longest:-longest])

    lengths = length_bins(shortest, longest)
    bound = code.tail_bound(lengths, np.inf)
    rows = []
    for bits, share in zip(taus.flat, shares, strict=True):
        union = sum_over_lengths(
            lengths, np.exp(bound(code.price(lengths, tau_with_choice(law, bits)))) * lengths
        ).item()
        error = share.std(ddof=1) / np.sqrt(_PARTS) / share.mean() if share.any() else np.inf
        found = Probability(Probability.exactly(share.mean()).log_value, error, "plain", n * _PARTS)
        rows.append(_bounded(found, min(union, 1)))
    return Probability.gathered(rows, taus.shape)
