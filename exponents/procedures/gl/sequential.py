"""The sequential rules for one outlier.

The mixture rule clears row i once the evidence against "i is the outlier",

    E_i = mean over j ≠ i of  KT(row j)·KT(the rows but i and j)  /  max_w w(the rows but i),

has reached 1/ε. KT is the probability of the samples under the Dirichlet(½) mixture. If i is the
outlier, E_i is at most a martingale of mean 1, so by Ville's inequality it is ever cleared with
probability at most ε. Dropping terms keeps that true, so only the likeliest few j are kept.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.compiled import compiled, inlined
from .statistic import h_of_both_sides

_TERMS = 3  # of each mean that are kept
_SCORE, _H_OF_OTHERS, _LOG_KT = range(3)  # the rows of `State.terms`
_LOG_GAMMA = np.array([0] + [lgamma(k / 2) for k in range(1, 2**15)])  # at the halves


class State(NamedTuple):
    """The samples so far, and room to work."""

    counts: Ints  # (M, K)
    suspected: Bools  # (M,)
    sums: Ints  # (2, K): of all the rows, and of some
    terms: Floats  # (3, M): each row's GL score, h of the other rows, and its own log KT
    likeliest: Ints

    @classmethod
    def start(cls, M: int, K: int) -> "State":
        counts = np.zeros((M, K), np.int64)
        sums = np.zeros((2, K), np.int64)
        return cls(counts, np.ones(M, bool), sums, np.zeros((3, M)), np.zeros(_TERMS, np.int64))


@inlined
def _log_gamma_of_half(k: int) -> float:
    return _LOG_GAMMA[np.uint64(k)] if k < len(_LOG_GAMMA) else lgamma(k / 2)


@inlined
def _log_kt(counts: Ints, j: int) -> float:
    K = counts.shape[1]
    total = 0.0
    length = 0
    for y in range(K):
        total += _log_gamma_of_half(2 * counts[j, y] + 1)
        length += counts[j, y]
    start = _log_gamma_of_half(K) - K * _LOG_GAMMA[1]
    return total - _log_gamma_of_half(2 * length + K) + start


@inlined
def _rank(counts: Ints, sums: Ints, terms: Floats, likeliest: Ints) -> None:
    """Score each row, and keep the `likeliest` in order, by insertion."""
    M, K = counts.shape
    N = 0
    for y in range(K):
        total = 0
        for j in range(M):
            total += counts[j, y]
        sums[0, y] = total
        N += total
    for j in range(M):
        inside, outside = h_of_both_sides(counts, j, sums, 0, N)
        terms[_SCORE, j] = inside + outside
        terms[_H_OF_OTHERS, j] = outside
        place = min(j, _TERMS)
        while place and terms[_SCORE, likeliest[place - 1]] < terms[_SCORE, j]:
            if place < _TERMS:
                likeliest[place] = likeliest[place - 1]
            place -= 1
        if place < _TERMS:
            likeliest[place] = j


@inlined
def _mixture_rule(
    counts: Ints, suspected: Bools, sums: Ints, terms: Floats, likeliest: Ints, bar: float
) -> int:
    """`bar` is log((M − 1)/ε). If the last rows would be cleared together, the likeliest stays."""
    M, K = counts.shape
    for j in likeliest:
        terms[_LOG_KT, j] = _log_kt(counts, j)
    left = 0
    last = -1
    for i in range(M):
        if not suspected[i]:
            continue
        evidence = 0.0
        for j in likeliest:
            if j != i:
                for y in range(K):
                    sums[1, y] = sums[0, y] - counts[i, y] - counts[j, y]
                log_term = terms[_LOG_KT, j] + _log_kt(sums, 1) - terms[_H_OF_OTHERS, i] - bar
                evidence += np.exp(log_term) if log_term > -6 else 0.0
        suspected[i] = evidence < 1
        left += suspected[i]
        if last < 0 or (suspected[i], terms[_SCORE, i]) > (suspected[last], terms[_SCORE, last]):
            last = i
    suspected[last] = True
    return last if left <= 1 else -1


@compiled(steps=lambda state, _: 20 * state.counts.size)
def decide(state: State, log_odds: float) -> int:
    """The mixture rule's row at the level exp(−`log_odds`), or −1 to go on."""
    counts, suspected, sums, terms, likeliest = state
    _rank(counts, sums, terms, likeliest)
    return _mixture_rule(
        counts, suspected, sums, terms, likeliest, log_odds + np.log(len(counts) - 1)
    )


@inlined
def _symbol_at(edges: Floats, law: int, u: float) -> int:
    """Invert the distribution function `edges[law]`, by a binary search without branches."""
    y = 0
    candidates = edges.shape[1]
    while candidates > 1:
        half = candidates // 2
        y += half if u >= edges[law, y + half - 1] else 0
        candidates -= half
    return y


@compiled()
def run_trials(
    state: State,
    edges: Floats,
    log_odds: float,
    usual: bool,
    rng: np.random.Generator,
    most_samples: int,
    trial: int,
    lengths: Ints,
    answers: Ints,
) -> int:
    """Go on from `trial` for `most_samples` samples a row, and return the trial that is then under
    way.

    `edges` has the distribution functions of row 0 and of the other rows. The usual rule stops once
    the two least statistics are log(1/ε) + (M + 1)·K·log(n + 1) apart.
    """
    counts, suspected, sums, terms, likeliest = state
    M, K = counts.shape
    bar = log_odds + np.log(M - 1)
    while trial < len(lengths) and most_samples > 0:
        stride = 1 + lengths[trial] // 2048  # a long trial is not looked at after every sample
        for j in range(M):
            law = min(j, 1)
            for _ in range(stride):
                counts[j, _symbol_at(edges, law, rng.random())] += 1
        lengths[trial] = lengths[trial] + stride
        most_samples = most_samples - stride
        _rank(counts, sums, terms, likeliest)
        if usual:
            lead = terms[_SCORE, likeliest[0]] - terms[_SCORE, likeliest[1]]
            threshold = log_odds + (M + 1) * K * np.log1p(lengths[trial])
            answer = likeliest[0] if lead > threshold else -1
        else:
            answer = _mixture_rule(counts, suspected, sums, terms, likeliest, bar)
        if answer >= 0:
            answers[trial] = answer
            trial = trial + 1
            counts[:] = 0
            suspected[:] = True
    return trial
