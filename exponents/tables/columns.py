"""Tables as arrays of one length, by name."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]
"""A table: arrays of one length, by name. NaN stands for "no such result"."""


def stack(tables: Sequence[Columns]) -> Columns:
    """The rows of several tables, one table after another."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def rows_where(table: Columns, name: str) -> list[Columns]:
    """The table, cut up by the values of one column, in their order of appearance."""
    keys = dict.fromkeys(table[name].tolist())
    return [{n: column[table[name] == key] for n, column in table.items()} for key in keys]


def records(table: Columns) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def cell_text(value: Any, digits: int, missing: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return missing if math.isnan(value) else f"{value:.{digits}g}"
    return str(value)


def csv_text(table: Columns) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table)
    writer.writerows([cell_text(value, 10, "") for value in row.values()] for row in records(table))
    return text.getvalue()
