"""A table, whether it came from text, a workbook or a data frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools
from .cells import decimal_mark, hold_numbers, is_gap, to_numbers

_SAMPLED = 300  # cells of a column, which show what it holds


def listing(names: Sequence[Any]) -> str:
    return ", ".join(map(str, names if len(names) <= 8 else [*names[:4], "…", *names[-3:]]))


def as_objects(cells: Sequence[Any]) -> NDArray[Any]:
    return np.fromiter(cells, object, len(cells))


@dataclass(eq=False)
class Column:
    """`cells` are numbers, with NaN for a gap; or else objects, with None."""

    name: Any
    cells: NDArray[Any]
    reread: Callable[[], NDArray[Any]] | None = None  # for `text`, if the cells were converted
    is_index: bool = False  # of a data frame

    @property
    def is_parsed(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    @cached_property
    def text(self) -> NDArray[Any]:
        """The cells as they were given, so that the label 1.10 is not 1.1."""
        if self.reread is not None:
            return self.reread()
        return np.where(self.is_filled, self.cells.astype(object), np.array(None))

    @cached_property
    def is_filled(self) -> Bools:
        if self.cells.dtype.kind in "iu":
            return np.ones(len(self.cells), bool)
        return ~np.isnan(self.cells) if self.is_parsed else np.not_equal(self.cells, np.array(None))

    @cached_property
    def sample(self) -> list[Any]:
        """Filled cells from all along it."""
        filled = self.cells if self.is_filled.all() else self.cells[self.is_filled]
        return filled[:: len(filled) // _SAMPLED + 1].tolist()

    @cached_property
    def holds_numbers(self) -> bool:
        if self.is_index or not self.sample:
            return False
        return self.is_parsed or hold_numbers(self.sample)

    @property
    def varies(self) -> bool:
        if len(set(self.sample)) > 1:
            return True
        filled = self.cells[self.is_filled]
        return bool((filled != filled[:1]).any())

    @cached_property
    def repeats(self) -> bool:
        """Whether a value comes 1.5 times or more, on average."""
        return len(self.cells) >= 1.5 * len(set(self.cells.tolist()))


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: list[Column]
    place: Callable[[int], str]  # of a row, for a message
    index: NDArray[Any] | None = None  # labels that stand outside the columns
    notes: tuple[str, ...] = ()
    has_header: bool = True
    is_file: bool = True
    may_have_formulas: bool = False

    # How text becomes numbers.
    decimal: str | None = None
    delimiter: str = ","
    whole: bool = False
    missing: tuple[str, ...] = ()
    _numbers: dict[Column, NDArray[Any]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def spelled(self, option: str, value: Any) -> str:
        """An option, as the command or the library takes it."""
        if not self.is_file:
            return f"{option}={value!r:.100}"
        names = value if isinstance(value, list) else [value]
        return f"--{option} {','.join(map(str, names)):.100}"

    def find(self, name: Any) -> Column:
        found = [column for column in self.columns if str(column.name) == str(name)]
        if len(found) != 1:
            fault = "several columns" if found else "no column"
            names = listing([column.name for column in self.columns])
            raise ValueError(f"{self.title} has {fault} {name!r}; its columns are {names}")
        return found[0]

    def require(self, good: Bools, columns: Sequence[Column], need: str) -> None:
        """Point at the first cell of these columns that is not `good`."""
        if not good.all():
            row, c = np.argwhere(~good.reshape(len(good), -1))[0]
            cell = columns[c].text[row]
            found = "is empty" if cell is None else f"has {str(cell)!r}"
            place = f"{self.place(row)}, column {columns[c].name!r}"
            raise ValueError(f"{self.title}, {place} {found}; it needs {need}")

    def symbols(self, column: Column) -> NDArray[Any]:
        """With None for the gaps."""
        cells = column.text
        for mark in self.missing:
            cells = np.where(cells.astype(str) == mark, np.array(None), cells)
        return cells

    def _converted(self, column: Column) -> NDArray[Any]:
        from pandas import factorize

        codes, distinct = factorize(self.symbols(column))
        cells = distinct.tolist()
        decimal = self.decimal or decimal_mark(self.title, cells, self.delimiter, self.whole)
        values = to_numbers(cells, decimal or ".")
        is_read = ~np.isnan(values)
        is_read[~is_read] = [is_gap(cell) for cell in distinct[~is_read]]
        need = "a plain number, with no unit"
        if self.is_file:
            need += ". Give a mark for gaps with --missing, or the data with --columns"
        self.require(np.append(is_read, True)[codes], [column], need)  # a gap's code is −1
        return np.append(values, np.nan)[codes]

    def numbers(self, column: Column) -> NDArray[Any]:
        """With NaN for the gaps."""
        if column not in self._numbers:
            values = column.cells if column.is_parsed else self._converted(column)
            if self.missing:
                marks = to_numbers(self.missing, self.decimal or ".")
                values = np.where(np.isin(values, marks), np.nan, values)
            self._numbers[column] = values
        return self._numbers[column]

    def matrix(self, columns: Sequence[Column]) -> NDArray[Any]:
        parts = [self.numbers(column) for column in columns]
        found = np.empty((len(self), len(parts)), np.result_type(*{part.dtype for part in parts}))
        for start in range(0, len(found), 4096):  # a block stays in the processor's cache
            found[start : start + 4096] = np.array([p[start : start + 4096] for p in parts]).T
        return found

    def transposed(self, label: Column | None, data: list[Column]) -> "Table":
        """The names of the `data` become the index, and the `label`'s cells the names."""
        if data[0].holds_numbers:
            rows = self.matrix(data)
        else:
            rows = np.column_stack([column.text for column in data])
        names = range(len(rows)) if label is None else label.text
        return replace(
            self,
            columns=[Column(name, row) for name, row in zip(names, rows, strict=True)],
            index=as_objects([column.name for column in data]),
            place=lambda row: f"row {data[row].name!r}",
            notes=(*self.notes, "transposed"),
        )
