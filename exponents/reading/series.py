"""The series in a file: its samples in the order of time, and the row that each came from."""

import warnings
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from .cells import is_number
from .counts import TOTAL
from .files import FileTable
from .layout import head_of, is_table
from .long import Grid, repeats
from .source import Source
from .table import TIME, Roles, drift, listing

_MOST_LOST = 0.1  # of the rows, through gaps in only some of the columns


@dataclass(frozen=True)
class Series:
    values: Any  # symbols, or a data frame of numbers
    rows: Ints
    labels: Any  # by row
    summary: str

    @property
    def is_symbols(self) -> bool:
        return not isinstance(self.values, pd.DataFrame)

    def take(self, places: Ints | slice, note: str = "") -> "Series":
        values = self.values if self.is_symbols else self.values.iloc
        summary = f"{self.summary}; {note}" if note else self.summary
        return replace(self, values=values[places], rows=self.rows[places], summary=summary)


def _times(cells: Any, dayfirst: bool) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(cells, errors="coerce", dayfirst=dayfirst, utc=True)
    return np.array([] if times.isna().mean() > 0.02 else times.dropna().astype("int64"), float)


def _newest_first(roles: Roles, column: int, labels: Any) -> bool:
    cells, name = labels[:: len(labels) // 500 + 1], roles.table.names[column]
    if column in roles.table.numeric:
        return bool(TIME.fullmatch(name)) and drift(roles.table.numbers(column)) < 0
    year_first = str(cells[0])[:4].isdigit()
    readings = [_times(cells, dayfirst) for dayfirst in (False, True)[: 2 - year_first]]
    drifts = {drift(times) for times in readings if len(times)}
    if -1 in drifts and len(drifts) > 1:
        raise ValueError(
            f"{roles.table.title}: the order of the rows depends on whether {cells[0]!r} starts "
            "with the day or the month; write the dates like 2024-03-31"
        )
    return drifts == {-1}


def _side_by_side(roles: Roles, x: Floats) -> tuple[Series, int] | None:
    """Several series in one long table, as columns; and the column of their times."""
    table = roles.table
    keys = [c for c in roles.others[:3] if len(roles.others) > 1 and repeats(table, c)]
    for time, name in permutations(keys, 2):
        grid = Grid.of(table, time, name)
        if grid.is_regular and len(grid.rows) > len(grid.columns):
            wide = np.full((*grid.shape, x.shape[1]), np.nan)
            wide[grid.row_of, grid.column_of] = x
            names = [f"{column} {n}" for n in grid.columns for column in roles.columns]
            summary = (
                f"{len(table):,} rows, as {len(wide):,} samples by {table.names[time]}; "
                f"columns used: {listing(names)}"
            )
            values = pd.DataFrame(wide.reshape(len(wide), -1), columns=names)
            return Series(values, np.arange(len(wide)), grid.rows, summary), time
    return None


def without_gaps(series: Series, path: str) -> Series:
    """For a law that takes none. The other samples keep their rows."""
    gaps = np.asarray(pd.isna(series.values)).reshape(len(series.rows), -1)
    if not gaps.any():
        return series
    lost = gaps.any(1)
    if (lost & ~gaps.all(1)).mean() > _MOST_LOST:
        raise ValueError(
            f"{path}: the column {series.values.columns[gaps.sum(0).argmax()]!r} is empty in "
            f"{gaps.sum(0).max():,} of {len(gaps):,} rows; scan the columns apart, with --columns"
        )
    return series.take(np.flatnonzero(~lost))


def _of_table(roles: Roles, symbols: bool, log_returns: bool) -> Series:
    table, used, labels = roles.table, roles.used, roles.labels()
    time = roles.others[0] if roles.labelled else None
    if labels is not None and TOTAL.fullmatch(str(labels[-1])) and labels[-1] not in labels[:-1]:
        raise ValueError(f"{table.title}, {table.place(len(table) - 1)} is a total; remove it")
    if (symbols or set(used) <= set(table.words)) and not log_returns:
        if len(used) > 1:
            raise ValueError(
                f"{table.title}: choose the symbols with --columns, from {listing(roles.columns)}"
            )
        series = Series(table.text(used[0]), np.arange(len(table)), labels, roles.summary())
    else:
        x = table.matrix(used).astype(float, copy=False)
        table.require(~np.isinf(x), used, "a plain number")
        if log_returns:
            table.require(~(x <= 0), used, "a positive price")
        frame = pd.DataFrame(x, columns=roles.columns, copy=False)
        series = Series(frame, np.arange(len(x)), labels, roles.summary())
        series, time = _side_by_side(roles, x) or (series, time)
    if time is not None and _newest_first(roles, time, series.labels):
        series = series.take(slice(None, None, -1), "newest first, so read from the last row up")
    if gaps := np.asarray(pd.isna(series.values)).reshape(len(series.rows), -1).any(1).sum():
        series = series.take(slice(None), f"rows with gaps, which keep their places: {gaps:,}")
    if log_returns:  # a return belongs to the later of its two rows
        returns = np.log(series.values).ffill().diff().mask(series.values.isna())
        return replace(series, values=returns).take(slice(1, None))
    if not series.is_symbols and len(series.values.columns) == 1:
        x = series.values.to_numpy()[:, 0]
        if ((x == 0) | (x == 1) | np.isnan(x)).all():
            bits = (
                np.array([0, 1, None])[np.nan_to_num(x, nan=2).astype(int)]
                if gaps
                else x.astype(int)
            )
            return replace(series, values=bits).take(slice(None), "as two symbols")
    return series


def series_in(
    source: Source, label: str | None, columns: list[str] | None, symbols: bool, log_returns: bool
) -> Series:
    """A table of numbers, a column of symbols, one FASTA record, or running text."""
    if len(records := source.fasta()) > 1:
        raise ValueError(f"{source.path} has {len(records):,} FASTA records; scan one at a time")
    head = [line.strip() for line in head_of(source).split("\n") if line.strip()]
    one_a_line = 2 * sum(map(is_number, head)) > len(head) or 2 * len(set(head)) <= len(head)
    if not records and (label or columns or one_a_line or is_table(source)):
        roles = Roles.of(FileTable(source, series=True), label, columns, series=True)
        return _of_table(roles, symbols, log_returns)
    text = records[0][1] if records else source.text.replace("\n", "")
    summary = f"{len(text):,} characters, without the line ends"
    return Series(np.array([text]).view("U1"), np.arange(len(text)), None, summary)
