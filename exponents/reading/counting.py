"""From sequences to counts."""

from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Ints
from ..core.labels import as_frame, in_nfc, index_of, is_frame, is_gap
from ..core.model import as_integers
from ..core.progress import ticking

MOST_CELLS = 10**9


class _Pair(NamedTuple):
    counts: Ints
    symbols: list[Any]


class Counts(_Pair):
    """`counts`, of shape (M, K), and `symbols`. `labels` names the rows, if the input did."""

    labels: list[Any] | None = None


def rows_and_labels(data: Any) -> tuple[Any, list[Any] | None]:
    if is_frame(data):
        return as_frame(data).to_numpy(), index_of(data)
    if hasattr(data, "items"):  # a dictionary, or a labelled column
        labels = [label for label, _ in data.items()]
        rows = [row for _, row in data.items()]
        return rows, None if labels == list(range(len(labels))) else labels
    if isinstance(data, str | bytes) or not np.iterable(data):
        raise ValueError(f"got {data!r:.60}; give several sequences, such as a list of strings")
    return data if isinstance(data, np.ndarray) else list(data), None


def is_tally(row: Any) -> bool:
    """Whether it has a count for each symbol, as a Counter does, or what `value_counts` gives."""
    if isinstance(row, Mapping):
        return True
    if (labels := index_of(row)) is None or row.dtype.kind not in "iuf":
        return False
    return row.name == "count" or all(isinstance(label, str) for label in labels)


def _tally(sequence: Any) -> Mapping[Hashable, int]:
    if is_tally(sequence):
        counts = as_integers("a count", [count for _, count in sequence.items()], 0, 10**12)
        return dict(zip(sequence.keys(), counts.tolist(), strict=True))
    sequence = in_nfc(sequence)
    if isinstance(sequence, str) and len(sequence) > 200:
        codes, counts = np.unique(np.array([sequence]).view(np.uint32), return_counts=True)
        return dict(zip(map(chr, codes.tolist()), counts.tolist(), strict=True))
    if isinstance(sequence, np.ma.MaskedArray):
        sequence = sequence.compressed()
    if isinstance(sequence, np.ndarray) and sequence.ndim == 1 and sequence.dtype.kind in "biufU":
        symbols, counts = np.unique(sequence, return_counts=True)
        return dict(zip(symbols.tolist(), counts.tolist(), strict=True))
    try:
        return Counter(iter(sequence))
    except TypeError:
        raise ValueError(f"{sequence!r:.60} is not a sequence of symbols") from None


@ticking("Counting")
def count_symbols(sequences: Any) -> Counts:
    """Count each sequence's symbols, on one shared alphabet in sorted order.

    Parameters
    ----------
    sequences
        Strings, lists or arrays, of any lengths; or the rows of a data frame, or the values of a
        dictionary. A `Counter` stands for its sequence. None, NaN and masked entries are gaps, and
        are not counted.

    Returns
    -------
    counts, symbols

    Examples
    --------
    >>> counts, symbols = count_symbols(["aaab", "bbbc", "abab"])
    >>> symbols, counts.tolist()
    (['a', 'b', 'c'], [[3, 1, 0], [0, 3, 1], [2, 2, 0]])
    """
    rows, labels = rows_and_labels(sequences)
    tallies = [_tally(row) for row in rows]
    spellings = {symbol: in_nfc(symbol) for tally in tallies for symbol in tally}
    seen = dict.fromkeys(spellings.values())
    symbols: list[Any] = [
        s for s in seen if not is_gap(s.item() if isinstance(s, np.generic) else s)
    ]
    with suppress(TypeError):  # symbols that have no order stay as they came
        symbols = sorted(symbols)
    if len(tallies) * len(symbols) > MOST_CELLS:
        raise ValueError(
            f"{len(tallies):,} sequences of {len(symbols):,} symbols make more than "
            f"{MOST_CELLS:,} counts; merge the rare symbols, or bin continuous values"
        )
    column = {symbol: y for y, symbol in enumerate(symbols)}
    counts = np.zeros((len(tallies), len(symbols) + 1), np.int64)  # gaps go to the last column
    for row, tally in zip(counts, tallies, strict=True):
        np.add.at(row, [column.get(spellings[s], -1) for s in tally], list(tally.values()))
    result = Counts(counts[:, :-1].copy(), symbols)
    result.labels = labels
    return result
