"""The part that each column plays. The numbers are those of the rules in docs/reading.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from .table import Column, Table, listing

IDENTIFIER = re.compile(r"|#|unnamed: 0|index|(.*[ _])?id", re.IGNORECASE)
"""The names of a first column that leave no doubt."""

ROW_NAME = re.compile(
    r"(.*[ _])?(no\.|nr\.?|number)|row|sample|sequence|label|user|step|time|date|day|year",
    re.IGNORECASE,
)
"""Names that are as good for the rows' labels as for a symbol."""

_TIME = re.compile(r"(t|time(stamp)?|date(time)?|day|year|seconds)([ _(\[].*)?", re.IGNORECASE)

_FEWEST_RISING = 7  # so many counts are in order by chance once in 7! = 5,040 tables
_LONGEST_LABEL = 60  # characters, on average; a column of longer cells holds sequences


def drift(values: Floats) -> int:
    """1 if 95% of the changes are rises, −1 if they are falls, and otherwise 0."""
    changes = np.sign(np.diff(values[~np.isnan(values)]))
    changes = changes[changes != 0]
    return int(np.sign(changes.sum())) if abs(changes.sum()) > 0.9 * len(changes) else 0


def _is_ordered(values: Floats) -> bool:
    """Unlike a level that changes a few times."""
    return drift(values) != 0 and len(np.unique(values[:10_000])) >= _FEWEST_RISING


def _has_equal_steps(values: Floats) -> bool:
    """Most of them, since rows may be absent."""
    steps = np.diff(values)
    steps = steps[np.abs(steps) > 0]
    return bool(np.isclose(steps, np.median(steps), rtol=1e-3, atol=0).mean() > 0.75)


def _labels_the_rows(table: Table, first: Column, is_series: bool) -> bool:
    """Rule 3, for a first column of numbers."""
    if IDENTIFIER.fullmatch(str(first.name)):
        return True
    if not is_series or not _is_ordered(values := table.numbers(first)):
        return False
    return bool(_TIME.fullmatch(str(first.name))) or _has_equal_steps(values)


def _counts_the_rows(column: Column) -> bool:
    """As a logger's record number does."""
    return column.is_parsed and bool((np.diff(column.cells[:1000]) == 1).all())


def _holds_sequences(column: Column) -> bool:
    return sum(len(str(cell)) for cell in column.sample) > _LONGEST_LABEL * len(column.sample)


def _best_label(candidates: list[Column], is_series: bool) -> Column | None:
    """The first that varies; in a series, the one that varies most. An unnamed one comes last."""
    usable = [column for column in candidates if column.varies and not _holds_sequences(column)]
    if len(usable) > 1 and is_series:
        usable.sort(key=lambda column: -len(set(column.cells[:10_000].tolist())))
    usable.sort(key=lambda column: column.name in ("", "Unnamed: 0") and column.holds_numbers)
    return next(iter(usable), None)


@dataclass(frozen=True, repr=False)
class Usage:
    """What was read.

    Attributes
    ----------
    columns
        The names of the columns that were used as data.
    label
        That of the column which names the rows, or None.
    unused
        Those of the others.
    notes
        Whatever else was done.
    """

    amount: str
    columns: list[Any]
    label: Any
    unused: list[Any]
    notes: tuple[str, ...]

    @classmethod
    def of_text(cls, amount: str, *notes: str) -> "Usage":
        return cls(amount, [], None, [], notes)

    def noting(self, note: str) -> "Usage":
        return replace(self, notes=(*self.notes, note))

    def __repr__(self) -> str:
        parts = [self.amount]
        if self.columns:
            parts.append(f"columns used: {listing(self.columns)}")
        if self.label is not None:
            parts.append(f"labels: {self.label}")
        if self.unused:
            parts.append(f"not used: {listing(self.unused)}")
        return "Read " + "; ".join([*parts, *self.notes])


@dataclass(frozen=True)
class Roles:
    table: Table
    data: list[Column]
    label: Column | None
    unused: list[Column]
    is_series: bool
    data_is_given: bool = False
    label_is_given: bool = False

    @classmethod
    def of(
        cls, table: Table, label: Any, columns: Sequence[Any] | None, is_series: bool
    ) -> "Roles":
        """By rules 1 to 4. Rule 5 is `refuse_doubts`."""
        # 1. The user's word comes first.
        label_column = None if label is None else table.find(label)
        names = [columns] if isinstance(columns, str) else [] if columns is None else columns
        data = [table.find(name) for name in names]
        data_is_given = bool(data)
        taken = {label_column, *data}
        if len(taken) <= len(data):
            raise ValueError(f"{table.title}: a column is named twice, as data or as the label")
        filled = [column for column in table.columns if column.is_filled.any()]
        free = [column for column in filled if column not in taken]

        # 2. Numbers are data. 3. But a first column of them may be the rows' ids or times.
        numbers = [column for column in free if column.holds_numbers]
        is_first = len(filled) > 1 and filled[0] in numbers[:1]
        keys = filled[:1] if is_first and _labels_the_rows(table, filled[0], is_series) else []
        if is_series and len(numbers) > len(keys) + 1:
            keys += [column for column in numbers[len(keys) :] if _counts_the_rows(column)]
        data = data or [column for column in numbers if column not in keys]

        # 4. Another column names the rows. If none has numbers, the rest of the text is data.
        text = [column for column in free if not column.holds_numbers]
        is_all_symbols = not data and not keys and _share_symbols(text)
        if label_column is None and table.index is None and not is_all_symbols:
            label_column = _best_label(sorted(keys + text, key=filled.index), is_series)
        if not data:
            text = [column for column in text if column is not label_column]
            data = list(filter(_holds_sequences, text))
            data = data or [column for column in text if column.varies or is_all_symbols]
        if not data:
            raise ValueError(
                f"{table.title} has only labels; give the data with {table.spelled('columns', '…')}"
            )
        used = {label_column, *data}
        unused = [c for c in table.columns if c not in used and (c.sample or _is_named(table, c))]
        return cls(table, data, label_column, unused, is_series, data_is_given, label is not None)

    def _could_be_label(self, column: Column) -> bool:
        """Of a column that is taken for data."""
        table = self.table
        name = str(column.name)
        if not column.holds_numbers or len(self.data) < 2:
            return False
        if IDENTIFIER.fullmatch(name):
            return True
        is_first = column is table.columns[0] and table.index is None and not self.label_is_given
        if self.is_series:
            could_be_times = self.label is None or is_first or _TIME.fullmatch(name)
            return bool(could_be_times) and _is_ordered(table.numbers(column))
        if not is_first:
            return False
        if not table.is_file and not column.is_parsed and self.data[1].is_parsed:
            return True  # digits as text, beside numbers as numbers
        values = table.numbers(column)
        if not (values[1:] > values[:-1]).all():
            return False
        # In a table that is sorted by length, every column rises.
        others = table.matrix(self.data[1:]).sum(1)
        rises_alone = len(values) >= _FEWEST_RISING and not (
            others.std() > 0 and np.corrcoef(values, others)[0, 1] > 0.9
        )
        stands_apart = table.columns[1] not in self.data
        return rises_alone or stands_apart or bool(ROW_NAME.fullmatch(name))

    def refuse_doubts(self) -> None:
        """Rule 5."""
        if self.data_is_given:
            return
        table = self.table
        for column in self.unused:
            if table.may_have_formulas and not column.sample:
                raise ValueError(
                    f"{table.title}: the column {column.name!r} is empty, or has formulas with no "
                    "stored values. Save it again in a spreadsheet, or give "
                    f"{table.spelled('columns', self.names)}"
                )
        for column in filter(self._could_be_label, self.data):
            as_label = table.spelled("label", column.name)
            if self.label_is_given:
                as_label = table.spelled("columns", [c.name for c in self.data if c is not column])
            raise ValueError(
                f"{table.title}: does the column {column.name!r} hold "
                f"{'times' if self.is_series else 'labels'} or data? Give {as_label} or "
                f"{table.spelled('columns', self.names)}"
            )

    @property
    def names(self) -> list[Any]:
        return [column.name for column in self.data]

    @property
    def labels(self) -> NDArray[Any] | None:
        return self.table.index if self.label is None else self.label.text

    @property
    def usage(self) -> Usage:
        label = None if self.label is None else self.label.name or "0"
        unused = [column.name or "0" for column in self.unused]
        return Usage(f"{len(self.table):,} rows", self.names, label, unused, self.table.notes)


def _is_named(table: Table, column: Column) -> bool:
    return column.name not in ("", str(table.columns.index(column)))


def _share_symbols(text: list[Column]) -> bool:
    """Whether the first of these columns is like the others, and so cannot be their labels."""
    if len(text) < 3:
        return len(text) == 1
    later = {cell for column in text[1:] for cell in column.sample}
    return not later.isdisjoint(text[0].sample)
