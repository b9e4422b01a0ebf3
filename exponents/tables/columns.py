"""Tables as arrays of one length, by name."""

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
