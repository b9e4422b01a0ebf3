"""The table in a data frame of any library."""

from typing import Any

import numpy as np

from ..core.labels import as_frame, in_nfc, index_of
from .cells import is_number
from .table import Column, Table, as_objects


def _column(name: Any, series: Any) -> Column:
    """Numbers are numbers, whatever the dtype that holds them."""

    def as_given() -> Any:
        cells = as_objects([in_nfc(cell) for cell in series.to_list()])
        return np.where(series.is_null().to_numpy(), np.array(None), cells)

    if series.dtype.is_numeric() and (values := series.to_numpy()).dtype.kind in "iuf":
        return Column(name, values, as_given)
    cells = as_given()
    if all(cell is None or (is_number(cell) and not isinstance(cell, str)) for cell in cells):
        return Column(name, cells.astype(float), as_given)
    return Column(name, cells)


def _index_columns(index: Any) -> list[Column]:
    """A column for each level. Whole numbers with no name are what sorting or filtering leaves."""
    columns = []
    for level in map(index.get_level_values, range(index.nlevels)):
        unnamed = "" if level.dtype.kind in "iu" else "the index"
        name = unnamed if level.name is None else level.name
        columns.append(Column(name, as_objects(level.tolist()), is_index=True))
    return columns


def frame_table(data: Any) -> Table:
    frame = as_frame(data)
    if 0 in frame.shape:
        raise ValueError("the data frame is empty")
    index = index_of(data)
    columns = [] if index is None else _index_columns(data.index)
    return Table(
        "the data frame",
        columns + [_column(in_nfc(name), frame.get_column(name)) for name in frame.columns],
        lambda row: f"row {int(row) if index is None else index[row]!r}",
        None if index is None else as_objects(index),
        is_file=False,
    )
