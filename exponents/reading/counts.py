"""Whatever `detect` is given, as a checked table of counts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..classical import Quantised
from .counting import Counts, count_symbols, rows_and_labels
from .frames import FrameTable, is_frame
from .layout import is_table
from .long import Grid, long_columns
from .samples import could_be_samples, on_pooled_quantiles
from .source import Source
from .table import Roles, Table

Entries = Literal["counts", "samples"] | None
Cells = int | Quantised | None
"""How real-valued samples are cut."""

MOST_SAMPLES = 10**12
MOST_DENSE = 10**7
"""A sparse table with more cells than this stays sparse."""

TOTAL = re.compile(r"(grand )?totals?:?|sum:?|all", re.IGNORECASE)
_A_COUNT = f"a count: a whole number from 0 to {MOST_SAMPLES:.0e}, not a share or a rate"


@dataclass(frozen=True)
class Reading:
    counts: Any  # (M, K): an array, or a sparse one if that would be large
    labels: Any
    symbols: list[Any] | None
    summary: str = ""


def _are_counts(x: NDArray[Any]) -> NDArray[np.bool_]:
    good = (x >= 0) & (x <= MOST_SAMPLES)
    return good & (x == np.rint(x)) if x.dtype.kind == "f" else good


def _counted(rows: Any, labels: Any, K: Cells, summary: str = "") -> Reading:
    """Sequences of symbols; or of measurements, which are cut at their pooled quantiles."""
    with suppress(TypeError, ValueError):
        if all(np.asarray(row).dtype.kind in "iuf" for row in rows):
            values: list[NDArray[Any]] = [
                np.ma.filled(np.ma.asarray(row, float), np.nan) for row in rows
            ]
            if isinstance(K, Quantised):
                tallies = [np.bincount(K.symbols(x[x == x]), None, len(K.pi)) for x in values]
                return Reading(np.array(tallies), labels, None, f"{summary}; as samples")
            if K or any((row % 1 > 0).any() for row in values):
                rows, cuts = on_pooled_quantiles(values, K)
                summary += f"; as samples, cut at their pooled quantiles into {len(cuts) + 1} cells"
    counts, symbols = count_symbols(rows)
    return Reading(counts, labels, symbols, summary)


def _is_samples(x: NDArray[Any], entries: Entries) -> bool:
    if entries or x.ndim != 2 or min(x.shape) < 3 or not could_be_samples(x):
        return entries == "samples"
    if _are_counts(np.nan_to_num(x)).all():
        raise ValueError(
            f"is each row {x.shape[1]:,} samples, or the counts of {x.shape[1]:,} symbols? Give "
            "entries='samples' or entries='counts' (--entries), or use count_symbols for samples"
        )
    return True


def _without_totals(found: Reading) -> Reading:
    """Drop a last row, and a last column, that is called a total and is one."""
    for kind, names in ("row", found.labels), ("column", found.symbols):
        x = found.counts if kind == "row" else found.counts.T
        if names is None or len(x) < 3 or 2 * x[-1, 0] != x[:, 0].sum():
            continue
        if (2 * x[-1] != x.sum(0)).any():
            continue
        if TOTAL.fullmatch(str(names[-1])):
            summary = f"{found.summary}; the {kind} of totals is left out"
            rest = {"labels" if kind == "row" else "symbols": names[:-1]}
            found = replace(
                found, counts=x[:-1] if kind == "row" else x[:-1].T, summary=summary, **rest
            )
        elif x.size > 9:
            raise ValueError(f"the {kind} {names[-1]!r} is the total of the others; leave it out")
    return found


def _of_sparse(table: Any, labels: Any = None, symbols: Any = None, summary: str = "") -> Reading:
    from scipy.sparse import csr_array

    table = csr_array(table, copy=True)
    table.sum_duplicates()
    dense = np.prod(table.shape, dtype=float) <= MOST_DENSE
    return Reading(table.toarray() if dense else table, labels, symbols, summary)


def _of_long(table: Table, columns: list[int]) -> Reading:
    from scipy.sparse import coo_array

    grid, x = Grid.of(table, *columns[:2]), np.ones(len(table))
    if len(columns) > 2:
        table.require(_are_counts(x := table.numbers(columns[2])), columns[2:], _A_COUNT)
    parts = zip(("sequences", "symbols", "counts"), columns, strict=False)
    summary = "; ".join(f"{part}: {table.names[c]}" for part, c in parts)
    cells = coo_array((x, (grid.row_of, grid.column_of)), grid.shape)
    return _of_sparse(cells, grid.rows, grid.columns.tolist(), f"{len(table):,} rows; {summary}")


def _of_table(roles: Roles, entries: Entries, K: Cells) -> Reading:
    table, used, summary = roles.table, roles.used, roles.summary()
    if long := long_columns(roles):
        return _of_long(table, long)
    if set(used) <= set(table.words):
        cells = np.array([table.text(c) for c in used]).T
        return _counted(
            cells if len(used) > 1 else [c or "" for c in cells[:, 0]], roles.labels(), K, summary
        )
    x = table.matrix(used)
    if _is_samples(x, entries):
        return _counted(x, roles.labels(), K, summary)
    table.require(_are_counts(x), used, _A_COUNT)
    if len(used) < 2:
        raise ValueError(f"{table.title} needs a column for each symbol; it has {summary}")
    return _without_totals(Reading(x, roles.labels(), roles.columns, summary))


def _of_anything(data: Any, entries: Entries, K: Cells) -> Reading:
    if isinstance(data, Reading):
        return data
    if isinstance(data, Counts):
        return Reading(data.counts, data.labels, data.symbols)
    if hasattr(data, "tocsr"):
        return _of_sparse(data)
    if is_frame(data) and ((table := FrameTable(data)).numeric or len(table.words) < 3):
        return _of_table(Roles.of(table, None, None, series=False), entries, K)
    rows, labels = rows_and_labels(data)
    try:
        x = np.asanyarray(rows if not len(rows) or not isinstance(rows[0], str) else "")
    except ValueError:  # rows of unequal lengths are sequences
        return _counted(rows, labels, K)
    if x.dtype.kind not in "iuf":
        return _counted(rows, labels, K)
    x = np.ma.filled(x.astype(float), np.nan) if np.ma.is_masked(x) else np.asarray(x)
    return _counted(x, labels, K) if _is_samples(x, entries) else Reading(x, labels, None)


def as_counts(data: Any, entries: Entries = None, K: Cells = None) -> Reading:
    """Sequences are counted first. `entries` says what a rectangle of numbers holds."""
    if entries not in (None, "counts", "samples"):
        raise ValueError(f"entries is {entries!r:.60}; give 'counts', 'samples' or None")
    found = _of_anything(data, "samples" if K else entries, K)
    counts, labels, symbols = found.counts, found.labels, found.symbols
    if counts.ndim != 2 or counts.shape[0] < 3:
        raise ValueError(
            f"counts has shape {counts.shape}; give a row for each of at least 3 sequences, "
            "and a column for each symbol"
        )

    def row_name(row: int) -> str:
        return str(row) if labels is None else repr(labels[row])

    dense = isinstance(counts, np.ndarray)
    if not (good := _are_counts(counts if dense else counts.data)).all():
        row, column = (
            np.argwhere(~good)[0] if dense else np.array(counts.tocoo().coords)[:, good.argmin()]
        )
        value = counts[row, column]
        raise ValueError(
            f"row {row_name(row)}, column {repr(symbols[column]) if symbols else column} is "
            f"{'missing or masked' if np.isnan(value) else f'{value:g}'}; it needs {_A_COUNT}. "
            "For rows of raw samples give entries='samples', or see quantise"
        )
    counts = np.require(counts, np.int64, ["C", "W"]) if dense else counts.astype(np.int64)
    if not (lengths := counts @ np.ones(counts.shape[1], np.int64)).all():
        raise ValueError(f"row {row_name(int(lengths.argmin()))} has no samples; drop it")
    return replace(found, counts=counts)


def counts_in(
    source: Source, label: str | None, columns: list[str] | None, symbols: str | None,
    entries: Entries, K: Cells,
) -> Reading:  # fmt: skip
    """A table; FASTA records; or lines, of the `symbols` "characters" or "words"."""
    if records := source.fasta():
        names, sequences = zip(*records, strict=True)
        return _counted(sequences, names, None, f"{len(names):,} FASTA records")
    if symbols is None and (label or columns or is_table(source)):
        from .files import FileTable  # pandas loads on first use

        roles = Roles.of(FileTable(source, series=False), label, columns, series=False)
        first: Any = (
            roles.table.numbers(roles.used[0]) if roles.used[0] in roles.table.numeric else []
        )
        if not (roles.labelled or columns) and len(first) > 6 and (np.diff(first) > 0).all():
            raise ValueError(
                f"{source.path}: does the rising column {roles.columns[0]!r} hold labels or "
                f"counts? Give --label {roles.columns[0]}, or list the counts with --columns"
            )
        return _of_table(roles, "samples" if K else entries, K)
    lines = [line.rstrip() for line in source.text.split("\n") if line.strip()]
    counts, found = count_symbols([*map(str.split, lines)] if symbols == "words" else lines)
    summary = f"{len(lines):,} lines of {len(found):,} different {symbols or 'characters'}"
    return Reading(counts, None, found, summary)
