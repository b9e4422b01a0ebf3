"""From sequences to counts, and the check on a table of counts."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Ints

MOST_CELLS = 10**9
MOST_SAMPLES = 10**12


class _Pair(NamedTuple):
    counts: Ints
    symbols: list[Any]


class Counts(_Pair):
    """`counts`, of shape (M, K), and `symbols`. `labels` names the rows, if the input did."""

    labels: list[Any] | None = None


def _is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


def _rows_and_labels(data: Any) -> tuple[Any, list[Any] | None]:
    if isinstance(data, Mapping):
        return list(data.values()), list(data)
    if _is_pandas(data):
        labels = data.index.tolist()
        return data.to_numpy(), None if labels == list(range(len(labels))) else labels
    if isinstance(data, str | bytes) or not np.iterable(data):
        raise ValueError(f"got {data!r:.60}; give several sequences, such as a list of strings")
    return data if isinstance(data, np.ndarray) else list(data), None


def is_gap(symbol: Hashable) -> bool:
    return symbol is None or repr(symbol) in ("nan", "<NA>", "NaT")


def _tally(sequence: Any) -> Mapping[Hashable, int]:
    if isinstance(sequence, str) and len(sequence) > 200:
        codes, counts = np.unique(np.array([sequence]).view(np.uint32), return_counts=True)
        return dict(zip(map(chr, codes.tolist()), counts.tolist(), strict=True))
    if isinstance(sequence, np.ndarray) and sequence.ndim == 1 and sequence.dtype.kind in "biufU":
        symbols, counts = np.unique(sequence, return_counts=True)
        return dict(zip(symbols.tolist(), counts.tolist(), strict=True))
    try:
        return Counter(iter(sequence))
    except TypeError:
        raise ValueError(f"{sequence!r:.60} is not a sequence of symbols") from None


def count_symbols(sequences: Any) -> Counts:
    """Count each sequence's symbols, on one shared alphabet in sorted order.

    The sequences may be strings, lists or arrays, of any lengths, or the rows of a data frame or
    the values of a dictionary. None and NaN are gaps, and are not counted.

    >>> counts, symbols = count_symbols(["aaab", "bbbc", "abab"])
    >>> symbols, counts.tolist()
    (['a', 'b', 'c'], [[3, 1, 0], [0, 3, 1], [2, 2, 0]])
    """
    rows, labels = _rows_and_labels(sequences)
    tallies = [_tally(row) for row in rows]
    seen = dict.fromkeys(symbol for tally in tallies for symbol in tally)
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
        row[[column.get(symbol, -1) for symbol in tally]] = list(tally.values())
    result = Counts(counts[:, :-1].copy(), symbols)
    result.labels = labels
    return result


def _table(data: Any) -> tuple[Any, list[Any] | None, list[Any] | None]:
    """The counts, unchecked, with the rows' labels and the columns' symbols."""
    if isinstance(data, Counts):
        return data.counts, data.labels, data.symbols
    rows, labels = _rows_and_labels(data)
    symbols = None
    if _is_pandas(data) and data.ndim == 2:
        text = data.select_dtypes(exclude="number").columns.tolist()
        if 0 < len(text) < data.shape[1]:
            raise ValueError(
                f"the columns {text} are not counts; drop them, or make them the index"
            )
        if not text:
            rows, symbols = data.to_numpy(np.float64, na_value=np.nan), data.columns.tolist()
    with suppress(ValueError):  # rows of unequal lengths are sequences
        numbers = rows if len(rows) and isinstance(rows[0], str) else np.asarray(rows)
        if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iuf":
            return numbers, labels, symbols
    counts, symbols = count_symbols(rows)
    return counts, labels, symbols


def as_counts(data: Any) -> tuple[Ints, list[Any] | None, list[Any] | None]:
    """A checked table of counts, with its labels and symbols. Sequences are counted first."""
    counts, labels, symbols = _table(data)
    if counts.ndim != 2 or len(counts) < 3:
        raise ValueError(
            f"counts has shape {counts.shape}; give a row for each of at least 3 sequences, "
            "and a column for each symbol"
        )

    def row_name(row: int) -> str:
        return repr(labels[row]) if labels else str(row)

    good = (counts >= 0) & (counts <= MOST_SAMPLES)
    if counts.dtype.kind == "f":
        good &= counts == np.rint(counts)
    if not good.all():
        row, column = np.argwhere(~good)[0]
        raise ValueError(
            f"row {row_name(row)}, column {repr(symbols[column]) if symbols else column} is "
            f"{counts[row, column]:g}; counts are whole numbers from 0 to {MOST_SAMPLES:.0e}, "
            "not shares or rates"
        )
    counts = np.require(counts, np.int64, ["C", "W"])
    if not (filled := counts.any(1)).all():
        raise ValueError(f"row {row_name(int(filled.argmin()))} has no samples; drop it")
    return counts, labels, symbols
