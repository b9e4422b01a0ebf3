"""A Markov source."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints
from .labels import in_nfc, in_order, index_of, is_gap, labels_of, places
from .laws import as_law


def reachable(steps: Bools) -> Bools:
    """Whether each state leads to each, in one step or more."""
    found = steps
    for _ in range(len(steps).bit_length()):
        found = found | (found.astype(float) @ found > 0)
    return found


def fundamental_matrix(transitions: Floats) -> Floats:
    """Z = (I − P + 1/K)⁻¹, on the last two axes (Kemeny and Snell, Finite Markov Chains, 1960).

    The mean of its rows is the stationary law. For a reward c on the states, h = Z·c solves
    Poisson's equation, h = c − mean reward + P·h.
    """
    K = transitions.shape[-1]
    return np.linalg.inv(np.eye(K) - transitions + 1 / K)


def count_transitions(sequences: Iterable[Any]) -> tuple[Ints, list[Any]]:
    """Each sequence's counts, (M, K, K), and the symbols in order. A gap breaks a transition."""
    tallies = []
    for sequence in sequences:
        if not np.iterable(sequence):
            raise ValueError(f"{sequence!r:.60} is not a sequence of symbols")
        symbols = sequence.tolist() if hasattr(sequence, "tolist") else in_nfc(sequence)
        try:
            tallies.append(Counter(pairwise(symbols)))
        except TypeError:
            raise ValueError(f"{sequence!r:.60} is not one sequence of symbols") from None
    seen = dict.fromkeys(in_nfc(y) for tally in tallies for pair in tally for y in pair)
    symbols = [symbol for symbol in seen if not is_gap(symbol)]
    with suppress(TypeError):  # symbols that have no order stay as they came
        symbols = sorted(symbols)
    if len(tallies) * len(symbols) ** 2 > 10**8:
        raise ValueError(f"{len(symbols):,} symbols have too many transitions; merge the rare ones")
    place = {symbol: y for y, symbol in enumerate(symbols)}
    counts = np.zeros((len(tallies), len(symbols) + 1, len(symbols) + 1), np.int64)
    for table, tally in zip(counts, tallies, strict=True):
        for (x, y), count in tally.items():
            table[place.get(in_nfc(x), -1), place.get(in_nfc(y), -1)] += count
    return counts[:, :-1, :-1], symbols


class Chain:
    """A Markov source, which starts from its stationary law.

    Parameters
    ----------
    transitions
        A square matrix, whose row x is the law of the symbol after x. Every state must lead to
        every other; the chain may be periodic.
    symbols
        Their labels. A data frame, or a dictionary of dictionaries, has its own.

    Examples
    --------
    >>> Chain([[0.9, 0.1], [0.2, 0.8]]).stationary.round(3)
    array([0.667, 0.333])
    """

    def __init__(self, transitions: Any, symbols: Sequence[Any] | None = None) -> None:
        rows = index_of(transitions)
        if isinstance(transitions, Mapping):
            rows = list(transitions)
            transitions = [
                dict.fromkeys(rows, 0) | dict(row) if isinstance(row, Mapping) else row
                for row in transitions.values()
            ]
        self.symbols = labels_of(transitions) or rows if symbols is None else list(symbols)
        P = as_law("transitions", in_order("transitions", transitions, self.symbols))
        if P.ndim != 2 or not len(P) == P.shape[1] == len(set(self.symbols or range(len(P)))):
            raise ValueError(
                f"transitions has shape {P.shape}; give a row and a column for each symbol"
            )
        if rows and self.symbols:
            P = P[places("transitions", rows, self.symbols, "rows")]
        if not (leads := reachable(P > 1e-15)).all():
            x, y = ((self.symbols or range(len(P)))[place] for place in np.argwhere(~leads)[0])
            raise ValueError(
                f"the chain is reducible: {x!r} never leads to {y!r}. Keep only states that all "
                "lead to each other"
            )
        self.transitions = P
        self.stationary: Floats = np.maximum(fundamental_matrix(P).mean(0), 0)

    @classmethod
    def fit(cls, sequence: Iterable[Any]) -> Chain:
        """The chain of greatest likelihood, given the first symbol.

        >>> Chain.fit("aabaabaa")
        Chain([[0.6, 0.4], [1.0, 0.0]], symbols=['a', 'b'])
        """
        (counts,), symbols = count_transitions([sequence])
        visits = counts.sum(1, keepdims=True)
        if not symbols or not visits.all():
            last = f"{symbols[visits.argmin()]!r}" if symbols else "any symbol"
            raise ValueError(f"nothing follows {last} in the sequence; give a longer one")
        return cls(counts / visits, symbols)

    def __len__(self) -> int:
        return len(self.transitions)

    def __repr__(self) -> str:
        labels = "" if self.symbols is None else f", symbols={self.symbols}"
        return f"Chain({self.transitions.round(6).tolist()}{labels})"

    @property
    def pairs(self) -> Floats:
        """The stationary law of a transition, (K, K)."""
        return self.stationary[:, None] * self.transitions

    def draw(self, n: int, rng: Any = None) -> list[Any]:
        """A sequence of n symbols. `rng` is a seed or a generator."""
        edges = np.vstack([self.transitions, self.stationary]).cumsum(1)[:, :-1].tolist()
        alphabet = self.symbols or range(len(self))
        state = len(self)
        sequence = []
        for u in np.random.default_rng(rng).random(max(int(n), 0)).tolist():
            state = bisect(edges[state], u)
            sequence.append(alphabet[state])
        return sequence


def as_chains(names: tuple[str, str], first: Any, second: Any) -> tuple[Chain, Chain]:
    """Two chains, with their symbols in one order."""
    if not (isinstance(first, Chain) and isinstance(second, Chain)):
        raise ValueError(
            f"only one of {names[0]} and {names[1]} is a Chain; write independent samples of a law "
            "as a Chain whose rows are all that law"
        )
    if len(first) != len(second):
        raise ValueError(f"{names[0]} has {len(first)} symbols and {names[1]} has {len(second)}")
    if first.symbols is None or second.symbols is None:
        return first, second
    order = places(names[1], second.symbols, first.symbols, "symbols")
    return first, Chain(second.transitions[np.ix_(order, order)], first.symbols)
