"""Long tables, which have a line for each cell or for each event."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Ints
from .table import Roles, Table


def _respelled(places: Ints, labels: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Merge the labels that differ only in case, in a last full stop, or in their encoding."""
    keys = [unicodedata.normalize("NFKC", str(label)).casefold().rstrip(".") for label in labels]
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[kinds][places], labels[np.sort(firsts)]


class Grid(NamedTuple):
    """The row and the column that each line belongs to, in the order in which they first come."""

    row_of: Ints
    rows: NDArray[Any]
    column_of: Ints
    columns: NDArray[Any]

    @classmethod
    def of(cls, table: Table, rows: int, columns: int) -> "Grid":
        from pandas import factorize

        first, second = (factorize(table.filled_text(c, "a label")) for c in (rows, columns))
        grid = cls(*first, *second)
        # Two spellings whose lines fill in each other's empty cells are one label.
        merged = cls(*_respelled(*first), *_respelled(*second))
        return merged if merged.shape != grid.shape and merged.is_regular else grid

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def is_regular(self) -> bool:
        """Whether no cell has two lines, and most cells have one."""
        cells = self.row_of * len(self.columns) + self.column_of
        full = min(self.shape) > 1 and len(cells) > 0.6 * np.prod(self.shape)
        return bool(full) and len(np.unique(cells)) == len(cells)


def repeats(table: Table, column: int) -> bool:
    """Whether most of a column's cells come more than once."""
    cells = table.text(column).tolist()
    return len(cells) >= 1.5 * len(set(cells))


def long_columns(roles: Roles) -> list[int]:
    """In a table of events, the columns of the sequence and the symbol. In one of cells, also that
    of the count. In any other table, none."""
    table, used, others = roles.table, roles.used, roles.others
    columns = others + used
    if len(columns) < 2 or len(used) > 2 or not repeats(table, columns[0]):
        return []
    if len(used) == 1 and used[0] in table.numeric and len(others) > 1:
        # The symbol stands next to its count.
        return [*others[:2][:: -1 if used[0] < others[0] < others[1] else 1], used[0]]
    if len(columns) == 3 and len(used) == 2 and roles.labelled:  # the symbols may be numbers
        grid = Grid.of(table, *columns[:2])
        return columns if grid.is_regular and len(grid.rows) > 2 else []
    named = roles.labelled or columns[0] in table.words
    events = named and (len(used) == 1 or len(columns) == 2) and repeats(table, used[-1])
    return [columns[0], used[-1]] if events else []
