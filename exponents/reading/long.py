"""Long tables, which have a line for each event or for each count: rule 6 of docs/reading.md."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Ints
from .roles import IDENTIFIER, ROW_NAME, Roles
from .table import Column, Table

_COUNT = re.compile(r"counts?|n|freq(uency)?|reads|abundance", re.IGNORECASE)


def _respelled(places: Ints, labels: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Merge the labels that differ only in case, in a last full stop, or in their encoding."""
    keys = [unicodedata.normalize("NFKC", str(label)).casefold().rstrip(".") for label in labels]
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[kinds][places], labels[np.sort(firsts)]


def coded(table: Table, column: Column) -> tuple[Ints, NDArray[Any]]:
    """Each line's place among the column's labels, and those in the order in which they come."""
    from pandas import factorize

    table.require(column.is_filled, [column], "a label")
    return factorize(column.text)


class Grid(NamedTuple):
    """The row and the column that each line belongs to."""

    row_of: Ints
    rows: NDArray[Any]
    column_of: Ints
    columns: NDArray[Any]

    @classmethod
    def of(cls, table: Table, rows: Column, columns: Column) -> "Grid":
        grid = cls(*coded(table, rows), *coded(table, columns))
        # Two spellings whose lines fill in each other's empty cells are one label.
        merged = cls(*_respelled(*grid[:2]), *_respelled(*grid[2:]))
        return merged if merged.shape != grid.shape and merged.is_nearly_full else grid

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def has_no_cell_twice(self) -> bool:
        cells = self.row_of * len(self.columns) + self.column_of
        return len(np.unique(cells)) == len(cells)

    @property
    def is_nearly_full(self) -> bool:
        most_cells = len(self.row_of) > 0.6 * np.prod(self.shape)
        return bool(most_cells) and min(self.shape) > 1 and self.has_no_cell_twice


def _names_sequences(column: Column) -> bool:
    return any(kind.fullmatch(str(column.name)) for kind in (IDENTIFIER, ROW_NAME))


def _refuse_to_choose(table: Table, first: Column, second: Column) -> None:
    raise ValueError(
        f"{table.title} has several lines for each sequence; say which column names those, with "
        f"{table.spelled('label', first.name)} or {table.spelled('label', second.name)}"
    )


def _has_coded_symbols(roles: Roles, sequence: Column, symbol: Column) -> bool:
    """Whether two columns of numbers are symbols and counts, and not the counts of two symbols."""
    table = roles.table
    if not Grid.of(table, sequence, symbol).has_no_cell_twice:
        return False
    if symbol.repeats or (roles.label_is_given and not roles.data_is_given):
        return True
    if roles.data_is_given:
        return False
    raise ValueError(
        f"{table.title}: does the column {symbol.name!r} hold symbols or counts? Give "
        f"{table.spelled('label', sequence.name)} or {table.spelled('columns', roles.names)}"
    )


def long_columns(roles: Roles) -> list[Column]:
    """Those of the sequence, of the symbol, and perhaps of the count. A wide table has none."""
    table = roles.table
    sequence = roles.label
    others = list(roles.data)
    counts = [column for column in others if _COUNT.fullmatch(str(column.name))]
    if sequence is None:
        if len(others) == 3 and counts and others[0].repeats and not roles.data_is_given:
            _refuse_to_choose(table, *[column for column in others if column is not counts[0]])
        return []
    if len(others) > 2 or not sequence.repeats:
        return []
    if len(others) == 1 and others[0].holds_numbers:  # the symbols may be text beside it
        others = [c for c in roles.unused if not c.holds_numbers and c.varies][:1] + others
    others.sort(key=lambda column: (column.holds_numbers, column in counts))  # the count is last
    symbol = others[0]

    if not symbol.holds_numbers and not (symbol.repeats or others[-1].holds_numbers):
        return []  # each line is a whole sequence
    if len(others) == 2 and not others[1].holds_numbers:
        return []
    are_both_numbers = len(others) == 2 and symbol.holds_numbers
    if are_both_numbers and not _has_coded_symbols(roles, sequence, symbol):
        return []
    if not roles.label_is_given and symbol.repeats and not _names_sequences(sequence):
        comes_first = table.columns.index(symbol) < table.columns.index(sequence)
        if comes_first and _names_sequences(symbol):
            return [symbol, sequence, *others[1:]]
        if comes_first or _names_sequences(symbol):
            _refuse_to_choose(table, sequence, symbol)
    return [sequence, *others]
