"""The series in a table: its samples in the order of time, and the row that each came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.labels import index_of, is_frame
from .counts import TOTAL
from .frames import frame_table
from .long import Grid
from .roles import IDENTIFIER, Roles, Usage
from .table import Column, as_objects, listing

ABSENT = -1
"""The row of a time that has none."""

_MOST_LOST = 0.1  # of the rows, through gaps in only some of the columns


@dataclass(frozen=True)
class Series:
    values: Any  # an array of symbols, or a pandas frame of numbers
    rows: Ints
    labels: Any  # by row
    usage: Usage

    @property
    def is_symbols(self) -> bool:
        return isinstance(self.values, np.ndarray)

    @property
    def gaps(self) -> Bools:
        """(samples, columns)."""
        from pandas import isna

        return np.asarray(isna(self.values)).reshape(len(self.rows), -1)

    def take(self, places: Ints | slice) -> "Series":
        values = self.values if self.is_symbols else self.values.iloc
        return replace(self, values=values[places], rows=self.rows[places])

    def noting(self, note: str) -> "Series":
        return replace(self, usage=self.usage.noting(note))

    def first_and_last(self, start: int, stop: int) -> tuple[int, int]:
        """The rows of a stretch's oldest and newest samples."""
        rows = self.rows[start:stop]
        first, last = rows[rows != ABSENT][[0, -1]].tolist()
        return first, last

    def without_gaps(self) -> "Series":
        """For a law that takes none. The other samples keep their rows."""
        gaps = self.gaps
        is_lost = gaps.any(1)
        if (is_lost & ~gaps.all(1)).mean() > _MOST_LOST:
            raise ValueError(
                f"the column {self.values.columns[gaps.sum(0).argmax()]!r} is empty in "
                f"{gaps.sum(0).max():,} of {len(gaps):,} rows; scan the columns one at a time"
            )
        return self.take(np.flatnonzero(~is_lost)) if is_lost.any() else self


def _of_numbers(x: Floats, names: list[Any], labels: Any, usage: Usage) -> Series:
    from pandas import DataFrame

    return Series(DataFrame(x, columns=names, copy=False), np.arange(len(x)), labels, usage)


def _with_clock(roles: Roles) -> Roles:
    """Join a column of dates and the next one, if that has the times of day."""
    spare = [column for column in roles.table.columns if column.sample and column not in roles.data]
    for dates, clock in pairwise(spare):
        if all(re.fullmatch(r"\d\d?:\d\d[\d:.]*( ?[AP]M)?", str(cell)) for cell in clock.sample):
            times = as_objects([f"{a} {b}" for a, b in zip(dates.text, clock.text, strict=True)])
            label = Column(f"{dates.name} and {clock.name}", times)
            return replace(roles, label=label, unused=[c for c in spare if c not in (dates, clock)])
    return roles


def _side_by_side(roles: Roles) -> Series | None:
    """Several series in one long table, as columns. Their names may be numbers."""
    time = roles.label
    if time is None or len(roles.data + roles.unused) < 2 or not time.repeats:
        return None
    for name in roles.unused + roles.data:
        if not (name.is_filled.all() and name.repeats):
            continue
        grid = Grid.of(roles.table, time, name)
        data = [column for column in roles.data if column is not name]
        if data and grid.is_nearly_full and len(grid.rows) > len(grid.columns):
            wide = np.full((*grid.shape, len(data)), np.nan)
            wide[grid.row_of, grid.column_of] = roles.table.matrix(data)
            names = [f"{column.name} {own}" for own in grid.columns for column in data]
            amount = f"{len(roles.table):,} rows, as {len(wide):,} samples by {name.name}"
            usage = replace(roles, unused=[c for c in roles.unused if c is not name]).usage
            usage = replace(usage, amount=amount, columns=names)
            return _of_numbers(wide.reshape(len(wide), -1), names, grid.rows, usage)
    return None


def _suspected_mark(x: Floats) -> float | None:
    """An extreme like −9999: repeated, and further from the other values than they are spread."""
    for column in x.T[:, :100_000]:
        for extreme in np.fmin.reduce(column), np.fmax.reduce(column):
            others = column[(column != extreme) & ~np.isnan(column)]
            is_repeated = np.count_nonzero(column == extreme) > 2 and len(others) > 2
            if is_repeated and np.abs(others - extreme).min() > 3 * np.ptp(others) > 0:
                return extreme
    return None


def _as_saved(roles: Roles, symbols: bool, returns: bool) -> Series:
    table = roles.table
    labels = roles.labels
    usage = roles.usage
    if labels is not None and TOTAL.fullmatch(str(labels[-1])) and labels[-1] not in labels[:-1]:
        raise ValueError(f"{table.title}, {table.place(len(table) - 1)} is a total; remove it")
    if not returns and (symbols or not any(column.holds_numbers for column in roles.data)):
        if len(roles.data) > 1:
            raise ValueError(
                f"{table.title}: choose the symbols with {table.spelled('columns', '…')}, "
                f"from {listing(roles.names)}"
            )
        return Series(table.symbols(roles.data[0]), np.arange(len(table)), labels, usage)
    x = table.matrix(roles.data).astype(float, copy=False)
    table.require(~np.isinf(x), roles.data, "a plain number")
    if returns:
        table.require(~(x <= 0), roles.data, "a positive price")
    series = _side_by_side(roles) or _of_numbers(x, roles.names, labels, usage)
    if (mark := _suspected_mark(x)) is not None:
        remedy = f"give --missing {mark:g}" if table.is_file else "replace it with NaN"
        series = series.noting(f"{mark:g} lies far from all else: if it marks a gap, {remedy}")
    return series


def _in_order_of_time(series: Series, roles: Roles) -> Series:
    from .times import in_order_of_time

    are_ids = roles.label is not None and bool(IDENTIFIER.fullmatch(str(roles.label.name)))
    rows, slots = in_order_of_time(roles.table.title, series.labels, are_ids)
    if rows[0] > 0:
        series = series.take(rows).noting("newest first, so read from the last row up")
    absent = slots[-1] + 1 - len(slots)
    if not absent:
        return series
    all_rows = np.full(slots[-1] + 1, ABSENT)
    all_rows[slots] = rows
    if series.is_symbols:
        values = np.full(len(all_rows), None)
        values[slots] = series.values
    else:
        values = series.values.set_axis(slots).reindex(range(len(all_rows)))
    series = replace(series, values=values, rows=all_rows)
    return series.noting(f"times with no row, which are gaps: {absent:,}")


def series_of_table(roles: Roles, symbols: bool = False, returns: bool = False) -> Series:
    """With `symbols`, numbers are taken for symbols. `returns` are those of prices, as logs."""
    roles.refuse_doubts()
    roles = _with_clock(roles)
    series = _as_saved(roles, symbols, returns)
    if gaps := np.count_nonzero(series.gaps.any(1)):
        series = series.noting(f"rows with gaps, which keep their places: {gaps:,}")
    if series.labels is not None and len(series.rows) > 2:
        series = _in_order_of_time(series, roles)
    if returns:  # a return belongs to the later of its two rows
        changes = np.log(series.values).ffill().diff().mask(series.values.isna())
        return replace(series, values=changes).take(slice(1, None))
    return series


def as_bits(series: Series) -> Series:
    """One column of 0 and 1 is of symbols."""
    if series.is_symbols or series.values.shape[1] > 1:
        return series
    x = series.values.to_numpy()[:, 0]
    is_gap = np.isnan(x)
    if not ((x == 0) | (x == 1) | is_gap).all():
        return series
    bits = (x == 1).astype(int)
    values = np.where(is_gap, np.array(None), bits) if is_gap.any() else bits
    return replace(series, values=values).noting("as two symbols")


def series_of_frame(
    data: Any, label: Any = None, columns: Sequence[Any] | None = None
) -> Series | None:
    """None for anything that has no labels, such as an array."""
    if not is_frame(data) and index_of(data) is not None:
        data = data.to_frame()
    if is_frame(data):
        return series_of_table(Roles.of(frame_table(data), label, columns, is_series=True))
    if label is not None or columns is not None:
        raise ValueError("label and columns name the columns of a data frame, and x is not one")
    return None
