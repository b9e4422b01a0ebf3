"""Whatever `detect` is given, as a checked table of counts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..classical import Quantised
from ..core.labels import is_frame
from .counting import Counts, count_symbols, is_tally, rows_and_labels
from .frames import frame_table
from .long import Grid, coded, long_columns
from .roles import Roles, Usage
from .samples import could_be_samples, on_pooled_quantiles
from .table import Column, Table

Entries = Literal["counts", "samples"] | None
Cells = int | Quantised | None
"""How real-valued samples are cut."""

MOST_SAMPLES = 10**12
MOST_DENSE = 10**7
"""A sparse table with more cells than this stays sparse."""

TOTAL = re.compile(r"(grand )?totals?:?|sum:?|all", re.IGNORECASE)
_A_COUNT = f"a count: a whole number from 0 to {MOST_SAMPLES:.0e}, not a share or a rate"
_FOR_SAMPLES = "For raw samples give entries='samples' (--entries)"


@dataclass(frozen=True)
class Reading:
    counts: Any  # (M, K): an array, or a sparse one if that would be large
    labels: Any
    symbols: list[Any] | None
    usage: Usage | None = None

    def noting(self, note: str) -> "Reading":
        usage = self.usage or Usage.of_text(f"{self.counts.shape[0]:,} rows")
        return replace(self, usage=usage.noting(note))


def _are_counts(x: NDArray[Any]) -> NDArray[np.bool_]:
    good = (x >= 0) & (x <= MOST_SAMPLES)
    return good & (x == np.rint(x)) if x.dtype.kind == "f" else good


def _counted(rows: Any, labels: Any, K: Cells, usage: Usage | None = None) -> Reading:
    """Sequences of symbols; or of measurements, which are cut at their pooled quantiles."""
    values: list[NDArray[Any]] = []
    with suppress(TypeError, ValueError):
        if all(np.asarray(row).dtype.kind in "iuf" and not is_tally(row) for row in rows):
            values = [np.ma.filled(np.ma.asarray(row, float), np.nan) for row in rows]
    if any(row.ndim != 1 for row in values):
        values = []
    if values and isinstance(K, Quantised):
        counts = np.array(
            [np.bincount(K.symbols(x[~np.isnan(x)]), None, len(K.pi)) for x in values]
        )
        return Reading(counts, labels, None, usage).noting("as samples")
    if (
        values
        and not isinstance(K, Quantised)
        and (K or any((x > np.floor(x)).any() for x in values))
    ):
        counts = on_pooled_quantiles(values, K)
        note = f"as samples, cut at their pooled quantiles into {counts.shape[1]} cells"
        return Reading(counts, labels, None, usage).noting(note)
    counts, symbols = count_symbols(rows)
    return Reading(counts, labels, symbols, usage)


def _is_samples(x: NDArray[Any], entries: Entries) -> bool:
    if entries or x.ndim != 2 or min(x.shape) < 3 or not could_be_samples(x):
        return entries == "samples"
    if _are_counts(np.nan_to_num(x)).all():
        raise ValueError(
            f"is each row {x.shape[1]:,} samples, or the counts of {x.shape[1]:,} symbols? Give "
            "entries='samples' or entries='counts' (--entries), or use count_symbols for samples"
        )
    return True


def _place_of_total(x: NDArray[Any], names: Any, kind: str) -> int | None:
    """That of a first or last row of x that is called a total, and is one."""
    if names is None or len(x) < 3:
        return None
    for place in len(x) - 1, 0:
        doubled = 2.0 * x[place]
        if doubled[0] != x[:, 0].sum() or (doubled != x.sum(0)).any():
            continue
        if TOTAL.fullmatch(str(names[place])):
            return place
        if x.size > 9:  # in a smaller table it may be chance
            name = names[place] or place
            raise ValueError(f"the {kind} {name!r} is the total of the others; leave it out")
    return None


def _without_totals(found: Reading) -> Reading:
    if not isinstance(found.counts, np.ndarray):
        return found
    if (row := _place_of_total(found.counts, found.labels, "row")) is not None:
        counts = np.delete(found.counts, row, 0)
        found = replace(found, counts=counts, labels=np.delete(found.labels, row))
        found = found.noting("the row of totals is left out")
    if (column := _place_of_total(found.counts.T, found.symbols, "column")) is not None:
        symbols = [s for y, s in enumerate(found.symbols or []) if y != column]
        found = replace(found, counts=np.delete(found.counts, column, 1), symbols=symbols)
        found = found.noting("the column of totals is left out")
    return found


def _summed(cells: Any) -> Any:
    """A sparse table's entries, some of which may share a cell. It stays sparse if it is large."""
    from scipy.sparse import csr_array

    cells = cells.tocoo()
    table = csr_array((cells.data.astype(float), (cells.row, cells.col)), cells.shape)
    return table.toarray() if np.prod(table.shape, dtype=float) <= MOST_DENSE else table


def _of_long(
    table: Table, columns: list[Column], usage: Usage, entries: Entries, K: Cells
) -> Reading:
    from scipy.sparse import coo_array

    sequence, symbol = columns[:2]
    values = table.numbers(columns[-1]) if columns[-1].holds_numbers else None
    if values is not None and (
        entries == "samples" or not _are_counts(np.nan_to_num(values)).all()
    ):
        places, labels = coded(table, sequence)
        rows = np.split(values[places.argsort(kind="stable")], np.bincount(places).cumsum()[:-1])
        if len(columns) == 2 or entries == "samples":
            return _counted(rows, labels, K, usage.noting("a line for each sample"))

    grid = Grid.of(table, sequence, symbol)
    counts = table.numbers(columns[2]) if len(columns) == 3 else np.ones(len(table))
    table.require(_are_counts(counts), columns[2:], f"{_A_COUNT}. {_FOR_SAMPLES}")
    cells = _summed(coo_array((counts, (grid.row_of, grid.column_of)), grid.shape))
    note = f"a line for each {'count' if len(columns) == 3 else 'event'}"
    return _without_totals(Reading(cells, grid.rows, grid.columns.tolist(), usage.noting(note)))


def _of_text(roles: Roles, K: Cells) -> Reading:
    """Each row has one cell that holds its sequence, or else a cell for each symbol."""
    table = roles.table
    if len(roles.data) == 1:
        sequences = [str(cell or "") for cell in table.symbols(roles.data[0])]
        return _counted(sequences, roles.labels, K, roles.usage)
    if len(roles.data) == 2 and not roles.data_is_given:
        raise ValueError(
            f"{table.title} has text in three columns; give that of the sequences with "
            f"{table.spelled('label', '…')}, and that of the symbols with "
            f"{table.spelled('columns', '…')}"
        )
    rows = np.column_stack([table.symbols(column) for column in roles.data])
    return _counted(rows, roles.labels, K, roles.usage)


def counts_of_table(roles: Roles, entries: Entries, K: Cells) -> Reading:
    table = roles.table
    entries = "samples" if K else entries
    if long := long_columns(roles):
        unused = [column for column in roles.unused if column not in long]
        usage = replace(roles, label=long[0], data=long[1:], unused=unused).usage
        return _of_long(table, long, usage, entries, K)
    roles.refuse_doubts()
    if not any(column.holds_numbers for column in roles.data):
        return _of_text(roles, K)
    x = table.matrix(roles.data)
    if _is_samples(x, entries):
        return _counted(x, roles.labels, K, roles.usage)
    if x.dtype.kind == "f":
        table.require(~np.isnan(x), roles.data, "a count")
    more = ", with --transpose if each column is a sequence; or see --decimal" * table.is_file
    table.require(_are_counts(x), roles.data, f"{_A_COUNT}. {_FOR_SAMPLES}{more}")
    if len(roles.data) < 2:
        raise ValueError(f"{table.title} needs a column for each symbol. {roles.usage}")
    return _without_totals(Reading(x, roles.labels, roles.names, roles.usage))


def _of_anything(data: Any, entries: Entries, K: Cells) -> Reading:
    if isinstance(data, Reading):
        return data
    if isinstance(data, Counts):
        return Reading(data.counts, data.labels, data.symbols)
    if hasattr(data, "tocoo"):
        return Reading(_summed(data), None, None)
    rows, labels = rows_and_labels(data)
    if len(rows) and (isinstance(rows[0], str) or is_tally(rows[0])):
        return _counted(rows, labels, K)
    try:
        x = np.asanyarray(rows)
    except ValueError:  # rows of unequal lengths are sequences
        return _counted(rows, labels, K)
    if x.dtype.kind == "O" and x.ndim == 2 and all(isinstance(cell, Real) for cell in x.flat):
        x = x.astype(float)
    kinds = {isinstance(cell, Real) for cell in x[:1].flat if cell is not None}
    if x.dtype.names or (x.dtype.kind == "O" and x.ndim == 2 and kinds == {False, True}):
        raise ValueError("the rows mix text and numbers; give a data frame, or the numbers alone")
    if x.dtype.kind not in "iuf":
        return _counted(rows, labels, K)
    x = np.ma.filled(x.astype(float), np.nan) if np.ma.is_masked(x) else np.asarray(x)
    return _counted(x, labels, K) if _is_samples(x, entries) else Reading(x, labels, None)


def as_counts(
    data: Any,
    entries: Entries = None,
    K: Cells = None,
    label: Any = None,
    columns: Sequence[Any] | None = None,
) -> Reading:
    """Sequences are counted first. `entries` says what a rectangle of numbers holds."""
    if entries not in (None, "counts", "samples"):
        raise ValueError(f"entries is {entries!r:.60}; give 'counts', 'samples' or None")
    if is_frame(data):
        roles = Roles.of(frame_table(data), label, columns, is_series=False)
        found = counts_of_table(roles, entries, K)
    elif label is None and columns is None:
        found = _of_anything(data, "samples" if K else entries, K)
    else:
        raise ValueError("label and columns name the columns of a data frame, and this is not one")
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
            f"{_FOR_SAMPLES}, or see quantise"
        )
    counts = np.require(counts, np.int64, ["C", "W"]) if dense else counts.astype(np.int64)
    if not (lengths := counts @ np.ones(counts.shape[1], np.int64)).all():
        raise ValueError(f"row {row_name(int(lengths.argmin()))} has no samples; drop it")
    return replace(found, counts=counts)
