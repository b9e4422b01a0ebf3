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


def _has_coded_symbols(roles: Roles, sequence: Column, symbol: Column, count: Column) -> bool:
    """Whether two columns of numbers are symbols and counts, and not the counts of two symbols."""
    table = roles.table
    if _COUNT.fullmatch(str(count.name)):
        return True
    if roles.data_is_given or not Grid.of(table, sequence, symbol).has_no_cell_twice:
        return False
    if roles.label_is_given:
        return True
    raise ValueError(
        f"{table.title}: does the column {symbol.name!r} hold symbols or counts? Give "
        f"{table.spelled('label', sequence.name)} or {table.spelled('columns', roles.names)}"
    )


def _beside_the_label(roles: Roles) -> list[Column]:
    """The columns that could be a symbol and a count, in that order. A constant one is neither."""
    found = [column for column in roles.data if column.varies or _COUNT.fullmatch(str(column.name))]
    if len(found) == 1 and found[0].holds_numbers:
        found += [c for c in roles.unused if c.name != "" and not c.holds_numbers and c.varies][:1]
    return sorted(found, key=lambda c: (c.holds_numbers, bool(_COUNT.fullmatch(str(c.name)))))


def _with_sequence_first(roles: Roles, label: Column, others: list[Column]) -> list[Column]:
    """The sequence is the label, unless the table's order or its names suggest the other one."""
    columns = roles.table.columns
    symbol = others[0]
    if roles.label_is_given or _names_sequences(label) or not symbol.repeats:
        return [label, symbol]
    comes_first = min(map(columns.index, others)) < columns.index(label)
    if comes_first and _names_sequences(symbol):
        return [symbol, label]
    if comes_first or _names_sequences(symbol):
        _refuse_to_choose(roles.table, label, symbol)
    return [label, symbol]


def long_columns(roles: Roles) -> list[Column]:
    """Those of the sequence, of the symbol, and perhaps of the count. A wide table has none."""
    label = roles.label
    others = _beside_the_label(roles)
    if label is None:
        has_counts = len(others) == 3 and _COUNT.fullmatch(str(others[2].name))
        if has_counts and others[0].repeats and not roles.data_is_given:
            _refuse_to_choose(roles.table, *others[:2])
        return []
    if len(others) > 2 or not label.repeats:
        return []
    match [column.holds_numbers for column in others]:
        case [True] | [False, True]:  # a sample, or a symbol and its count
            is_long = True
        case [False]:  # a symbol, unless each line has a whole sequence
            is_long = others[0].repeats
        case [True, True]:
            is_long = _has_coded_symbols(roles, label, *others)
        case _:
            is_long = False
    return [*_with_sequence_first(roles, label, others), *others[1:]] if is_long else []
